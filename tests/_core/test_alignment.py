import numpy as np
import pytest
from numpy.testing import assert_array_equal

from fastsets._core.alignment import aligned


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("offset", range(0, 16, 3))
def test_an_aligned_matrix_keeps_its_values_and_is_not_copied_again(dtype, offset):
    matrix = np.arange(40, dtype=dtype)[offset : offset + 15].reshape(3, 5)
    result = aligned(matrix)
    assert_array_equal(result, matrix, strict=True)
    assert result.ctypes.data % 64 == 0
    assert aligned(result) is result
