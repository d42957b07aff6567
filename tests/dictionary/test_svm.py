import numpy as np
import pytest
from hypothesis import given, strategies as st
from sklearn.svm import LinearSVC

from fastsets._core.arrays import unit_rows
from fastsets.dictionary.svm import fit_svm


@pytest.mark.filterwarnings("error")
@given(
    st.integers(0, 999), st.integers(2, 6), st.integers(1, 80), st.sampled_from([1e-9, 1.0, 1e3])
)
def test_the_objective_is_as_low_as_liblinears(seed, n_classes, width, C):
    rng = np.random.default_rng(seed)
    y = np.r_[np.arange(n_classes), rng.integers(n_classes, size=50)]
    X = unit_rows(rng.normal(size=(n_classes, width))[y] + rng.normal(size=(len(y), width)))
    for label, (weights, intercept) in enumerate(zip(*fit_svm(X, y, C), strict=True)):
        signs = np.where(y == label, 1.0, -1.0)
        peer = LinearSVC(C=C, dual=False, tol=1e-8, max_iter=10**5).fit(X, signs)
        ours, theirs = (
            (w @ w + b * b) / 2 + C * np.sum(np.maximum(1 - signs * (X @ w + b), 0) ** 2)
            for w, b in [(weights, intercept), (peer.coef_[0], peer.intercept_[0])]
        )
        assert ours <= theirs * (1 + 1e-4)
        found, best = np.r_[weights, intercept], np.r_[peer.coef_[0], peer.intercept_]
        assert np.linalg.norm(found - best) <= 0.02 * np.linalg.norm(best) + 1e-12 * C
