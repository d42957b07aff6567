"""An interior-point solver for the pairs of sets on which ADMM is slow.

The problem, with ``z = (a, b)``, is::

    minimise  z'Hz / 2 + p'z + c / 2 + sum_g tau_g |z_g|    subject to  sum(a) = sum(b) = 1

As ``tau |z| = min over t > 0 of (|z|^2 / t + tau^2 t) / 2``, it is a ridge problem for fixed ``t``,
whose optimal value is smooth and convex in ``t``. Newton's method on ``t``, one number per cluster,
takes at most about ten steps however the sets overlap, and its duality gap certifies the distance.
"""

import math

import numpy as np

from fastsets._core.compact import compile_compactly
from fastsets._core.compiler import inner, jit
from fastsets._core.linalg.lapack import divide_rows, factor_positive, row_products, solve_positive
from fastsets._core.linalg.small import add_multiple, dot
from fastsets.sets.dsrid._kernels.pair_problem import (
    ALPHA,
    N_CLUSTERS,
    SPREAD,
    Hulls,
    allowed_error,
    centre_pair,
)
from fastsets.typing import Floats, Ints

_MOST_STEPS = 100
_ROUNDING = 1e-14
# Relative to a pair's squared size, float64 cannot tell penalties beyond these from their limits.
_LEAST_PENALTY, _MOST_PENALTY = 1e-12, 1e5
# The start is ADMM's weights, kept off zero by the first bound. A weight beyond the second has
# diverged, and starts again at 1 / n_atoms.
_LEAST_START, _MOST_START = 1e-3, 1e3


@inner
def _solve_ridge(
    H: Floats, p: Floats, split: int, clusters: Ints, t: Floats, factor: Floats, vectors: Floats
) -> float:
    """Minimise ``z'(H + diag(1 / t))z / 2 + p'z`` under the constraints; return the minimum.

    Leaves the matrix's Cholesky factor ``R`` in ``factor``. ``vectors`` receives an orthonormal
    basis of the two constraint vectors times ``R^-1``, and then ``z``.
    """
    n, z = len(p), vectors[2]
    for i in range(n):
        source, target = H[i, i:], factor[i, i:]
        for j in range(n - i):
            target[j] = source[j]
        factor[i, i] += 1.0 / t[clusters[i]]
        vectors[0, i], vectors[1, i], z[i] = i < split, i >= split, -p[i]
    if not factor_positive(factor, False):
        return math.inf
    divide_rows(vectors, factor, np.bool_(False))
    value = -0.5 * dot(z, z, n)
    for side in range(2):
        constraint = vectors[side]
        shortfall = 1.0 - dot(constraint, z, n)
        if side:
            add_multiple(-dot(constraint, vectors[0], n), vectors[0], constraint)
        length = math.sqrt(dot(constraint, constraint, n))
        value += 0.5 * (shortfall / length) ** 2
        for i in range(n):
            constraint[i] /= length
            z[i] += constraint[i] * shortfall / length
    divide_rows(vectors[2:], factor, np.bool_(True))
    return value


@jit(no_cpython_wrapper=True, cache=False)
def _newton_step(
    factor: Floats, vectors: Floats, clusters: Ints, t: Floats, diagonal: Floats, steps: Floats
) -> None:
    """Turn the one row of ``steps`` from the negative gradient into Newton's step, in units of t.

    The Hessian is ``diag(diagonal)`` less the part that comes from the change of ``z`` with ``t``.
    """
    compile_compactly()
    n, n_clusters = len(factor), len(t)
    responses, hessian = np.empty((n_clusters, n)), np.empty((n_clusters, n_clusters))
    for g in range(n_clusters):
        for i in range(n):
            responses[g, i] = vectors[2, i] / t[g] if clusters[i] == g else 0.0
    divide_rows(responses, factor, np.bool_(False))
    for g in range(n_clusters):
        for side in range(2):
            add_multiple(-dot(responses[g], vectors[side], n), vectors[side], responses[g])
    row_products(responses, hessian)
    for g in range(n_clusters):
        for h in range(g, n_clusters):
            hessian[g, h] = -hessian[g, h]
        hessian[g, g] += diagonal[g] * (1.0 + _ROUNDING)
    if not solve_positive(hessian, steps):
        for g in range(n_clusters):
            steps[0, g] /= diagonal[g]


@jit
def solve_by_barrier(
    H: Floats,
    p: Floats,
    c: float,
    split: int,
    clusters: Ints,
    tau: Floats,
    weights: Floats,
    tol: float,
    max_iter: int,
) -> tuple[float, int, bool]:
    """Improve ``weights``; return the distance, the steps taken and whether it is certified.

    ``a`` is ``weights[:split]``. The problem must be scaled so that the pair's squared size is 1.
    """
    compile_compactly()
    n, n_clusters = len(p), len(tau)
    factor, vectors, steps = np.empty((n, n)), np.empty((3, n)), np.empty((1, n_clusters))
    t, trial, z, step = np.empty(n_clusters), np.empty(n_clusters), vectors[2], steps[0]
    squares, diagonal = np.empty(n_clusters), np.empty(n_clusters)
    for g in range(n_clusters):
        t[g] = step[g] = 0.0
    for i in range(n):
        equal = 1.0 / (split if i < split else n - split)
        start = weights[i] if abs(weights[i]) < _MOST_START else equal
        t[clusters[i]] += start * start + (_LEAST_START * equal) ** 2
    for g in range(n_clusters):
        t[g] = math.sqrt(t[g]) / tau[g]
    barrier, ceiling, distance = math.inf, math.inf, math.sqrt(c)
    slope, length = 0.0, 1.0
    for iteration in range(min(max_iter, _MOST_STEPS)):
        while True:
            cost = 0.0
            for g in range(n_clusters):
                trial[g] = t[g] * (1.0 + length * step[g])
                cost += 0.5 * tau[g] ** 2 * trial[g]
                if iteration:
                    cost -= barrier * math.log1p(length * step[g])
            value = _solve_ridge(H, p, split, clusters, trial, factor, vectors)
            if value + cost <= ceiling + 0.1 * length * slope or length < 1e-3:
                break
            length *= 0.5
        if value == math.inf:
            return distance, iteration + 1, False

        squared = c + 2.0 * dot(p, z, n)
        for g in range(n_clusters):
            squares[g] = 0.0
        for i in range(n):
            weights[i] = z[i]
            squared += z[i] * dot(H[i], z, n)
            squares[clusters[i]] += z[i] * z[i]
        distance = math.sqrt(max(squared, 0.0))
        # The residual is dual feasible once shrunk until no gradient z_g / t_g exceeds tau_g.
        shrink, penalty, ridge, slackness, cost = 1.0, 0.0, 0.0, 0.0, 0.0
        for g in range(n_clusters):
            t[g] = trial[g]
            shrink = min(shrink, tau[g] * t[g] / math.sqrt(squares[g]))
            penalty += tau[g] * math.sqrt(squares[g])
            ridge += squares[g] / t[g]
            cost += 0.5 * tau[g] ** 2 * t[g]
            slackness += 0.5 * abs(tau[g] ** 2 * t[g] - squares[g] / t[g])
        gap = penalty - shrink * ridge + 0.5 * ((1.0 - shrink) * distance) ** 2
        # The objective is 1-strongly convex in the residual, so its error is at most sqrt(2 gap).
        noise = _ROUNDING * (1.0 + dot(z, z, n) + n * penalty)
        wanted = max(0.5 * allowed_error(distance, 1.0, tol) ** 2, noise)
        if gap <= wanted:
            return distance, iteration + 1, True

        # Near the optimum the barrier falls quadratically, as Newton's error does.
        aim = min(0.03, slackness / penalty) * slackness / n_clusters
        barrier = max(min(barrier, aim), 0.1 * min(wanted, 1e-3 * penalty) / n_clusters)
        for g in range(n_clusters):
            gradient = 0.5 * (tau[g] ** 2 * t[g] - squares[g] / t[g])
            diagonal[g] = squares[g] / t[g] + max(gradient, barrier)
            step[g] = trial[g] = barrier - gradient
        _newton_step(factor, vectors, clusters, t, diagonal, steps)
        slope, length = -dot(trial, step, n_clusters), 1.0
        for g in range(n_clusters):
            if step[g] < 0.0:
                length = min(length, -0.98 / step[g])
        ceiling = value + cost + noise
    return distance, min(max_iter, _MOST_STEPS), False


@jit
def joint_problem(
    products: Floats, left: Hulls, i: int, right: Hulls, j: int
) -> tuple[Floats, Floats, float, int, Ints, Floats, float]:
    """Return the first arguments of :func:`solve_by_barrier` for a pair, then their scale."""
    compile_compactly()
    n, m = left.offsets[i + 1] - left.offsets[i], right.offsets[j + 1] - right.offsets[j]
    H, cross, p = np.empty((n + m, n + m)), np.empty((n, m)), np.empty(n + m)
    c = centre_pair(products, left, i, right, j, cross, p)
    scale = left.constants[i, SPREAD] + right.constants[j, SPREAD] + c
    n_clusters = int(left.constants[i, N_CLUSTERS])
    clusters = np.empty(n + m, np.int64)
    tau = np.empty(n_clusters + int(right.constants[j, N_CLUSTERS]))
    for g in range(len(tau)):
        tau[g] = 0.0
    for hulls, index, start, size in ((left, i, 0 * n, n), (right, j, n, m)):
        own = hulls.grams[hulls.gram_offsets[index] :]
        own_clusters = hulls.clusters[hulls.offsets[index] :]
        penalty = min(max(hulls.constants[index, ALPHA] / scale, _LEAST_PENALTY), _MOST_PENALTY)
        for k in range(size):
            for h in range(size):
                H[start + k, start + h] = own[k * size + h] / scale
            clusters[start + k] = own_clusters[k] + (n_clusters if start else 0)
            tau[clusters[start + k]] += penalty
            p[start + k] /= scale
    for k in range(n):
        for h in range(m):
            H[k, n + h] = H[n + h, k] = -cross[k, h] / scale
    return H, p, c / scale, n, clusters, tau, scale
