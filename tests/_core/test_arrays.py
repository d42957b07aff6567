import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.preprocessing import normalize

from fastsets._core import arrays

RNG = np.random.default_rng(0)
X, LABELS = RNG.normal(size=(12, 5)), RNG.permutation([0] * 7 + [1] * 4 + [2])


def test_lengths_and_distances():
    rows = np.vstack([X, np.zeros(5)])
    assert_allclose(arrays.unit_rows(rows), normalize(rows))
    distances = arrays.squared_distances(rows, X)
    assert_allclose(distances, cdist(rows, X, "sqeuclidean"), atol=1e-12)
    assert distances.min() >= 0


def test_peak_signs_make_the_largest_entry_positive():
    assert_array_equal((X * arrays.peak_signs(X)).max(axis=1), np.abs(X).max(axis=1))


def test_reductions_by_class():
    by_class = pd.DataFrame(X).groupby(LABELS)
    assert_allclose(arrays.group_sums(X, LABELS, 3), by_class.sum())
    assert_array_equal(arrays.best_per_class(X.T, LABELS).T, by_class.max())
    assert_array_equal(arrays.one_hot(LABELS, 3), np.eye(3)[LABELS])
    assert arrays.offsets_of([2, 0, 3]).tolist() == [0, 2, 2, 5]


@pytest.mark.parametrize(("restart", "second"), [(False, [1, 2, 0, 1]), (True, [0, 1, 2, 0])])
def test_each_class_is_dealt_to_the_folds_in_turn(restart, second):
    folds = arrays.stratified_folds(LABELS, np.arange(12.0), 3, restart=restart)
    assert [folds[c == LABELS].tolist() for c in range(3)] == [[0, 1, 2, 0, 1, 2, 0], second, [-1]]
