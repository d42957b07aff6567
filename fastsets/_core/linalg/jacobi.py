"""One-sided Jacobi rotations on many small matrices at once.

The matrix index is the innermost axis, so each SIMD lane works on a matrix of its own.
"""

import math

import numpy as np

from fastsets._core.compiler import jit
from fastsets.typing import Floats

_BATCH_SIZE = 64
_MAX_SWEEPS = 40
# Sweeps stop once no cosine exceeds this. Convergence is quadratic, so only rounding is then left.
_SQUARED_COSINE = 1e-18


@jit
def _rotate(x: Floats, y: Floats, xx: Floats, yy: Floats, work: Floats, n: int) -> int:
    """Make ``x[:, lane]`` and ``y[:, lane]`` orthogonal, and count the lanes where they were not.

    ``xx`` and ``yy`` hold their squared lengths, and are updated.
    """
    xy, cosine, sine = work[0], work[1], work[2]
    xy[:] = 0.0
    for k in range(len(x)):
        for lane in range(n):
            xy[lane] += x[k, lane] * y[k, lane]
    n_oblique = 0
    for lane in range(n):
        n_oblique += xy[lane] ** 2 > _SQUARED_COSINE * xx[lane] * yy[lane]
    for lane in range(n):
        half = 0.5 * (yy[lane] - xx[lane])
        root = math.sqrt(half * half + xy[lane] ** 2) + 1e-300
        tangent = xy[lane] / (half + math.copysign(root, half))
        cosine[lane] = 1.0 / math.sqrt(1.0 + tangent * tangent)
        sine[lane] = cosine[lane] * tangent
        xy[lane] *= tangent
    for lane in range(n):
        xx[lane] -= xy[lane]
        yy[lane] += xy[lane]
    for k in range(len(x)):
        for lane in range(n):
            a, b = x[k, lane], y[k, lane]
            x[k, lane] = cosine[lane] * a - sine[lane] * b
            y[k, lane] = sine[lane] * a + cosine[lane] * b
    return n_oblique


@jit
def orthogonalize_rows(factors: Floats) -> None:
    """Rotate the rows of each square ``F`` until they are orthogonal, which keeps ``F' F``.

    They are then the eigenvectors of ``F' F``, each as long as the root of its eigenvalue. Rows
    that are nearly orthogonal already need only a sweep or two.
    """
    n_matrices, size, _ = factors.shape
    # The padding keeps rows from competing for the same cache sets.
    rows = np.empty((size, size, _BATCH_SIZE + 4))
    squares, work = np.empty((size, _BATCH_SIZE)), np.empty((3, _BATCH_SIZE))
    for start in range(0, n_matrices, _BATCH_SIZE):
        batch = factors[start : start + _BATCH_SIZE]
        n = len(batch)
        for lane in range(n):
            for p in range(size):
                for k in range(size):
                    rows[p, k, lane] = batch[lane, p, k]
        for _ in range(_MAX_SWEEPS):
            squares[:] = 0.0
            for p in range(size):
                for k in range(size):
                    for lane in range(n):
                        squares[p, lane] += rows[p, k, lane] ** 2
            n_oblique = 0
            for p in range(size):
                for q in range(p + 1, size):
                    n_oblique += _rotate(rows[p], rows[q], squares[p], squares[q], work, n)
            if n_oblique == 0:
                break
        for lane in range(n):
            for p in range(size):
                for k in range(size):
                    batch[lane, p, k] = rows[p, k, lane]
