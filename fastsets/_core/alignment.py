"""Arrays that start on a cache line, which NumPy and Numba leave to chance.

A vector load that straddles two lines costs two, which slows the lasso's search by up to a third.
"""

import math

import numpy as np
from numpy.typing import DTypeLike

from fastsets.typing import Array

_LINE = 64


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike = np.float64) -> Array:
    """Return zeros that start on a cache line."""
    memory = np.zeros(math.prod(shape) * np.dtype(dtype).itemsize + _LINE, np.uint8)
    return np.ndarray(shape, dtype, memory, offset=-memory.ctypes.data % _LINE)


def aligned(matrix: Array) -> Array:
    """Return a matrix that starts on a cache line, or else a copy that does."""
    if matrix.ctypes.data % _LINE == 0:
        return matrix
    copy = aligned_zeros(matrix.shape, matrix.dtype)
    copy[:] = matrix
    return copy
