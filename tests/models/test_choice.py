import numpy as np
import pytest
from hypothesis import given, strategies as st
from sklearn.neighbors import KNeighborsClassifier

from fastsets.datasets import Dataset
from fastsets.models.choice import choose_method
from fastsets.models.folds import make_folds
from fastsets.models.neighbor import EuclideanNeighbor


def vectors(X, y, **more):
    return Dataset("toy", "vectors", X, np.asarray(y), **more)


@pytest.mark.parametrize("n_train", [2, 3, 4, 100])
def test_centred_data_is_labelled_from_any_number_of_samples(n_train):
    y = np.arange(200) % 2
    X = np.random.default_rng(0).normal(size=(200, 50)) + 3 * y[:, None] - 1.5
    method = choose_method(vectors(X[:n_train], y[:n_train])).method
    assert method.estimator.fit(X[:n_train], y[:n_train]).score(X[100:], y[100:]) == 1


@pytest.mark.parametrize(("n", "name"), [(300, "SVM"), (12_000, "kernel ridge")])
def test_features_in_unequal_units_get_a_standardised_method(n, name):
    X = np.random.default_rng(0).normal(size=(n, 3))
    choice = choose_method(vectors(X * [1, 1, 1e4], X[:, 0] * X[:, 1] > 0))
    assert choice.method.name == f"standardised {name}"


def test_copies_and_groups_do_not_flatter_the_nearest_neighbour():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(60, 5)).repeat(3, axis=0), np.arange(60).repeat(3) % 2
    near = X + rng.normal(0, 1e-3, X.shape)
    for data in vectors(X, y), vectors(near, y, groups=np.arange(60).repeat(3)):
        assert max(choose_method(data).accuracies.values()) < 0.75
    assert choose_method(vectors(near, y)).accuracies["nearest neighbour"] > 0.95


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 12), st.integers(0, 6)), min_size=2))
def test_folds_train_on_every_class_and_never_on_a_copy(rows):
    y, values, groups = np.array(rows).T
    for train, test in make_folds(vectors(values[:, None], y, groups=groups)):
        assert set(y[train]) == set(y)
        assert len(set(values)) == 1 or not set(values[train]) & set(values[test])


def test_the_plain_neighbour_is_scikit_learns_also_far_from_the_origin():
    X, y = np.random.default_rng(0).normal(size=(400, 4)), np.arange(50) % 7
    expected = KNeighborsClassifier(1).fit(X[:50], y).predict(X[50:])
    assert (EuclideanNeighbor().fit(X[:50] + 1e9, y).predict(X[50:] + 1e9) == expected).all()
