import numpy as np
import pytest
from sklearn import metrics
from sklearn.datasets import make_classification
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import RidgeClassifier

from fastsets.datasets import Dataset, digit_sets
from fastsets.studies import Fraction, Method, NotRunError, compare
from fastsets.studies.reporting.tables import task_table

PROTOCOL = Fraction(0.5, n_splits=3)


@pytest.fixture(scope="module")
def data():
    shares = [0.6, 0.2, 0.1, 0.1]
    X, y = make_classification(120, n_informative=4, n_classes=4, weights=shares, random_state=0)
    return Dataset("uneven", "vectors", X, np.array(list("dbca"))[y])


@pytest.fixture(scope="module")
def results(data):
    methods = {"Ridge": RidgeClassifier(), "Commonest": DummyClassifier()}
    return compare(data, methods=methods, protocol=PROTOCOL, verbose=False)


def test_figures_from_saved_predictions_equal_those_of_a_refit(data, results):
    balanced, confusion, top_two = [], 0, []
    for train, test in PROTOCOL.splits(data):
        model, truth = RidgeClassifier().fit(data.X[train], data.y[train]), data.y[test]
        predicted, scores = model.predict(data.X[test]), model.decision_function(data.X[test])
        balanced.append(100 * metrics.balanced_accuracy_score(truth, predicted))
        confusion += metrics.confusion_matrix(truth, predicted)
        top_two.append(100 * metrics.top_k_accuracy_score(truth, scores, k=2))
    assert results.balanced_accuracy("Ridge").tolist() == pytest.approx(balanced)
    assert np.array_equal(results.confusion("Ridge").loc[list("abcd"), list("abcd")], confusion)
    recall = 100 * confusion.diagonal() / confusion.sum(axis=1)
    assert results.recall().loc[list("abcd"), "Ridge"].tolist() == pytest.approx(recall)
    curve = results.rank_curves()["Ridge"]
    expected = [results.accuracy("Ridge").mean(), np.mean(top_two), 100]
    assert curve[[1, 2, 4]].tolist() == pytest.approx(expected)


def test_only_the_released_summary_keeps_fractions(results):
    row = results.table().loc["uneven", "Commonest"]
    assert row["accuracy"] == pytest.approx(100 * results.summary()["accuracy"].iloc[1])
    assert row["accuracy"] == pytest.approx(results.against_best().at["Commonest", "accuracy"])
    assert (row["balanced_accuracy"], row["variant"]) == (25, "user")


def test_unequal_classes_bring_a_column_of_balanced_accuracy(results):
    table = task_table(results, "uneven")
    assert table.rows[1][table.header.index("Balanced")] == "25.0"


def test_one_task_has_no_ranks(results):
    with pytest.raises(NotRunError, match="two tasks"):
        results.ranks()


def test_rows_say_whether_they_were_tuned_and_got_means():
    method = Method("Ridge", RidgeClassifier(), grid={"alpha": [1, 10]}, takes="vectors")
    results = compare(digit_sets(), methods=[method], protocol=PROTOCOL, tune=True, verbose=False)
    assert task_table(results, *results.tasks()).rows[0][0] == "Ridge [tuned, on means]"
