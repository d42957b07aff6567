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
from fastsets.sets.dsrid._kernels.matvec import ADMM_LANES
from fastsets.typing import Array


@jit(_nrt=False, forceinline=True)
def group_threshold(values: Array, clusters: Array, thresholds: Array, out: Array) -> None:
    """Shorten the part of ``values`` where ``clusters == g`` by ``thresholds[g]``, into ``out``.

    This minimises ``|x - values|^2 / 2 + sum_g thresholds[g] |x_g|``. The arrays are float32 and
    padded to whole vectors. A masked pass for each cluster lets the clusters lie in any order.
    """
    for cluster in range(len(thresholds)):
        squares = multiply(load(values, 0, ADMM_LANES), 0.0)
        for at in range(0, len(values), ADMM_LANES):
            apart = magnitude(add(load(clusters, at, ADMM_LANES), -cluster))
            part = load(values, at, ADMM_LANES)
            squares = add_product(squares, where_less(apart, 0.5, part, 0.0), part)
        length = np.sqrt(total(squares))
        factor = (length - thresholds[cluster]) / length if length > thresholds[cluster] else 0.0
        for at in range(0, len(values), ADMM_LANES):
            apart = magnitude(add(load(clusters, at, ADMM_LANES), -cluster))
            part = load(values, at, ADMM_LANES)
            shrunk = where_less(apart, 0.5, multiply(part, factor), load(out, at, ADMM_LANES))
            store(out, at, shrunk)


@jit(_nrt=False, forceinline=True)
def soft_threshold(values: Array, threshold: float, out: Array) -> None:
    """Minimise ``|x - values|^2 / 2 + threshold |x|_1``, for arrays padded to whole vectors."""
    for at in range(0, len(values), ADMM_LANES):
        part = load(values, at, ADMM_LANES)
        shrunk = add(part, where_less(part, 0.0, threshold, -threshold))
        store(out, at, where_less(threshold, magnitude(part), shrunk, 0.0))
