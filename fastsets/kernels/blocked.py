"""The Cholesky factor of a matrix of some hundreds of rows, in place."""

import math

from fastsets.kernels.runtime import inner
from fastsets.typing import Floats


@inner
def blocked_cholesky(matrix: Floats, n: int) -> bool:
    """Do as ``dense.cholesky``, but leave arbitrary values just above the diagonal.

    Four rows meet two columns at a time, so that each value loaded is used several times. A block
    that passes the edge repeats the last row, and writes the same result again.
    """
    for j in range(0, n, 2):
        h = min(j + 1, n - 1)
        x, y = matrix[j], matrix[h]
        for i in range(j, n, 4):
            a, b = matrix[i], matrix[min(i + 1, n - 1)]
            c, d = matrix[min(i + 2, n - 1)], matrix[min(i + 3, n - 1)]
            ax = bx = cx = dx = ay = by = cy = dy = 0.0
            for k in range(j):
                u, v, ak, bk, ck, dk = x[k], y[k], a[k], b[k], c[k], d[k]
                ax, bx, cx, dx = ax + ak * u, bx + bk * u, cx + ck * u, dx + dk * u
                ay, by, cy, dy = ay + ak * v, by + bk * v, cy + ck * v, dy + dk * v
            ax, bx, cx, dx = a[j] - ax, b[j] - bx, c[j] - cx, d[j] - dx
            a[h], b[h], c[h], d[h] = a[h] - ay, b[h] - by, c[h] - cy, d[h] - dy
            a[j], b[j], c[j], d[j] = ax, bx, cx, dx
        for column in range(j, h + 1):
            link = y[j] if column > j else 0.0
            pivot = matrix[column, column] - link * link
            if not pivot > 0.0:
                return False
            matrix[column, column] = math.sqrt(pivot)
            scale = 1.0 / matrix[column, column]
            for i in range(column + 1, n):
                matrix[i, column] = (matrix[i, column] - link * matrix[i, j]) * scale
    return True
