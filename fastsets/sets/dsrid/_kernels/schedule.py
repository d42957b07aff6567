"""The paper's Algorithms 1 and 2 for the pair problem, with their two misprints mended.

Equation 7 needs ``-tau_2`` where it prints ``+tau_2``, and step 6 means ``min(rho mu, mu_max)``.
Step 7 here also waits for the weights to sum to one, or SPD distances would be far off.
"""

import math

import numpy as np

from fastsets._core.compiler import inner, jit
from fastsets.sets.dsrid._kernels.pair_problem import ALPHA, N_CLUSTERS, Hulls
from fastsets.typing import Floats

_FIRST_PENALTY, _GROWTH, _MOST_PENALTY, _TOLERANCE = 0.9, 1.1, 1e4, 1e-3
_N_VECTORS = 8


@inner
def _combine(weights: Floats, rows: Floats, out: Floats) -> None:
    """Write ``weights @ rows`` to the start of ``out``."""
    height, width = rows.shape
    for h in range(width):
        out[h] = 0.0
    for k in range(height):
        weight = weights[k]
        for h in range(width):
            out[h] += weight * rows[k, h]


@inner
def _project(rows: Floats, vector: Floats, out: Floats) -> None:
    """Write ``rows @ vector`` to the start of ``out``."""
    height, width = rows.shape
    for k in range(height):
        total = 0.0
        for h in range(width):
            total += rows[k, h] * vector[h]
        out[k] = total


@jit
def _spectrum(hulls: Hulls, index: int) -> tuple[Floats, Floats]:
    n, at = hulls.offsets[index + 1] - hulls.offsets[index], hulls.gram_offsets[index]
    return hulls.grams[at : at + n * n].reshape(n, n), hulls.grams[at + n * n : at + n * n + n]


@jit
def _solve_side(
    hulls: Hulls, index: int, target: Floats, a: Floats, max_iter: int, work: Floats
) -> bool:
    """Run Algorithm 1 on one set, given ``X'Y b``; tell whether it ended in time."""
    axes, values = _spectrum(hulls, index)
    n, clusters = len(values), hulls.clusters[hulls.offsets[index] :]
    m, tau, given, free = work[0], work[1], work[2], work[3]
    ones, sizes, shrink, pull = work[4], work[5], work[6], work[7]
    for k in range(n):
        m[k], tau[k], sizes[k], given[k] = 0.0, 0.0, 0.0, 1.0
    for k in range(n):
        sizes[clusters[k]] += 1.0
    _project(axes, given, ones)
    mu, sum_tau = _FIRST_PENALTY, 0.0
    for _ in range(max_iter):
        # Equation 7. The eigenvectors and Sherman-Morrison spare a factorisation for each mu.
        for k in range(n):
            given[k] = target[k] + mu * (m[k] + 1.0) + tau[k] - sum_tau
        _project(axes, given, free)
        along, length = 0.0, 1.0 / mu
        for k in range(n):
            pull[k] = 1.0 / (values[k] + mu)
            along += ones[k] * free[k] * pull[k]
            length += ones[k] * ones[k] * pull[k]
        for k in range(n):
            free[k], shrink[k] = pull[k] * (free[k] - ones[k] * along / length), 0.0
        _combine(free, axes, given)
        # Equations 8 and 9.
        for k in range(n):
            shrink[clusters[k]] += (given[k] - tau[k] / mu) ** 2
        for g in range(int(hulls.constants[index, N_CLUSTERS])):
            norm, threshold = math.sqrt(shrink[g]), hulls.constants[index, ALPHA] * sizes[g] / mu
            shrink[g] = 1.0 - threshold / norm if norm > threshold else 0.0
        n_moving, excess = 0, -1.0
        for k in range(n):
            sparse = (given[k] - tau[k] / mu) * shrink[clusters[k]]
            change = max(abs(given[k] - sparse), abs(given[k] - a[k]), abs(sparse - m[k]))
            n_moving += change >= _TOLERANCE
            a[k], m[k] = given[k], sparse
            tau[k] += mu * (sparse - a[k])
            excess += a[k]
        if not n_moving and abs(excess) < _TOLERANCE:
            return True
        sum_tau += mu * excess
        mu = min(_GROWTH * mu, _MOST_PENALTY)
    return False


@jit
def _own_terms(hulls: Hulls, index: int, a: Floats, work: Floats) -> tuple[float, float]:
    """Return ``|a X|^2`` and the penalty on ``a``."""
    axes, values = _spectrum(hulls, index)
    clusters = hulls.clusters[hulls.offsets[index] :]
    along, sizes, squares = work[0], work[1], work[2]
    _project(axes, a, along)
    square = penalty = 0.0
    for k in range(len(a)):
        square += values[k] * along[k] ** 2
        sizes[k] = squares[k] = 0.0
    for k in range(len(a)):
        sizes[clusters[k]] += 1.0
        squares[clusters[k]] += a[k] ** 2
    for g in range(len(a)):
        penalty += sizes[g] * math.sqrt(squares[g])
    return square, hulls.constants[index, ALPHA] * penalty


@jit
def run_schedule(
    products: Floats,
    left: Hulls,
    right: Hulls,
    diagonal: bool,
    max_iter: int,
    weights: Floats,
    out: Floats,
) -> None:
    """Run Algorithm 2 on all pairs, into ``out`` and ``weights`` as ``run_admm`` does.

    Here a set's ``grams`` hold the eigenvectors of ``X X'`` in rows, above its eigenvalues.
    The paper gives no test for the turns; they end when ``b`` moves by less than the tolerance,
    or the objective stops falling, as such inexact turns can go round in a cycle.
    """
    longest = max(products.shape)
    work, target, previous = np.empty((_N_VECTORS, longest)), np.empty(longest), np.empty(longest)
    for i in range(out.shape[1]):
        for j in range(i + 1 if diagonal else 0, out.shape[2]):
            top, first = left.offsets[i], right.offsets[j]
            cross = products[top : left.offsets[i + 1], first : right.offsets[j + 1]].copy()
            n, m = cross.shape
            a, b = weights[:n], weights[n : n + m]
            a[:], b[:] = 1.0 / n, 1.0 / m
            turns, converged, square, objective = 0, False, 0.0, math.inf
            while turns < max_iter and not converged:
                turns += 1
                for h in range(m):
                    previous[h] = b[h]
                _project(cross, b, target)
                solved = _solve_side(left, i, target, a, max_iter, work)
                _combine(a, cross, target)
                solved &= _solve_side(right, j, target, b, max_iter, work)
                ours, theirs = _own_terms(left, i, a, work), _own_terms(right, j, b, work)
                square, moved = ours[0] + theirs[0], 0.0
                for h in range(m):
                    square -= 2.0 * target[h] * b[h]
                    moved = max(moved, abs(b[h] - previous[h]))
                before, objective = objective, square / 2.0 + ours[1] + theirs[1]
                converged = solved and (moved < _TOLERANCE or objective >= before)
            out[0, i, j] = math.sqrt(max(square, 0.0))
            out[1, i, j] = turns if converged else -turns
