"""Work on all pairs of sets, cut into tiles that bound the memory and feed the workers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any, Self

import numpy as np

from fastsets.kernels.alignment import aligned_zeros
from fastsets.kernels.runtime import cluster_map, thread_map
from fastsets.solvers.arrays import offsets_of
from fastsets.typing import Array, Floats, Ints
from fastsets.validation import readonly, require_memory

# Products of this many rows run near BLAS's peak and stay in cache while they are used.
_TILE_ROWS = 640
# A copy of this many values repays the start of a thread.
_COPY_VALUES = 2**19


@dataclass(frozen=True)
class Stack:
    """Arrays of unequal lengths in one: block ``i`` is ``rows[offsets[i]:offsets[i + 1]]``."""

    rows: Array
    offsets: Ints

    @classmethod
    def pack(cls, blocks: Sequence[Array], n_jobs: int | None = None) -> Self:
        """Copy ``blocks``, of one type and differing only in their first dimension, to a stack."""
        offsets = offsets_of(list(map(len, blocks)))
        rows = aligned_zeros((offsets[-1], *blocks[0].shape[1:]), blocks[0].dtype)

        def copy(run: slice) -> None:
            np.concatenate(blocks[run], out=rows[offsets[run.start] : offsets[run.stop]])

        if rows.size <= _COPY_VALUES:
            copy(slice(0, len(blocks)))
        else:
            thread_map(copy, even_runs(offsets, _COPY_VALUES // rows[0].size + 1), n_jobs)
        return cls(rows, offsets)

    @classmethod
    def zeros(cls, lengths: Ints, dtype: type = np.float64) -> Self:
        """Make a stack of vectors of zeros."""
        offsets = offsets_of(lengths)
        return cls(aligned_zeros((offsets[-1],), dtype), offsets)

    @staticmethod
    def join(stacks: Sequence["Stack"], n_jobs: int | None = None) -> "Stack":
        """Put the blocks of several stacks in one."""
        if len(stacks) == 1:
            return stacks[0]
        whole = Stack.pack([stack.rows for stack in stacks], n_jobs)
        ends = [stack.offsets[1:] + at for stack, at in zip(stacks, whole.offsets, strict=False)]
        return Stack(whole.rows, np.concatenate([[0], *ends]))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, blocks: slice) -> "Stack":
        """Return a run of blocks as a read-only view, the form that kernels take."""
        start, stop, _ = blocks.indices(len(self))
        offsets = self.offsets[start : stop + 1]
        rows = readonly(self.rows[offsets[0] : offsets[-1]], self.rows.dtype.type)
        return Stack(rows, offsets - offsets[0])

    @property
    def lengths(self) -> Ints:
        """The number of rows in each block."""
        return self.offsets[1:] - self.offsets[:-1]

    def blocks(self) -> list[Array]:
        """Return a view of each block."""
        return [self.rows[start:stop] for start, stop in pairwise(self.offsets)]


def inner_products(left: Stack, right: Stack) -> Floats:
    """Return the products of all rows; BLAS does half the work when the stacks are one."""
    return np.dot(left.rows, right.rows.T)  # Unlike @, it frees the GIL for a small result too.


# A stack, followed by anything else that holds one item per set and can be sliced.
Collection = tuple[Any, ...]
TileFunction = Callable[[Collection, Collection, bool], Array]


def even_runs(offsets: Ints, most_rows: int) -> list[slice]:
    """Cut the sets into runs of about equal numbers of rows: one, or an even number of them."""
    weights = offsets + np.arange(len(offsets))  # An empty block is work too.
    if weights[-1] <= most_rows:
        return [slice(0, len(offsets) - 1)]
    n_runs = 2 * -(-weights[-1] // (2 * most_rows))
    cuts = np.unique(np.searchsorted(weights, np.linspace(0, weights[-1], n_runs + 1)))
    return [slice(int(start), int(stop)) for start, stop in pairwise(cuts)]


def _run_tile(function: TileFunction, tile: tuple[Collection, Collection, bool]) -> Array:
    return function(*tile)


def pair_matrix(
    function: TileFunction,
    left: Collection,
    right: Collection | None = None,
    *,
    n_jobs: int | None = None,
    tile_rows: int = _TILE_ROWS,
) -> Array:
    """Assemble a value for every pair of sets, ``(..., n_left, n_right)``, from tiles.

    ``function(left_part, right_part, diagonal)`` gets both collections cut to a run of sets and
    returns their ``(..., len(left_part), len(right_part))`` values. It must be picklable, as
    tiles go to the user's joblib backend if there is one.

    Without ``right`` the matrix is symmetric and only its upper half is computed: where
    ``diagonal`` is true the two parts are the same, and entries below the diagonal are ignored.
    """
    other = left if right is None else right
    shape = (len(left[0]), len(other[0]))
    require_memory(8 * shape[0] * shape[1], f"A matrix of {shape[0]} by {shape[1]} sets")

    def cut(collection: Collection, most_rows: int) -> list[tuple[slice, Collection]]:
        runs = even_runs(collection[0].offsets, most_rows)
        return [(run, tuple(part[run] for part in collection)) for run in runs]

    rows = cut(left, tile_rows)
    # A query or two make flat tiles, which are wider so that each repays the call.
    widening = min(4, max(1, tile_rows // (4 * len(left[0].rows) + 1)))
    columns = rows if right is None else cut(right, widening * tile_rows)
    pairs = [
        (row, column)
        for row in rows
        for column in columns
        if right is not None or row[0].start <= column[0].start
    ]
    # The cheap diagonal tiles go last, where they even out the threads' loads.
    pairs.sort(key=lambda pair: pair[0] is pair[1])
    tiles = [(row[1], column[1], row is column) for row, column in pairs]
    matrix: Array = np.empty(0)
    results = cluster_map(partial(_run_tile, function), tiles, n_jobs)
    for (row, column), values in zip(pairs, results, strict=True):
        if not matrix.size:
            matrix = np.empty(values.shape[:-2] + shape, values.dtype)
        if row is column:
            values = np.triu(values) + np.triu(values, 1).swapaxes(-1, -2)
        elif right is None:
            matrix[..., column[0], row[0]] = values.swapaxes(-1, -2)
        matrix[..., row[0], column[0]] = values
    return matrix
