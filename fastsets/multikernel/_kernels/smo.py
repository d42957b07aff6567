"""Sequential minimal optimisation for the one-against-one problems of a multi-class SVM.

Samples are sorted by class: class ``a`` is ``bounds[a]:bounds[a + 1]``. ``duals[b, t] >= 0`` is
the multiplier of sample ``t`` in the problem between its own class and class ``b``.
"""

import numpy as np

from fastsets._core.compiler import inner, jit
from fastsets._core.linalg.lapack import partial_products
from fastsets.typing import Bools, Floats, Ints

_INDEX_MASK = 2**20 - 1
_NOBODY = -(2**63)
_LEAST_CURVATURE = 1e-12
# A slow problem alternates between all its samples and only those whose duals still move.
# These are the lengths of the two phases, in steps per sample.
_STEPS_ON_ALL, _STEPS_ON_MOVING = 2, 30


@jit
def _key(value: float, index: int) -> int:
    """Return an integer that sorts as ``value`` does, with ``index`` in its last bits.

    An integer maximum vectorises, whereas a search for the position of a float maximum does not.
    """
    bits = np.float64(value).view(np.int64)
    ordered = bits ^ (2**63 - 1) if bits < 0 else bits
    return (ordered & ~_INDEX_MASK) | index  # type: ignore[return-value]


@jit(_nrt=False)
def _gather(kernel: Floats, members: Ints, i: int, cache: Floats, cached: Bools) -> None:
    """Put row ``i`` of the members' kernel in the cache."""
    cached[i] = True
    source, row = kernel[members[i]], cache[i]
    for t in range(len(members)):
        row[t] = source[np.uint64(members[t])]


@jit(fastmath={"contract"}, _nrt=False)
def _start(kernel: Floats, members: Ints, state: Floats, cache: Floats, cached: Bools) -> None:
    """Set the gradient ``y - K beta`` in ``state``, and fill the cache afresh."""
    n = len(members)
    beta, gradient = state[0], state[3]
    for t in range(n):
        cached[t], gradient[t] = False, 1.0 if state[2, t] > 0.0 else -1.0
    for i in range(n):
        weight = beta[i]
        if weight != 0.0:
            _gather(kernel, members, i, cache, cached)
            row = cache[i]
            for t in range(n):
                gradient[t] -= weight * row[t]


@inner
def _shrink(members: Ints, state: Floats, n: int) -> int:
    """Bring forward the samples that are not held firmly at a bound, and return their number."""
    beta, lower, upper, gradient = state[0], state[1], state[2], state[3]
    top, bottom, size = -np.inf, np.inf, 0
    for t in range(n):
        top = max(top, gradient[t]) if beta[t] < upper[t] else top
        bottom = min(bottom, gradient[t]) if beta[t] > lower[t] else bottom
    for t in range(n):
        if bottom <= gradient[t] <= top:
            members[size], members[t] = members[t], members[size]
            for k in range(len(state)):
                state[k, size], state[k, t] = state[k, t], state[k, size]
            size += 1
    return size


@jit(fastmath={"contract"}, _nrt=False)
def _solve(
    kernel: Floats,
    members: Ints,
    state: Floats,
    cache: Floats,
    cached: Bools,
    tol: float,
    max_steps: int,
) -> tuple[int, bool]:
    """Maximise ``y.beta - beta' K beta / 2`` in a box, keeping ``sum(beta)``.

    ``state`` holds ``beta``, its two bounds, the gradient and the diagonal of ``K``. Pairs are
    chosen by second-order gain (Fan, Chen and Lin, 2005).
    """
    n = len(members)
    beta, lower, upper, gradient, diagonal = state[0], state[1], state[2], state[3], state[4]
    for n_steps in range(max_steps + 1):
        best = _NOBODY
        for t in range(n):
            key = _key(gradient[t], t)
            best = max(best, key if beta[t] < upper[t] else _NOBODY)
        i = best & _INDEX_MASK
        if not cached[i]:
            _gather(kernel, members, i, cache, cached)
        row = cache[i]
        top, own = gradient[i], diagonal[i]
        best = _NOBODY
        for t in range(n):
            gap = top - gradient[t]
            key = _key(gap * gap / max(own + diagonal[t] - 2.0 * row[t], _LEAST_CURVATURE), t)
            best = max(best, key if (beta[t] > lower[t]) & (gap > tol) else _NOBODY)
        if best == _NOBODY or n_steps == max_steps:
            break
        j = best & _INDEX_MASK
        if not cached[j]:
            _gather(kernel, members, j, cache, cached)
        other = cache[j]
        room_up, room_down = upper[i] - beta[i], beta[j] - lower[j]
        step = (top - gradient[j]) / max(own + diagonal[j] - 2.0 * row[j], _LEAST_CURVATURE)
        step = min(step, room_up, room_down)
        beta[i] = upper[i] if step == room_up else beta[i] + step
        beta[j] = lower[j] if step == room_down else beta[j] - step
        for t in range(n):
            gradient[t] -= step * (row[t] - other[t])
    return n_steps, best == _NOBODY


@jit
def _intercept(state: Floats, n: int) -> float:
    """Return the free samples' mean gradient, or else the middle of the optimal interval."""
    total, n_free, least, most = 0.0, 0, -np.inf, np.inf
    for t in range(n):
        if state[0, t] <= state[1, t]:
            least = max(least, state[3, t])
        elif state[0, t] >= state[2, t]:
            most = min(most, state[3, t])
        else:
            total += state[3, t]
            n_free += 1
    return total / n_free if n_free else 0.5 * (least + most)


@jit
def solve_class_pairs(
    kernel: Floats,
    bounds: Ints,
    pairs: Ints,
    C: float,
    weights: Floats,
    tol: float,
    max_steps: int,
    duals: Floats,
    intercepts: Floats,
    converged: Bools,
) -> int:
    """Advance each unconverged pair of classes from ``duals``, and return the steps taken.

    The first class of a pair is its positive one. The smaller one's ``C`` is multiplied by the
    ratio of their ``weights``.
    """
    most = 0
    for a, b in pairs:
        most = max(most, bounds[a + 1] - bounds[a] + bounds[b + 1] - bounds[b])
    members, state, cache = np.empty(most, np.int64), np.empty((5, most)), np.empty((most, most))
    cached, total_steps = np.empty(most, np.bool_), 0
    for pair in range(len(pairs)):
        if converged[pair]:
            continue
        a, b = pairs[pair, 0], pairs[pair, 1]
        n_first = bounds[a + 1] - bounds[a]
        n = n_first + bounds[b + 1] - bounds[b]
        for t in range(n):
            sign = 1.0 if t < n_first else -1.0
            members[t] = sample = bounds[a] + t if t < n_first else bounds[b] + t - n_first
            state[0, t] = sign * duals[b if t < n_first else a, sample]
            limit = sign * C * weights[a if t < n_first else b] / min(weights[a], weights[b])
            state[1, t], state[2, t] = min(limit, 0.0), max(limit, 0.0)
            state[4, t] = kernel[sample, sample]
        size, left = n, max_steps
        while True:
            whole = size == n
            if whole:
                _start(kernel, members[:n], state, cache, cached)
            steps = min(left, n * (_STEPS_ON_ALL if whole else _STEPS_ON_MOVING))
            steps, done = _solve(kernel, members[:size], state, cache, cached, tol, steps)
            left -= steps
            if whole and (done or left == 0):
                break
            size = _shrink(members, state, n) if whole else n
            cached[:] = False
        converged[pair], intercepts[pair] = done, _intercept(state, n)
        total_steps += max_steps - left
        for t in range(n):
            duals[b if members[t] < bounds[b] else a, members[t]] = abs(state[0, t])
    return total_steps


@jit
def count_votes(values: Floats, pairs: Ints, votes: Floats, margins: Floats) -> None:
    """Add decision values ``(n_pairs, n)`` to the classes' tallies ``(n_classes, n)``."""
    for pair in range(len(pairs)):
        for side in range(2):
            label, sign = pairs[pair, side], 1.0 - 2.0 * side
            for i in range(values.shape[1]):
                votes[label, i] += (values[pair, i] < 0.0) == side
                margins[label, i] += sign * values[pair, i]


@jit
def expand_duals(duals: Floats, bounds: Ints, rows: Floats, out: Floats) -> None:
    """Write the signed duals times kernel rows ``(n, n_train)`` to ``out``, ``(n_pairs, n)``."""
    n_classes = len(duals)
    halves = np.empty((n_classes, n_classes, len(rows)))
    for label in range(n_classes):
        partial_products(duals, rows, bounds[label], bounds[label + 1], halves[label])
    pair = 0
    for a in range(n_classes):
        for b in range(a + 1, n_classes):
            for r in range(len(rows)):
                out[pair, r] = halves[a, b, r] - halves[b, a, r]
            pair += 1
