"""DSRID's pair problem, set up from inner products alone.

With the atoms (images, or embedded substructures) of two sets in the rows of ``X`` and ``Y``::

    minimise  |a X - b Y|^2 / 2 + alpha_1 sum_g n_g |a_g| + alpha_2 sum_h n_h |b_h|
    subject to  sum(a) = sum(b) = 1

where ``n_g`` is the size of group ``g``. With each set centred on its mean and ``z = (a, b)``, the
squared distance is ``z'Hz + 2 p'z + c``: ``H`` holds the centred products, ``p`` the products with
the difference of the means, and ``c`` that difference's squared length.
"""

import math
from typing import NamedTuple

import numpy as np

from fastsets.kernels.runtime import inner, jit
from fastsets.kernels.simd import padded
from fastsets.typing import Array, Floats, Ints

# Columns of Hulls.constants.
ALPHA, STEP, SPREAD, MEAN_SQUARE, N_GROUPS = range(5)


class Hulls(NamedTuple):
    """What :func:`prepare_hull` found for a run of sets, concatenated."""

    offsets: Ints
    groups: Array
    gram_offsets: Ints
    grams: Floats
    inverse_offsets: Ints
    inverses: Array
    constants: Floats


@jit
def prepare_hull(gram: Floats, n_groups: int, alpha: float) -> tuple[Floats, Array, Floats]:
    """Do the work that all pairs of one set share, given the Gram matrix of its ``n`` atoms.

    Returns, flattened, the centred Gram matrix ``G`` above a row of the centred atoms' products
    with their mean; ``mu (G + mu I)^-1`` restricted to zero-sum vectors, for the ADMM step size
    ``mu``; and the set's constants.
    """
    n = len(gram)
    centred = np.empty((n + 1, n))
    mean_square = trace = 0.0
    for i in range(n):
        total = 0.0
        for j in range(n):
            total += gram[i, j]
        centred[n, i] = total / n
        mean_square += total / n**2
        trace += gram[i, i]
    spread = trace / n - mean_square
    if spread < 1e-14 * mean_square:  # One frame repeated leaves only rounding error.
        spread = 0.0
    threshold = alpha * n / n_groups
    # Between the curvatures of the data and of the penalty, which grows as weights spread out.
    step = math.sqrt(threshold * n / 36.0) * math.sqrt(4.0 * spread + threshold)
    step = max(step, 1e-6 * spread + 1e-12 * trace + 1e-300)
    system = np.empty((n, n))
    for i in range(n):
        for j in range(n):
            centred[i, j] = gram[i, j] - centred[n, i] - centred[n, j] + mean_square
            system[i, j] = centred[i, j] / step + (i == j)
    inverted = np.linalg.inv(system)
    width = padded(n)
    inverse = np.empty(n * width, np.float32)
    for i in range(n):
        centred[n, i] -= mean_square
        for j in range(width):
            inverse[i * width + j] = inverted[i, j] - 1.0 / n if j < n else 0.0
    constants = np.empty(5)
    constants[ALPHA], constants[STEP], constants[SPREAD] = alpha, step, spread
    constants[MEAN_SQUARE], constants[N_GROUPS] = mean_square, n_groups
    return centred.reshape((n + 1) * n), inverse, constants


@inner
def allowed_error(distance: float, scale: float, tol: float) -> float:
    """Return ``tol`` times the distance, with a floor for a pair of squared size ``scale``."""
    return tol * (distance + 0.02 * math.sqrt(scale))


@inner
def centre_pair(
    products: Floats, left: Hulls, i: int, right: Hulls, j: int, cross: Floats, p: Floats
) -> float:
    """Return ``c`` for sets ``i`` and ``j``, and fill ``p`` and the corner ``cross[:n, :m]``.

    ``products`` holds the inner products of all atoms of ``left`` with all atoms of ``right``,
    and ``cross`` receives those of the two centred sets.
    """
    top, first = left.offsets[i], right.offsets[j]
    n, m = left.offsets[i + 1] - top, right.offsets[j + 1] - first
    column_means, mean = p[n:], 0.0
    for h in range(m):
        column_means[h] = 0.0
    for k in range(n):
        row, total = products[top + k, first:], 0.0
        for h in range(m):
            total += row[h]
            column_means[h] += row[h] / n
        p[k] = total / m
        mean += total / (n * m)
    own = left.grams[left.gram_offsets[i] + n * n :]
    for k in range(n):
        row, shift = products[top + k, first:], p[k] - mean
        for h in range(m):
            cross[k, h] = row[h] - shift - column_means[h]
        p[k] = own[k] - shift
    own = right.grams[right.gram_offsets[j] + m * m :]
    for h in range(m):
        column_means[h] = own[h] - (column_means[h] - mean)
    return max(left.constants[i, MEAN_SQUARE] + right.constants[j, MEAN_SQUARE] - 2.0 * mean, 0.0)
