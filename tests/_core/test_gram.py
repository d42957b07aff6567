import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from fastsets._core.linalg.gram import axes_from_smaller_gram, gram_matrix, threaded_product

RNG = np.random.default_rng(0)


@pytest.mark.parametrize("n_rows", [1, 7, 1100])
def test_tiles_make_the_whole_product(n_rows):
    X = RNG.normal(size=(n_rows, 3))
    gram = gram_matrix(X, 2, plus=np.eye(n_rows))
    assert np.abs(gram - X @ X.T - np.eye(n_rows)).max() < 1e-12
    assert_array_equal(gram, gram.T)
    assert np.abs(threaded_product(X, X.T, 2) - X @ X.T).max() < 1e-12


@pytest.mark.parametrize("shape", [(4, 9), (9, 4)])
def test_axes_are_the_singular_vectors(shape):
    def eigenpairs(A):
        values, vectors = np.linalg.eigh(A @ A.T)
        return values[::-1], vectors.T[::-1]

    rows = RNG.normal(size=shape)
    energies, axes = axes_from_smaller_gram(rows, eigenpairs)
    _, singular, expected = np.linalg.svd(rows, full_matrices=False)
    assert_allclose(energies, singular**2)
    assert_allclose(np.abs(axes @ expected.T), np.eye(4), atol=1e-10)
