"""Work on all pairs of sets, cut into tiles that bound the memory and feed the workers."""

from collections.abc import Callable
from functools import partial
from typing import cast

import numpy as np

from fastsets._core.stacks import Bundle, Ragged, even_runs
from fastsets._core.threads import cluster_map
from fastsets.typing import Array
from fastsets.validation import require_memory

# Products of this many rows run near BLAS's peak and stay in cache while they are used.
_TILE_ROWS = 640


def _run_tile[Sets: Ragged | Bundle](
    function: Callable[[Sets, Sets, bool], Array], tile: tuple[Sets, Sets, bool]
) -> Array:
    return function(*tile)


def pair_matrix[Sets: Ragged | Bundle](
    function: Callable[[Sets, Sets, bool], Array],
    left: Sets,
    right: Sets | None = None,
    *,
    n_jobs: int | None = None,
    tile_rows: int = _TILE_ROWS,
) -> Array:
    """Assemble a value for every pair of sets, ``(..., n_left, n_right)``, from tiles.

    ``function(left_part, right_part, diagonal)`` gets both sides cut to a run of sets and
    returns their ``(..., len(left_part), len(right_part))`` values. It must be picklable, as
    tiles go to the user's joblib backend if there is one.

    Without ``right`` the matrix is symmetric and only its upper half is computed: where
    ``diagonal`` is true the two parts are the same, and entries below the diagonal are ignored.
    """
    other = left if right is None else right
    shape = (len(left), len(other))
    require_memory(8 * shape[0] * shape[1], f"A matrix of {shape[0]} by {shape[1]} sets")

    def cut(sets: Sets, most_rows: int) -> list[tuple[slice, Sets]]:
        return [(run, cast(Sets, sets[run])) for run in even_runs(sets.offsets, most_rows)]

    rows = cut(left, tile_rows)
    # With only a query or two a tile has few rows, so it takes more columns to be worth a call.
    widening = min(4, max(1, tile_rows // (4 * int(left.offsets[-1]) + 1)))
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
