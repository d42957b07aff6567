import numpy as np
import pytest
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose

from fastsets._core.linalg import decompositions as lowrank
from fastsets._core.stacks import Ragged
from fastsets.geometry.lowrank import factor_products, principal_axes, with_patches


@given(st.integers(1, 12), st.integers(1, 12), st.integers(0, 99))
def test_principal_axes_match_the_svd(n_images, width, seed):
    images = np.random.default_rng(seed).normal(size=(n_images, width))
    _, singular, vectors = np.linalg.svd(images, full_matrices=False)
    energies, axes = principal_axes(images, 3)
    assert_allclose(energies, singular[:3] ** 2, atol=1e-10)
    assert_allclose(axes.T @ axes, vectors[:3].T @ vectors[:3], atol=1e-8)


def test_a_set_of_zeros_has_no_axes():
    assert principal_axes(np.zeros((4, 9)))[1].shape == (0, 9)


@pytest.mark.parametrize(("rank", "width"), [(3, 70), (40, 70), (40, 2000)])
def test_products_equal_those_of_the_dense_embeddings(rank, width):
    rng = np.random.default_rng(0)
    factors = [rng.normal(size=(n, width)) for n in [0, *rng.integers(1, rank + 1, 70), 0]]
    expected = np.array([[np.sum((a @ b.T) ** 2) for b in factors] for a in factors])
    stack = Ragged.pack(factors)
    assert_allclose(factor_products(stack), expected, rtol=1e-10)
    assert_allclose(
        factor_products(stack[:30], stack[30:], n_jobs=2), expected[:30, 30:], rtol=1e-10
    )


def test_a_gallery_of_high_rank_is_not_embedded_again_for_a_query(monkeypatch):
    rng = np.random.default_rng(0)
    query, *factors = [rng.normal(size=(n, 70)) for n in [70, 0, *rng.integers(50, 71, 20)]]
    gallery = with_patches(Ragged.pack(factors))
    n_formed, form = set(), lowrank.embedding_patches

    def recording(down, across, offsets, out):
        n_formed.add(len(out))
        form(down, across, offsets, out)

    monkeypatch.setattr(lowrank, "embedding_patches", recording)
    expected = np.array([[np.sum((query @ factor.T) ** 2) for factor in factors]])
    assert_allclose(factor_products(Ragged.pack([query]), gallery), expected, rtol=1e-10)
    assert_allclose(factor_products(Ragged.pack([query]), gallery[3:9]), expected[:, 3:9], 1e-10)
    assert n_formed == {1}
