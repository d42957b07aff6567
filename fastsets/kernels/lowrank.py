"""Low-rank descriptions of one image set, whose images are rows."""

import math

import numpy as np

from fastsets.kernels.runtime import jit
from fastsets.typing import Floats, Ints

# Eigenvalues of a Gram matrix below this share of the largest are rounding error.
_NEGLIGIBLE = 1e-13


@jit
def leading_eigenpairs(matrix: Floats, most: int) -> tuple[Floats, Floats]:
    """Return up to ``most`` positive eigenvalues, largest first, and eigenvectors as rows."""
    values, vectors = np.linalg.eigh(matrix)
    n = len(values)
    rank = 0
    while rank < min(n, most) and values[n - 1 - rank] > _NEGLIGIBLE * values[n - 1]:
        rank += 1
    leading, rows = np.empty(rank), np.empty((rank, n))
    for k in range(rank):
        leading[k] = values[n - 1 - k]
        for i in range(n):
            rows[k, i] = vectors[i, n - 1 - k]
    return leading, rows


@jit
def centred(images: Floats) -> Floats:
    """Subtract the mean image. A spread that is only rounding error gives exact zeros."""
    n, d = images.shape
    result, mean = np.empty((n, d)), np.zeros(d)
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
def principal_axes(rows: Floats, most: int) -> tuple[Floats, Floats]:
    """Return up to ``most`` squared singular values and right singular vectors (as rows)."""
    n, d = rows.shape
    if n > d:
        return leading_eigenpairs(rows.T @ rows, most)
    energies, mixing = leading_eigenpairs(rows @ rows.T, most)
    for k in range(len(energies)):
        scale = 1.0 / math.sqrt(energies[k])
        for i in range(n):
            mixing[k, i] *= scale
    return energies, mixing @ rows


@jit
def log_covariance_factor(images: Floats, ridge: float) -> Floats:
    """Return ``B`` with ``B'B = log(C / trace C + ridge I) - log(ridge) I``."""
    energies, axes = principal_axes(centred(images), len(images))
    trace = 0.0
    for energy in energies:
        trace += energy
    for k in range(len(energies)):
        weight = math.sqrt(math.log1p(energies[k] / (trace * ridge)))
        for j in range(axes.shape[1]):
            axes[k, j] *= weight
    return axes


@jit
def block_square_sums(matrix: Floats, row_bounds: Ints, column_bounds: Ints) -> Floats:
    """Return the sum of squares in each block of a partitioned matrix."""
    sums = np.zeros((len(row_bounds) - 1, len(column_bounds) - 1))
    columns = np.empty(matrix.shape[1])
    for i in range(sums.shape[0]):
        columns.fill(0.0)
        for row in range(row_bounds[i], row_bounds[i + 1]):
            values = matrix[row]
            for k in range(len(columns)):
                columns[k] += values[k] * values[k]
        for j in range(sums.shape[1]):
            for k in range(column_bounds[j], column_bounds[j + 1]):
                sums[i, j] += columns[k]
    return sums


@jit
def embedding_patches(down: Floats, across: Floats, offsets: Ints, out: Floats) -> None:
    """Write one patch of each stacked factor's ``B'B``, given two panels of its columns."""
    for i in range(len(out)):
        start, stop = offsets[i], offsets[i + 1]
        if stop > start:
            np.dot(down[start:stop].T, across[start:stop], out[i])
        else:
            out[i].fill(0.0)
