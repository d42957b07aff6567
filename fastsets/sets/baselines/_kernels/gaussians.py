"""Gaussians whose covariance is ``floor I + axes' diag(variances) axes``."""

import math

import numpy as np

from fastsets._core.compiler import inner, jit
from fastsets._core.linalg.blockwise import put_rows
from fastsets._core.linalg.decompositions import principal_axes
from fastsets._core.linalg.lapack import eigenpairs, product
from fastsets._core.linalg.small import dot
from fastsets.typing import Floats, Ints

# Smaller responsibilities are dropped, which keeps each covariance of low rank.
_LEAST_RESPONSIBILITY = 1e-6
_SETTLED = 1e-3
# A total variance below this share of the mean's squared length is rounding error.
_ROUNDING = 1e-26


@jit
def embedding_logarithms(
    means: Floats, floors: Floats, variances: Floats, axes: Floats, offsets: Ints
) -> tuple[Floats, Floats, Floats]:
    """Factor ``log([[C + m m', m], [m', 1]] / floor)`` as ``P'P - n'n`` for each Gaussian.

    Returns the stacked ``P``, each a row longer than its axes, the rows ``n``, and the squared
    Frobenius norms. Outside the span of the axes, the mean and the new coordinate it is zero.
    """
    count, width = means.shape
    positive, negative = np.empty((len(axes) + count, width + 1)), np.empty((count, width + 1))
    squares = np.zeros(count)
    for i in range(count):
        first, rank, floor = offsets[i], offsets[i + 1] - offsets[i], floors[i]
        basis, lifted = np.zeros((rank + 2, width + 1)), np.ones(rank + 2)
        put_rows(axes[first:], rank, basis, np.int64(0))
        put_rows(means[i:], np.int64(1), basis, rank)
        rest = basis[rank]
        for k in range(rank):
            along = lifted[k] = dot(basis[k], rest, width)
            for m in range(width):
                rest[m] -= along * basis[k, m]
        lifted[rank] = math.sqrt(dot(rest, rest, width))
        for m in range(width):
            rest[m] /= lifted[rank] or 1.0
        basis[rank + 1, width] = 1.0
        core = np.empty((rank + 2, rank + 2))
        for k in range(rank + 2):
            for m in range(rank + 2):
                core[k, m] = lifted[k] * lifted[m]
        core[rank, rank] += floor
        # One eigenvalue is below the floor and lost to rounding, but the determinant is known.
        least = -math.log(floor)
        for k in range(rank):
            core[k, k] += variances[first + k] + floor
            least += math.log1p(variances[first + k] / floor)
        values, vectors, rows = np.empty(rank + 2), np.empty(core.shape), np.empty(basis.shape)
        eigenpairs(core, rank + 2, values, vectors)
        product(vectors, basis, rows)
        for k in range(rank + 1, -1, -1):
            weight = math.log(max(values[k] / floor, 1.0)) if k else min(least, 0.0)
            least -= weight
            squares[i] += weight * weight
            root, row = math.sqrt(abs(weight)), positive[first + i + k - 1] if k else negative[i]
            for m in range(width + 1):
                row[m] = root * rows[k, m]
    return positive, negative, squares


@jit
def _fit_component(points: Floats, weights: Floats, mean: Floats) -> tuple[Floats, Floats]:
    """Write the weighted ``mean``, and return the variances and axes."""
    total, used = 0.0, 0
    mean.fill(0.0)
    for i in range(len(points)):
        if weights[i] > _LEAST_RESPONSIBILITY:
            total, used = total + weights[i], used + 1
            for k in range(len(mean)):
                mean[k] += weights[i] * points[i, k]
    for k in range(len(mean)):
        mean[k] /= total
    rows, used, spread = np.empty((used, len(mean))), 0, 0.0
    for i in range(len(points)):
        if weights[i] > _LEAST_RESPONSIBILITY:
            root, row = math.sqrt(weights[i] / total), rows[used]
            for k in range(len(mean)):
                row[k] = root * (points[i, k] - mean[k])
            used, spread = used + 1, spread + dot(row, row, len(row))
    return principal_axes(rows, used if spread > _ROUNDING * dot(mean, mean, len(mean)) else 0)


@jit
def _costs(
    points: Floats, mean: Floats, variances: Floats, axes: Floats, ridge: float, out: Floats
) -> None:
    """Write minus twice the log-density of each point, up to a constant."""
    trace = 0.0
    for variance in variances:
        trace += variance
    floor = ridge * (trace or 1.0)
    log_determinant = len(mean) * math.log(floor)
    gaps, along = np.empty((len(mean), len(points))), np.empty((len(axes), len(points)))
    out.fill(0.0)
    for k in range(len(mean)):
        for i in range(len(points)):
            gaps[k, i] = points[i, k] - mean[k]
            out[i] += gaps[k, i] ** 2
    product(axes, gaps, along)
    for k in range(len(axes)):
        log_determinant += math.log1p(variances[k] / floor)
        share = variances[k] / (variances[k] + floor)
        for i in range(len(points)):
            out[i] -= share * along[k, i] ** 2
    for i in range(len(points)):
        out[i] = out[i] / floor + log_determinant


@inner
def _reassign(costs: Floats, priors: Floats, weights: Floats) -> float:
    """Overwrite the responsibilities, and ``costs``; return the largest change."""
    change = 0.0
    for i in range(costs.shape[1]):
        least, total = np.inf, 0.0
        for c in range(len(priors)):
            least = min(least, costs[c, i])
        for c in range(len(priors)):
            costs[c, i] = priors[c] * math.exp(0.5 * (least - costs[c, i]))
            total += costs[c, i]
        for c in range(len(priors)):
            change = max(change, abs(costs[c, i] / total - weights[c, i]))
            weights[c, i] = costs[c, i] / total
    return change


@jit
def fit_low_rank_mixture(
    points: Floats, patches: Ints, ridge: float, n_steps: int
) -> tuple[Floats, Floats, Floats, Floats, Ints]:
    """Run at most ``n_steps`` of EM, starting from the runs of points between offsets ``patches``.

    Returns the proportions, means, variances, axes and the axes' offsets. A floor is ``ridge``
    times the trace, or ``ridge`` if that is zero. A component left with half a point is dropped.
    """
    (n, width), count = points.shape, np.int64(len(patches) - 1)
    weights, costs = np.zeros((count, n)), np.empty((count, n))
    for c in range(count):
        for i in range(patches[c], patches[c + 1]):
            weights[c, i] = 1.0
    priors, means, ends = np.empty(count), np.empty((count, width)), np.zeros(count + 1, np.int64)
    variances, axes = np.empty(0), np.empty((0, width))
    for step in range(n_steps + 1):
        kept, room, total = np.int64(0), 0, 0.0
        for c in range(count):
            size, used = 0.0, 0
            for i in range(n):
                size, used = size + weights[c, i], used + (weights[c, i] > _LEAST_RESPONSIBILITY)
                weights[kept, i] = weights[c, i]
            if size > 0.5:
                priors[kept] = size
                kept, room, total = kept + 1, room + min(used, width), total + size
        count, last = kept, step == n_steps or kept == 1
        variances, axes = np.empty(room), np.empty((room, width))
        for c in range(count):
            priors[c] /= total
            values, vectors = _fit_component(points, weights[c], means[c])
            ends[c + 1] = ends[c] + len(values)
            put_rows(vectors, len(values), axes, ends[c])
            for k in range(len(values)):
                variances[ends[c] + k] = values[k]
            if not last:
                _costs(points, means[c], values, vectors, ridge, costs[c])
        if last or _reassign(costs, priors[:count], weights) < _SETTLED:
            break
    top = ends[count]
    return priors[:count], means[:count], variances[:top], axes[:top], ends[: count + 1]
