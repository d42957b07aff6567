"""The one factorisation of the training data that serves every class, and its ridge."""

import numpy as np
import scipy.linalg
from scipy.linalg import blas, lapack

from fastsets._core.arrays import one_hot, squared_lengths
from fastsets.dictionary._kernels.tridiagonal import solve_root
from fastsets.parameters import POSITIVE, one_of
from fastsets.solvers.discriminant import class_means
from fastsets.typing import Floats, Ints
from fastsets.validation import require_memory

RIDGE = POSITIVE | one_of("auto")
# Energies below this share of the largest are rounding errors of a Gram matrix.
NEGLIGIBLE = 1e-12
_RELATIVE_RIDGES = np.logspace(-4, 2, 19)
_MOST_LEFT_OUT = 256
_PANEL = 128


def _tridiagonalise(matrix: Floats, rows: Floats) -> tuple[Floats, Floats, Floats]:
    """Return the two diagonals of a tridiagonal ``Q.T matrix Q``, and ``Q.T rows.T``."""
    packed, diagonal, beside, scales, _ = lapack.dsytrd(
        matrix.T, lower=True, lwork=32 * len(matrix)
    )
    rest = lapack.dormqr("L", "T", packed[1:, :-1], scales, rows.T[1:], 64 * len(rows) + 4160)[0]
    return diagonal, beside, np.ascontiguousarray(np.vstack([rows.T[:1], rest]))


def choose_ridge(X: Floats, gram: Floats, labels: Ints) -> float:
    """Return the ridge with the least leave-one-out error in a regression on class indicators.

    The error is exact, and is summed over a few hundred samples spread evenly through the classes.
    ``gram``, which is ``X.T X``, is made tridiagonal at a third of the cost of its eigenvectors;
    after that a candidate needs no further factorisation.
    """
    n_samples, width = X.shape
    ridges = _RELATIVE_RIDGES * n_samples / width
    if width == 1:
        return float(ridges[0])
    places = np.linspace(0, n_samples - 1, min(n_samples, _MOST_LEFT_OUT)).astype(np.int64)
    left_out = np.argsort(labels, kind="stable")[places]
    sums = class_means(X, labels)[0] * np.bincount(labels)[:, None]
    targets = one_hot(labels[left_out], len(sums))
    diagonal, beside, columns = _tridiagonalise(gram, np.vstack([sums, X[left_out]]))
    whitened = np.empty_like(columns)
    moments, samples = whitened.T[: len(sums)], whitened.T[len(sums) :]
    errors = []
    for ridge in ridges:
        solve_root(diagonal, beside, ridge, columns, whitened)
        misses, leverages = squared_lengths(targets - samples @ moments.T), squared_lengths(samples)
        errors.append(np.sum(misses / (1.0 - leverages) ** 2))
    return float(ridges[np.argmin(errors)])


class Whitening:
    """The Cholesky factor ``L L.T = X.T X + ridge I`` of unit-length samples.

    With more features than samples, all is done in an orthonormal basis of the samples' span, and
    ``samples`` are their coordinates there. ``ridge="auto"`` takes ``factor`` times the result of
    :func:`choose_ridge`; a number is divided by ``weight``.
    """

    def __init__(
        self, X: Floats, labels: Ints, ridge: float | str, *, factor: float = 1, weight: float = 1
    ) -> None:
        require_memory(32 * (min(X.shape) ** 2 + X.size), f"Factorising data of shape {X.shape}")
        self.reflectors = None
        if len(X) < X.shape[1]:
            # The basis stays a product of reflectors, since forming it would double the cost.
            self.reflectors = lapack.dgeqrt(min(len(X), _PANEL), X.T)[:2]
            X = np.ascontiguousarray(np.tril(self.reflectors[0][: len(X)].T))
        self.samples, self.gram = X, X.T @ X
        if isinstance(ridge, str):
            self.ridge = factor * choose_ridge(X, self.gram, labels)
        else:
            self.ridge = max(ridge / weight, NEGLIGIBLE * len(X))
        shifted = self.gram.copy().T
        shifted[np.diag_indices_from(shifted)] += self.ridge
        root = scipy.linalg.cholesky(shifted, lower=True, overwrite_a=True, check_finite=False)
        self.inverse_root = lapack.dtrtri(root, lower=True, overwrite_c=True)[0]

    def whiten(self, rows: Floats) -> Floats:
        """Return ``rows L^-T``, which whitens samples."""
        return blas.dtrmm(1.0, self.inverse_root, rows.T, lower=True).T

    def pull_back(self, filters: Floats) -> Floats:
        """Return ``filters L^-1``, which act on ``samples`` as ``filters`` do on whitened ones."""
        return blas.dtrmm(1.0, self.inverse_root, filters.T, lower=True, trans_a=True).T

    def times_whitened_gram(self, rows: Floats) -> Floats:
        """Return ``rows Y.T Y`` for the whitened samples ``Y``, without using them."""
        return rows - self.ridge * self.whiten(self.pull_back(rows))

    def to_input(self, rows: Floats) -> Floats:
        """Take rows from the space of ``samples`` to that of the features."""
        if self.reflectors is None:
            return rows
        padded = np.zeros((len(rows), len(self.reflectors[0])))
        padded[:, : rows.shape[1]] = rows
        return lapack.dgemqrt(*self.reflectors, padded.T, overwrite_c=True)[0].T
