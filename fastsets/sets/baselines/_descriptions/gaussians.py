"""Regularised Gaussians of image sets, in low-rank form."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from fastsets._core.linalg.blockwise import block_spreads
from fastsets._core.stacks import Ragged
from fastsets.sets.baselines._descriptions.runs import (
    block_axes,
    block_means,
    block_sums,
    describe_sets,
    per_row,
)
from fastsets.typing import Floats


def regularisers(traces: Floats, ridge: float, unit_trace: bool) -> tuple[Floats, Floats]:
    """Return what divides each covariance, and what is then added to its diagonal.

    A set with no spread takes a trace of one.
    """
    traces = np.where(traces > 0, traces, 1.0)
    divisors = traces if unit_trace else np.ones(len(traces))
    return divisors, ridge * (traces / divisors)


@dataclass(frozen=True)
class Gaussians:
    """Gaussians whose covariances are ``floor I + axes' diag(variances) axes``.

    ``axes`` has a block for each, and ``variances`` a value for each of its rows.
    """

    means: Floats
    floors: Floats
    variances: Floats
    axes: Ragged

    @classmethod
    def regularised(
        cls, means: Floats, variances: Floats, axes: Ragged, ridge: float, unit_trace: bool = False
    ) -> Self:
        """Return Gaussians of covariance ``C + ridge trace(C) I``, over the trace if asked."""
        divisors, floors = regularisers(block_sums(variances, axes), ridge, unit_trace)
        return cls(means, floors, variances / per_row(divisors, axes), axes)

    @classmethod
    def of_sets(cls, sets: Ragged, unit: float, ridge: float, unit_trace: bool = False) -> Self:
        """Return one Gaussian per set, measured in ``unit``, the :func:`typical_spread`."""
        energies, axes = block_axes(sets)
        variances = energies / per_row(sets.lengths, axes) / unit**2
        return cls.regularised(block_means(sets) / unit, variances, axes, ridge, unit_trace)

    def log_gains(self) -> Floats:
        """Return the logarithm of each axis's eigenvalue over the floor."""
        return np.log1p(self.variances / per_row(self.floors, self.axes))

    def log_determinants(self) -> Floats:
        return self.means.shape[1] * np.log(self.floors) + block_sums(self.log_gains(), self.axes)

    def factors(self, weights: Floats) -> Ragged:
        """Return ``F`` with ``F'F = axes' diag(weights) axes`` for each Gaussian."""
        return Ragged(np.sqrt(weights)[:, None] * self.axes.rows, self.axes.offsets)


def _total_variances(sets: Ragged) -> Floats:
    return block_spreads(sets.rows, sets.offsets) / sets.lengths


def typical_spread(sets: Sequence[Floats], n_jobs: int | None) -> float:
    """Return the root of the median total variance of the sets that vary: a unit for the data."""
    traces = describe_sets(_total_variances, sets, n_jobs)
    if traces.any():
        return float(np.sqrt(np.median(traces[traces > 0])))
    return float(np.linalg.norm(np.std([images[0] for images in sets], axis=0))) or 1.0


def gaussian_width(squared_distances: Floats) -> float:
    """Return ``2 t^2``, for ``t`` the mean distance between different training samples."""
    n = len(squared_distances)
    return 2 * (np.sqrt(squared_distances).sum() / (n * (n - 1))) ** 2 + 1e-9
