"""Describing sets a run at a time, as stacks with one block per set."""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any

import numpy as np

from fastsets.geometry.tiles import Collection, Stack, inner_products
from fastsets.kernels import spectra
from fastsets.kernels.blocks import Side
from fastsets.kernels.runtime import chunks, thread_map
from fastsets.solvers.kmeans import group_sums
from fastsets.typing import Array, Floats
from fastsets.validation import readonly, require_memory

# Images in a run: enough to outweigh its Python, and few enough to stay in cache.
_SHORTEST_RUN, _LONGEST_RUN = 400, 1600


def describe_sets(
    describe: Callable[[Stack], Collection], sets: Sequence[Floats], n_jobs: int | None
) -> Collection:
    """Apply ``describe`` to runs of the sets, and join the stacks and arrays that it returns."""
    n_images = sum(map(len, sets)) or 1
    length = min(max(n_images // 16, _SHORTEST_RUN), _LONGEST_RUN)
    runs = chunks(len(sets), round(len(sets) * length / n_images))
    parts = thread_map(lambda run: describe(Stack.pack(sets[run])[:]), runs, n_jobs)
    return tuple(join(pieces, n_jobs) for pieces in zip(*parts, strict=True))


def join(pieces: Sequence[Any], n_jobs: int | None = None) -> Any:
    """Concatenate arrays, or stacks."""
    if len(pieces) == 1:
        return pieces[0]
    if not isinstance(pieces[0], Stack):
        return Stack.pack(pieces, n_jobs).rows
    whole = Stack.pack([piece.rows for piece in pieces], n_jobs)
    starts = [piece.offsets[:-1] + at for piece, at in zip(pieces, whole.offsets, strict=False)]
    return Stack(whole.rows, np.concatenate([*starts, whole.offsets[-1:]]))


def singles(rows: Array) -> Stack:
    """Return a stack in which every row is a block."""
    return Stack(rows, np.arange(len(rows) + 1))


def interleave(first: Stack, second: Stack) -> Stack:
    """Return a stack whose blocks are those of ``first``, each followed by that of ``second``."""
    blocks = list(chain(*zip(first.blocks(), second.blocks(), strict=True)))
    return Stack(np.concatenate(blocks), first.offsets + second.offsets)


def per_row(values: Array, stack: Stack) -> Array:
    """Repeat each block's value for all its rows."""
    return np.repeat(values, np.diff(stack.offsets), axis=0)


def block_sums(values: Floats, stack: Stack) -> Floats:
    """Add up one value per row of ``stack`` within each block, which may be empty."""
    return np.bincount(per_row(np.arange(len(stack)), stack), values, len(stack)).astype(float)


def block_means(stack: Stack) -> Floats:
    """Return the mean row of each block."""
    sums = group_sums(stack.rows, per_row(np.arange(len(stack)), stack), len(stack))
    return sums / np.diff(stack.offsets)[:, None]


def block_products(left: Stack, right: Stack) -> Stack:
    """Return the flattened inner products of each block's rows with those of its counterpart."""
    ours, theirs = readonly(left.rows), readonly(right.rows)
    return Stack(*spectra.block_products(ours, left.offsets, theirs, right.offsets))


def block_axes(
    stack: Stack, energy: float = 1.0, most: int | None = None, *, centre: bool = True
) -> tuple[Floats, Stack]:
    """Return the squared singular values and the principal axes of each block.

    A block keeps the fewest axes that hold a share ``energy``, but at most ``most``.
    """
    most = stack.rows.shape[1] if most is None else int(most)
    rows = readonly(stack.rows)
    energies, axes, offsets = spectra.block_axes(rows, stack.offsets, centre, float(energy), most)
    return energies, Stack(axes, offsets)


def tile_arguments(left: Collection, right: Collection) -> tuple[Floats, Side, Side]:
    """Return what a pair kernel takes, given each side's stacks of rows and of own numbers."""
    ours, theirs = ((side[0].offsets, side[1].rows, side[1].offsets) for side in (left, right))
    return inner_products(left[0], right[0]), ours, theirs


def require_gram_memory(sets: Sequence[Floats]) -> None:
    """Refuse sets so long that matrices with a row and a column per image cannot fit."""
    sizes = np.array([len(images) for images in sets], dtype=float)
    n_bytes = 16 * sizes @ sizes + 64 * sizes.max() ** 2
    require_memory(n_bytes, f"The inner products within sets of up to {sizes.max():.0f} images")
