import numpy as np
import pytest
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose

from fastsets.solvers.discriminant import (
    class_scatters,
    discriminant_directions,
    leading_eigenvectors,
)


@given(st.integers(0, 1000), st.integers(2, 5))
def test_weights_act_as_repeats_and_scatters_sum_to_the_covariance(seed, n_classes):
    rng = np.random.default_rng(seed)
    X, codes, repeats = rng.normal(size=(12, 4)), np.arange(12) % n_classes, rng.integers(1, 4, 12)
    repeated = X.repeat(repeats, axis=0)
    between, within = class_scatters(repeated, codes.repeat(repeats))
    assert_allclose(class_scatters(X, codes, 1.0 * repeats), (between, within), atol=1e-12)
    assert_allclose(between + within, np.cov(repeated.T, bias=True), atol=1e-12)
    assert np.linalg.matrix_rank(between) == n_classes - 1


@pytest.mark.parametrize("n_vectors", [1, 3, 20, 99])
@pytest.mark.parametrize("tied", [False, True])
def test_leading_eigenvectors(n_vectors, tied):
    root = np.random.default_rng(0).normal(size=(30, 30))
    matrix = np.eye(30) if tied else root + root.T
    values, vectors = leading_eigenvectors(matrix, n_vectors)
    assert_allclose(values, np.linalg.eigvalsh(matrix)[::-1][:n_vectors])
    assert_allclose(matrix @ vectors, vectors * values, atol=1e-10)
    assert_allclose(vectors.T @ vectors, np.eye(len(values)), atol=1e-10)


def test_directions_solve_the_ridged_problem_at_any_scale():
    between, within = class_scatters(
        np.random.default_rng(0).normal(size=(9, 20)), np.arange(9) % 3
    )
    values, directions = discriminant_directions(between, within, 2, 0.1)
    metric = within + 0.1 * np.trace(within) / 20 * np.eye(20)
    assert_allclose(between @ directions, metric @ directions * values, atol=1e-10)
    assert_allclose(discriminant_directions(1e9 * between, 1e9 * within, 2, 0.1)[0], values)
    assert np.isfinite(discriminant_directions(between, 0 * within, 2, 0.1)[1]).all()
