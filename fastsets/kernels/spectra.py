"""Principal axes and inner products of each block of a stack.

Block ``i`` is ``rows[offsets[i]:offsets[i + 1]]``. A call serves many sets, as Python between the
sets would hold the GIL for much of the time.
"""

import math

import numpy as np

from fastsets.kernels.dense import dot
from fastsets.kernels.lowrank import centred, leading_eigenpairs, principal_axes
from fastsets.kernels.runtime import inner, jit
from fastsets.typing import Floats, Ints


@inner
def put_rows(source: Floats, count: int, target: Floats, first: int) -> None:
    """Do ``target[first:first + count] = source[:count]``, which would compile ten times slower."""
    for i in range(count):
        row, place = source[i], target[first + i]
        for k in range(len(row)):
            place[k] = row[k]


@jit
def block_scatters(rows: Floats, offsets: Ints) -> Floats:
    """Return each block's sum of squared distances from its mean."""
    sums = np.empty(len(offsets) - 1)
    for i in range(len(sums)):
        deviations = centred(rows[offsets[i] : offsets[i + 1]]).reshape(-1)
        sums[i] = dot(deviations, deviations, len(deviations))
    return sums


@jit
def block_axes(
    rows: Floats, offsets: Ints, centre: bool, energy: float, most: int
) -> tuple[Floats, Floats, Ints]:
    """Return squared singular values, axes and their offsets.

    A block keeps the fewest axes that hold a share ``energy``, but at most ``most``.
    """
    room = min(len(rows), (len(offsets) - 1) * most)
    energies, axes = np.empty(room), np.empty((room, rows.shape[1]))
    ends = np.zeros(len(offsets), np.int64)
    for i in range(len(offsets) - 1):
        images = rows[offsets[i] : offsets[i + 1]]
        block = centred(images) if centre else images.copy()
        flat = block.reshape(-1)
        wanted = energy * dot(flat, flat, len(flat)) if energy < 1.0 else np.inf
        values, vectors = principal_axes(block, most)
        rank = np.int64(0)
        while rank < len(values) and wanted > 0.0:
            energies[ends[i] + rank] = values[rank]
            wanted -= values[rank]
            rank += 1
        put_rows(vectors, rank, axes, ends[i])
        ends[i + 1] = ends[i] + rank
    return energies[: ends[-1]], axes[: ends[-1]], ends


@jit
def block_products(left: Floats, rows: Ints, right: Floats, columns: Ints) -> tuple[Floats, Ints]:
    """Return ``left_i @ right_i.T`` for each ``i``, flattened end to end, and their offsets."""
    ends = np.zeros(len(rows), np.int64)
    for i in range(len(rows) - 1):
        ends[i + 1] = ends[i] + (rows[i + 1] - rows[i]) * (columns[i + 1] - columns[i])
    products = np.empty(ends[-1])
    for i in range(len(rows) - 1):
        ours, theirs = left[rows[i] : rows[i + 1]], right[columns[i] : columns[i + 1]]
        if ends[i + 1] > ends[i]:
            np.dot(ours, theirs.T, products[ends[i] : ends[i + 1]].reshape(len(ours), len(theirs)))
    return products, ends


@jit
def whiten_blocks(bases: Floats, images: Floats, offsets: Ints) -> tuple[Floats, Ints]:
    """Mix each block's rows in the way that makes its ``images`` orthonormal; also give offsets."""
    mixed, ends = np.empty(bases.shape), np.zeros(len(offsets), np.int64)
    for i in range(len(offsets) - 1):
        ends[i + 1] = ends[i]
        block = images[offsets[i] : offsets[i + 1]]
        if len(block):
            energies, mixing = leading_eigenpairs(block @ block.T, len(block))
            for k in range(len(mixing)):
                for m in range(len(block)):
                    mixing[k, m] /= math.sqrt(energies[k])
            put_rows(mixing @ bases[offsets[i] : offsets[i + 1]], len(mixing), mixed, ends[i])
            ends[i + 1] += len(mixing)
    return mixed[: ends[-1]], ends
