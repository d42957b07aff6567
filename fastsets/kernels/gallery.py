"""The passes between the matrix products that score queries in a learned embedding."""

import math

import numpy as np

from fastsets.kernels.runtime import jit
from fastsets.typing import Floats, Ints


@jit
def directions_from_above(points: Floats, centre: Floats, height: float) -> Floats:
    """Return the rows ``(point - centre, height)`` at unit length; a zero row stays zero."""
    width = len(centre)
    directions = np.empty((len(points), width + 1))
    for i in range(len(points)):
        squares = height * height
        for j in range(width):
            directions[i, j] = points[i, j] - centre[j]
            squares += directions[i, j] ** 2
        directions[i, width] = height
        scale = 1.0 / math.sqrt(squares) if squares > 0.0 else 0.0
        for j in range(width + 1):
            directions[i, j] *= scale
    return directions


@jit
def add_block_shares(responses: Floats, starts: Ints, weight: float, scores: Floats) -> None:
    """Add to ``scores`` ``weight`` times the length of each block of a row, over the row's."""
    for i in range(len(responses)):
        row = responses[i]
        total = 0.0
        for j in range(len(row)):
            total += row[j] * row[j]
        if total > 0.0:
            for k in range(len(starts)):
                block = row[starts[k] : starts[k + 1] if k + 1 < len(starts) else len(row)]
                energy = 0.0
                for j in range(len(block)):
                    energy += block[j] * block[j]
                scores[i, k] += weight * math.sqrt(energy / total)
