"""Proximal operators of the l1 and group-lasso penalties."""

import numpy as np

from fastsets._core.compiler import jit
from fastsets._core.lanes import (
    add,
    add_product,
    load,
    magnitude,
    multiply,
    store,
    total,
    where_less,
)
from fastsets.sets.dsrid._kernels.matvec import LANES
from fastsets.typing import Array


@jit(_nrt=False, forceinline=True)
def group_threshold(values: Array, groups: Array, thresholds: Array, out: Array) -> None:
    """Shorten the part of ``values`` where ``groups == g`` by ``thresholds[g]``, into ``out``.

    This minimises ``|x - values|^2 / 2 + sum_g thresholds[g] |x_g|``. The arrays are float32 and
    padded to whole vectors. A masked pass for each group lets the groups lie in any order.
    """
    for group in range(len(thresholds)):
        squares = multiply(load(values, 0, LANES), 0.0)
        for at in range(0, len(values), LANES):
            apart, part = magnitude(add(load(groups, at, LANES), -group)), load(values, at, LANES)
            squares = add_product(squares, where_less(apart, 0.5, part, 0.0), part)
        length = np.sqrt(total(squares))
        factor = (length - thresholds[group]) / length if length > thresholds[group] else 0.0
        for at in range(0, len(values), LANES):
            apart, part = magnitude(add(load(groups, at, LANES), -group)), load(values, at, LANES)
            store(out, at, where_less(apart, 0.5, multiply(part, factor), load(out, at, LANES)))


@jit(_nrt=False, forceinline=True)
def soft_threshold(values: Array, threshold: float, out: Array) -> None:
    """Minimise ``|x - values|^2 / 2 + threshold |x|_1``, for arrays padded to whole vectors."""
    for at in range(0, len(values), LANES):
        part = load(values, at, LANES)
        shrunk = add(part, where_less(part, 0.0, threshold, -threshold))
        store(out, at, where_less(threshold, magnitude(part), shrunk, 0.0))
