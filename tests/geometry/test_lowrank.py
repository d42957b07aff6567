import numpy as np
import pytest
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose

from fastsets.geometry.lowrank import factor_products, principal_axes, spd_factor
from fastsets.geometry.tiles import Stack


@given(st.integers(2, 12), st.integers(2, 12), st.integers(0, 99))
def test_the_spd_factor_gives_the_dense_logarithm(n_images, width, seed):
    images = np.random.default_rng(seed).normal(size=(n_images, width))
    covariance = np.cov(images.T)
    values, vectors = np.linalg.eigh(covariance / covariance.trace() + 1e-3 * np.eye(width))
    factor = spd_factor(images)
    logarithm = factor.T @ factor + np.log(1e-3) * np.eye(width)
    assert_allclose(logarithm, vectors * np.log(values) @ vectors.T, atol=1e-8)


@given(st.integers(1, 12), st.integers(1, 12), st.integers(0, 99))
def test_principal_axes_match_the_svd(n_images, width, seed):
    images = np.random.default_rng(seed).normal(size=(n_images, width))
    _, singular, vectors = np.linalg.svd(images, full_matrices=False)
    energies, axes = principal_axes(images, 3)
    assert_allclose(energies, singular[:3] ** 2, atol=1e-10)
    assert_allclose(axes.T @ axes, vectors[:3].T @ vectors[:3], atol=1e-8)


def test_a_set_without_spread_has_an_empty_factor():
    frame = np.random.default_rng(0).uniform(size=9)
    assert spd_factor(np.tile(frame, (7, 1))).shape == (0, 9)
    assert spd_factor(np.array([frame, frame * 3 / 3, frame / 7 * 7])).shape == (0, 9)
    assert principal_axes(np.zeros((4, 9)))[1].shape == (0, 9)


@pytest.mark.parametrize(("rank", "width"), [(3, 70), (40, 70), (40, 2000)])
def test_products_equal_those_of_the_dense_embeddings(rank, width):
    rng = np.random.default_rng(0)
    factors = [rng.normal(size=(n, width)) for n in [0, *rng.integers(1, rank + 1, 70), 0]]
    expected = np.array([[np.sum((a @ b.T) ** 2) for b in factors] for a in factors])
    stack = Stack.pack(factors)
    assert_allclose(factor_products(stack), expected, rtol=1e-10)
    assert_allclose(
        factor_products(stack[:30], stack[30:], n_jobs=2), expected[:30, 30:], rtol=1e-10
    )
