"""Arrays of unequal lengths laid end to end, so that one compiled call takes many sets."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np

from fastsets._core.alignment import aligned_zeros
from fastsets._core.arrays import offsets_of
from fastsets._core.compiler import jit
from fastsets._core.threads import thread_map
from fastsets.typing import Array, Floats, Ints
from fastsets.validation import readonly

# A copy of this many values repays the start of a thread.
_COPY_VALUES = 2**19


@jit
def _gather(source: Array, offsets: Ints, chosen: Ints, row_bytes: int) -> tuple[Array, Ints]:
    """Copy chosen blocks end to end. It works on bytes, to be compiled once for all types."""
    ends = np.zeros(len(chosen) + 1, np.int64)
    for i in range(len(chosen)):
        ends[i + 1] = ends[i] + offsets[chosen[i] + 1] - offsets[chosen[i]]
    target = np.empty(ends[-1] * row_bytes, np.uint8)
    for i in range(len(chosen)):
        block, place = source[offsets[chosen[i]] * row_bytes :], target[ends[i] * row_bytes :]
        for k in range((ends[i + 1] - ends[i]) * row_bytes):
            place[k] = block[k]
    return target, ends


@dataclass(frozen=True)
class Ragged:
    """A stack of arrays of unequal lengths: block ``i`` is ``rows[offsets[i]:offsets[i + 1]]``."""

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

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, blocks: slice) -> Ragged:
        """Return a run of blocks as a read-only view, the form that compiled code takes."""
        start, stop, _ = blocks.indices(len(self))
        offsets = self.offsets[start : stop + 1]
        rows = readonly(self.rows[offsets[0] : offsets[-1]], self.rows.dtype.type)
        return Ragged(rows, offsets - offsets[0])

    def take(self, chosen: Ints) -> Ragged:
        """Return a read-only copy of the chosen blocks, which must exist."""
        dtype, shape = self.rows.dtype, self.rows.shape[1:]
        source = readonly(self.rows.reshape(-1).view(np.uint8), np.uint8)
        copied, ends = _gather(source, self.offsets, chosen, dtype.itemsize * math.prod(shape))
        copied.flags.writeable = False
        return Ragged(np.ndarray((ends[-1], *shape), dtype, copied), ends)

    @property
    def lengths(self) -> Ints:
        """The number of rows in each block."""
        return self.offsets[1:] - self.offsets[:-1]

    def blocks(self) -> list[Array]:
        """Return a view of each block."""
        return [self.rows[start:stop] for start, stop in pairwise(self.offsets)]


@dataclass(frozen=True)
class Bundle:
    """Base of records whose fields are stacks, arrays or bundles, cut and joined together.

    A field may also be None or a dict of these. To be cut, each must hold one item per set.
    """

    @property
    def offsets(self) -> Ints:
        """The offsets of the first field, whose rows measure the work that a set takes."""
        return next(iter(vars(self).values())).offsets

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, sets: slice) -> Self:
        """Return a run of sets as read-only views."""
        return type(self)(**_cut(vars(self), sets))


def _cut(part: Any, sets: slice) -> Any:
    if isinstance(part, dict):
        return {key: _cut(value, sets) for key, value in part.items()}
    if isinstance(part, np.ndarray):
        return readonly(part[sets], part.dtype.type)
    return None if part is None else part[sets]


def join[Part](parts: Sequence[Part], n_jobs: int | None = None) -> Part:
    """Lay stacks, arrays or bundles end to end. A field that any bundle lacks becomes None."""
    return parts[0] if len(parts) == 1 else _join(parts, n_jobs)


def _join(parts: Sequence[Any], n_jobs: int | None) -> Any:
    first = parts[0]
    if any(part is None for part in parts):
        return None
    if isinstance(first, Bundle):
        return type(first)(**_join([vars(part) for part in parts], n_jobs))
    if isinstance(first, dict):
        return {key: _join([part[key] for part in parts], n_jobs) for key in first}
    if isinstance(first, Ragged):
        whole = Ragged.pack([part.rows for part in parts], n_jobs)
        ends = [part.offsets[1:] + at for part, at in zip(parts, whole.offsets, strict=False)]
        return Ragged(whole.rows, np.concatenate([[0], *ends]))
    return Ragged.pack(parts, n_jobs).rows


def inner_products(left: Ragged, right: Ragged) -> Floats:
    """Return the products of all rows; BLAS does half the work when the stacks are one."""
    return np.dot(left.rows, right.rows.T)  # Unlike @, it frees the GIL for a small result too.


def even_runs(offsets: Ints, most_rows: int) -> list[slice]:
    """Cut the sets into runs of about equal numbers of rows: one, or an even number of them."""
    weights = offsets + np.arange(len(offsets))  # An empty block is work too.
    if weights[-1] <= most_rows:
        return [slice(0, len(offsets) - 1)]
    n_runs = 2 * -(-weights[-1] // (2 * most_rows))
    cuts = np.unique(np.searchsorted(weights, np.linspace(0, weights[-1], n_runs + 1)))
    return [slice(int(start), int(stop)) for start, stop in pairwise(cuts)]
