"""Proximal operators of the l1 and group-lasso penalties."""

import math

from fastsets.kernels.runtime import jit
from fastsets.typing import Floats, Ints


@jit
def soft_threshold(value: float, threshold: float) -> float:
    """Return the minimiser of ``(x - value)^2 / 2 + threshold |x|``."""
    return max(value - threshold, 0.0) + min(value + threshold, 0.0)


@jit
def group_threshold(values: Floats, bounds: Ints, thresholds: Floats, out: Floats) -> None:
    """Shorten each group ``values[bounds[g]:bounds[g + 1]]`` by ``thresholds[g]``, into ``out``.

    This minimises ``|x - values|^2 / 2 + sum_g thresholds[g] |x_g|``.
    """
    for group in range(len(bounds) - 1):
        squares = 0.0
        for i in range(bounds[group], bounds[group + 1]):
            squares += values[i] * values[i]
        length = math.sqrt(squares)
        factor = 1.0 - thresholds[group] / length if length > thresholds[group] else 0.0
        for i in range(bounds[group], bounds[group + 1]):
            out[i] = factor * values[i]
