"""Mixtures of low-rank Gaussians, and the distances between their components' means."""

from collections.abc import Sequence

import numpy as np

from fastsets.geometry.tiles import Collection, Stack, pair_matrix
from fastsets.kernels.lowrank import block_square_sums
from fastsets.sets.baselines.gaussians import Gaussian, fit_gaussian
from fastsets.solvers.arrays import squared_distances
from fastsets.typing import Floats, Ints

# Smaller responsibilities are dropped, which keeps each covariance of low rank.
_LEAST_RESPONSIBILITY = 1e-6


def fit_mixture(
    points: Floats, patches: list[Ints], ridge: float, n_steps: int
) -> tuple[Floats, list[Gaussian]]:
    """Return mixing proportions and components, after at most ``n_steps`` of EM from patches."""
    weights = np.zeros((len(patches), len(points)))
    for row, members in zip(weights, patches, strict=True):
        row[members] = 1.0
    for step in range(n_steps + 1):
        weights = weights[weights.sum(axis=1) > 0.5]
        priors = weights.sum(axis=1) / weights.sum()
        components = [
            fit_gaussian(points[used], ridge, weights=row[used])
            for row, used in zip(weights, weights > _LEAST_RESPONSIBILITY, strict=True)
        ]
        if step == n_steps or len(components) == 1:
            break
        costs = np.array([each.mahalanobis(points) + each.log_determinant() for each in components])
        costs -= 2 * np.log(priors)[:, None]
        previous, weights = weights, np.exp((costs.min(axis=0) - costs) / 2)
        weights /= weights.sum(axis=0)
        if np.abs(weights - previous).max() < 1e-3:
            break
    return priors, components


def precisions(gaussians: Sequence[Gaussian]) -> Collection:
    """Stack ``A``, ``A mean``, the mean and the floor of each ``inv C = (I - A'A) / floor``."""
    factors = [np.sqrt(g.variances / (g.variances + g.floor))[:, None] * g.axes for g in gaussians]
    means = np.array([g.mean for g in gaussians])
    own = [factor @ mean for factor, mean in zip(factors, means, strict=True)]
    return Stack.pack(factors), Stack.pack(own), means, np.array([g.floor for g in gaussians])


def _mahalanobis(gaussians: Collection, points: Floats) -> Floats:
    factors, own, means, floors = gaussians
    along = factors.rows @ points.T - own.rows[:, None]
    explained = block_square_sums(along, factors.offsets, np.arange(len(points) + 1))
    return (squared_distances(means, points) - explained) / floors[:, None]


def _tile(left: Collection, right: Collection, diagonal: bool) -> Floats:
    return np.maximum(_mahalanobis(left, right[2]) + _mahalanobis(right, left[2]).T, 0.0)


def mahalanobis_sums(left: Collection, right: Collection | None, n_jobs: int | None) -> Floats:
    """Return ``(m_i - m_j)' (inv C_i + inv C_j) (m_i - m_j)`` for results of :func:`precisions`."""
    return pair_matrix(_tile, left, right, n_jobs=n_jobs, tile_rows=2048)
