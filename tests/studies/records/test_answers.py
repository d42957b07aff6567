import numpy as np
import pytest
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics import top_k_accuracy_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from fastsets import NearestSubspace
from fastsets.datasets import Dataset, digit_vectors
from fastsets.studies import Fixed, PerClass, Predictions, compare, load_results
from fastsets.studies.records.answers import PREDICTIONS, SCORES, read_answers, write_answers
from fastsets.studies.reporting import report

DATA, PROTOCOL = digit_vectors(8, size=6), PerClass(3, n_splits=2)


@pytest.fixture(autouse=True)
def no_report(monkeypatch):
    monkeypatch.setattr(report, "write_report", lambda *_: None)


def run(estimator, out=None, data=DATA, protocol=PROTOCOL, **options):
    return compare(data, methods=[estimator], protocol=protocol, out=out, verbose=False, **options)


def assert_same(first, second):
    assert list(first) == list(second)
    for key in first:
        np.testing.assert_equal(vars(first[key]), vars(second[key]))


class Stateless(TransformerMixin, BaseEstimator):
    def fit(self, X, y=None):
        return self

    def transform(self, X):
        return np.sqrt(X)


@pytest.mark.parametrize(
    "estimator",
    [RidgeClassifier(), NearestSubspace(), make_pipeline(None, Stateless(), NearestSubspace())],
)
def test_the_answers_are_those_of_a_fit_by_hand(estimator):
    results = run(estimator)
    for key, (train, test) in zip(results.runs["key"], PROTOCOL.splits(DATA), strict=True):
        saved, model = results.predictions[key], estimator.fit(DATA.X[train], DATA.y[train])
        scores = model.decision_function(DATA.X[test])
        np.testing.assert_array_equal(saved.samples, test)
        np.testing.assert_array_equal(saved.classes[saved.true], DATA.y[test])
        np.testing.assert_array_equal(saved.classes[saved.predicted], model.predict(DATA.X[test]))
        np.testing.assert_allclose(saved.scores, scores, rtol=1e-5)
        for k in (1, 2, 5):
            assert np.mean(saved.ranks <= k) == top_k_accuracy_score(DATA.y[test], scores, k=k)


def test_scores_of_pairs_are_not_taken_for_scores_of_classes():
    three = DATA.subset(np.isin(DATA.y, np.unique(DATA.y)[:3]))
    results = run(SVC(decision_function_shape="ovo"), data=three)
    assert [each.ranks for each in results.predictions.values()] == [None, None]


@pytest.mark.parametrize("estimator", [RidgeClassifier(), GaussianNB()])
def test_a_class_that_never_trained_ranks_last(estimator):
    X, y = np.array([[0.0], [1], [8], [9], [0], [4], [9]]), np.array(list("aaccabc"))
    data = Dataset("toy", "vectors", X, y, is_train=np.arange(7) < 4)
    (saved,) = run(estimator, data=data, protocol=Fixed()).predictions.values()
    assert saved.ranks.tolist() == [1, 3, 1]


def test_a_folder_gives_back_what_workers_answered(tmp_path):
    results = run(RidgeClassifier(), tmp_path, n_jobs=2)
    assert_same(results.predictions, run(RidgeClassifier()).predictions)
    assert_same(results.predictions, load_results(tmp_path).predictions)
    (tmp_path / SCORES).unlink()
    for key, saved in load_results(tmp_path).predictions.items():
        assert saved.scores is None
        np.testing.assert_array_equal(saved.ranks, results.predictions[key].ranks)


def test_a_kill_at_any_byte_spares_the_earlier_runs(tmp_path):
    labels, path = np.arange(3), tmp_path / PREDICTIONS
    answer = Predictions.of(labels, labels, labels, labels, None)
    write_answers(path, PREDICTIONS, {"first": answer}, "ab")
    whole = path.stat().st_size
    write_answers(path, PREDICTIONS, {"second": answer}, "ab")
    both = path.read_bytes()
    for size in range(whole, len(both)):
        path.write_bytes(both[:size])
        found = read_answers(tmp_path)
        assert_same(found, dict.fromkeys(["first", "second"][: max(1, len(found))], answer))


def test_runs_whose_predictions_were_lost_are_made_again(tmp_path):
    before = run(RidgeClassifier(), tmp_path).predictions
    (tmp_path / PREDICTIONS).write_bytes((tmp_path / PREDICTIONS).read_bytes()[:60])
    run(RidgeClassifier(), tmp_path)
    assert_same(before, load_results(tmp_path).predictions)
