from typing import ClassVar

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest
from sklearn.manifold import TSNE
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, Normalizer, StandardScaler, scale

from fastsets.datasets import digit_domains, digit_images, digit_vectors
from fastsets.errors import InputError
from fastsets.studies import PerClass, Task, Transfer, compare
from fastsets.studies.inputs import flatten_images
from fastsets.studies.running.features import with_features

DATA, PROTOCOL, NN = digit_vectors(8, size=6), PerClass(3, n_splits=3), KNeighborsClassifier(1)


class Learner(StandardScaler):
    seen: ClassVar[list] = []

    def fit(self, X, y=None):
        assert y is None
        self.seen.append(X.tobytes())
        return super().fit(X)


class Stateless(Normalizer):
    sizes: ClassVar[list] = []

    def transform(self, X):
        self.sizes.append(len(X))
        return super().transform(X)


@pytest.mark.parametrize("wrap", [list, lambda steps: [make_pipeline(*steps)]])
def test_a_learner_sees_training_samples_and_steps_before_it_run_once(wrap):
    Learner.seen.clear()
    Stateless.sizes.clear()
    compare(DATA, methods=[NN, NN], protocol=PROTOCOL, features=wrap([Stateless(), Learner()]))
    unit = Normalizer().transform(DATA.X)
    assert set(Learner.seen) == {unit[train].tobytes() for train, _ in PROTOCOL.splits(DATA)}
    assert Stateless.sizes == [len(DATA)]


def test_accuracies_equal_those_of_the_same_steps_in_a_pipeline():
    images = digit_images(8, size=6)
    steps = [FunctionTransformer(flatten_images), PCA(5, whiten=True), Normalizer()]
    shared = compare(images, methods=[NN], protocol=PROTOCOL, features=steps)
    inside = compare(images, methods=[make_pipeline(*steps, NN)], protocol=PROTOCOL)
    assert_array_equal(shared.runs["accuracy"], inside.runs["accuracy"])


def test_a_transfer_task_learns_from_both_domains():
    data = digit_domains(3)
    task = Task("", "", Transfer(), features=[StandardScaler(with_std=False)])
    assert_allclose(with_features(task, data).X, data.X - data.X.mean(axis=0), atol=1e-9)


def test_a_function_may_work_in_place():
    def halve(X):
        X /= 2
        return X

    data = DATA.subset(np.arange(len(DATA)))
    assert_array_equal(with_features(Task("", "", PROTOCOL, features=[halve]), data).X, DATA.X / 2)


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (lambda X: X - X.mean(axis=0), "would leak"),
        (FunctionTransformer(scale), "would leak"),
        (PCA(5).fit_transform, "would leak"),
        (TSNE(), "not fitted on"),
        (PCA(1000), "n_components=1000"),
        (SelectKBest(), "'y'|y to be passed"),
        (PCA, "transformer or a function"),
    ],
)
def test_steps_that_cannot_be_kept_from_the_test_samples_are_refused(step, message):
    with pytest.raises(InputError, match=message):
        compare(DATA, methods=[NN], features=[step])


def test_mixing_that_spares_the_first_samples_is_refused():
    X = np.random.default_rng(0).normal(size=(40, 3))
    X[10, 0] = np.nan

    def fill(X):
        return np.where(np.isnan(X), np.nanmean(X, axis=0), X)

    with pytest.raises(InputError, match="would leak"):
        compare(X, np.arange(40) % 2, methods=[NN], features=[fill])
