"""Regularised Gaussians of image sets, in low-rank form."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fastsets.geometry.lowrank import principal_axes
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


def _total_variance(images: Floats) -> float:
    offsets = centred(readonly(images))
    return float(np.vdot(offsets, offsets)) / len(images)


def typical_spread(sets: Sequence[Floats], n_jobs: int | None) -> float:
    """Return the root of the median total variance of the sets that vary: a unit for the data."""
    traces = np.array(thread_map(_total_variance, sets, n_jobs))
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


def gaussian_width(squared_distances: Floats) -> float:
    """Return ``2 t^2``, for ``t`` the mean distance between different training samples."""
    n = len(squared_distances)
    return 2 * (np.sqrt(squared_distances).sum() / (n * (n - 1))) ** 2 + 1e-9
