import numpy as np
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose

from fastsets.sets.dsrid._kernels.threshold import group_threshold, soft_threshold


@given(st.floats(-5, 5), st.floats(0, 5))
def test_soft_thresholding_minimises_its_objective(value, threshold):
    grid = np.linspace(-5, 5, 10001)
    best = grid[np.argmin((grid - value) ** 2 / 2 + threshold * np.abs(grid))]
    out = np.empty(16, np.float32)
    soft_threshold(np.full(16, value, np.float32), threshold, out)
    assert_allclose(out, best, atol=1e-3)


@given(st.sampled_from([16, 48]), st.integers(1, 5), st.integers(0, 99))
def test_group_thresholding_meets_its_optimality_conditions(n, n_groups, seed):
    rng = np.random.default_rng(seed)
    values, groups = np.float32(rng.normal(size=n)), np.float32(rng.integers(n_groups, size=n))
    thresholds, out = np.float32(rng.uniform(0, 4, n_groups)), np.empty(n, np.float32)
    group_threshold(values, groups, thresholds, out)
    for group, threshold in enumerate(thresholds):
        x, pull = out[groups == group], (values - out)[groups == group]
        if x.any():
            assert_allclose(pull, threshold * x / np.linalg.norm(x), atol=1e-5)
        else:
            assert np.linalg.norm(pull) <= threshold + 1e-5
