"""Dense linear algebra on matrices too small to repay a call to BLAS or LAPACK."""

import math

import numpy as np

from fastsets._core.compiler import inner, jit
from fastsets.typing import Floats


@jit
def dot(x: Floats, y: Floats, n: int | np.int64) -> float:
    """Return the inner product of the first ``n`` entries."""
    total = 0.0
    for i in range(n):
        total += x[i] * y[i]
    return total


@inner
def add_multiple(factor: float, source: Floats, target: Floats) -> None:
    """Do ``target += factor * source`` without a temporary array."""
    for i in range(len(target)):
        target[i] += factor * source[i]


@jit
def cholesky(matrix: Floats, n: int | np.int64) -> bool:
    """Overwrite the lower triangle of ``matrix[:n, :n]`` with its Cholesky factor.

    Returns False, leaving the factor unfinished, if the matrix is not positive definite.
    """
    for j in range(n):
        pivot = matrix[j, j]
        for k in range(j):
            pivot -= matrix[j, k] * matrix[j, k]
        if not pivot > 0.0:
            return False
        matrix[j, j] = math.sqrt(pivot)
        scale = 1.0 / matrix[j, j]
        for i in range(j + 1, n):
            total = 0.0
            for k in range(j):
                total += matrix[i, k] * matrix[j, k]
            matrix[i, j] = (matrix[i, j] - total) * scale
    return True


@jit
def forward_solve(factor: Floats, x: Floats, n: int | np.int64) -> None:
    """Overwrite ``x[:n]`` with ``L^-1 x``, for ``L`` in the lower triangle of ``factor``."""
    for i in range(n):
        total = 0.0
        for k in range(i):
            total += factor[i, k] * x[k]
        x[i] = (x[i] - total) / factor[i, i]


@jit
def backward_solve(factor: Floats, x: Floats, n: int | np.int64) -> None:
    """Overwrite ``x[:n]`` with ``L^-T x``, the second half of solving ``L L' x = b``."""
    for i in range(n - 1, -1, -1):
        value = x[i] / factor[i, i]
        x[i] = value
        for k in range(i):
            x[k] -= value * factor[i, k]
