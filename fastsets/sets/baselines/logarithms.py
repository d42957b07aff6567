"""Matrix logarithms of Gaussians, and their distances, in low-rank form."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from fastsets.geometry.lowrank import factor_products
from fastsets.geometry.tiles import Stack
from fastsets.kernels.runtime import thread_map
from fastsets.sets.baselines.gaussians import Gaussian
from fastsets.typing import Floats

# The shift, weights and axes of ``shift I + axes' diag(weights) axes``.
Spectrum = tuple[float, Floats, Floats]


def _covariance_logarithm(gaussian: Gaussian) -> Spectrum:
    return np.log(gaussian.floor), np.log1p(gaussian.variances / gaussian.floor), gaussian.axes


def _embedding_logarithm(gaussian: Gaussian) -> Spectrum:
    """Return the logarithm of a Gaussian's SPD embedding."""
    mean, axes, floor = gaussian.mean, gaussian.axes, gaussian.floor
    along = axes @ mean
    rest = mean - along @ axes
    length = np.linalg.norm(rest)
    # Outside the span of the axes, the mean and the new coordinate, the matrix is floor * I.
    basis = np.zeros((len(axes) + 2, len(mean) + 1))
    basis[:-2, :-1], basis[-2, :-1], basis[-1, -1] = axes, rest / (length or 1.0), 1.0
    lifted = np.r_[along, length, 1.0]
    core = np.outer(lifted, lifted) + np.diag(np.r_[gaussian.variances + floor, floor, 0.0])
    values, vectors = np.linalg.eigh(core)
    weights = np.log(np.maximum(values / floor, 1.0))
    # One eigenvalue is below the floor and lost to rounding, but the determinant is known.
    weights[0] = np.log1p(gaussian.variances / floor).sum() - np.log(floor) - weights[1:].sum()
    shift = np.log(floor) - gaussian.log_determinant() / (len(mean) + 1)
    return shift, weights, vectors.T @ basis


@dataclass(frozen=True)
class Logarithms:
    """Symmetric matrices ``shift I + P'P - N'N``, kept as their factors ``P`` and ``N``."""

    shifts: Floats
    traces: Floats
    squares: Floats
    factors: dict[int, Stack]

    @classmethod
    def _pack(
        cls,
        logarithm: Callable[[Gaussian], Spectrum],
        gaussians: Sequence[Gaussian],
        n_jobs: int | None,
    ) -> Self:
        def factorise(gaussian: Gaussian) -> tuple[Floats, Floats, Floats]:
            shift, weights, axes = logarithm(gaussian)
            rows = np.sqrt(np.abs(weights))[:, None] * axes
            summary = np.array([shift, weights.sum(), weights @ weights])
            return summary, rows[weights > 0], rows[weights < 0]

        numbers, positive, negative = zip(*thread_map(factorise, gaussians, n_jobs), strict=True)
        factors = {1: Stack.pack(positive, n_jobs)}
        if any(map(len, negative)):
            factors[-1] = Stack.pack(negative)
        shifts, traces, squares = np.array(numbers).T
        return cls(shifts, traces, squares, factors)

    @classmethod
    def of_covariances(cls, gaussians: Sequence[Gaussian], n_jobs: int | None = None) -> Self:
        """Return ``log C`` for each Gaussian."""
        return cls._pack(_covariance_logarithm, gaussians, n_jobs)

    @classmethod
    def of_embeddings(cls, gaussians: Sequence[Gaussian], n_jobs: int | None = None) -> Self:
        """Return the logarithm of ``det(C)^(-1/(d+1)) [[C + m m', m], [m', 1]]`` for each."""
        return cls._pack(_embedding_logarithm, gaussians, n_jobs)

    def squared_distances(self, other: "Logarithms", n_jobs: int | None = None) -> Floats:
        """Return the squared Frobenius distances, ``(len(self), len(other))``."""
        width = self.factors[1].rows.shape[1]
        gaps = self.shifts[:, None] - other.shifts
        result = gaps * (width * gaps + 2 * (self.traces[:, None] - other.traces))
        result += self.squares[:, None] + other.squares
        for sign, ours in self.factors.items():
            for other_sign, theirs in other.factors.items():
                products = factor_products(ours, None if theirs is ours else theirs, n_jobs=n_jobs)
                result -= 2 * sign * other_sign * products
        return np.maximum(result, 0.0)
