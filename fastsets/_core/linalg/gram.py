"""The Gram matrix, in tiles that threads can share."""

from itertools import combinations

import numpy as np

from fastsets._core.alignment import aligned_zeros
from fastsets._core.threads import even_chunks, thread_map
from fastsets.typing import Floats
from fastsets.validation import require_memory

_TILE = 512
# Fewer products than this take about a millisecond, too little to share.
_LEAST_SHARED = 2**26


def gram_matrix(
    X: Floats, n_jobs: int | None = None, *, out: Floats | None = None, plus: Floats | None = None
) -> Floats:
    """Return ``X X'``, ``plus`` a symmetric matrix if one is given, computing each product once."""
    if out is None:
        require_memory(8 * len(X) ** 2, f"The Gram matrix of {len(X)} rows")
        out = aligned_zeros((len(X), len(X)))

    def fill(tile: tuple[slice, ...]) -> None:
        rows, columns = tile
        np.matmul(X[rows], X[columns].T, out=out[rows, columns])
        if plus is not None:
            out[rows, columns] += plus[rows, columns]
        if rows != columns:
            out[columns, rows] = out[rows, columns].T

    bands = even_chunks(len(X), _TILE, split=len(X) * X.size > _LEAST_SHARED)
    # A diagonal tile costs half; taking those last evens out the threads.
    thread_map(fill, [*combinations(bands, 2), *zip(bands, bands, strict=True)], n_jobs)
    return out
