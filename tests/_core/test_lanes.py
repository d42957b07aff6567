import numpy as np
import pytest
from numpy.testing import assert_allclose

from fastsets import jit
from fastsets._core import lanes


@jit(cache=False)
def operations(x, y, out):
    a, b = lanes.load(x, 1, 8), lanes.load(y, 0, 8)
    lanes.store(out, 0, lanes.add(a, b))
    lanes.store(out, 8, lanes.multiply(a, 3.0))
    lanes.store(out, 16, lanes.add_product(a, a, b))
    lanes.store(out, 24, lanes.magnitude(a))
    lanes.store(out, 32, lanes.where_less(a, b, b, 0.0))
    lanes.store(out, 40, lanes.repeat(lanes.load(x, 0, 4), 2))
    return lanes.total(a), lanes.largest(a), lanes.total(lanes.lane_numbers(4))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_each_operation_matches_numpy(dtype):
    x, y = np.random.default_rng(0).normal(size=(2, 9)).astype(dtype)
    a, b, out = x[1:], y[:8], np.zeros((6, 8), dtype)
    assert_allclose(operations(x, y, out), [a.sum(), a.max(), 6], rtol=1e-5)
    expected = [a + b, 3 * a, a + a * b, abs(a), np.where(a < b, b, 0), np.tile(x[:4], 2)]
    assert_allclose(out, expected, rtol=1e-5)
