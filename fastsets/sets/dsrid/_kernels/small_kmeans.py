"""Lloyd's k-means with k-means++ seeding."""

import numpy as np

from fastsets._core.compact import compile_compactly
from fastsets._core.compiler import jit
from fastsets.typing import Floats, Ints

MAX_ITER = 300


@jit
def draw_index(weights: Floats, draw: float) -> int:
    """Pick an index in proportion to ``weights`` with a uniform ``draw``; -1 if all are zero."""
    compile_compactly()
    total = 0.0
    for i in range(len(weights)):
        total += weights[i]
    remaining = draw * total
    chosen = -1
    for i in range(len(weights)):
        if weights[i] > 0.0:
            chosen = i
            remaining -= weights[i]
            if remaining < 0.0:
                break
    return chosen


@jit
def squared_distance(points: Floats, i: int, others: Floats, j: int) -> float:
    """Return ``|points[i] - others[j]|^2``."""
    total = 0.0
    for f in range(points.shape[1]):
        difference = points[i, f] - others[j, f]
        total += difference * difference
    return total


@jit
def cluster_points(points: Floats, n_clusters: int, draws: Floats) -> Ints:
    """Label the rows of a small matrix, from exact distances and without calling BLAS.

    ``draws`` holds at least ``n_clusters`` numbers in [0, 1) that drive the seeding. Labels are
    consecutive from 0, and there are never more clusters than distinct points.
    """
    compile_compactly()
    n_points, n_features = points.shape
    labels = np.empty(n_points, np.int64)
    sizes = np.empty(n_clusters, np.int64)
    nearest = np.empty(n_points)
    centers = np.empty((n_clusters, n_features))
    for i in range(n_points):
        labels[i] = 0
        nearest[i] = 1.0
    n_found = 0
    while n_found < n_clusters:
        seed = draw_index(nearest, draws[n_found])
        if seed < 0:
            break
        for i in range(n_points):
            distance = squared_distance(points, i, points, seed)
            if n_found == 0 or distance < nearest[i]:
                nearest[i] = distance
                labels[i] = n_found
        n_found += 1

    for _ in range(MAX_ITER):
        for c in range(n_found):
            sizes[c] = 0
            for f in range(n_features):
                centers[c, f] = 0.0
        for i in range(n_points):
            sizes[labels[i]] += 1
        for i in range(n_points):
            share = 1.0 / sizes[labels[i]]
            for f in range(n_features):
                centers[labels[i], f] += share * points[i, f]
        moved = False
        for i in range(n_points):
            own = best = labels[i]
            least = squared_distance(points, i, centers, own)
            for c in range(n_found):
                distance = squared_distance(points, i, centers, c)
                if distance < least:
                    best, least = c, distance
            # The last point of a cluster stays, so that no label falls out of use.
            if best != own and sizes[own] > 1:
                sizes[own] -= 1
                sizes[best] += 1
                labels[i] = best
                moved = True
        if not moved:
            break
    return labels
