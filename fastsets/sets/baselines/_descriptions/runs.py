"""Describing sets a run at a time, as stacks with one block per set."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from fastsets._core.arrays import group_sums, offsets_of
from fastsets._core.linalg import blockwise as spectra
from fastsets._core.stacks import Bundle, Ragged, even_runs, inner_products, join
from fastsets._core.threads import thread_map
from fastsets.sets.baselines._kernels.tile_access import Side
from fastsets.typing import Array, Floats
from fastsets.validation import readonly, require_memory

# Images in a run: enough to outweigh its Python, and few enough to stay in cache.
_SHORTEST_RUN, _LONGEST_RUN = 300, 1600


def describe_sets[Described](
    describe: Callable[[Ragged], Described], sets: Sequence[Floats], n_jobs: int | None
) -> Described:
    """Apply ``describe`` to runs of the sets, and join its stacks, arrays or bundles."""
    offsets = offsets_of(list(map(len, sets)))
    length = min(max(offsets[-1] // 16, _SHORTEST_RUN), _LONGEST_RUN)
    runs = even_runs(offsets, length)
    if len(runs) == 1:
        return describe(Ragged.pack(sets)[:])
    return join(thread_map(lambda run: describe(Ragged.pack(sets[run])[:]), runs, n_jobs), n_jobs)


def singles(rows: Array) -> Ragged:
    """Return a stack in which every row is a block."""
    return Ragged(rows, np.arange(len(rows) + 1))


def interleave(first: Ragged, second: Ragged) -> Ragged:
    """Return a stack whose blocks are those of ``first``, each followed by that of ``second``."""
    blocks = list(chain(*zip(first.blocks(), second.blocks(), strict=True)))
    return Ragged(np.concatenate(blocks), first.offsets + second.offsets)


def per_row(values: Array, stack: Ragged) -> Array:
    """Repeat each block's value for all its rows."""
    return np.repeat(values, stack.lengths, axis=0)


def block_sums(values: Floats, stack: Ragged) -> Floats:
    """Add up one value per row of ``stack`` within each block, which may be empty."""
    return np.bincount(per_row(np.arange(len(stack)), stack), values, len(stack)).astype(float)


def block_means(stack: Ragged) -> Floats:
    """Return the mean row of each block."""
    sums = group_sums(stack.rows, per_row(np.arange(len(stack)), stack), len(stack))
    return sums / stack.lengths[:, None]


def block_grams(stack: Ragged) -> Ragged:
    """Return each block's Gram matrix, flattened."""
    grams = Ragged.zeros(stack.lengths**2)
    spectra.block_grams(readonly(stack.rows), stack.offsets, grams.rows, grams.offsets)
    return grams


def block_projections(stack: Ragged, vectors: Floats) -> Ragged:
    """Return each row's inner product with the one of ``vectors`` that belongs to its block."""
    products = spectra.block_projections(readonly(stack.rows), stack.offsets, readonly(vectors))
    return Ragged(products, stack.offsets)


def block_axes(
    stack: Ragged, energy: float = 1.0, most: int | None = None, *, centre: bool = True
) -> tuple[Floats, Ragged]:
    """Return the squared singular values and the principal axes of each block.

    A block keeps the fewest axes that hold a share ``energy``, but at most ``most``.
    """
    most = stack.rows.shape[1] if most is None else int(most)
    rows = readonly(stack.rows)
    energies, axes, offsets = spectra.block_axes(rows, stack.offsets, centre, float(energy), most)
    return energies, Ragged(axes, offsets)


@dataclass(frozen=True)
class SetVectors(Bundle):
    """Each set's ``vectors``, which are multiplied with another set's, and its ``own`` numbers."""

    vectors: Ragged
    own: Ragged

    def side(self) -> Side:
        """Return the sets as compiled code takes them."""
        return self.vectors.offsets, self.own.rows, self.own.offsets


def tile_arguments(left: SetVectors, right: SetVectors) -> tuple[Floats, Side, Side]:
    """Return the products of two sides' vectors, then each side."""
    return inner_products(left.vectors, right.vectors), left.side(), right.side()


def require_gram_memory(sets: Sequence[Floats]) -> None:
    """Refuse sets so long that matrices with a row and a column per image cannot fit."""
    sizes = np.array([len(images) for images in sets], dtype=float)
    n_bytes = 16 * sizes @ sizes + 64 * sizes.max() ** 2
    require_memory(n_bytes, f"The inner products within sets of up to {sizes.max():.0f} images")
