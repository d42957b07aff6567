"""Solves with a symmetric tridiagonal matrix, vectorised across right-hand sides."""

import math

from fastsets._core.compiler import jit
from fastsets.typing import Floats


@jit
def solve_root(
    diagonal: Floats, beside: Floats, shift: float, columns: Floats, out: Floats
) -> None:
    """Write ``L^-1 columns`` into ``out``, where ``L L.T`` is the matrix plus ``shift I``."""
    scale = 1.0 / math.sqrt(diagonal[0] + shift)
    for j in range(columns.shape[1]):
        out[0, j] = scale * columns[0, j]
    for i in range(1, len(diagonal)):
        below = beside[i - 1] * scale
        scale = 1.0 / math.sqrt(diagonal[i] + shift - below * below)
        above, row, source = out[i - 1], out[i], columns[i]
        for j in range(len(row)):
            row[j] = scale * (source[j] - below * above[j])
