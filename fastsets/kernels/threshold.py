"""Proximal operators of the l1 and group-lasso penalties."""

import numpy as np

from fastsets.kernels.runtime import jit
from fastsets.typing import Array


@jit
def soft_threshold(value: float, threshold: float) -> float:
    """Return the minimiser of ``(x - value)^2 / 2 + threshold |x|``."""
    return max(value - threshold, 0.0) + min(value + threshold, 0.0)


@jit(_nrt=False, forceinline=True)
def group_threshold(values: Array, groups: Array, thresholds: Array, out: Array) -> None:
    """Shorten the part of ``values`` where ``groups == g`` by ``thresholds[g]``, into ``out``.

    This minimises ``|x - values|^2 / 2 + sum_g thresholds[g] |x_g|``. All arrays are float32.
    A masked pass for each group vectorises and lets the groups lie in any order.
    """
    zero = np.float32(0.0)
    for i in range(len(values)):
        out[i] = zero
    for index in range(len(thresholds)):
        group, squares = np.float32(index), zero
        for i in range(len(values)):
            squares += np.float32(groups[i] == group) * values[i] * values[i]
        length = np.sqrt(squares)
        if length > thresholds[index]:
            factor = (length - thresholds[index]) / length
            for i in range(len(values)):
                out[i] += np.float32(groups[i] == group) * factor * values[i]
