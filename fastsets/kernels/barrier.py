"""An interior-point solver for the pairs of sets on which ADMM is slow.

The problem, with ``z = (a, b)``, is::

    minimise  z'Hz / 2 + p'z + c / 2 + sum_g tau_g |z_g|    subject to  sum(a) = sum(b) = 1

As ``tau |z| = min over t > 0 of (|z|^2 / t + tau^2 t) / 2``, it is a ridge problem for fixed ``t``,
whose optimal value is smooth and convex in ``t``. Newton's method on ``t``, one number per group,
takes about ten steps however the sets overlap, and its duality gap certifies the distance.
"""

import math

import numpy as np

from fastsets.kernels.blocked import blocked_cholesky
from fastsets.kernels.dense import backward_solve, dot, forward_solve
from fastsets.kernels.pair_problem import ALPHA, N_GROUPS, SPREAD, Hulls, allowed_error, centre_pair
from fastsets.kernels.runtime import inner, jit
from fastsets.typing import Floats, Ints

_MOST_STEPS = 100
_ROUNDING = 1e-14
# Relative to a pair's squared size, float64 cannot tell penalties beyond these from their limits.
_LEAST_PENALTY, _MOST_PENALTY = 1e-12, 1e5


@inner
def _remove_components(x: Floats, basis: Floats, count: int) -> None:
    for k in range(count):
        component = dot(x, basis[k], len(x))
        for i in range(len(x)):
            x[i] -= component * basis[k, i]


@inner
def _solve_ridge(
    H: Floats,
    p: Floats,
    split: int,
    groups: Ints,
    t: Floats,
    factor: Floats,
    basis: Floats,
    z: Floats,
) -> float:
    """Minimise ``z'(H + diag(1 / t))z / 2 + p'z`` under the constraints; return the minimum.

    Leaves the matrix's Cholesky factor ``L`` in ``factor``, and in ``basis`` an orthonormal basis
    of ``L^-1`` times the two constraint vectors.
    """
    n = len(p)
    for i in range(n):
        for j in range(i + 1):
            factor[i, j] = H[i, j]
        factor[i, i] += 1.0 / t[groups[i]]
        basis[0, i], basis[1, i] = i < split, i >= split
        z[i] = -p[i]
    if not blocked_cholesky(factor, n):
        return math.inf
    forward_solve(factor, z, n)
    value = -0.5 * dot(z, z, n)
    for side in range(2):
        constraint = basis[side]
        forward_solve(factor, constraint, n)
        shortfall = 1.0 - dot(constraint, z, n)
        _remove_components(constraint, basis, side)
        length = math.sqrt(dot(constraint, constraint, n))
        value += 0.5 * (shortfall / length) ** 2
        for i in range(n):
            constraint[i] /= length
            z[i] += constraint[i] * shortfall / length
    backward_solve(factor, z, n)
    return value


@jit
def _newton_step(
    factor: Floats,
    basis: Floats,
    z: Floats,
    groups: Ints,
    t: Floats,
    diagonal: Floats,
    step: Floats,
) -> None:
    """Turn ``step`` from the negative gradient into Newton's step, both in units of ``t``.

    The Hessian is ``diag(diagonal)`` less the part that comes from the change of ``z`` with ``t``.
    """
    n, n_groups = len(z), len(t)
    responses, hessian = np.empty((n_groups, n)), np.empty((n_groups, n_groups))
    for g in range(n_groups):
        response = responses[g]
        for i in range(n):
            response[i] = z[i] / t[g] if groups[i] == g else 0.0
        forward_solve(factor, response, n)
        _remove_components(response, basis, len(basis))
        for h in range(g + 1):
            hessian[g, h] = -dot(response, responses[h], n)
        hessian[g, g] += diagonal[g] * (1.0 + _ROUNDING)
    if blocked_cholesky(hessian, n_groups):
        forward_solve(hessian, step, n_groups)
        backward_solve(hessian, step, n_groups)
    else:
        for g in range(n_groups):
            step[g] /= diagonal[g]


@jit
def solve_by_barrier(
    H: Floats,
    p: Floats,
    c: float,
    split: int,
    groups: Ints,
    tau: Floats,
    z: Floats,
    tol: float,
    max_iter: int,
) -> tuple[float, int, bool]:
    """Solve into ``z``; return the distance, the steps taken and whether it is certified.

    ``a`` is ``z[:split]``. The problem must be scaled so that the pair's squared size is 1.
    """
    n, n_groups = len(p), len(tau)
    factor, basis = np.empty((n, n)), np.empty((2, n))
    t, trial, step = np.empty(n_groups), np.empty(n_groups), np.empty(n_groups)
    squares, diagonal = np.empty(n_groups), np.empty(n_groups)
    squares.fill(0.0)
    step.fill(0.0)
    for i in range(n):
        squares[groups[i]] += 1.0 / (split if i < split else n - split) ** 2
    for g in range(n_groups):
        t[g] = math.sqrt(squares[g]) / tau[g]
    barrier, ceiling, distance = math.inf, math.inf, math.sqrt(c)
    slope, length = 0.0, 1.0
    for iteration in range(min(max_iter, _MOST_STEPS)):
        while True:
            cost = 0.0
            for g in range(n_groups):
                trial[g] = t[g] * (1.0 + length * step[g])
                cost += 0.5 * tau[g] ** 2 * trial[g]
                if iteration:
                    cost -= barrier * math.log1p(length * step[g])
            value = _solve_ridge(H, p, split, groups, trial, factor, basis, z)
            if value + cost <= ceiling + 0.1 * length * slope or length < 1e-3:
                break
            length *= 0.5
        if value == math.inf:
            return distance, iteration + 1, False

        squared = c + 2.0 * dot(p, z, n)
        squares.fill(0.0)
        for i in range(n):
            squared += z[i] * dot(H[i], z, n)
            squares[groups[i]] += z[i] * z[i]
        distance = math.sqrt(max(squared, 0.0))
        # The residual, shrunk until no group's gradient z_g / t_g exceeds tau_g, is dual feasible.
        shrink, penalty, ridge, slackness, cost = 1.0, 0.0, 0.0, 0.0, 0.0
        for g in range(n_groups):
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

        barrier = max(
            min(barrier, 0.03 * slackness / n_groups), 0.1 * min(wanted, 1e-3 * penalty) / n_groups
        )
        for g in range(n_groups):
            gradient = 0.5 * (tau[g] ** 2 * t[g] - squares[g] / t[g])
            diagonal[g] = squares[g] / t[g] + max(gradient, barrier)
            step[g] = trial[g] = barrier - gradient
        _newton_step(factor, basis, z, groups, t, diagonal, step)
        slope, length = -dot(trial, step, n_groups), 1.0
        for g in range(n_groups):
            if step[g] < 0.0:
                length = min(length, -0.98 / step[g])
        ceiling = value + cost + noise
    return distance, min(max_iter, _MOST_STEPS), False


@jit
def joint_problem(
    products: Floats, left: Hulls, i: int, right: Hulls, j: int
) -> tuple[Floats, Floats, float, int, Ints, Floats, float]:
    """Return the first arguments of :func:`solve_by_barrier` for a pair, then their scale."""
    n, m = left.offsets[i + 1] - left.offsets[i], right.offsets[j + 1] - right.offsets[j]
    H, cross, p = np.empty((n + m, n + m)), np.empty((n, m)), np.empty(n + m)
    c = centre_pair(products, left, i, right, j, cross, p)
    scale = left.constants[i, SPREAD] + right.constants[j, SPREAD] + c
    n_groups = int(left.constants[i, N_GROUPS])
    groups, tau = np.empty(n + m, np.int64), np.empty(n_groups + int(right.constants[j, N_GROUPS]))
    tau.fill(0.0)
    for k in range(n + m):
        hulls, index, start, size = (left, i, 0, n) if k < n else (right, j, n, m)
        own = hulls.grams[hulls.gram_offsets[index] + (k - start) * size :]
        for h in range(size):
            H[k, start + h] = own[h] / scale
        groups[k] = hulls.groups[hulls.offsets[index] + k - start] + (n_groups if start else 0)
        tau[groups[k]] += min(
            max(hulls.constants[index, ALPHA] / scale, _LEAST_PENALTY), _MOST_PENALTY
        )
        p[k] /= scale
    for k in range(n):
        for h in range(m):
            H[k, n + h] = H[n + h, k] = -cross[k, h] / scale
    return H, p, c / scale, n, groups, tau, scale
