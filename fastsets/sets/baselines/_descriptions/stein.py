"""Stein divergences between the regularised covariances of image sets."""

import numpy as np

from fastsets._core.linalg.blockwise import block_scatters
from fastsets._core.stacks import Ragged
from fastsets._core.tiles import pair_matrix
from fastsets.sets.baselines._descriptions.gaussians import Gaussians, regularisers
from fastsets.sets.baselines._descriptions.runs import (
    SetVectors,
    describe_sets,
    interleave,
    singles,
    tile_arguments,
)
from fastsets.sets.baselines._kernels.stein import midpoint_log_determinants, stein_divergences
from fastsets.typing import Floats
from fastsets.validation import readonly


def _low_rank_tile(left: SetVectors, right: SetVectors, diagonal: bool) -> Floats:
    return stein_divergences(*tile_arguments(left, right), left.vectors.rows.shape[1], diagonal)


def _full_tile(left: SetVectors, right: SetVectors, diagonal: bool) -> Floats:
    width = left.vectors.rows.shape[1]
    ours, theirs = (side.vectors.rows.reshape(-1, width, width) for side in (left, right))
    wanted = np.ones((len(ours), len(theirs)), bool)
    midpoints = midpoint_log_determinants(ours, theirs, np.triu(wanted, 1) if diagonal else wanted)
    divergences = np.maximum(midpoints - (left.own.rows[:, None] + right.own.rows) / 2, 0.0)
    return np.triu(divergences, 1) if diagonal else divergences


class SteinGallery:
    """The covariances of some sets, as in :meth:`Gaussians.of_sets`, ready for comparison.

    They are kept in low-rank form, unless the sets average over half as many images as features.
    Then factorising the sum of two whole matrices costs less.
    """

    def __init__(
        self, sets: list[Floats], unit: float, ridge: float, unit_trace: bool, n_jobs: int | None
    ) -> None:
        self.unit, self.ridge, self.unit_trace = unit, ridge, unit_trace
        self.full = 2 * sum(map(len, sets)) > len(sets) * sets[0].shape[1]
        self.covariances = self._describe(sets, n_jobs)

    def _low_rank(self, sets: Ragged) -> SetVectors:
        gaussians = Gaussians.of_sets(sets, self.unit, self.ridge, self.unit_trace)
        heads = np.column_stack([gaussians.floors, gaussians.log_determinants()])
        own = interleave(
            Ragged(heads.ravel(), 2 * np.arange(len(sets) + 1)),
            Ragged(gaussians.variances, gaussians.axes.offsets),
        )
        return SetVectors(gaussians.factors(gaussians.variances), own)

    def _full(self, sets: Ragged) -> SetVectors:
        matrices, width = block_scatters(sets.rows, sets.offsets), sets.rows.shape[1]
        diagonals, scales = np.einsum("ijj->ij", matrices), sets.lengths * self.unit**2
        divisors, floors = regularisers(diagonals.sum(axis=1) / scales, self.ridge, self.unit_trace)
        matrices /= (scales * divisors)[:, None, None]
        diagonals += floors[:, None]
        matrices = readonly(matrices)
        own = midpoint_log_determinants(matrices, matrices, np.eye(len(sets), dtype=bool))
        rows = Ragged(matrices.reshape(-1, width), width * np.arange(len(sets) + 1))
        return SetVectors(rows, singles(own.diagonal()))

    def _describe(self, sets: list[Floats], n_jobs: int | None) -> SetVectors:
        return describe_sets(self._full if self.full else self._low_rank, sets, n_jobs)

    def divergences(self, queries: list[Floats] | None, n_jobs: int | None) -> Floats:
        """Return ``(len(queries), n_sets)`` divergences; without queries, those among the sets."""
        tile = _full_tile if self.full else _low_rank_tile
        if queries is None:
            return pair_matrix(tile, self.covariances, n_jobs=n_jobs)
        return pair_matrix(tile, self._describe(queries, n_jobs), self.covariances, n_jobs=n_jobs)
