"""Bregman projections for LogDet metric learning with several metrics at once."""

import numpy as np

from fastsets._core.compiler import inner, jit
from fastsets._core.linalg.lapack import product, update_products
from fastsets._core.linalg.small import dot
from fastsets.typing import Floats, Ints

# The updates of this many pairs are gathered, then added to the metrics in one matrix product.
_BLOCK = 16


@inner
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


@inner
def _catch_up(
    images: Floats, differences: Floats, b: int, applied: Floats, scaled: Floats, count: int
) -> float:
    """Correct pair ``b``'s image for ``count`` waiting projections; return its squared length."""
    image, difference = images[b], differences[b]
    for a in range(count):
        weight = 0.0
        for k in range(len(image)):
            weight += scaled[a, k] * difference[k]
        for k in range(len(image)):
            image[k] -= weight * applied[a, k]
    return dot(image, difference, len(image))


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

    A projection subtracts ``scale u u'`` from a metric ``M``, with ``u = M z``. Within a block
    only the later pairs' ``u`` are corrected, and ``M`` takes all the changes at the end.
    """
    _, n_views, m = points.shape
    shape = (n_views, _BLOCK, m)
    differences, images = np.empty(shape), np.empty(shape)
    applied, scaled = np.empty(shape), np.empty(shape)
    lengths, moved = np.empty(n_views), 0.0
    for first in range(0, len(pairs), _BLOCK):
        size, n_applied = min(_BLOCK, len(pairs) - first), 0
        for r in range(n_views):
            for b in range(size):
                i, j = pairs[first + b, 0], pairs[first + b, 1]
                for k in range(m):
                    differences[r, b, k] = points[i, r, k] - points[j, r, k]
            product(differences[r, :size], metrics[r], images[r])
        for b in range(size):
            c, distance = first + b, 0.0
            for r in range(n_views):
                lengths[r] = _catch_up(
                    images[r], differences[r], b, applied[r], scaled[r], n_applied
                )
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
                scale = step / (1.0 + step * lengths[r])
                for k in range(m):
                    applied[r, n_applied, k] = images[r, b, k]
                    scaled[r, n_applied, k] = scale * images[r, b, k]
            n_applied += 1
        for r in range(n_views):
            update_products(applied[r, :n_applied], scaled[r, :n_applied], -1.0, 1.0, metrics[r])
    return moved
