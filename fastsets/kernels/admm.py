"""DSRID's pair problem, solved from inner products alone.

With the atoms (images, or embedded substructures) of two sets in the rows of ``X`` and ``Y``::

    minimise  |a X - b Y|^2 / 2 + alpha_1 sum_g n_g |a_g| + alpha_2 sum_h n_h |b_h|
    subject to  sum(a) = sum(b) = 1

where ``n_g`` is the size of group ``g``. ADMM steps on ``a`` and ``b`` alternate, so each set is
inverted once and no pair needs a factorisation. The search runs in float32 and the distance is
evaluated in float64. A pair that converges slowly goes to :mod:`fastsets.kernels.barrier`.
"""

import math
from typing import NamedTuple

import numpy as np

from fastsets.kernels.barrier import allowed_error, solve_by_barrier
from fastsets.kernels.dense import dot
from fastsets.kernels.runtime import inner, jit
from fastsets.kernels.simd import combine_rows, padded
from fastsets.kernels.threshold import group_threshold
from fastsets.typing import Array, Floats, Ints

_RELAXATION = np.float32(1.6)
_CHECK_EVERY = 3
_RESOLUTION = 1e-7  # Of weights held in float32.
# Relative to a pair's squared size, float64 cannot tell penalties beyond these from their limits.
_LEAST_PENALTY, _MOST_PENALTY = 1e-12, 1e5

# Columns of Hulls.constants.
ALPHA, STEP, SPREAD, MEAN_SQUARE, N_GROUPS = range(5)
# Rows of a side's float32 workspace.
_WEIGHTS, _SPLIT, _SPARSE, _LINEAR, _INPUT, _OUTPUT, _EQUAL, _GROUPS, _THRESHOLDS = range(9)


class Hulls(NamedTuple):
    """What :func:`prepare_hull` found for a run of sets, concatenated."""

    offsets: Ints
    groups: Array
    gram_offsets: Ints
    grams: Floats
    inverse_offsets: Ints
    inverses: Array
    constants: Floats


@jit
def prepare_hull(gram: Floats, n_groups: int, alpha: float) -> tuple[Floats, Array, Floats]:
    """Do the work that all pairs of one set share, given the Gram matrix of its ``n`` atoms.

    Returns, flattened, the centred Gram matrix ``G`` above a row of the centred atoms' products
    with their mean; ``mu (G + mu I)^-1`` restricted to zero-sum vectors, for the ADMM step size
    ``mu``; and the set's constants.
    """
    n = len(gram)
    centred = np.empty((n + 1, n))
    mean_square = trace = 0.0
    for i in range(n):
        total = 0.0
        for j in range(n):
            total += gram[i, j]
        centred[n, i] = total / n
        mean_square += total / n**2
        trace += gram[i, i]
    spread = max(trace / n - mean_square, 0.0)
    threshold = alpha * n / n_groups
    step = max(
        math.sqrt(threshold) * math.sqrt(4.0 * spread + threshold),
        1e-6 * spread,
        1e-12 * trace,
        1e-300,
    )
    system = np.empty((n, n))
    for i in range(n):
        for j in range(n):
            centred[i, j] = gram[i, j] - centred[n, i] - centred[n, j] + mean_square
            system[i, j] = centred[i, j] / step + (i == j)
    system = np.linalg.inv(system)
    width = padded(n)
    inverse = np.empty(n * width, np.float32)
    for i in range(n):
        centred[n, i] -= mean_square
        for j in range(width):
            inverse[i * width + j] = system[i, j] - 1.0 / n if j < n else 0.0
    constants = np.empty(5)
    constants[ALPHA], constants[STEP], constants[SPREAD] = alpha, step, spread
    constants[MEAN_SQUARE], constants[N_GROUPS] = mean_square, n_groups
    return centred.reshape((n + 1) * n), inverse, constants


@inner
def _centre_block(products: Floats, top: int, left: int, cross: Floats, means: Floats) -> float:
    """Centre both sets in a block of ``products``, into ``cross``; return the block's mean.

    ``means`` receives each centred atom's product with the other set's mean.
    """
    n, m = cross.shape
    column_means = means[n : n + m]
    column_means.fill(0.0)
    mean = 0.0
    for i in range(n):
        row, total = products[top + i, left:], 0.0
        for j in range(m):
            total += row[j]
            column_means[j] += row[j] / n
        means[i] = total / m
        mean += total / (n * m)
    for j in range(m):
        column_means[j] -= mean
    for i in range(n):
        row, row_mean = products[top + i, left:], means[i]
        for j in range(m):
            cross[i, j] = row[j] - row_mean - column_means[j]
        means[i] -= mean
    return mean


@inner
def _start_side(work: Array, groups: Array, linear: Floats, constants: Floats) -> None:
    """Start one side from equal weights."""
    n = len(groups)
    work.fill(0.0)
    for i in range(n):
        work[_WEIGHTS, i] = work[_SPLIT, i] = work[_EQUAL, i] = 1.0 / n
        work[_GROUPS, i] = groups[i]
        work[_LINEAR, i] = linear[i] / constants[STEP]
        work[_THRESHOLDS, groups[i]] += constants[ALPHA] / constants[STEP]


@inner
def _update_side(
    work: Array, other: Array, n_other: int, cross: Array, inverse: Array, n: int, n_groups: int
) -> float:
    """Take one ADMM step on a side's weights; return the squared residual and change."""
    width = work.shape[1]
    weights, split, sparse = work[_WEIGHTS], work[_SPLIT], work[_SPARSE]
    given, result, linear = work[_INPUT], work[_OUTPUT], work[_LINEAR]
    group_threshold(split, work[_GROUPS], work[_THRESHOLDS, :n_groups], sparse)
    combine_rows(cross, other[_WEIGHTS], given, n_other, width)
    for i in range(width):
        given[i] += sparse[i] + sparse[i] - split[i] - linear[i]
    combine_rows(inverse, given, result, n, width)
    equal, change = work[_EQUAL], np.float32(0.0)
    for i in range(width):
        weight = equal[i] + result[i]
        residual, moved = weight - sparse[i], weight - weights[i]
        change += residual * residual + moved * moved
        split[i] += _RELAXATION * residual
        weights[i] = weight
    return float(change)


@inner
def _distance(
    z: Floats, first: Floats, second: Floats, cross: Floats, linear: Floats, constant: float
) -> float:
    """Return ``|a X - b Y|`` for ``z = (a, b)``, from the centred products."""
    n, m = cross.shape
    b = z[n:]
    squared = constant + 2.0 * dot(linear, z, n + m)
    for i in range(n):
        squared += z[i] * (dot(first[i * n :], z, n) - 2.0 * dot(cross[i], b, m))
    for j in range(m):
        squared += b[j] * dot(second[j * m :], b, m)
    return math.sqrt(max(squared, 0.0))


@jit
def _joint_problem(first: Floats, second: Floats, cross: Floats, scale: float) -> Floats:
    """Return the Hessian in ``(a, b)``, divided by ``scale``."""
    n, m = cross.shape
    H = np.empty((n + m, n + m))
    for i in range(n):
        for j in range(n):
            H[i, j] = first[i * n + j] / scale
        for j in range(m):
            H[i, n + j] = H[n + j, i] = -cross[i, j] / scale
    for i in range(m):
        for j in range(m):
            H[n + i, n + j] = second[i * m + j] / scale
    return H


@jit
def solve_pair(
    products: Floats,
    left: Hulls,
    i: int,
    right: Hulls,
    j: int,
    tol: float,
    max_iter: int,
    z: Floats,
) -> tuple[float, int, bool]:
    """Return the distance of one pair, the iterations taken and whether it converged.

    ``products`` holds the inner products of all atoms of ``left`` with all atoms of ``right``.
    ``z`` receives the weights ``a`` followed by ``b``.
    """
    groups_a = left.groups[left.offsets[i] : left.offsets[i + 1]]
    groups_b = right.groups[right.offsets[j] : right.offsets[j + 1]]
    gram_a, gram_b = left.grams[left.gram_offsets[i] :], right.grams[right.gram_offsets[j] :]
    side_a, side_b = left.constants[i], right.constants[j]
    n, m = len(groups_a), len(groups_b)
    n_groups_a, n_groups_b = int(side_a[N_GROUPS]), int(side_b[N_GROUPS])

    cross, linear = np.empty((n, m)), np.empty(n + m)
    mean = _centre_block(products, left.offsets[i], right.offsets[j], cross, linear)
    between_means = max(side_a[MEAN_SQUARE] + side_b[MEAN_SQUARE] - 2.0 * mean, 0.0)
    for k in range(n):
        linear[k], z[k] = gram_a[n * n + k] - linear[k], 1.0 / n
    for k in range(m):
        linear[n + k], z[n + k] = gram_b[m * m + k] - linear[n + k], 1.0 / m
    distance, spread = math.sqrt(between_means), side_a[SPREAD] + side_b[SPREAD]
    if spread == 0.0:
        return distance, 0, True
    scale = spread + between_means

    width_a, width_b = padded(n), padded(m)
    work_a, work_b = np.empty((9, width_a), np.float32), np.empty((9, width_b), np.float32)
    onto_a, onto_b = np.empty(m * width_a, np.float32), np.empty(n * width_b, np.float32)
    onto_a.fill(0.0)
    onto_b.fill(0.0)
    rate_a, rate_b = 1.0 / side_a[STEP], 1.0 / side_b[STEP]
    for k in range(n):
        row = onto_b[k * width_b :]
        for h in range(m):
            row[h] = cross[k, h] * rate_b
    for h in range(m):
        row = onto_a[h * width_a :]
        for k in range(n):
            row[k] = cross[k, h] * rate_a
    _start_side(work_a, groups_a, linear, side_a)
    _start_side(work_b, groups_b, linear[n:], side_b)
    inverse_a = left.inverses[left.inverse_offsets[i] :]
    inverse_b = right.inverses[right.inverse_offsets[j] :]

    # Moving the weights by e changes distance^2 / 2 by about pull * e + stiffness * e^2.
    pull = max(side_a[ALPHA] * n / n_groups_a, side_b[ALPHA] * m / n_groups_b)
    stiffness = 0.5 * (n * side_a[SPREAD] + m * side_b[SPREAD])
    previous = math.inf
    budget = min(max_iter, 60 + 6 * (n + m))
    for iteration in range(1, budget + 1):
        change = _update_side(work_a, work_b, m, onto_a, inverse_a, n, n_groups_a)
        change += _update_side(work_b, work_a, n, onto_b, inverse_b, m, n_groups_b)
        if iteration % _CHECK_EVERY:
            continue
        # The steps shrink geometrically, which tells how far the weights have yet to go.
        change = math.sqrt(change)
        remaining = change * _CHECK_EVERY / max(1.0 - change / previous, 1e-2) + _RESOLUTION
        previous = change
        # Along a nearly flat direction the steps stay tiny, and only the gradient shows the error.
        error = max((pull + stiffness * remaining) * remaining, change / min(rate_a, rate_b))
        if error <= distance * allowed_error(distance, scale, tol):
            for k in range(n):
                z[k] = work_a[_WEIGHTS, k]
            for k in range(m):
                z[n + k] = work_b[_WEIGHTS, k]
            distance = _distance(z, gram_a, gram_b, cross, linear, between_means)
            if error <= distance * allowed_error(distance, scale, tol):
                return distance, iteration, True
        if change < 2.0 * _RESOLUTION:
            break

    groups, tau = np.empty(n + m, np.int64), np.empty(n_groups_a + n_groups_b)
    tau.fill(0.0)
    for k in range(n + m):
        if k < n:
            groups[k], z[k], alpha = groups_a[k], work_a[_WEIGHTS, k], side_a[ALPHA]
        else:
            groups[k], z[k] = n_groups_a + groups_b[k - n], work_b[_WEIGHTS, k - n]
            alpha = side_b[ALPHA]
        tau[groups[k]] += min(max(alpha / scale, _LEAST_PENALTY), _MOST_PENALTY)
        linear[k] /= scale
    H = _joint_problem(gram_a, gram_b, cross, scale)
    distance, steps, converged = solve_by_barrier(
        H, linear, between_means / scale, n, groups, tau, z[: n + m], tol, max_iter
    )
    return distance * math.sqrt(scale), iteration + steps, converged


@jit
def solve_tile(
    products: Floats,
    left: Hulls,
    right: Hulls,
    diagonal: bool,
    tol: float,
    max_iter: int,
    z: Floats,
    out: Floats,
) -> None:
    """Write every pair's distance to ``out[0]``, its iterations to ``out[1]``.

    The count is negated for a pair that did not converge. With ``diagonal``, only the pairs above
    the diagonal are solved. ``z`` is left holding the last pair's weights.
    """
    for i in range(out.shape[1]):
        for j in range(i + 1 if diagonal else 0, out.shape[2]):
            distance, iterations, converged = solve_pair(
                products, left, i, right, j, tol, max_iter, z
            )
            out[0, i, j], out[1, i, j] = distance, iterations if converged else -iterations
