"""Canonical correlations of subspaces, from the inner products of their orthonormal bases."""

import math

import numpy as np

from fastsets._core.compiler import inner, jit
from fastsets._core.linalg.jacobi import orthogonalize_rows
from fastsets._core.linalg.lapack import column_products, product
from fastsets._core.linalg.small import dot
from fastsets.typing import Floats, Ints

_BATCH = 64
# Directions at a smaller cosine are at right angles, and neither way of turning them is better.
_LEAST_COSINE = 1e-8


@inner
def _exchange(cross: Floats, place: Ints, square: Floats, store: bool | np.bool_) -> None:
    """Copy a block to the corner of ``square``, its shorter side as rows, or ``store`` it back."""
    top, p, start, q = place[2], place[3], place[4], place[5]
    for k in range(p):
        row = cross[top + k, start:]
        for m in range(q):
            down, across = (k, m) if p <= q else (m, k)
            if store:
                row[m] = square[down, across]
            else:
                square[down, across] = row[m]


@jit
def _align_batch(cross: Floats, places: Ints, size: np.int64, turn: bool, sums: Floats) -> None:
    blocks = np.zeros((len(places), size, size))
    for b in range(len(places)):
        _exchange(cross, places[b], blocks[b], np.bool_(False))
    rotated = blocks.copy()
    orthogonalize_rows(rotated)
    root, polar = np.empty((size, size)), np.empty((size, size))
    for b in range(len(places)):
        # The rows are now ``S B'``, and the polar factor is the block times ``B S^-1 B'``.
        rows = rotated[b]
        for k in range(size):
            cosine = math.sqrt(dot(rows[k], rows[k], size))
            sums[places[b, 0], places[b, 1]] += cosine
            if turn:
                scale = 1.0 / (cosine * math.sqrt(cosine)) if cosine > _LEAST_COSINE else 0.0
                for m in range(size):
                    rows[k, m] *= scale
        if turn:
            column_products(rows, rows, root)
            product(blocks[b], root, polar)
            _exchange(cross, places[b], polar, turn)


@jit
def align_blocks(cross: Floats, rows: Ints, columns: Ints, turn: bool) -> Floats:
    """Return each block's sum of singular values; with ``turn``, make it its polar factor.

    The singular values are the cosines of the principal angles. The polar factor ``A B'`` of a
    block ``A S B'`` turns the second basis to face the first. Blocks whose longer sides are
    equal are decomposed together, one in each SIMD lane.
    """
    sums = np.zeros((len(rows) - 1, len(columns) - 1))
    places = np.empty((_BATCH, 6), np.int64)
    size = np.int64(1)
    while size <= max(cross.shape):
        count, following = 0, max(cross.shape) + 1
        for i in range(sums.shape[0]):
            for j in range(sums.shape[1]):
                p, q = rows[i + 1] - rows[i], columns[j + 1] - columns[j]
                if max(p, q) > size:
                    following = min(following, max(p, q))
                elif max(p, q) == size:
                    for k, value in enumerate((i, j, rows[i], p, columns[j], q)):
                        places[count, k] = value
                    count += 1
                    if count == _BATCH:
                        _align_batch(cross, places, size, turn, sums)
                        count = 0
        _align_batch(cross, places[:count], size, turn, sums)
        size = following
    return sums
