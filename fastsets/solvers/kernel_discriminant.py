"""Discriminant analysis and partial least squares on a precomputed kernel."""

from dataclasses import dataclass

import numpy as np

from fastsets._core.arrays import one_hot
from fastsets.solvers.discriminant import leading_eigenvectors
from fastsets.typing import Floats, Ints

_NEGLIGIBLE = 1e-12


@dataclass(frozen=True)
class KernelMap:
    """An affine map of rows of kernel values against the training samples."""

    centre: Floats
    coefficients: Floats
    intercept: Floats | float = 0.0

    def __call__(self, kernel: Floats) -> Floats:
        return (kernel - self.centre) @ self.coefficients + self.intercept


def _centred(kernel: Floats, shares: Floats) -> tuple[Floats, Floats]:
    """Return the mean row, and the kernel of the samples less their mean."""
    centre = shares @ kernel
    return centre, kernel - centre - centre[:, None] + centre @ shares


def kernel_discriminant(
    kernel: Floats, labels: Ints, ridge: float, weights: Floats | None = None
) -> KernelMap:
    """Return the map to at most ``n_classes - 1`` discriminant directions of unit length.

    With ``K`` the centred kernel, they maximise the between-class scatter against
    ``K K + ridge I``. A sample of weight two counts as two copies. Negative eigenvalues of an
    indefinite kernel are left out.
    """
    weights = np.ones(len(kernel)) if weights is None else weights
    shares, roots = weights / weights.sum(), np.sqrt(weights)[:, None]
    centre, centred = _centred(kernel, shares)
    values, vectors = np.linalg.eigh(roots * centred * roots.T)
    kept = values > _NEGLIGIBLE * np.abs(kernel).max() * len(kernel)
    values, vectors = values[kept, None], vectors[:, kept]
    totals = np.bincount(labels, weights)
    indicators = roots * one_hot(labels, len(totals)) / np.sqrt(totals)
    damping = 1.0 / np.sqrt(values**2 + ridge)
    whitened = values * damping * (vectors.T @ indicators)
    directions, strengths, _ = np.linalg.svd(whitened, full_matrices=False)
    rank = min(len(totals) - 1, np.count_nonzero(strengths > 1e-8 * strengths.max(initial=0.0)))
    directions = damping * directions[:, :rank]
    directions /= np.sqrt((values * directions**2).sum(axis=0))
    coefficients = roots * (vectors @ directions)
    return KernelMap(centre, coefficients - np.outer(shares, coefficients.sum(axis=0)))


def kernel_pls(kernel: Floats, targets: Floats, n_components: int) -> KernelMap:
    """Return the partial least squares regression of ``targets``, ``(n_samples, n_targets)``.

    Each component is the fixed point of kernel NIPALS, taken from a small eigenproblem instead
    of an iteration from a random start. Extraction ends early when nothing is left to explain.
    """
    n = len(kernel)
    centre, centred = _centred(kernel, np.full(n, 1.0 / n))
    intercept = targets.mean(axis=0)
    residuals = targets - intercept
    least = _NEGLIGIBLE * np.abs(kernel).max() * n
    # Deflating the targets alone suffices if each score is made orthogonal to the earlier ones.
    products = centred @ residuals
    scores, responses = np.empty((n, 0)), np.empty((n, 0))
    for _ in range(n_components):
        value, direction = leading_eigenvectors(residuals.T @ products, 1)
        if value[0] <= least:
            break
        score = products @ direction
        score -= scores @ (scores.T @ score)
        score /= np.linalg.norm(score)
        scores = np.hstack([scores, score])
        responses = np.hstack([responses, residuals @ direction])
        loadings = score.T @ residuals
        residuals -= score @ loadings
        products -= (centred @ score) @ loadings
    mixing = np.linalg.solve(scores.T @ centred @ responses, scores.T @ (targets - intercept))
    coefficients = responses @ mixing
    return KernelMap(centre, coefficients - coefficients.mean(axis=0), intercept)
