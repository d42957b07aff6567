"""The index tables through which compiled code reads a patch's Volterra design matrix ``A``.

Two facts make ``A'A`` cheap; the counts are for a 3x3 kernel of order 2, with 1485 entries.
Within one image, entries that multiply the same neighbours are equal, which leaves 705. And an
entry whose neighbours all lie one step right of (or below) another's sums the same products
but for one edge of the patch, which leaves 364 to sum over all pixels.
"""

import math
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import scipy.sparse

from fastsets.features._kernels.volterra import LANES, LEADERS, PARTNERS, TILE
from fastsets.typing import Bools, Floats, Ints

# A tile's leaders are sought among this many consecutive columns, which bounds the planning.
_REACH = 64


class Tiling(NamedTuple):
    """The products of columns to sum, and the matrix that adds them up to ``A'A``."""

    tiles: Ints
    assembly: scipy.sparse.csr_array

    def matrices(self, sums: Floats) -> Floats:
        """Turn the tiles' sums into one symmetric matrix for each patch of the pack."""
        size = math.isqrt(self.assembly.shape[0])
        return (self.assembly @ sums.reshape(-1, LANES)).T.reshape(LANES, size, size)


class Design(NamedTuple):
    """Offsets into the channels, and the tilings for one image and for a sum of images.

    ``summed_rows`` holds the patch's ``rows``, and then the edges that the tiles refer to.
    """

    displacements: Ints
    rows: Ints
    columns: Ints
    summed_rows: Ints
    of_image: Tiling
    of_class: Tiling


def _cover(kinds: Ints, wanted: Bools) -> Iterator[tuple[Ints, Ints]]:
    """Yield the leaders and partners of tiles until they cover the ``wanted`` entries of ``A'A``.

    Entries with the same number in ``kinds`` are equal, so one of each is enough. The search is
    greedy: tiles that hold only new kinds come first, then ever emptier ones.
    """
    missing = np.zeros(kinds.max() + 1, bool)
    missing[kinds[wanted]] = True
    for least in (TILE, TILE - 2, TILE // 2, 1):
        for first in np.flatnonzero(missing[kinds].any(axis=1)):
            if not missing[kinds[first]].any():
                continue
            nearby = np.arange(first, first + min(_REACH, len(kinds))) % len(kinds)
            useful = missing[kinds[nearby]]
            # Each further leader is the row that needs most of the same partners.
            chosen, counts = [0], useful[0].astype(np.int64)
            for _ in range(LEADERS - 1):
                overlaps = useful @ counts**2
                overlaps[chosen] = -1
                chosen.append(int(overlaps.argmax()))
                counts += useful[chosen[-1]]
            leaders = nearby[chosen]
            n_tiles = -(-np.count_nonzero(PARTNERS * counts >= least) // PARTNERS)
            for partners in np.resize(np.argsort(-counts, kind="stable"), (n_tiles, PARTNERS)):
                block = kinds[leaders[:, None], partners]
                if len(set(block[missing[block]].tolist())) >= least:
                    missing[block] = False
                    yield leaders, partners


def _tiling(kinds: Ints, columns: Ints, shifts: list[Ints], runs: Ints) -> Tiling:
    """Plan ``A'A``, whose entries are equal where ``kinds`` are.

    ``shifts`` give the column one pixel to the left of, and one above, each column, or -1. An
    entry whose two columns both have one is their entry, its *parent*, less one edge of the patch
    plus the opposite edge. ``runs`` bound the rows to subtract and add: for an entry without a
    parent, with one to the left, and with one above.
    """
    kinds = np.unique(kinds, return_inverse=True)[1].reshape(kinds.shape)
    parents, steps = np.full_like(kinds, -1), np.zeros_like(kinds)
    for step, shift in enumerate(shifts, start=1):
        movable = np.outer(shift >= 0, shift >= 0)
        parents[movable] = (shift[:, None] * len(shift) + shift)[movable]
        steps[movable] = step
    places = np.empty(kinds.max() + 1, np.int64)
    tiles: list[Ints] = []
    for step, run in enumerate(runs):
        # A column that cannot shift would be read outside the channels. Its sums are not used, so
        # the last column is read in its place.
        offsets = np.where(shifts[step - 1] >= 0, columns, columns[-1]) if step else columns
        for leaders, partners in _cover(kinds, steps == step):
            block = leaders[:, None], partners
            # Entries that need another run of rows only fill up the tile, and are ignored.
            suited = np.flatnonzero(steps[block] == step)
            places[kinds[block].flat[suited]] = len(tiles) * TILE + suited
            tiles.append(np.concatenate([offsets[leaders], offsets[partners], run]))
    entries = ancestors = np.arange(kinds.size)
    terms = []
    while len(entries):
        terms.append([entries, places[kinds.flat[ancestors]]])
        ancestors = parents.flat[ancestors]
        entries, ancestors = entries[ancestors >= 0], ancestors[ancestors >= 0]
    where = np.hstack(terms)
    shape = kinds.size, len(tiles) * TILE
    return Tiling(np.array(tiles), scipy.sparse.csr_array((np.ones(where.shape[1]), where), shape))


def count_columns(kernel_size: int, order: int) -> int:
    """Return the number of coefficients of a Volterra kernel."""
    linear = kernel_size**2
    return linear + (order - 1) * linear * (linear + 1) // 2


@lru_cache(maxsize=8)
def design(patch_shape: tuple[int, int], kernel_size: int, order: int) -> Design:
    """Lay out the columns ``x_a`` and then, for order 2, ``x_a x_b`` with ``a <= b``."""
    height, width = (side + kernel_size - 1 for side in patch_shape)
    window = LANES * np.arange(height * width).reshape(height, width)
    neighbours = window[:kernel_size, :kernel_size].ravel()
    n = len(neighbours)
    a, b = np.triu_indices(n if order == 2 else 0)
    displacements, channel = np.unique(neighbours[b] - neighbours[a], return_inverse=True)
    columns = np.append(neighbours, (channel + 1) * LANES * window.size + neighbours[a])

    # A linear column is a product with the constant 1, which counts as neighbour n.
    factors = np.array([np.append(np.arange(n), a), np.append(np.full(n, n), b)])
    left, right = np.broadcast_arrays(factors[:, :, None], factors[:, None, :])
    monomials = np.ravel_multi_index(tuple(np.sort([*left, *right], axis=0)), (n + 1,) * 4)
    pairs = np.arange(len(columns) ** 2).reshape(len(columns), -1)

    shifts = []
    for movable, step in [
        (np.arange(n) % kernel_size > 0, LANES),
        (np.arange(n) >= kernel_size, LANES * width),
    ]:
        allowed = np.append(movable, True)[factors].all(axis=0)
        shifts.append(np.where(allowed, (columns[:, None] - step == columns).argmax(axis=1), -1))
    patch = window[: patch_shape[0], : patch_shape[1]]
    edges = [patch.ravel(), patch[:, 0] - LANES, patch[:, -1], patch[0] - LANES * width, patch[-1]]
    runs = np.r_[0, 0, np.cumsum([len(edge) for edge in edges])][[[0, 1, 2], [2, 3, 4], [4, 5, 6]]]
    return Design(
        displacements,
        patch.flatten(),
        columns,
        np.concatenate(edges),
        _tiling(monomials, columns, shifts, runs),
        _tiling(np.minimum(pairs, pairs.T), columns, shifts, runs),
    )


def patch_corners(image_shape: tuple[int, ...], patch_shape: tuple[int, int], stride: int) -> Ints:
    """Return the top left pixel of every patch; the last ones are flush with the border."""
    starts = [
        np.append(np.arange(0, side - patch, stride), side - patch)
        for side, patch in zip(image_shape, patch_shape, strict=True)
    ]
    return np.stack(np.meshgrid(*starts, indexing="ij"), axis=-1).reshape(-1, 2)


@lru_cache(maxsize=8)
def patch_windows(
    image_shape: tuple[int, ...], patch_shape: tuple[int, int], stride: int, kernel_size: int
) -> Ints:
    """Return each pack's flat pixel indices, with the image's edge repeated beyond it.

    Patches are repeated to fill up the last pack.
    """
    corners = patch_corners(image_shape, patch_shape, stride)
    rows, columns = (
        np.clip(start[:, None] + np.arange(patch + kernel_size - 1) - kernel_size // 2, 0, side - 1)
        for start, patch, side in zip(corners.T, patch_shape, image_shape, strict=True)
    )
    windows = rows[:, :, None] * image_shape[1] + columns[:, None, :]
    packs = np.resize(windows, (-(-len(windows) // LANES), LANES, windows[0].size))
    return packs.mT.copy().reshape(len(packs), -1)
