"""Mixtures of low-rank Gaussians, and the distances between their components' means."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from fastsets._core.arrays import squared_distances
from fastsets._core.linalg.decompositions import block_square_sums
from fastsets._core.stacks import Bundle, Ragged, join
from fastsets._core.tiles import pair_matrix
from fastsets.sets.baselines._descriptions.gaussians import Gaussians
from fastsets.sets.baselines._descriptions.runs import block_projections, per_row
from fastsets.sets.baselines._kernels.gaussians import fit_low_rank_mixture
from fastsets.typing import Floats, Ints


def fit_mixtures(
    patches: Ragged, firsts: Ints, ridge: float, n_steps: int
) -> tuple[Ragged, Gaussians]:
    """Return each set's mixing proportions, and all components, after at most ``n_steps`` of EM.

    Set ``i`` starts with a component for each of ``patches[firsts[i]:firsts[i + 1]]``.
    """
    sets = (patches[first:last] for first, last in pairwise(firsts))
    fitted = [
        fit_low_rank_mixture(each.rows, each.offsets, float(ridge), int(n_steps)) for each in sets
    ]
    priors, means, variances, rows, offsets = zip(*fitted, strict=True)
    axes = join(list(map(Ragged, rows, offsets, strict=True)))
    components = Gaussians.regularised(np.vstack(means), np.concatenate(variances), axes, ridge)
    return Ragged.pack(priors), components


@dataclass(frozen=True)
class Precisions(Bundle):
    """For each ``inv C = (I - A'A) / floor``: ``A``, ``A mean``, the mean and the floor."""

    factors: Ragged
    projections: Ragged
    means: Floats
    floors: Floats


def precisions(gaussians: Gaussians) -> Precisions:
    """Invert the covariances, in low-rank form."""
    means, floors, variances = gaussians.means, gaussians.floors, gaussians.variances
    factors = gaussians.factors(variances / (variances + per_row(floors, gaussians.axes)))
    return Precisions(factors, block_projections(factors, means), means, floors)


def _mahalanobis(gaussians: Precisions, points: Floats) -> Floats:
    along = gaussians.factors.rows @ points.T
    along -= gaussians.projections.rows[:, None]
    explained = block_square_sums(along, gaussians.factors.offsets, np.arange(len(points) + 1))
    return (squared_distances(gaussians.means, points) - explained) / gaussians.floors[:, None]


def _tile(left: Precisions, right: Precisions, diagonal: bool) -> Floats:
    one_way = _mahalanobis(left, right.means)
    return np.maximum(one_way + (one_way if diagonal else _mahalanobis(right, left.means)).T, 0.0)


def mahalanobis_sums(left: Precisions, right: Precisions | None, n_jobs: int | None) -> Floats:
    """Return ``(m_i - m_j)' (inv C_i + inv C_j) (m_i - m_j)`` for all pairs."""
    return pair_matrix(_tile, left, right, n_jobs=n_jobs, tile_rows=2048)
