"""DSRID's pair problem in plain NumPy, by the paper's schedule with its misprints mended.

The sets take turns. Each turn runs an augmented Lagrangian method whose penalty starts at 0.9
and grows by 1.1 until the constraints hold to 1e-3.
"""

import numpy as np

from fastsets.typing import Floats, Ints

_TOLERANCE = 1e-3


def _solve_side(
    spectrum: tuple[Floats, Floats], target: Floats, groups: Ints, alpha: float
) -> Floats:
    values, vectors = spectrum
    thresholds = alpha * np.bincount(groups)
    ones = vectors.sum(axis=0)
    sparse, multipliers = np.zeros((2, len(groups)))
    penalty, sum_multiplier = 0.9, 0.0
    while True:
        # One eigendecomposition per set and Sherman-Morrison spare a factorisation per step.
        given = (target + penalty * (sparse + 1.0) - multipliers - sum_multiplier) @ vectors
        free, pull = given / (values + penalty), ones / (values + penalty)
        weights = vectors @ (free - pull * (ones @ free) / (1.0 / penalty + ones @ pull))
        shifted = weights + multipliers / penalty
        lengths = np.sqrt(np.bincount(groups, shifted**2)) + 1e-300
        sparse = shifted * np.maximum(1.0 - thresholds / (penalty * lengths), 0.0)[groups]
        residual, excess = weights - sparse, weights.sum() - 1.0
        if max(np.abs(residual).max(), abs(excess)) < _TOLERANCE:
            return weights
        multipliers += penalty * residual
        sum_multiplier += penalty * excess
        penalty = min(1.1 * penalty, 1e6)


def paper_distances(sets: list[Floats], groups: list[Ints], alpha: float) -> Floats:
    """Return the upper triangle of the Euclidean distances, with all products from one call."""
    images = np.vstack(sets)
    gram = images @ images.T
    ends = np.cumsum([len(one) for one in sets])
    spans = [slice(end - len(one), end) for one, end in zip(sets, ends, strict=True)]
    spectra = [np.linalg.eigh(gram[span, span]) for span in spans]
    distances = np.zeros((len(sets), len(sets)))
    for i, j in zip(*np.triu_indices(len(sets), 1), strict=True):
        cross = gram[spans[i], spans[j]]
        b = np.full(len(sets[j]), 1.0 / len(sets[j]))
        for _ in range(100):
            a = _solve_side(spectra[i], cross @ b, groups[i], alpha)
            previous, b = b, _solve_side(spectra[j], a @ cross, groups[j], alpha)
            if np.abs(b - previous).max() < _TOLERANCE:
                break
        distances[i, j] = np.linalg.norm(a @ sets[i] - b @ sets[j])
    return distances
