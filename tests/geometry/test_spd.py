import mpmath
import numpy as np
import pytest
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose
from pyriemann.geometry.base import expm, logm
from pyriemann.geometry.kernel import kernel
from pyriemann.geometry.mean import mean_logeuclid, mean_riemann
from pyriemann.geometry.tangentspace import tangent_space
from sklearn.exceptions import ConvergenceWarning

from fastsets.geometry import spd_exp, spd_kernel, spd_log, spd_mean, tangent_vectors

MEANS = {"riemann": lambda S: mean_riemann(S, tol=1e-11), "logeuclid": mean_logeuclid}


def draw(n, size, seed=0):
    factors = np.random.default_rng(seed).normal(size=(n, size, 2 * size + 1))
    return factors @ factors.mT


@pytest.mark.parametrize(
    ("n", "size"), [(1, 1), (3, 2), (70, 10), (9, 11), (5, 31), (3, 40), (13, 64), (4, 130)]
)
def test_log_and_exp_agree_with_pyriemann(n, size):
    matrices = draw(n, size)
    logs = spd_log(matrices)
    assert_allclose(logs, logm(matrices), atol=1e-11)
    assert_allclose(spd_exp(logs), expm(logs), atol=1e-10)
    assert_allclose(spd_log(matrices[0]), logs[0], atol=1e-12)


@pytest.mark.parametrize("scale", [1e-120, 1.0, 1e120])
def test_log_of_repeated_and_widely_spread_eigenvalues(scale):
    values = np.array([1e-9, 1e-9, 1.0, 1.0, 1.0 + 1e-12, 30.0])
    axes = np.linalg.qr(np.random.default_rng(0).normal(size=(6, 6)))[0]
    expected = (axes * np.log(scale * values)) @ axes.T
    assert_allclose(spd_log(scale * (axes * values) @ axes.T), expected, atol=1e-5)
    assert_allclose(spd_log(scale * np.eye(4)), np.log(scale) * np.eye(4), atol=1e-12)


@pytest.mark.parametrize("size", [6, 14])
@pytest.mark.parametrize("decades", [1, 3, 7, 15])
def test_features_in_very_different_units_keep_their_digits(size, decades):
    units = 10 ** np.random.default_rng(0).uniform(-decades, decades, (5, size, 1))
    matrices = draw(5, size) * (units * units.mT)
    with mpmath.workdps(30 + 4 * decades):
        values, axes = mpmath.eigsy(mpmath.matrix(matrices[0].tolist()))
        exact = axes * mpmath.diag(values.apply(mpmath.log)) * axes.T
    expected = np.array(exact.tolist(), float)
    assert_allclose(spd_log(matrices)[0], expected, rtol=0, atol=1e-12)
    assert_allclose(spd_log(matrices[0]), expected, rtol=0, atol=1e-12)


@given(st.integers(2, 40), st.integers(0, 99), st.sampled_from([1e-100, 1.0, 1e100]))
def test_log_and_exp_of_special_matrices_side_by_side(size, seed, scale):
    rng = np.random.default_rng(seed)
    values = rng.choice([1e-4, 1.0, 1.0 + 1e-9, 2.0], (9, 1, size))
    values[0] = 1.0
    axes = np.linalg.qr(rng.normal(size=(9, size, size)))[0]
    axes[1:4] = np.eye(size)
    axes[2, :2, :2] = axes[3, -2:, -2:] = [[0.6, 0.8], [-0.8, 0.6]]
    matrices, logs = (axes * values) @ axes.mT, (axes * np.log(scale * values)) @ axes.mT
    assert_allclose(spd_log(scale * matrices), logs, atol=1e-10)
    assert_allclose(spd_exp(logs) / scale, matrices, atol=1e-10)


@pytest.mark.parametrize("metric", MEANS)
@pytest.mark.parametrize("size", [8, 16, 34])
def test_mean_and_kernel_agree_with_pyriemann(metric, size):
    matrices, queries = draw(12, size), draw(4, size, seed=1)
    mean = MEANS[metric](matrices)
    assert_allclose(spd_mean(matrices, metric=metric), mean, atol=1e-6)
    vectors = tangent_vectors(matrices, metric=metric)
    assert_allclose(vectors, tangent_vectors(matrices, mean, metric=metric), atol=1e-7)
    assert_allclose(spd_kernel(matrices, metric=metric), vectors @ vectors.T)
    # pyRiemann's log-Euclidean kernel is taken at the identity unless told otherwise.
    expected = kernel(queries, matrices, Cref=mean, metric=metric)
    assert_allclose(spd_kernel(matrices, queries, metric=metric), expected, atol=1e-6)


def test_tangent_vectors_agree_with_pyriemann():
    matrices, reference = draw(9, 5), draw(1, 5, seed=1)[0]
    expected = tangent_space(matrices, reference)
    assert_allclose(tangent_vectors(matrices, reference), expected, atol=1e-11)


@given(st.integers(1, 9), st.integers(1, 7), st.integers(0, 99))
def test_the_riemannian_kernel_ignores_congruence_and_inversion(n, size, seed):
    matrices, change = draw(n, size, seed), np.linalg.cholesky(draw(1, size, seed + 1)[0])
    expected = spd_kernel(matrices)
    assert_allclose(expected.sum(axis=0), 0, atol=1e-6)
    assert_allclose(spd_kernel(change @ matrices @ change.T), expected, atol=1e-6)
    assert_allclose(spd_kernel(np.linalg.inv(matrices)), expected, atol=1e-6)


def test_the_mean_of_distant_matrices_converges_or_warns():
    noise = np.random.default_rng(0).normal(size=(20, 6, 6))
    matrices = spd_exp(noise + noise.mT)
    vectors = tangent_vectors(matrices, spd_mean(matrices))
    assert_allclose(vectors.mean(axis=0), 0, atol=1e-7)
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        spd_mean(matrices, max_iter=1)


@pytest.mark.parametrize("function", [spd_log, spd_mean, tangent_vectors, spd_kernel])
@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ([[1, 2], [2, 1]], "Matrix 1 .*not positive definite"),
        ([[0, 0], [0, 0]], "Matrix 1 .*not positive definite"),
        ([[2, 1], [0, 2]], "Matrix 1 .*not symmetric"),
        ([[1, 0], [0, np.nan]], "NaN"),
    ],
)
def test_a_bad_matrix_is_named(function, bad, message):
    with pytest.raises(ValueError, match=message):
        function([np.eye(2), bad])


def test_bad_shapes_and_metrics_are_named():
    with pytest.raises(ValueError, match=r"got \(2, 3\)"):
        spd_log(np.ones((2, 3)))
    with pytest.raises(ValueError, match=r"queries .*\(4, 4\)"):
        spd_kernel(draw(2, 3), draw(2, 4))
    with pytest.raises(ValueError, match="metric"):
        spd_mean(draw(2, 3), metric="stein")


def test_an_exponential_that_overflows_is_refused():
    with pytest.raises(ValueError, match="overflows"):
        spd_exp(1000 * np.eye(2))


def test_a_long_stack_is_done_in_parts_and_a_bad_matrix_keeps_its_number():
    matrices = draw(70, 24)
    expected = tangent_space(matrices, matrices[0])
    assert_allclose(tangent_vectors(matrices, matrices[0]), expected, atol=1e-11)
    matrices[66] *= -1
    with pytest.raises(ValueError, match=r"Matrix 66 .*not positive definite"):
        spd_log(matrices)
