"""Right answers from the classifiers of vectors and single images, just beside their usual data."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import load_digits, load_iris
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import scale

from fastsets.dictionary import ADLSVM, DPL, TADL, RidgeLDA, SparLow
from fastsets.multikernel import MKLSVM, RMKLRFE, KernelRFE, SingleKernelSVM, SPDProjection
from fastsets.sparse import SRC, NearestNeighbor, NearestSubspace, VolterraSRC

DIGITS, DIGIT = load_digits(return_X_y=True)
BY_DIRECTION = [
    *(kind() for kind in (SRC, NearestNeighbor, NearestSubspace, TADL, DPL, RidgeLDA)),
    ADLSVM(n_atoms=100),
    SparLow(n_atoms=10),
]


def name(model):
    return type(model).__name__


def accuracy(model, X, y):
    return clone(model).fit(X[::2], y[::2]).score(X[1::2], y[1::2])


@pytest.mark.parametrize("model", [*BY_DIRECTION, KernelRFE(n_rounds=0)], ids=name)
class TestVectors:
    @pytest.mark.parametrize("offset", [15, 1e3, -1e9])
    def test_an_offset_costs_little(self, model, offset):
        X, y = DIGITS[:300], DIGIT[:300]
        assert accuracy(model, X + offset, y) >= accuracy(model, X, y) - 0.05

    @pytest.mark.parametrize("columns", [[2], [2, 3], [0, 1, 2, 3]], ids=str)
    @pytest.mark.parametrize("prepare", [np.asarray, scale], ids=["raw", "standardised"])
    def test_a_few_measurements(self, model, columns, prepare):
        X, y = load_iris(return_X_y=True)
        assert accuracy(model, prepare(X[:, columns]), y) >= 0.86

    @pytest.mark.parametrize("width", [5, 50])
    def test_classes_along_one_ray(self, model, width):
        y = np.arange(180) // 2 % 3
        X = np.random.default_rng(0).normal(4 + 4 * y[:, None], 1, (180, width))
        assert accuracy(model, X, y) >= 0.9

    def test_two_classes_on_opposite_sides_of_the_origin(self, model):
        y = np.arange(200) // 2 % 2
        X = scale(np.random.default_rng(0).normal(3 * y[:, None], 1, (200, 50)))
        assert accuracy(model, X, y) >= 0.98

    @pytest.mark.parametrize("counts", [{3: 100, 8: 5}, {9: 100, 5: 5, 1: 20}], ids=str)
    def test_a_small_class_is_found_about_as_often_as_by_its_neighbours(self, model, counts):
        train = np.concatenate([np.flatnonzero(k == DIGIT)[:n] for k, n in counts.items()])

        def worst_recall(model):
            model.fit(DIGITS[train], DIGIT[train])
            return min(np.mean(model.predict(DIGITS[k == DIGIT][100:]) == k) for k in counts)

        assert worst_recall(clone(model)) >= worst_recall(KNeighborsClassifier(1)) - 0.15


@pytest.mark.parametrize("model", BY_DIRECTION, ids=name)
def test_pixels_and_published_forms_are_not_lifted(model):
    X, y = DIGITS[:100], DIGIT[:100]
    assert clone(model).fit(X, y).lift_ is None
    assert model.as_published().fit(X[:30] + 1e3, y[:30]).lift_ is None


def textures(y, seed):
    """Noise that is smoother along the rows in class 1."""
    rng = np.random.default_rng(seed)
    noise = rng.normal(size=(len(y), 20, 21))
    blur = rng.normal(0.8 * y, 0.1)[:, None, None]
    return 128 + 20 * (noise[:, :, 1:] + blur * noise[:, :, :-1])


@pytest.mark.parametrize("kind", [RMKLRFE, MKLSVM, SingleKernelSVM, SPDProjection])
def test_a_rare_texture_is_predicted(kind):
    y, truth = np.repeat([0, 1], [100, 5]), np.repeat([0, 1], 50)
    right = kind(size=20).fit(textures(y, 0), y).predict(textures(truth, 1)) == truth
    assert right.reshape(2, -1).mean(axis=1).min() >= 0.6


def test_a_rare_digit_is_predicted_from_patches():
    images = DIGITS.reshape(-1, 8, 8)
    train = np.r_[np.flatnonzero(DIGIT == 9)[:100], np.flatnonzero(DIGIT == 5)[:5]]
    model = VolterraSRC().fit(images[train], DIGIT[train])
    assert np.mean(model.predict(images[DIGIT == 5][100:]) == 5) >= 0.6
