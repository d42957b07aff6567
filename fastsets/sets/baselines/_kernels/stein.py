"""Stein divergences between covariances, in full or as ``floor I + F'F`` with ``F`` of low rank."""

import math

import numpy as np

from fastsets._core.compiler import jit
from fastsets._core.linalg.lapack import factor_positive, update_products
from fastsets._core.linalg.small import cholesky
from fastsets.errors import InputError
from fastsets.sets.baselines._kernels.tile_access import Side, copy_block, member
from fastsets.typing import Bools, Floats

# Smaller matrices are factorised sooner by plain loops.
_LAPACK_FROM = 100


@jit
def _log_determinant(matrix: Floats, both_triangles: np.bool_) -> float:
    """Overwrite a symmetric matrix, whose upper triangle suffices, to find its log-determinant."""
    by_loops = both_triangles and len(matrix) < _LAPACK_FROM
    if not (cholesky(matrix, len(matrix)) if by_loops else factor_positive(matrix, False)):
        raise InputError("ridge is too small for double precision; raise it.")
    total = 0.0
    for k in range(len(matrix)):
        total += 2.0 * math.log(matrix[k, k])
    return total


@jit
def midpoint_log_determinants(left: Floats, right: Floats, wanted: Bools) -> Floats:
    """Return ``logdet((A + B) / 2)`` for the wanted pairs of two arrays of matrices, else zero."""
    results, midpoint = np.zeros(wanted.shape), np.empty(left.shape[1:])
    for i in range(len(left)):
        for j in range(len(right)):
            if wanted[i, j]:
                for k in range(len(midpoint)):
                    ours, theirs, row = left[i, k, k:], right[j, k, k:], midpoint[k, k:]
                    for m in range(len(row)):
                        row[m] = 0.5 * (ours[m] + theirs[m])
                results[i, j] = _log_determinant(midpoint, np.bool_(False))
    return results


@jit
def stein_divergences(cross: Floats, left: Side, right: Side, width: int, upper: bool) -> Floats:
    """Return ``logdet((A + B) / 2) - (logdet A + logdet B) / 2``, for ``j > i`` only if ``upper``.

    A set's rows are those of ``F``, which are orthogonal. Its own numbers are the floor, the
    log-determinant and the rows' squared lengths. The determinant lemma reduces ``A + B`` from
    ``width`` to the sum of the ranks, and a Schur complement to one rank.
    """
    divergences = np.zeros((len(left[0]) - 1, len(right[0]) - 1))
    for i in range(divergences.shape[0]):
        top, p, ours = member(left, i)
        for j in range(i + 1 if upper else 0, divergences.shape[1]):
            start, q, theirs = member(right, j)
            floor = ours[0] + theirs[0]
            total = width * math.log(floor / 2.0) - (ours[1] + theirs[1]) / 2.0
            block = copy_block(cross, top, p, start, q)
            for k in range(p):
                growth = 1.0 + ours[2 + k] / floor
                total += math.log(growth)
                scale = 1.0 / (floor * math.sqrt(growth))
                for m in range(q):
                    block[k, m] *= scale
            schur = np.zeros((q, q))
            for m in range(q):
                schur[m, m] = 1.0 + theirs[2 + m] / floor
            update_products(block, block, -1.0, 1.0, schur)
            divergences[i, j] = max(total + _log_determinant(schur, np.bool_(True)), 0.0)
    return divergences
