"""Class scatters and the eigenproblems of discriminant analysis.

Directions are columns, best first, so that ``X @ directions`` embeds the rows of ``X``.
"""

import numpy as np
import scipy.linalg
import scipy.sparse

from fastsets._core.arrays import peak_signs
from fastsets.typing import Floats, Ints


def class_means(X: Floats, labels: Ints, weights: Floats | None = None) -> tuple[Floats, Floats]:
    """Return the mean of each class, ``(n_classes, n_features)``, and its share of the weight.

    Every class from 0 to ``labels.max()`` must have a positive total weight.
    """
    weights = np.ones(len(X)) if weights is None else weights
    totals = np.bincount(labels, weights)
    averaging = scipy.sparse.csr_array((weights / totals[labels], (labels, np.arange(len(X)))))
    return averaging @ X, totals / totals.sum()


def between_factor(means: Floats, shares: Floats) -> Floats:
    """Return ``F``, shaped like ``means``, such that the between-class scatter is ``F.T @ F``."""
    return np.sqrt(shares)[:, None] * (means - shares @ means)


def class_scatters(X: Floats, labels: Ints, weights: Floats | None = None) -> tuple[Floats, Floats]:
    """Return the between-class and within-class scatters, whose sum is the covariance of ``X``."""
    means, shares = class_means(X, labels, weights)
    factor = between_factor(means, shares)
    deviations = X - means[labels]
    deviations *= len(X) ** -0.5 if weights is None else np.sqrt(weights / weights.sum())[:, None]
    return factor.T @ factor, deviations.T @ deviations


def leading_eigenvectors(
    matrix: Floats, n_vectors: int, metric: Floats | None = None
) -> tuple[Floats, Floats]:
    """Return the largest eigenvalues of a symmetric matrix, descending, and their eigenvectors.

    At most ``len(matrix)`` are returned. The vectors are orthonormal, under ``metric`` if that
    positive definite matrix is given, and the largest entry of each is positive.
    """
    size = len(matrix)
    n_vectors = min(n_vectors, size)
    values = np.empty(0)
    # Selection pays only for a small share, and can come back short when eigenvalues are tied.
    if 0 < 6 * n_vectors < size:
        wanted = (size - n_vectors, size - 1)
        values, vectors = scipy.linalg.eigh(matrix, metric, subset_by_index=wanted)
    if len(values) < max(n_vectors, 1):
        values, vectors = scipy.linalg.eigh(
            matrix, metric, driver="evd" if metric is None else "gvd"
        )
    values, vectors = values[::-1][:n_vectors], vectors[:, ::-1][:, :n_vectors]
    return values, np.multiply(vectors, peak_signs(vectors.T).T, order="C")


def discriminant_directions(
    between: Floats, within: Floats, n_directions: int, ridge: float
) -> tuple[Floats, Floats]:
    """Solve ``between v = value (within + shift I) v`` for the largest values.

    ``shift`` is ``ridge > 0`` times the mean eigenvalue of ``within``, so the result does not
    depend on the scale of the data. A vanishing ``within``, as with one sample per class, is
    allowed. Returns the values and the directions ``V``, with ``V.T (within + shift I) V = I``.
    """
    size = len(within)
    scale = max(np.trace(within), 1e-12 * np.trace(between)) / size or 1.0
    return leading_eigenvectors(between, n_directions, within + ridge * scale * np.eye(size))
