"""Bregman projections for LogDet metric learning with several metrics at once."""

import numpy as np

from fastsets.kernels.dense import dot
from fastsets.kernels.runtime import jit
from fastsets.typing import Floats, Ints


@jit
def _projection_step(lengths: Floats, bound: float, gamma: float) -> float:
    """Solve ``sum_r lengths[r] / (1 + t lengths[r]) = bound / (1 - t bound / gamma)`` for ``t``.

    The reciprocal of the left side is concave and rising, and that of the right side is linear
    and falling. So Newton's method on reciprocals rises to the root from any point below it.
    """
    longest = 0.0
    for length in lengths:
        longest = max(longest, length)
    step = (1.0 / bound - 1.0 / longest) * gamma / (1.0 + gamma)
    for _ in range(50):
        total = slope = 0.0
        for length in lengths:
            term = length / (1.0 + step * length)
            total += term
            slope += term * term
        change = (1.0 / bound - step / gamma - 1.0 / total) / (slope / total**2 + 1.0 / gamma)
        step += change
        if change * total < 1e-9:
            break
    return step


@jit
def project_pairs(
    points: Floats,
    pairs: Ints,
    signs: Floats,
    gamma: float,
    metrics: Floats,
    bounds: Floats,
    duals: Floats,
) -> float:
    """Project ``metrics``, ``(n_views, m, m)``, on each pair's constraint in turn, in place.

    A pair's distance is ``sum_r z_r' metrics[r] z_r``, with ``z`` the difference of its
    ``points``, ``(n, n_views, m)``. It must be below its slack bound where the sign is 1 and above
    it where the sign is -1. Returns how far the ``duals`` moved in all.
    """
    _, n_views, m = points.shape
    difference, images, lengths = np.empty(m), np.empty((n_views, m)), np.empty(n_views)
    moved = 0.0
    for c in range(len(pairs)):
        distance = 0.0
        for r in range(n_views):
            for k in range(m):
                difference[k] = points[pairs[c, 0], r, k] - points[pairs[c, 1], r, k]
            for k in range(m):
                images[r, k] = dot(metrics[r, k], difference, m)
            lengths[r] = dot(images[r], difference, m)
            distance += lengths[r]
        # No metric separates a pair that coincides.
        if distance < 1e-10 * bounds[c] or (
            duals[c] == 0 and signs[c] * (distance - bounds[c]) < 0
        ):
            continue
        gain = max(signs[c] * _projection_step(lengths, bounds[c], gamma), -duals[c])
        duals[c] += gain
        step = signs[c] * gain
        moved += abs(gain)
        bounds[c] /= 1.0 - step * bounds[c] / gamma
        for r in range(n_views):
            image, scale = images[r], step / (1.0 + step * lengths[r])
            for k in range(m):
                row, weight = metrics[r, k], scale * image[k]
                for j in range(m):
                    row[j] -= weight * image[j]
    return moved
