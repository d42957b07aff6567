"""Low-rank descriptions of one image set, whose images are rows."""

import math

import numpy as np

from fastsets._core.compact import compile_compactly
from fastsets._core.compiler import jit
from fastsets._core.linalg.lapack import column_products, eigenpairs, product, row_products
from fastsets.typing import Floats, Ints

# Eigenvalues of a Gram matrix below this share of the largest are rounding error.
_NEGLIGIBLE = 1e-13


@jit
def positive_eigenpairs(matrix: Floats, most: int) -> tuple[Floats, Floats]:
    """Return up to ``most`` positive eigenvalues, largest first, and eigenvectors as rows.

    This serves Gram matrices, in compiled code too. For indefinite or generalised problems there
    is ``solvers.discriminant.leading_eigenvectors``.
    """
    compile_compactly()
    n = len(matrix)
    values, vectors = np.empty(n), np.empty((n, n))
    top = eigenpairs(matrix, most, values, vectors) - 1
    rank = 0
    while rank < min(n, most) and values[top - rank] > _NEGLIGIBLE * values[top]:
        rank += 1
    leading, rows = np.empty(rank), np.empty((rank, n))
    for k in range(rank):
        leading[k] = values[top - k]
        for i in range(n):
            rows[k, i] = vectors[top - k, i]
    return leading, rows


@jit
def centred(images: Floats) -> Floats:
    """Subtract the mean image. A spread that is only rounding error gives exact zeros."""
    n, d = images.shape
    result, mean = np.empty((n, d)), np.empty(d)
    for k in range(d):
        mean[k] = 0.0
    size = spread = 0.0
    for i in range(n):
        for k in range(d):
            result[i, k] = images[i, k] - images[0, k]
            mean[k] += result[i, k] / n
            size += images[i, k] * images[i, k]
            spread += result[i, k] * result[i, k]
    keep = 1.0 if spread > _NEGLIGIBLE**2 * size else 0.0
    for i in range(n):
        for k in range(d):
            result[i, k] = keep * (result[i, k] - mean[k])
    return result


@jit
def singular_axes(rows: Floats, most: int) -> tuple[Floats, Floats, Floats]:
    """Return what :func:`principal_axes` does, then the ``mixing`` with ``axes = mixing @ rows``.

    With more rows than columns the mixing is not found, and has no rows.
    """
    compile_compactly()
    n, d = rows.shape
    gram = np.empty((min(n, d), min(n, d)))
    if n > d:
        column_products(rows, rows, gram)
    else:
        row_products(rows, gram)
    energies, vectors = positive_eigenpairs(gram, most)
    if n > d:
        return energies, vectors, vectors[:0]
    for k in range(len(energies)):
        scale = 1.0 / math.sqrt(energies[k])
        for i in range(n):
            vectors[k, i] *= scale
    axes = np.empty((len(energies), d))
    product(vectors, rows, axes)
    return energies, axes, vectors


@jit
def principal_axes(rows: Floats, most: int) -> tuple[Floats, Floats]:
    """Return up to ``most`` squared singular values and right singular vectors (as rows)."""
    energies, axes, _ = singular_axes(rows, most)
    return energies, axes


@jit
def block_square_sums(matrix: Floats, row_bounds: Ints, column_bounds: Ints) -> Floats:
    """Return the sum of squares in each block of a partitioned matrix."""
    sums = np.empty((len(row_bounds) - 1, len(column_bounds) - 1))
    columns = np.empty(matrix.shape[1])
    for i in range(sums.shape[0]):
        for k in range(len(columns)):
            columns[k] = 0.0
        for row in range(row_bounds[i], row_bounds[i + 1]):
            values = matrix[row]
            for k in range(len(columns)):
                columns[k] += values[k] * values[k]
        for j in range(sums.shape[1]):
            total = 0.0
            for k in range(column_bounds[j], column_bounds[j + 1]):
                total += columns[k]
            sums[i, j] = total
    return sums


@jit
def embedding_patches(down: Floats, across: Floats, offsets: Ints, out: Floats) -> None:
    """Write one patch of each stacked factor's ``B'B``, given two panels of its columns."""
    for i in range(len(out)):
        start, stop = offsets[i], offsets[i + 1]
        column_products(down[start:stop], across[start:stop], out[i])
