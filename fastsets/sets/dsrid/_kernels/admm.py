"""ADMM for the problem of :mod:`fastsets.sets.dsrid._kernels.pair_problem`.

Steps on ``a`` and ``b`` alternate, so each set is inverted once and no pair needs a
factorisation. The search runs in float32 and the distance is evaluated in float64. This scheme
has no guarantee of convergence: a slow pair is left for ``barrier``.
"""

import math

import numpy as np

from fastsets._core.compact import frozen
from fastsets._core.compiler import inner, jit
from fastsets._core.lanes import add, add_product, load, multiply, store, total
from fastsets._core.linalg.small import dot
from fastsets.sets.dsrid._kernels.matvec import ADMM_LANES, combine_rows, padded
from fastsets.sets.dsrid._kernels.pair_problem import (
    ALPHA,
    N_CLUSTERS,
    SPREAD,
    STEP,
    Hulls,
    allowed_error,
    centre_pair,
)
from fastsets.sets.dsrid._kernels.threshold import group_threshold, soft_threshold
from fastsets.typing import Array, Floats

_RELAXATION = np.float32(1.6)
_CHECK_EVERY = 3
# Progress is judged every _STAGE iterations. The barrier solver costs about _PATIENCE stages,
# so it takes over a pair that seems to need more than that.
_STAGE, _PATIENCE = 30, 10
_RESOLUTION = 1e-7  # Of weights held in float32.
# Rows of a side's workspace.
_WEIGHTS, _SPLIT, _SPARSE, _LINEAR, _INPUT, _OUTPUT, _EQUAL, _CLUSTERS, _THRESHOLDS = range(9)
_N_ROWS = 9


def workspace_shape(longest: int) -> tuple[int, int]:
    """Return the room that :func:`run_admm` needs for sets of up to ``longest`` atoms."""
    width = -(-longest // ADMM_LANES) * ADMM_LANES
    return 2 * (_N_ROWS + width), width


@inner
def _start_side(work: Array, clusters: Array, n: int, p: Floats, constants: Floats) -> None:
    """Start one side from equal weights."""
    for row in range(_N_ROWS):
        for i in range(padded(n)):
            work[row, i] = 0.0
    for i in range(n):
        work[_WEIGHTS, i] = work[_SPLIT, i] = work[_EQUAL, i] = 1.0 / n
        work[_CLUSTERS, i] = clusters[i]
        work[_LINEAR, i] = p[i] / constants[STEP]
        work[_THRESHOLDS, clusters[i]] += constants[ALPHA] / constants[STEP]


@inner
def _couple(
    cross: Floats, n: int, m: int, step_a: float, step_b: float, onto_a: Array, onto_b: Array
) -> None:
    """Write the padded matrices that carry each side's weights into the other's step."""
    width_a, width_b = padded(n), padded(m)
    for k in range(n):
        row = onto_b[k * width_b :]
        for h in range(width_b):
            row[h] = cross[k, h] / step_b if h < m else 0.0
    for h in range(m):
        row = onto_a[h * width_a :]
        for k in range(width_a):
            row[k] = cross[k, h] / step_a if k < n else 0.0


@inner(forceinline=True)
def _update_side(
    work: Array, other: Array, n_other: int, cross: Array, inverse: Array, n: int, n_clusters: int
) -> float:
    """Take one ADMM step on a side's weights; return the squared residual and change."""
    width = padded(n)
    weights, split, sparse = work[_WEIGHTS], work[_SPLIT, :width], work[_SPARSE]
    given, result, linear = work[_INPUT], work[_OUTPUT], work[_LINEAR]
    if n_clusters == n:
        soft_threshold(split, work[_THRESHOLDS, 0], sparse)
    else:
        group_threshold(split, work[_CLUSTERS], work[_THRESHOLDS, :n_clusters], sparse)
    combine_rows(frozen(cross), other[_WEIGHTS], given, n_other, width)
    for at in range(0, width, ADMM_LANES):
        pull = add_product(load(given, at, ADMM_LANES), load(sparse, at, ADMM_LANES), 2.0)
        store(
            given,
            at,
            add_product(pull, add(load(split, at, ADMM_LANES), load(linear, at, ADMM_LANES)), -1.0),
        )
    combine_rows(inverse, given, result, n, width)
    change = multiply(load(result, 0, ADMM_LANES), 0.0)
    for at in range(0, width, ADMM_LANES):
        weight = add(load(work[_EQUAL], at, ADMM_LANES), load(result, at, ADMM_LANES))
        residual = add_product(weight, load(sparse, at, ADMM_LANES), -1.0)
        moved = add_product(weight, load(weights, at, ADMM_LANES), -1.0)
        change = add_product(add_product(change, residual, residual), moved, moved)
        store(split, at, add_product(load(split, at, ADMM_LANES), residual, _RELAXATION))
        store(weights, at, weight)
    return float(total(change))


@inner
def _distance(
    z: Floats, n: int, m: int, first: Floats, second: Floats, cross: Floats, p: Floats, c: float
) -> float:
    """Return ``|a X - b Y|`` for ``z = (a, b)``, from the centred products."""
    b = z[n:]
    squared = c + 2.0 * dot(p, z, n + m)
    for k in range(n):
        squared += z[k] * (dot(first[k * n :], z, n) - 2.0 * dot(cross[k], b, m))
    for h in range(m):
        squared += b[h] * dot(second[h * m :], b, m)
    return math.sqrt(max(squared, 0.0))


@inner
def _is_blurred(noise: float, z: Floats, size: int, room: float) -> bool:
    """Tell whether errors of ``noise`` in the products could move distance^2 / 2 by ``room``.

    They act through the sets' means, through the gradient, and directly through the weights.
    """
    square = dot(z, z, size)
    return noise > 0.0 and not noise * (8.0 + math.sqrt(size * square) + square) <= room


@jit
def run_admm(
    products: Floats,
    noise: Floats,
    left: Hulls,
    right: Hulls,
    first: int,
    upper: bool,
    tol: float,
    max_iter: int,
    work: Array,
    z: Floats,
    out: Floats,
) -> int:
    """Write the distance and the iterations of each pair to ``out[:, i, j]``.

    Pairs are numbered row by row, and with ``upper`` only those with ``i < j`` are solved. Starts
    at ``first`` and returns the next pair that does not converge, or -1 at the end. ``z`` is left
    holding the last pair's weights, ``a`` followed by ``b``. ``work`` is float32, of the
    :func:`workspace_shape`. A pair is also returned if ``noise[i, j]``, the rounding error of its
    products, is too large for ``tol``.
    """
    width, last = work.shape[1], min(max_iter, 2 * _PATIENCE * _STAGE)
    cross, p = np.empty((width, width)), np.empty(2 * width)
    work_a, work_b = work[:_N_ROWS], work[_N_ROWS:]
    onto_a, onto_b = work[2 * _N_ROWS :].ravel(), work[2 * _N_ROWS + width :].ravel()
    for pair in range(first, out.shape[1] * out.shape[2]):
        i, j = pair // out.shape[2], pair % out.shape[2]
        if upper and j <= i:
            continue
        n, m = left.offsets[i + 1] - left.offsets[i], right.offsets[j + 1] - right.offsets[j]
        side_a, side_b = left.constants[i], right.constants[j]
        n_clusters_a, n_clusters_b = int(side_a[N_CLUSTERS]), int(side_b[N_CLUSTERS])
        c = centre_pair(products, left, i, right, j, cross, p)
        distance, spread = math.sqrt(c), side_a[SPREAD] + side_b[SPREAD]
        if spread == 0.0:
            for k in range(n + m):
                z[k] = 1.0 / (n if k < n else m)
            out[0, i, j] = distance
            if _is_blurred(noise[i, j], z, n + m, tol * c):
                return pair
            continue
        _couple(cross, n, m, side_a[STEP], side_b[STEP], onto_a, onto_b)
        _start_side(work_a, left.clusters[left.offsets[i] :], n, p, side_a)
        _start_side(work_b, right.clusters[right.offsets[j] :], m, p[n:], side_b)
        inverse_a = left.inverses[left.inverse_offsets[i] :]
        inverse_b = right.inverses[right.inverse_offsets[j] :]
        gram_a, gram_b = left.grams[left.gram_offsets[i] :], right.grams[right.gram_offsets[j] :]

        # Moving the weights by e changes distance^2 / 2 by about pull * e + stiffness * e^2.
        pull = max(side_a[ALPHA] * n / n_clusters_a, side_b[ALPHA] * m / n_clusters_b)
        stiffness = 0.5 * (n * side_a[SPREAD] + m * side_b[SPREAD])
        previous = milestone = math.inf
        for iteration in range(1, last + 1):
            change = _update_side(work_a, work_b, m, onto_a, inverse_a, n, n_clusters_a)
            change += _update_side(work_b, work_a, n, onto_b, inverse_b, m, n_clusters_b)
            if iteration % _CHECK_EVERY and iteration < last:
                continue
            # The steps shrink geometrically, which tells how far the weights have yet to go.
            change = math.sqrt(change)
            remaining = change * _CHECK_EVERY / max(1.0 - change / previous, 1e-2) + _RESOLUTION
            previous = change
            # Along a nearly flat direction the steps stay tiny; only the gradient shows the error.
            gradient = change * max(side_a[STEP], side_b[STEP])
            error = max((pull + stiffness * remaining) * remaining, gradient)
            stuck = iteration == last or change < 2.0 * _RESOLUTION
            judged = iteration % _STAGE == 0
            if stuck or judged or error <= distance * allowed_error(distance, spread + c, tol):
                for k in range(n + m):
                    z[k] = work_a[_WEIGHTS, k] if k < n else work_b[_WEIGHTS, k - n]
                distance = _distance(z, n, m, gram_a, gram_b, cross, p, c)
                out[0, i, j], out[1, i, j] = distance, iteration
                allowed = distance * allowed_error(distance, spread + c, tol)
                if error <= allowed:
                    if _is_blurred(noise[i, j], z, n + m, allowed):
                        return pair
                    break
                if stuck or (judged and not error * (change / milestone) ** _PATIENCE <= allowed):
                    return pair
                milestone = change if judged else milestone
    return -1
