"""Eigendecomposition of many small symmetric matrices, one in each SIMD lane.

Householder reflections make the matrices tridiagonal, and QL sweeps with explicit Wilkinson shifts
make them diagonal (Bowdler, Martin, Reinsch and Wilkinson, 1968). An explicit shift, unlike an
implicit one, passes through zeros off the diagonal, so all lanes can take the same steps.

The last axis of every array here is the lane. The matrices whose rows get rotated are held as
``(size / 2, size, 2 * LANES)``, two columns side by side, which hides the latency of arithmetic.
``diagonal`` and ``beside`` are a tridiagonal matrix's diagonal and the entries next to it.
"""

import math

import numpy as np

from fastsets._core.alignment import aligned_zeros
from fastsets._core.compiler import inner, jit
from fastsets._core.lanes import add, add_product, load, multiply, repeat, store, where_less, zeros
from fastsets.geometry._kernels.arithmetic import divide, root, subtract_product
from fastsets.typing import Floats, Ints

LANES = 8
_PAIR = 2 * LANES
_EPSILON = 2.0**-53
# Matrices are scaled to entries of at most 1. Below this one counts as zero, so no square vanishes.
_TINY = 1e-60


@inner
def _tridiagonalize(matrix: Floats, diagonal: Floats, beside: Floats, work: Floats) -> None:
    """Reduce a lower triangle from the bottom up; row ``i`` keeps the ``u`` of its ``I - u u'``."""
    for i in range(len(matrix) - 1, 0, -1):
        u, end = matrix[i], (i - 1) * LANES
        square = zeros(LANES)
        for k in range(0, i * LANES, LANES):
            square = add_product(square, load(u, k, LANES), load(u, k, LANES))
        last, length = load(u, end, LANES), root(square)
        length = where_less(last, 0.0, multiply(length, -1.0), length)
        store(diagonal, i * LANES, load(u, i * LANES, LANES))
        store(beside, end, multiply(length, -1.0))
        store(u, end, add(last, length))
        scale = divide(add(zeros(LANES), 1.0), root(add_product(square, last, length)))
        scale = where_less(square, _TINY**2, 0.0, scale)
        for k in range(0, i * LANES, LANES):
            store(u, k, multiply(load(u, k, LANES), scale))
        # A becomes A - u q' - q u', where q = A u - (u' A u / 2) u is built in work.
        for j in range(i):
            row, uj = matrix[j], load(u, j * LANES, LANES)
            total = multiply(load(row, j * LANES, LANES), uj)
            for k in range(0, j * LANES, LANES):
                entry = load(row, k, LANES)
                total = add_product(total, entry, load(u, k, LANES))
                store(work, k, add_product(load(work, k, LANES), entry, uj))
            store(work, j * LANES, total)
        total = zeros(LANES)
        for k in range(0, i * LANES, LANES):
            total = add_product(total, load(work, k, LANES), load(u, k, LANES))
        total = multiply(total, 0.5)
        for j in range(i):
            row, uj = matrix[j], load(u, j * LANES, LANES)
            qj = subtract_product(load(work, j * LANES, LANES), total, uj)
            store(work, j * LANES, qj)
            for k in range(0, (j + 1) * LANES, LANES):
                entry = subtract_product(load(row, k, LANES), uj, load(work, k, LANES))
                store(row, k, subtract_product(entry, qj, load(u, k, LANES)))
    store(diagonal, 0, load(matrix, 0, LANES))


@inner
def _reflect(reflectors: Floats, columns: Floats) -> None:
    """Apply the reflections that ``_tridiagonalize`` left to a pair of columns."""
    for i in range(len(reflectors) - 1, 0, -1):
        u, total = reflectors[i], zeros(_PAIR)
        for k in range(i):
            uk = repeat(load(u, k * LANES, LANES), 2)
            total = add_product(total, uk, load(columns, k * _PAIR, _PAIR))
        for k in range(i):
            uk = repeat(load(u, k * LANES, LANES), 2)
            store(columns, k * _PAIR, subtract_product(load(columns, k * _PAIR, _PAIR), total, uk))


@inner
def _choose_shifts(diagonal: Floats, beside: Floats, first: int, shifts: Floats) -> int:
    """Find each lane's next shift; return the first row that is not diagonal in every lane.

    ``shifts[0]`` receives the shifts and ``shifts[1]`` sums them. The rows before the returned
    one get that sum back, which makes them eigenvalues.
    """
    last = unfinished = len(diagonal) - 1
    for lane in range(LANES):
        shifts[0, lane] = 0.0
        for i in range(first, last):
            entry = beside[i, lane]
            if abs(entry) > _EPSILON * abs(diagonal[i, lane] + shifts[1, lane]) + _TINY:
                half = 0.5 * (diagonal[i + 1, lane] - diagonal[i, lane])
                half += math.copysign(math.sqrt(half * half + entry * entry), half)
                shifts[0, lane] = diagonal[i, lane] - entry * entry / half
                unfinished = i if i < unfinished else unfinished
                break
            beside[i, lane] = 0.0
    for k in range(first * LANES, (unfinished + (unfinished == last)) * LANES, LANES):
        store(diagonal, k, add(load(diagonal, k, LANES), load(shifts, LANES, LANES)))
    store(shifts, LANES, add(load(shifts, LANES, LANES), load(shifts, 0, LANES)))
    return unfinished


@inner
def _sweep(diagonal: Floats, beside: Floats, first: int, shifts: Floats, turns: Floats) -> None:
    """Take one QL step on the rows from ``first`` on; ``turns`` gets the cosines and sines."""
    last, shift = len(diagonal) - 1, multiply(load(shifts, 0, LANES), -1.0)
    pivot, sine = add(load(diagonal, last * LANES, LANES), shift), zeros(LANES)
    cosine = add(sine, 1.0)
    for i in range(last - 1, first - 1, -1):
        entry, own = load(beside, i * LANES, LANES), add(load(diagonal, i * LANES, LANES), shift)
        # A pivot of zero beside an entry of zero would leave the rotation undefined.
        pivot = where_less(multiply(pivot, pivot), _TINY**4, _TINY**2, pivot)
        turned, kept = multiply(cosine, entry), multiply(cosine, pivot)
        length = root(add_product(multiply(entry, entry), pivot, pivot))
        store(beside, (i + 1) * LANES, multiply(sine, length))
        cosine, sine = divide(pivot, length), divide(entry, length)
        pivot = subtract_product(multiply(cosine, own), sine, turned)
        mixed = add_product(multiply(cosine, turned), sine, own)
        store(diagonal, (i + 1) * LANES, add_product(kept, sine, mixed))
        store(turns, i * _PAIR, cosine)
        store(turns, i * _PAIR + LANES, sine)
    store(beside, first * LANES, multiply(sine, pivot))
    store(diagonal, first * LANES, multiply(cosine, pivot))


@inner
def _rotate(turns: Floats, first: int, last: int, columns: Floats) -> None:
    """Apply the rotations of one sweep to a pair of columns."""
    below = load(columns, last * _PAIR, _PAIR)
    for k in range((last - 1) * _PAIR, (first - 1) * _PAIR, -_PAIR):
        cosine, sine = repeat(load(turns, k, LANES), 2), repeat(load(turns, k + LANES, LANES), 2)
        above = load(columns, k, _PAIR)
        store(columns, k + _PAIR, add_product(multiply(sine, above), cosine, below))
        below = subtract_product(multiply(cosine, above), sine, below)
    store(columns, first * _PAIR, below)


@inner
def _diagonalize_lanes(matrix: Floats, pairs: Floats, work: Floats) -> None:
    """Leave the eigenvalues in ``work[0]``, and rotate the rows of ``pairs``."""
    diagonal, beside, shifts, turns = work[0, : len(matrix)], work[1], work[2], work[4:]
    store(shifts, LANES, zeros(LANES))
    _tridiagonalize(matrix, diagonal, beside, turns)
    for pair in range(len(pairs)):
        _reflect(matrix, pairs[pair])
    first, last = np.int64(0), len(matrix) - 1
    # Wilkinson's shift always converges, in about two sweeps a row.
    for _ in range(40 * len(matrix)):
        first = _choose_shifts(diagonal, beside, first, shifts)
        if first == last:
            break
        _sweep(diagonal, beside, first, shifts, turns)
        for pair in range(len(pairs)):
            _rotate(turns, first, last, pairs[pair])


@jit
def _diagonalize(
    symmetric: Floats,
    orders: Ints,
    scales: Floats,
    rows: Floats,
    values: Floats,
    matrix: Floats,
    pairs: Floats,
    work: Floats,
) -> None:
    n_matrices, size, _ = symmetric.shape
    for start in range(0, n_matrices, LANES):
        for i in range(size):
            for lane in range(LANES):
                # Spare lanes repeat the last matrix.
                source = start + lane if start + lane < n_matrices else n_matrices - 1
                order, scale = orders[source], scales[source]
                line, row = symmetric[source, order[i]], rows[source, order[i]]
                for k in range(i + 1):
                    matrix[i, k, lane] = line[np.uint64(order[k])] / scale
                for k in range(size):
                    pairs[np.uint64(k >> 1), i, np.uint64((k & 1) * LANES + lane)] = row[k]
        _diagonalize_lanes(matrix, pairs, work)
        for i in range(size):
            for lane in range(LANES if start + LANES < n_matrices else n_matrices - start):
                values[start + lane, i] = work[0, i, lane] * scales[start + lane]
                row = rows[start + lane, i]
                for k in range(size):
                    row[k] = pairs[np.uint64(k >> 1), i, np.uint64((k & 1) * LANES + lane)]


def diagonalize(symmetric: Floats, scales: Floats, rows: Floats) -> Floats:
    """Return the unsorted ``values`` of each ``V diag(values) V'``; ``rows`` become ``V' rows``.

    ``scales`` are positive and about as large as each matrix's largest entry.
    """
    n_matrices, size, _ = symmetric.shape
    values = np.empty((n_matrices, size))
    # Small eigenvalues keep most digits when the small entries come first.
    orders = np.einsum("nii->ni", symmetric).argsort(axis=1)
    # An odd length keeps columns from competing for the same cache sets.
    odd = size | 1
    shapes = (size, odd, LANES), ((size + 1) // 2, odd, _PAIR), (6, odd, LANES)
    _diagonalize(symmetric, orders, scales, rows, values, *map(aligned_zeros, shapes))
    return values
