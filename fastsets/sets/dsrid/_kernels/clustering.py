"""Three ways to cut image sets into substructures.

The entry points take a run of sets, set ``i`` being ``images[offsets[i]:offsets[i + 1]]``, and
write each image's cluster, numbered within its set from 0 without gaps. ``draws`` holds one
uniform number for each substructure sought. A set with few distinct images gets fewer.
"""

import math

import numpy as np

from fastsets._core.compact import compile_compactly
from fastsets._core.compiler import inner, jit
from fastsets._core.linalg.decompositions import centred, positive_eigenpairs, singular_axes
from fastsets._core.linalg.lapack import invert_positive, row_products
from fastsets._core.linalg.small import dot
from fastsets.sets.dsrid._kernels.small_kmeans import cluster_points, squared_distance
from fastsets.sets.dsrid._kernels.small_mixture import refine_small_mixture
from fastsets.typing import Floats, Ints

_MIXTURE_DIMENSIONS = 4
_MIXTURE_RIDGE = 1e-2  # Of the mean variance in those dimensions.
_SELF_REPRESENTATION_RIDGE = 1e-2  # Of the mean squared length of an image.
# Images whose squared distance is below this share of the largest squared length are copies.
_COPY = 1e-13


@inner
def _upper_median(values: Floats, count: int) -> float:
    """Return the item ``count // 2`` of ``values[:count]`` in sorted order, overwriting them."""
    compile_compactly()
    rank = count // 2
    while True:
        pivot, below, above = values[count // 2], 0, 0
        for i in range(count):
            below += values[i] < pivot
            above += values[i] > pivot
        if below <= rank < count - above:
            return float(pivot)
        side = -1.0 if rank < below else 1.0
        if side > 0.0:
            rank -= count - above
        kept = 0
        for i in range(count):
            values[kept] = value = values[i]
            kept += side * value > side * pivot
        count = kept


@inner
def _separate(gram: Floats, squared: Floats, originals: Ints) -> int:
    """Write squared distances, zero between copies, and each image's first copy.

    Returns the number of distinct images.
    """
    compile_compactly()
    n, largest, n_distinct = len(gram), 0.0, 0
    for i in range(n):
        largest = max(largest, gram[i, i])
    for i in range(n):
        for j in range(n - 1, -1, -1):
            squared[i, j] = gram[i, i] + gram[j, j] - 2.0 * gram[i, j]
            if squared[i, j] <= _COPY * largest:
                squared[i, j], originals[i] = 0.0, j
        n_distinct += originals[i] == i
    return n_distinct


@inner
def _gaussian_affinity(squared: Floats, spare: Floats) -> None:
    """Turn squared distances into ``exp(-d^2 / median d^2)``."""
    compile_compactly()
    n, count = len(squared), np.int64(0)
    for i in range(n):
        for j in range(i):
            spare[count] = squared[i, j]
            count += squared[i, j] > 0.0
    width = _upper_median(spare, count) if count else 1.0
    for i in range(n):
        for j in range(i + 1):
            squared[i, j] = squared[j, i] = math.exp(squared[i, j] / -width)


@inner
def _representation_affinity(gram: Floats, out: Floats) -> None:
    """Write how much each image helps to rebuild each other one, by ridge regression."""
    compile_compactly()
    n, trace = len(gram), 0.0
    for i in range(n):
        trace += gram[i, i]
    ridge = _SELF_REPRESENTATION_RIDGE * trace / n if trace > 0.0 else 1.0
    for i in range(n):
        for j in range(n):
            out[i, j] = gram[i, j] / ridge
        out[i, i] += 1.0
    # Off the diagonal, (G + ridge I)^-1 G equals minus this inverse.
    invert_positive(out)
    for i in range(n):
        for j in range(n):
            out[i, j] = abs(out[i, j])
        out[i, i] = 0.0


@jit
def cluster_spectrally(
    images: Floats, offsets: Ints, draws: Floats, clusters: Ints, linear: bool
) -> None:
    """Cluster the rows of the normalised affinity's leading eigenvectors (Ng, Jordan and Weiss).

    The affinity is least-squares self-representation if ``linear``, and otherwise Gaussian.
    """
    compile_compactly()
    for index in range(len(offsets) - 1):
        rows, own = images[offsets[index] : offsets[index + 1]], clusters[offsets[index] :]
        n = len(rows)
        gram, affinity, spare = np.empty((n, n)), np.empty((n, n)), np.empty(n * n)
        row_products(rows if linear else centred(rows), gram)
        n_distinct = _separate(gram, affinity, own)
        if linear:
            _representation_affinity(gram, affinity)
        else:
            _gaussian_affinity(affinity, spare)
        for i in range(n):
            degree = 0.0
            for j in range(n):
                degree += affinity[i, j]
            spare[i] = 1.0 / math.sqrt(degree + 1e-300)
        for i in range(n):
            for j in range(n):
                affinity[i, j] = spare[i] * affinity[i, j] * spare[j]
            # The shift makes the whole spectrum positive and changes no eigenvector.
            affinity[i, i] += 2.0
        vectors = positive_eigenpairs(affinity, min(len(draws), n_distinct))[1]
        points = np.empty((n, len(vectors)))
        for i in range(n):
            length = 1e-300
            for k in range(len(vectors)):
                length += vectors[k, own[i]] * vectors[k, own[i]]
            for k in range(len(vectors)):
                points[i, k] = vectors[k, own[i]] / math.sqrt(length)
        found = cluster_points(points, min(len(draws), n), draws)
        for i in range(n):
            own[i] = found[i]


@inner
def _assign(points: Floats, shares: Floats, best: Ints, sizes: Ints, clusters: Ints) -> None:
    """Label points by their largest share; a lone point joins its nearest neighbour instead."""
    compile_compactly()
    n, count = len(points), len(shares)
    for k in range(count):
        sizes[k] = 0
    for i in range(n):
        best[i] = 0
        for k in range(count):
            if shares[k, i] > shares[best[i], i]:
                best[i] = k
        sizes[best[i]] += 1
    for i in range(n):
        component, least = best[i], math.inf
        for j in range(n if sizes[component] == 1 else 0):
            distance = squared_distance(points, i, points, j)
            if sizes[best[j]] > 1 and distance < least:
                component, least = best[j], distance
        clusters[i] = 0
        for k in range(component):
            clusters[i] += sizes[k] > 1


@jit
def cluster_by_mixture(images: Floats, offsets: Ints, draws: Floats, clusters: Ints) -> None:
    """Assign images to the components of a Gaussian mixture, each of at least two images.

    With fewer images than features, EM would never leave its start. So it runs in the leading
    principal directions, from k-means.
    """
    compile_compactly()
    for index in range(len(offsets) - 1):
        rows, own = centred(images[offsets[index] : offsets[index + 1]]), clusters[offsets[index] :]
        n, d = rows.shape
        energies, axes, _ = singular_axes(rows, min(_MIXTURE_DIMENSIONS, n))
        count, rank = min(len(draws), n // 2), len(axes)
        if count < 2 or rank == 0:
            for i in range(n):
                own[i] = 0
            continue
        points, variance = np.empty((n, rank)), 0.0
        for k in range(rank):
            variance += energies[k] / (n * rank)
        for i in range(n):
            for k in range(rank):
                points[i, k] = dot(rows[i], axes[k], d) / math.sqrt(variance)
        start, count = cluster_points(points, count, draws), 0
        for i in range(n):
            count = max(count, start[i] + 1)
        shares = np.empty((count, n))
        for k in range(count):
            for i in range(n):
                shares[k, i] = start[i] == k
        refine_small_mixture(points, shares, _MIXTURE_RIDGE)
        _assign(points, shares, start, np.empty(count, np.int64), own)
