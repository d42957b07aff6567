"""Matrix logarithms of Gaussians, and their distances, in low-rank form."""

from dataclasses import dataclass, replace
from itertools import product
from typing import Self

import numpy as np

from fastsets._core.stacks import Bundle, Ragged
from fastsets.geometry.lowrank import factor_products, with_patches
from fastsets.sets.baselines._descriptions.gaussians import Gaussians
from fastsets.sets.baselines._descriptions.runs import block_sums, singles
from fastsets.sets.baselines._kernels import gaussians as compiled
from fastsets.typing import Floats


@dataclass(frozen=True)
class Logarithms(Bundle):
    """Matrices ``shift I + P'P - N'N``, with the trace and the squared norm of ``P'P - N'N``.

    ``positive`` has a block ``P`` for each, and ``negative`` a block ``N`` unless all are empty.
    """

    positive: Ragged
    negative: Ragged | None
    shifts: Floats
    traces: Floats
    squares: Floats

    def with_patches(self, n_jobs: int | None) -> Self:
        """Return the form in which queries are compared with these logarithms soonest."""
        negative = self.negative and with_patches(self.negative, n_jobs)
        return replace(self, positive=with_patches(self.positive, n_jobs), negative=negative)


def covariance_logarithms(gaussians: Gaussians) -> Logarithms:
    """Return ``log C`` for each Gaussian."""
    gains, axes = gaussians.log_gains(), gaussians.axes
    traces, squares = block_sums(gains, axes), block_sums(gains**2, axes)
    return Logarithms(gaussians.factors(gains), None, np.log(gaussians.floors), traces, squares)


def embedding_logarithms(gaussians: Gaussians) -> Logarithms:
    """Return the logarithm of ``det(C)^(-1/(d+1)) [[C + m m', m], [m', 1]]`` for each Gaussian."""
    axes, size = gaussians.axes, gaussians.means.shape[1] + 1
    positive, negative, squares = compiled.embedding_logarithms(
        gaussians.means, gaussians.floors, gaussians.variances, axes.rows, axes.offsets
    )
    # The determinant is one, so the whole logarithm has no trace.
    traces = block_sums(gaussians.log_gains(), axes) - np.log(gaussians.floors)
    factors = Ragged(positive, axes.offsets + np.arange(len(axes) + 1))
    return Logarithms(factors, singles(negative), -traces / size, traces, squares)


def logarithm_distances(left: Logarithms, right: Logarithms | None, n_jobs: int | None) -> Floats:
    """Return the squared Frobenius distances; without ``right``, those within ``left``."""
    other = right or left
    factors, others = (
        [s.positive, s.negative] if s.negative else [s.positive] for s in (left, other)
    )
    gaps, size = left.shifts[:, None] - other.shifts, left.positive.rows.shape[1]
    result = gaps * (size * gaps + 2 * (left.traces[:, None] - other.traces))
    result += left.squares[:, None] + other.squares
    for i, j in product(range(len(factors)), repeat=2):
        if i == j:
            result -= 2 * factor_products(factors[i], others[j] if right else None, n_jobs=n_jobs)
        elif right or i < j:
            mixed = factor_products(factors[i], others[j], n_jobs=n_jobs)
            result += 2 * (mixed if right else mixed + mixed.T)
    return np.maximum(result, 0.0, out=result)
