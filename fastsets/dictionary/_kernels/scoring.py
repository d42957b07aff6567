"""The passes between the matrix products that score queries in a learned embedding."""

import math

import numpy as np

from fastsets._core.compiler import jit
from fastsets.typing import Array, Floats, Ints


@jit
def round_unit_rows(X: Floats, rounded: Array, scales: Floats) -> None:
    """Write the rows of ``X`` at unit length to ``rounded``, and the factors used to ``scales``."""
    for i in range(len(X)):
        squares = 0.0
        for j in range(X.shape[1]):
            squares += X[i, j] * X[i, j]
        scale = 1.0 / math.sqrt(squares) if squares > 0.0 else 1.0
        scales[i] = scale
        for j in range(X.shape[1]):
            rounded[i, j] = scale * X[i, j]


@jit
def best_per_class_transposed(products: Floats, bounds: Ints, out: Floats) -> None:
    """Write to ``out[:, k]`` the largest of the rows ``products[bounds[k]:bounds[k + 1]]``.

    With a column for each query, the loop vectorises however small the classes are. The first row
    of each class is overwritten.
    """
    for k in range(len(bounds) - 1):
        best = products[bounds[k]]
        for row in range(bounds[k] + 1, bounds[k + 1]):
            for i in range(len(best)):
                best[i] = max(best[i], products[row, i])
        for i in range(len(best)):
            out[i, k] = best[i]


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
def add_block_shares(responses: Array, starts: Ints, weight: float, scores: Floats) -> None:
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
