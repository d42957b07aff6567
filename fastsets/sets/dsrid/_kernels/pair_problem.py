"""DSRID's pair problem, set up from inner products alone.

With the atoms (images, or embedded substructures) of two sets in the rows of ``X`` and ``Y``::

    minimise  |a X - b Y|^2 / 2 + alpha_1 sum_g n_g |a_g| + alpha_2 sum_h n_h |b_h|
    subject to  sum(a) = sum(b) = 1

where ``n_g`` is the size of cluster ``g``. With each set centred on its mean and ``z = (a, b)``,
the squared distance is ``z'Hz + 2 p'z + c``: ``H`` holds the centred products, ``p`` the products
with the difference of the means, and ``c`` that difference's squared length.
"""

import math
from typing import NamedTuple

import numpy as np

from fastsets._core.compact import compile_compactly
from fastsets._core.compiler import inner, jit
from fastsets._core.linalg.lapack import invert_positive
from fastsets.sets.dsrid._kernels.matvec import padded
from fastsets.typing import Array, Floats, Ints

# Columns of Hulls.constants.
N_CONSTANTS = 5
ALPHA, STEP, SPREAD, MEAN_SQUARE, N_CLUSTERS = range(N_CONSTANTS)


class Hulls(NamedTuple):
    """What the pair solvers know of a run of sets, in flat arrays with each set's offsets.

    ``clusters`` has each atom's cluster, numbered from 0 without gaps. ``grams`` has a set's
    centred Gram matrix ``G`` above a row of the centred atoms' products with their mean.
    ``inverses`` has ``mu (G + mu I)^-1`` restricted to zero-sum vectors, for the ADMM step size
    ``mu``, in float32 rows that are padded with zeros.
    """

    offsets: Ints
    clusters: Array
    gram_offsets: Ints
    grams: Floats
    inverse_offsets: Ints
    inverses: Array
    constants: Floats


@jit
def prepare_hulls(grams: Floats, alpha: float, hulls: Hulls) -> None:
    """Do the work that all pairs of one set share, for a run of sets, into ``hulls``.

    ``grams`` holds their atoms' Gram matrices, flattened, one after another.
    """
    compile_compactly()
    at = 0
    for index in range(len(hulls.constants)):
        first = hulls.offsets[index]
        n = hulls.offsets[index + 1] - first
        gram, centred = grams[at:], hulls.grams[hulls.gram_offsets[index] :]
        means, inverse = centred[n * n :], hulls.inverses[hulls.inverse_offsets[index] :]
        at += n * n
        mean_square = trace = 0.0
        n_clusters = 0
        for i in range(n):
            total = 0.0
            for j in range(n):
                total += gram[i * n + j]
            means[i] = total / n
            mean_square += total / (n * n)
            trace += gram[i * n + i]
            n_clusters = max(n_clusters, hulls.clusters[first + i] + 1)
        spread = trace / n - mean_square
        if spread < 1e-14 * mean_square:  # One frame repeated leaves only rounding error.
            spread = 0.0
        threshold = alpha * n / n_clusters
        # ADMM is fastest with a step between the curvature of the data and that of the penalty.
        step = math.sqrt(threshold * n / 36.0) * math.sqrt(4.0 * spread + threshold)
        # A smaller step would magnify float32's rounding wherever the atoms are dependent.
        step = max(step, 3e-3 * spread + 1e-12 * trace + 1e-300)
        system = np.empty((n, n))
        for i in range(n):
            for j in range(n):
                centred[i * n + j] = gram[i * n + j] - means[i] - means[j] + mean_square
                system[i, j] = centred[i * n + j] / step
            system[i, i] += 1.0
        invert_positive(system)
        width = padded(n)
        for i in range(n):
            means[i] -= mean_square
            for j in range(n):
                inverse[i * width + j] = system[i, j] - 1.0 / n
        constants = hulls.constants[index]
        constants[ALPHA], constants[STEP], constants[SPREAD] = alpha, step, spread
        constants[MEAN_SQUARE], constants[N_CLUSTERS] = mean_square, n_clusters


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
