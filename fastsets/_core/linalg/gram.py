"""Large products in tiles that threads can share, and PCA through a Gram matrix."""

from collections.abc import Callable
from itertools import combinations, product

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


def threaded_product(left: Floats, right: Floats, n_jobs: int | None = None) -> Floats:
    """Return ``left @ right``."""
    out = np.empty((len(left), right.shape[1]))

    def fill(tile: tuple[slice, slice]) -> None:
        np.matmul(left[tile[0]], right[:, tile[1]], out=out[tile])

    columns = even_chunks(right.shape[1], 2 * _TILE)
    split = len(columns) == 1 and left.size * right.shape[1] > _LEAST_SHARED // 4
    thread_map(fill, product(even_chunks(len(left), _TILE, split=split), columns), n_jobs)
    return out


def axes_from_smaller_gram(
    rows: Floats, eigenpairs: Callable[[Floats], tuple[Floats, Floats]], n_jobs: int | None = None
) -> tuple[Floats, Floats]:
    """Return squared singular values, and right singular vectors as rows.

    ``eigenpairs(A)`` gives the wanted eigenvalues of ``A A'`` and their eigenvectors as rows, so it
    decides the rank and the signs. An axis whose value is not positive is left unscaled.
    Compiled loops over many small sets use ``decompositions.singular_axes`` instead.
    """
    if len(rows) >= rows.shape[1]:
        return eigenpairs(rows.T)
    energies, mixing = eigenpairs(rows)
    axes = threaded_product(mixing, rows, n_jobs)
    axes /= np.sqrt(np.where(energies > 0, energies, 1.0))[:, None]
    return energies, axes
