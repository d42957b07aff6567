import numpy as np
import pytest
from scipy.special import softmax

from fastsets import InputError
from fastsets.datasets import Dataset
from fastsets.models import Novelty, enrol, train_model
from fastsets.models.answers import fit_sharpness


def blobs(n, seed, spread=0.7):
    y = np.arange(n) % 3
    return Dataset("toy", "vectors", np.random.default_rng(seed).normal(np.eye(6)[y], spread), y)


def sets_of(labels, length, seed):
    rng = np.random.default_rng(seed)
    centres = rng.normal(3 * np.eye(24)[labels], 0.2)
    return Dataset("toy", "sets", [rng.normal(c, 0.3, (length, 24)) for c in centres], labels)


@pytest.mark.parametrize("n_classes", [2, 5])
def test_the_true_temperature_is_found(n_classes):
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 100, (5000, n_classes))
    labels = rng.multinomial(1, softmax(0.02 * logits, axis=1)).argmax(axis=1)
    assert fit_sharpness(logits, labels) == pytest.approx(0.02, rel=0.08)


@pytest.mark.parametrize(
    "method", ["RidgeLDA", "sklearn.svm.SVC", "sklearn.neighbors.KNeighborsClassifier"]
)
def test_any_method_is_as_sure_as_it_is_right(method):
    model, test = train_model(blobs(900, 0), method), blobs(2000, 1)
    probabilities, labels = model.predict_proba(test.X), model.predict(test.X)
    assert (probabilities.argmax(axis=1) == labels).all()
    assert probabilities.max(axis=1).mean() == pytest.approx(np.mean(labels == test.y), abs=0.06)


def test_a_few_right_answers_do_not_make_a_model_certain():
    model = train_model(blobs(6, 0, 0.01), "RidgeLDA")
    assert 0.7 < model.predict_proba(blobs(6, 1, 0.01).X).max() < 0.95


def test_one_sample_a_class_gives_labels_but_no_calibration():
    model = train_model(data := blobs(3, 0))
    assert (model.predict(data.X) == data.y).all()
    with pytest.raises(InputError, match="held-out"):
        model.predict_proba(data.X)
    with pytest.raises(InputError, match="two different training samples"):
        model.rejects(data.X, 0.1)


@pytest.mark.parametrize("copies", [1, 2])
@pytest.mark.parametrize("rate", [0.05, 0.3])
def test_known_vectors_are_rejected_at_the_rate(rate, copies):
    novelty = Novelty(blobs(900, 0).subset(np.arange(900).repeat(copies)))
    assert novelty.rejects(blobs(3000, 1).X, rate).mean() == pytest.approx(rate, rel=0.3)
    assert novelty.rejects(blobs(50, 2).X + 4, rate).all()


@pytest.mark.parametrize("length", [1, 3, 8])
def test_sets_of_any_length_are_rejected_at_the_rate(length):
    novelty = Novelty(sets_of(np.arange(150) % 3, 8, 0))
    known = sets_of(np.arange(300) % 3, length, 1)
    assert novelty.rejects(known.X, 0.2).mean() == pytest.approx(0.2, abs=0.1)
    assert novelty.rejects(sets_of(np.full(20, 5), length, 2).X, 0.2).all()


def test_queries_of_another_width_are_refused():
    for data, X in (blobs(9, 0), np.ones((2, 1))), (sets_of([0, 0, 1], 3, 0), np.ones((2, 3, 5))):
        with pytest.raises(InputError, match="features"):
            Novelty(data).scores(X)


def test_enrolling_matches_columns_and_skips_what_is_known():
    X, y = np.array([[0, 1], [0, 2], [9, 0], [5, 5]]), np.array(list("aabc"))
    model = train_model(Dataset("", "vectors", X[:3], y[:3], feature_names=("u", "v")))
    model = enrol(model, Dataset("", "vectors", X[2:, ::-1], y[2:], feature_names=("v", "u")))
    assert (model.data.X.tolist(), model.data.y.tolist()) == (X.tolist(), y.tolist())


def test_a_set_is_not_enrolled_under_a_second_label():
    data = sets_of(np.arange(4) % 2, 5, 0)
    with pytest.raises(InputError, match="holds it as 0"):
        enrol(train_model(data, "RNP"), Dataset("new", "sets", [data.X[0]], [1]))
