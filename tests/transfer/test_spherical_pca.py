import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA
from sklearn.preprocessing import normalize

from fastsets.transfer import SphericalPCA


@pytest.mark.parametrize("shape", [(200, 40), (40, 40), (40, 200)], ids=str)
@pytest.mark.parametrize("n_components", [3, 30])
def test_the_axes_are_scikit_learns(shape, n_components):
    X = np.random.default_rng(0).normal(1.0, 1.0, shape)
    axes = PCA(n_components, svd_solver="full").fit(normalize(X)).components_
    assert_allclose(SphericalPCA(n_components).fit_transform(X), normalize(X @ axes.T), atol=1e-9)


@pytest.mark.parametrize("shape", [(20, 5), (5, 20)], ids=str)
def test_axes_beyond_the_rank_are_orthonormal(shape):
    axes = SphericalPCA().fit(np.ones(shape)).components_
    assert_allclose(axes @ axes.T, np.eye(5), atol=1e-12)
