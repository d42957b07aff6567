"""The one factorisation of the training data that serves every class and every ridge."""

from typing import NamedTuple

import numpy as np
import scipy.linalg

from fastsets.parameters import POSITIVE, one_of
from fastsets.solvers.arrays import one_hot
from fastsets.solvers.discriminant import leading_eigenvectors
from fastsets.typing import Floats, Ints
from fastsets.validation import require_memory

# Energies below this share of the largest are rounding errors of the Gram matrix.
_NEGLIGIBLE = 1e-12

RIDGE = POSITIVE | one_of("auto")


class Spectrum(NamedTuple):
    """``X.T X = axes.T diag(energies) axes``, with orthonormal rows and descending energies."""

    energies: Floats
    axes: Floats

    def samples(self) -> Floats:
        """Return the fewest rows that have the same second moment as ``X``."""
        return np.sqrt(self.energies)[:, None] * self.axes


def decompose(X: Floats) -> Spectrum:
    """Return the spectrum of ``X`` without its null space, from the smaller Gram matrix."""
    require_memory(40 * min(X.shape) ** 2 + 32 * X.size, f"Factorising data of shape {X.shape}")
    wide = len(X) < X.shape[1]
    energies, vectors = leading_eigenvectors(X @ X.T if wide else X.T @ X, min(X.shape))
    if energies[0] <= 0:
        # One arbitrary axis spares every caller the case of an empty basis.
        return Spectrum(np.array([_NEGLIGIBLE]), np.eye(1, X.shape[1]))
    rank = np.count_nonzero(energies > _NEGLIGIBLE * energies[0])
    energies, axes = energies[:rank], vectors[:, :rank].T
    return Spectrum(energies, (axes / np.sqrt(energies)[:, None]) @ X if wide else axes)


def choose_ridge(coordinates: Floats, energies: Floats, codes: Ints) -> float:
    """Return the ridge with the least leave-one-out error in a regression on class indicators.

    ``coordinates`` are the samples along their own axes, where the regression is diagonal.
    """
    targets = one_hot(codes, codes.max() + 1)
    moments = coordinates.T @ targets
    ridges = np.geomspace(np.median(energies) / 30, 100 * energies.mean(), 16)
    gains = 1.0 / (energies + ridges[:, None])
    leverages = gains @ np.square(coordinates).T
    errors = [
        np.sum(np.square(targets - coordinates @ (gain[:, None] * moments)).T / (1 - leverage) ** 2)
        for gain, leverage in zip(gains, leverages, strict=True)
    ]
    return float(ridges[np.argmin(errors)])


def class_filters(samples: Floats, suppression: float) -> Floats:
    """Return the filters that respond to one of a class's ``samples`` each, and little else.

    For whitened data, whose second moment plus ridge is the identity, the rows are
    ``Y (Y.T Y + suppression (I - Y.T Y))^-1``. Woodbury's identity makes the solve as small as
    the class.
    """
    system = (1.0 - suppression) * (samples @ samples.T) + suppression * np.eye(len(samples))
    return scipy.linalg.inv(system, check_finite=False) @ samples
