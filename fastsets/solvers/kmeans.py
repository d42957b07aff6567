"""K-means clustering: greedy k-means++ seeding and Lloyd's iteration, both on BLAS."""

from typing import Any

import numpy as np

from fastsets._core.arrays import group_sums, squared_lengths
from fastsets._core.blas_limit import single_threaded_blas
from fastsets._core.threads import chunks
from fastsets.parameters import COUNT, check_parameters, draw_seed
from fastsets.solvers._kernels.lloyd import pick_seeds, reassign
from fastsets.typing import Array, Floats, Ints, Seed
from fastsets.validation import check_matrix

_MAX_ITER = 300
# Iteration ends once a step lowers the inertia by less than this share.
_TOLERANCE = 3e-4
_SEEDS_PER_ROUND = 16
# Below this share of the total scatter, single precision cannot tell the distances apart.
_LEAST_SINGLE_INERTIA = 1e-4


def _seed(points: Array, lengths: Array, n_clusters: int, seed: int) -> Ints:
    """Label points by their nearest seed.

    Candidates for several seeds are drawn at once, so that one product serves them all.
    """
    rng = np.random.default_rng(seed)
    rounding = 16.0 * float(np.finfo(points.dtype).eps)
    nearest = np.full(len(points), 5.0 * lengths.max(), points.dtype)
    labels = np.zeros(len(points), np.int64)
    n_found = 0
    while n_found < n_clusters:
        cumulative = np.cumsum(nearest, dtype=np.float64)
        if cumulative[-1] == 0:
            break
        # Few at the start, where each seed changes the odds, and at the end, to miss no cluster.
        n_new = max(1, min(n_found, (n_clusters - n_found) // 2, _SEEDS_PER_ROUND))
        n_candidates = 2 * n_new + 4 if n_found else 1
        candidates = cumulative.searchsorted(rng.random(n_candidates) * cumulative[-1], "right")
        table = points[candidates] @ points.T
        n_found = pick_seeds(
            table, candidates, lengths, rounding, n_found, n_found + n_new, nearest, labels
        )
    return labels


def _cluster(X: Floats, n_clusters: int, seed: int, real: type) -> tuple[Floats, Ints] | None:
    """Run k-means with distances of type ``real``; return None if float32 is not enough."""
    single = real is np.float32
    origin = np.full(len(X), 1.0 / len(X)) @ X
    with np.errstate(over="ignore", under="ignore"):
        points = np.subtract(X, origin, out=np.empty(X.shape, real), casting="same_kind")
        lengths = squared_lengths(points)
    scatter = float(lengths.sum(dtype=np.float64))
    if single and not 1e-20 < scatter < 1e25:
        return None
    labels = _seed(points, lengths, n_clusters, seed)
    sizes = np.bincount(labels)
    sums = group_sums(X, labels, len(sizes))
    blocks = chunks(len(X), min(max(2**16 // len(sizes), 256), 2048))
    previous = np.inf
    for _ in range(_MAX_ITER):
        centers = (sums / sizes[:, None] - origin).astype(real)
        offsets = 0.5 * squared_lengths(centers)
        inertia = scatter + 2.0 * sum(
            reassign(centers @ points[rows].T, offsets, X[rows], labels[rows], sums, sizes)
            for rows in blocks
        )
        if single and inertia < _LEAST_SINGLE_INERTIA * scatter:
            return None
        if previous - inertia <= _TOLERANCE * abs(inertia):
            break
        previous = inertia
    return sums / sizes[:, None], labels


@single_threaded_blas()
def kmeans(X: Any, n_clusters: int, *, random_state: Seed = 0) -> tuple[Floats, Ints]:
    """Group rows so as to lower the inertia ``sum_i |x_i - centers[labels[i]]|^2``.

    One greedy k-means++ start is refined by Lloyd's iteration until a step gains less than 0.03%.
    Distances are taken in single precision unless the clusters are too tight for it.

    Parameters
    ----------
    X : array of shape (n_samples, n_features)
        The rows to group.
    n_clusters : int
        The number of clusters. There are fewer only if ``X`` has fewer distinct rows.
    random_state : int, RandomState or None
        Seeds the start.

    Returns
    -------
    centers : array of shape (n_clusters, n_features)
        The mean of each cluster.
    labels : array of shape (n_samples,)
        Each row's cluster. None is empty.

    Examples
    --------
    >>> centers, labels = kmeans([[0.0], [1.0], [10.0], [11.0]], 2)
    >>> centers[labels].ravel()
    array([ 0.5,  0.5, 10.5, 10.5])
    """
    check_parameters({"n_clusters": COUNT}, n_clusters=n_clusters, random_state=random_state)
    X = check_matrix(X)
    problem = X, min(int(n_clusters), len(X)), draw_seed(random_state)
    result = _cluster(*problem, np.float32) or _cluster(*problem, np.float64)
    assert result is not None
    return result
