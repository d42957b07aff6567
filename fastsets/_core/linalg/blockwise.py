"""Principal axes and inner products of each block of a stack.

Block ``i`` is ``rows[offsets[i]:offsets[i + 1]]``. A call serves many sets, as Python between the
sets would hold the GIL for much of the time.
"""

import numpy as np

from fastsets._core.compiler import inner, jit
from fastsets._core.linalg.decompositions import centred, principal_axes, singular_axes
from fastsets._core.linalg.lapack import column_products, product, row_products
from fastsets._core.linalg.small import dot
from fastsets.typing import Floats, Ints


@inner
def put_rows(source: Floats, count: int, target: Floats, first: int) -> None:
    """Do ``target[first:first + count] = source[:count]``, which would compile ten times slower."""
    for i in range(count):
        row, place = source[i], target[first + i]
        for k in range(len(row)):
            place[k] = row[k]


@jit
def block_spreads(rows: Floats, offsets: Ints) -> Floats:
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
def block_scatters(rows: Floats, offsets: Ints) -> Floats:
    """Return each block's scatter matrix about its mean."""
    scatters = np.empty((len(offsets) - 1, rows.shape[1], rows.shape[1]))
    for i in range(len(scatters)):
        deviations = centred(rows[offsets[i] : offsets[i + 1]])
        column_products(deviations, deviations, scatters[i])
    return scatters


@jit
def block_grams(rows: Floats, offsets: Ints, out: Floats, places: Ints) -> None:
    """Write each block's Gram matrix to ``out[places[i]:]``."""
    for i in range(len(offsets) - 1):
        row_products(rows[offsets[i] : offsets[i + 1]], out[places[i] :])


@jit
def block_projections(rows: Floats, offsets: Ints, vectors: Floats) -> Floats:
    """Return each row's inner product with the vector of its block."""
    products = np.empty(len(rows))
    for i in range(len(vectors)):
        for k in range(offsets[i], offsets[i + 1]):
            products[k] = dot(rows[k], vectors[i], rows.shape[1])
    return products


@jit
def whiten_blocks(bases: Floats, images: Floats, offsets: Ints) -> tuple[Floats, Floats, Ints]:
    """Mix each block's rows so that their ``images`` are orthonormal; return both, and offsets.

    No block has more rows than ``images`` has columns.
    """
    mixed, white = np.empty(bases.shape), np.empty(images.shape)
    ends = np.zeros(len(offsets), np.int64)
    for i in range(len(offsets) - 1):
        start, stop = offsets[i], offsets[i + 1]
        ends[i + 1] = ends[i]
        if stop > start:
            _, axes, mixing = singular_axes(images[start:stop], stop - start)
            product(mixing, bases[start:stop], mixed[ends[i] :])
            put_rows(axes, len(axes), white, ends[i])
            ends[i + 1] += len(axes)
    return mixed[: ends[-1]], white[: ends[-1]], ends
