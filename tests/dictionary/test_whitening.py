import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import RidgeCV

from fastsets.dictionary.class_atoms import class_filters
from fastsets.dictionary.whitening import Whitening


def test_the_ridge_is_scikit_learns_leave_one_out_choice(samples):
    X, y = samples
    grid = np.logspace(-4, 2, 19) * len(X) / min(X.shape)
    peer = RidgeCV(grid, fit_intercept=False).fit(X, np.eye(4)[y])
    assert Whitening(X, y, "auto").ridge == pytest.approx(peer.alpha_)


@pytest.mark.parametrize("suppression", [3e-3, 1.0, 5.0])
def test_class_filters_equal_the_direct_solve(samples, suppression):
    X, y = samples
    whitening = Whitening(X, y, 0.01, weight=suppression)
    filters = class_filters(whitening.whiten(whitening.samples[y == 1]), suppression)
    own, others = X[y == 1], X[y != 1]
    system = own.T @ own + suppression * others.T @ others + 0.01 * np.eye(X.shape[1])
    expected = np.linalg.solve(system, own.T).T
    assert_allclose(whitening.to_input(whitening.pull_back(filters)), expected, atol=1e-9)
