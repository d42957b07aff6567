"""Distances between the affine hulls of image sets."""

import math

import numpy as np

from fastsets._core.compiler import jit
from fastsets._core.linalg.lapack import column_products
from fastsets._core.linalg.small import cholesky, dot, forward_solve
from fastsets.sets.baselines._kernels.tile_access import Side, copy_block, member
from fastsets.typing import Floats


@jit
def _length_in_span(overlap: Floats, products: Floats) -> float:
    """Return ``r' (I - overlap)^+ r`` for ``r = products``, which is overwritten.

    Directions that two hulls share make the matrix singular. ``r`` has no part along them, so
    the smallest shift that lets the factorisation through gives the pseudo-inverse's result.
    """
    n = len(products)
    factor = np.empty((n, n))
    shift = 1e-13
    while shift < 1.0:
        for i in range(n):
            for j in range(i + 1):
                factor[i, j] = -overlap[i, j]
            factor[i, i] += 1.0 + shift
        if cholesky(factor, n):
            break
        shift *= 100.0
    forward_solve(factor, products, n)
    return dot(products, products, n)


@jit
def affine_distances(cross: Floats, left: Side, right: Side) -> Floats:
    """Return the distances between flats.

    A set's rows are its mean, then orthonormal axes; its own numbers are ``rows @ mean``.
    """
    distances = np.empty((len(left[0]) - 1, len(right[0]) - 1))
    for i in range(distances.shape[0]):
        top, p, ours = member(left, i)
        for j in range(distances.shape[1]):
            start, q, theirs = member(right, j)
            cosines = copy_block(cross, top + 1, p - 1, start + 1, q - 1)
            squared = ours[0] + theirs[0] - 2.0 * cross[top, start]
            remainder = np.empty(q - 1)
            for m in range(q - 1):
                remainder[m] = cross[top, start + 1 + m] - theirs[1 + m]
            for k in range(p - 1):
                along = ours[1 + k] - cross[top + 1 + k, start]
                squared -= along * along
                for m in range(q - 1):
                    remainder[m] -= along * cosines[k, m]
            overlap = np.empty((q - 1, q - 1))
            column_products(cosines, cosines, overlap)
            squared -= _length_in_span(overlap, remainder)
            distances[i, j] = math.sqrt(max(squared, 0.0))
    return distances
