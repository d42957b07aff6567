"""Regularised Gaussians of image sets, and their matrix logarithms, in low-rank form."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from fastsets.geometry.lowrank import factor_products, principal_axes
from fastsets.geometry.tiles import Stack
from fastsets.kernels.lowrank import centred
from fastsets.kernels.runtime import thread_map
from fastsets.solvers.arrays import squared_lengths
from fastsets.typing import Floats
from fastsets.validation import readonly


@dataclass(frozen=True)
class Gaussian:
    """A Gaussian whose covariance is ``floor I + axes' diag(variances) axes``."""

    mean: Floats
    variances: Floats
    axes: Floats
    floor: float

    def log_determinant(self) -> float:
        return len(self.mean) * np.log(self.floor) + np.log1p(self.variances / self.floor).sum()

    def mahalanobis(self, points: Floats) -> Floats:
        """Return each point's squared Mahalanobis distance from the mean."""
        offsets = points - self.mean
        shares = self.variances / (self.variances + self.floor)
        return (squared_lengths(offsets) - (offsets @ self.axes.T) ** 2 @ shares) / self.floor


def typical_spread(sets: Sequence[Floats]) -> float:
    """Return the root of the median total variance of the sets that vary: a unit for the data."""
    traces = np.array([np.sum(centred(readonly(images)) ** 2) / len(images) for images in sets])
    if traces.any():
        return float(np.sqrt(np.median(traces[traces > 0])))
    return float(np.linalg.norm(np.std([images[0] for images in sets], axis=0))) or 1.0


def fit_gaussian(
    images: Floats, ridge: float, unit_trace: bool = False, weights: Floats | None = None
) -> Gaussian:
    """Return the Gaussian with covariance ``C + ridge trace(C) I``, over the trace if asked.

    ``images`` are in units of :func:`typical_spread`. A set with no spread takes a trace of one.
    """
    if weights is None:
        mean = images.mean(axis=0)
        energies, axes = principal_axes(images, centre=True)
        variances = energies / len(images)
    else:
        shares = weights / weights.sum()
        offsets = centred(readonly(images))
        mean = images.mean(axis=0) + shares @ offsets
        variances, axes = principal_axes(np.sqrt(shares)[:, None] * (offsets - shares @ offsets))
    trace = variances.sum() or 1.0
    if unit_trace:
        variances, trace = variances / trace, 1.0
    return Gaussian(mean, variances, axes, float(ridge * trace))


def fit_gaussians(
    sets: Sequence[Floats], unit: float, ridge: float, unit_trace: bool, n_jobs: int | None
) -> list[Gaussian]:
    """Return one Gaussian per set, measured in ``unit``."""
    return thread_map(lambda images: fit_gaussian(images / unit, ridge, unit_trace), sets, n_jobs)


def _embedding_logarithm(gaussian: Gaussian) -> tuple[float, Floats, Floats]:
    """Return the shift, weights and axes of the logarithm of a Gaussian's SPD embedding."""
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
    def _pack(cls, spectra: Sequence[tuple[float, Floats, Floats]]) -> Self:
        shifts, weights, axes = zip(*spectra, strict=True)
        factors = {}
        for sign in (1, -1):
            blocks = [
                np.sqrt(sign * w[sign * w > 0, None]) * rows[sign * w > 0]
                for w, rows in zip(weights, axes, strict=True)
            ]
            if sign == 1 or any(map(len, blocks)):
                factors[sign] = Stack.pack(blocks)
        traces, squares = np.array([(w.sum(), w @ w) for w in weights]).T
        return cls(np.array(shifts), traces, squares, factors)

    @classmethod
    def of_covariances(cls, gaussians: Sequence[Gaussian]) -> Self:
        """Return ``log C`` for each Gaussian."""
        return cls._pack(
            [(np.log(g.floor), np.log1p(g.variances / g.floor), g.axes) for g in gaussians]
        )

    @classmethod
    def of_embeddings(cls, gaussians: Sequence[Gaussian], n_jobs: int | None = None) -> Self:
        """Return the logarithm of ``det(C)^(-1/(d+1)) [[C + m m', m], [m', 1]]`` for each."""
        return cls._pack(thread_map(_embedding_logarithm, gaussians, n_jobs))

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


def gaussian_width(squared_distances: Floats) -> float:
    """Return ``2 t^2``, for ``t`` the mean distance between different training samples."""
    n = len(squared_distances)
    return 2 * (np.sqrt(squared_distances).sum() / (n * (n - 1))) ** 2 + 1e-9
