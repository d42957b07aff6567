import numpy as np
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from fastsets.solvers.kernel_discriminant import kernel_discriminant, kernel_pls

CODES = np.repeat([0, 1, 2], [7, 10, 13])


def draw(seed):
    rng = np.random.default_rng(seed)
    return rng.normal(5, 1, (30, 4)) + rng.normal(size=(3, 4))[CODES]


@given(st.integers(0, 2**16))
def test_a_linear_kernel_gives_fishers_directions(seed):
    X = draw(seed)
    directions = LinearDiscriminantAnalysis(solver="eigen").fit(X, CODES).scalings_[:, :2]
    expected = (X - X.mean(axis=0)) @ (directions / np.linalg.norm(directions, axis=0))
    found = kernel_discriminant(X @ X.T, CODES, 1e-9)(X @ X.T)
    assert_allclose(np.abs(found), np.abs(expected), atol=1e-6)


@given(st.integers(0, 2**16))
def test_a_weight_counts_as_copies(seed):
    X = draw(seed)
    kernel, weights = (X @ X.T / 100) ** 3, 1 + np.arange(30) % 4
    copies = np.repeat(np.arange(30), weights)
    weighted = kernel_discriminant(kernel, CODES, 0.1, weights.astype(float))(kernel)
    copied = kernel_discriminant(kernel[np.ix_(copies, copies)], CODES[copies], 0.1)
    assert_allclose(pdist(weighted), pdist(copied(kernel[:, copies])), atol=1e-7)


def test_pls_with_more_components_than_features_is_least_squares():
    X, targets = draw(0), np.eye(3)[CODES]
    design = np.c_[X, np.ones(30)]
    expected = design @ np.linalg.lstsq(design, targets)[0]
    assert_allclose(kernel_pls(X @ X.T, targets, 20)(X @ X.T), expected, atol=1e-8)


def test_a_constant_kernel_has_nothing_to_learn():
    kernel = np.ones((30, 30))
    assert kernel_discriminant(kernel, CODES, 0.01)(kernel).shape == (30, 0)
    assert_allclose(kernel_pls(kernel, np.eye(3)[CODES], 2)(kernel)[0], np.bincount(CODES) / 30)
