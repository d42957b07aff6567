import numpy as np
import pytest

from fastsets._core.neighbors import nearest_columns


@pytest.mark.parametrize("count", [0, 1, 4, 9])
def test_nearest_columns_follow_a_stable_sort(count):
    distances = np.random.default_rng(0).choice([0.0, 1.0, 2.0, np.inf], (30, 9))
    order = np.argsort(distances, axis=1, kind="stable")[:, :count]
    expected = np.where(np.isinf(np.take_along_axis(distances, order, 1)), -1, order)
    np.testing.assert_array_equal(nearest_columns(distances, count), expected)
