import numpy as np
import pytest
from numpy.testing import assert_allclose

from fastsets._core.linalg.decompositions import positive_eigenpairs


@pytest.mark.parametrize("n", [4, 31, 40, 150])
@pytest.mark.parametrize("spectrum", ["spread", "tied", "all equal", "rank 2"])
def test_leading_eigenpairs_are_found_whatever_the_spectrum(n, spectrum):
    values = {
        "spread": np.geomspace(1e3, 1e-3, n),
        "tied": np.repeat([5.0, 1.0], [3, n - 3]),
        "all equal": np.ones(n),
        "rank 2": np.repeat([2.0, 0.0], [2, n - 2]),
    }[spectrum]
    basis = np.linalg.qr(np.random.default_rng(0).normal(size=(n, n)))[0]
    matrix = basis * values @ basis.T
    before = matrix.copy()
    found, vectors = positive_eigenpairs(matrix, 4)
    assert_allclose(found, values[values > 0][:4], atol=1e-11)
    assert_allclose(vectors @ before, found[:, None] * vectors, atol=1e-11)
    assert_allclose(vectors @ vectors.T, np.eye(len(found)), atol=1e-12)
    assert_allclose(matrix, before, rtol=0)
