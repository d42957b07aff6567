"""Distances between the affine hulls, and between the convex hulls, of image sets."""

import math

import numpy as np

from fastsets.kernels.blocks import Side, copy_block, member
from fastsets.kernels.dense import backward_solve, cholesky, dot, forward_solve
from fastsets.kernels.runtime import jit
from fastsets.typing import Floats

_ROUNDING = 1e-14
_RELATIVE_GAP = 1e-9


@jit
def _length_in_span(overlap: Floats, products: Floats) -> float:
    """Return ``r' (I - overlap)^+ r`` for ``r = products``, which is overwritten.

    Directions that two hulls share make the matrix singular. ``r`` has no part along them, so
    the smallest shift that lets the factorisation through gives the pseudo-inverse's result.
    """
    n = len(products)
    factor = np.empty((n, n))
    shift = 1e-13
    while shift < 1.0:
        for i in range(n):
            for j in range(i + 1):
                factor[i, j] = -overlap[i, j]
            factor[i, i] += 1.0 + shift
        if cholesky(factor, n):
            break
        shift *= 100.0
    forward_solve(factor, products, n)
    return dot(products, products, n)


@jit
def affine_distances(cross: Floats, left: Side, right: Side) -> Floats:
    """Return the distances between flats.

    A set's rows are its mean, then orthonormal axes; its own numbers are ``rows @ mean``.
    """
    distances = np.empty((len(left[0]) - 1, len(right[0]) - 1))
    for i in range(distances.shape[0]):
        top, p, ours = member(left, i)
        for j in range(distances.shape[1]):
            start, q, theirs = member(right, j)
            cosines = copy_block(cross, top + 1, p - 1, start + 1, q - 1)
            squared = ours[0] + theirs[0] - 2.0 * cross[top, start]
            remainder = np.empty(q - 1)
            for m in range(q - 1):
                remainder[m] = cross[top, start + 1 + m] - theirs[1 + m]
            for k in range(p - 1):
                along = ours[1 + k] - cross[top + 1 + k, start]
                squared -= along * along
                for m in range(q - 1):
                    remainder[m] -= along * cosines[k, m]
            squared -= _length_in_span(cosines.T @ cosines, remainder)
            distances[i, j] = math.sqrt(max(squared, 0.0))
    return distances


@jit
def _lowest_vertex(gradient: Floats, cap: float, vertex: Floats) -> None:
    """Minimise ``gradient @ vertex`` over weights in ``[0, cap]`` that sum to one."""
    n = len(vertex)
    cap = max(cap, 1.0 / n)
    vertex.fill(0.0)
    remaining = 1.0
    while remaining > 1e-12:
        best, lowest = 0, np.inf
        for i in range(n):
            if gradient[i] < lowest and vertex[i] == 0.0:
                best, lowest = i, gradient[i]
        vertex[best] = min(cap, remaining)
        remaining -= cap


@jit
def _multiply(cross: Floats, ours: Floats, theirs: Floats, z: Floats, out: Floats) -> None:
    """Set ``out`` to the gradient of ``|X a - Y b|^2 / 2`` at a sparse ``z = (a, b)``."""
    p, q = cross.shape
    head, tail = out[:p], out[p:]
    out.fill(0.0)
    for i in range(p):
        if z[i] != 0.0:
            weight, row = z[i], ours[i * p :]
            for k in range(p):
                head[k] += weight * row[k]
            for k in range(q):
                tail[k] -= weight * cross[i, k]
    for j in range(q):
        if z[p + j] != 0.0:
            weight, row = z[p + j], theirs[j * q :]
            for k in range(p):
                head[k] -= weight * cross[k, j]
            for k in range(q):
                tail[k] += weight * row[k]


@jit
def _drop_vertex(index: int, size: int, factor: Floats, pulls: Floats, weights: Floats) -> None:
    """Remove one of ``size`` vertices, restoring the Cholesky factor by plane rotations."""
    for i in range(index, size - 1):
        weights[i] = weights[i + 1]
        for k in range(pulls.shape[1]):
            pulls[i, k] = pulls[i + 1, k]
        for k in range(i + 2):
            factor[i, k] = factor[i + 1, k]
    for j in range(index, size - 1):
        length = math.sqrt(factor[j, j] ** 2 + factor[j, j + 1] ** 2)
        cosine, sine = factor[j, j] / length, factor[j, j + 1] / length
        for i in range(j, size - 1):
            first, second = factor[i, j], factor[i, j + 1]
            factor[i, j] = cosine * first + sine * second
            factor[i, j + 1] = cosine * second - sine * first


@jit
def _descend(
    size: int, factor: Floats, pulls: Floats, weights: Floats, target: Floats
) -> tuple[int, float]:
    """Move to the shortest point of the vertices' span, dropping those that block the way.

    Returns the number of vertices left and the shifted squared length of the point.
    """
    while True:
        for k in range(size):
            target[k] = 1.0
        forward_solve(factor, target, size)
        value = 1.0 / dot(target, target, size)
        backward_solve(factor, target, size)
        step, blocking = 1.0, -1
        for k in range(size):
            target[k] *= value
            if target[k] < 0.0 and weights[k] <= step * (weights[k] - target[k]):
                step, blocking = weights[k] / (weights[k] - target[k]), k
        for k in range(size):
            weights[k] += step * (target[k] - weights[k])
        if blocking < 0:
            return size, value
        _drop_vertex(blocking, size, factor, pulls, weights)
        size -= 1


@jit
def _convex_distance(cross: Floats, ours: Floats, theirs: Floats, cap: float) -> float:
    """Find the shortest vector between two hulls by Wolfe's minimum-norm-point method.

    It keeps affinely independent vertices of the difference of the hulls, their gradients
    (``pulls``) and the Cholesky factor of their inner products plus ``shift``. Every round
    shortens the vector, so the method ends, at the duality gap or at rounding error.
    """
    p, q = cross.shape
    n = p + q
    factor, pulls = np.empty((n, n)), np.empty((n, n))
    gradient, vertex, weights, target = np.zeros(n), np.empty(n), np.empty(n), np.empty(n)
    shift = 1e-300
    for i in range(p):
        shift += ours[i * p + i] / p
    for j in range(q):
        shift += theirs[j * q + j] / q
    size, squared = 0, np.inf
    while size < n:
        _lowest_vertex(gradient[:p], cap, vertex[:p])
        _lowest_vertex(gradient[p:], cap, vertex[p:])
        if dot(vertex, gradient, n) >= (1.0 - _RELATIVE_GAP) * squared - _ROUNDING * shift:
            break
        _multiply(cross, ours, theirs, vertex, pulls[size])
        row = factor[size]
        for k in range(size + 1):
            row[k] = dot(pulls[k], vertex, n) + shift
        forward_solve(factor, row, size)
        pivot = row[size] - dot(row, row, size)
        if not pivot > _ROUNDING * shift:
            break
        row[size], weights[size] = math.sqrt(pivot), 0.0
        size, value = _descend(size + 1, factor, pulls, weights, target)
        if not value - shift < squared:
            break
        squared = value - shift
        gradient.fill(0.0)
        for k in range(size):
            weight, pull = weights[k], pulls[k]
            for i in range(n):
                gradient[i] += weight * pull[i]
    return math.sqrt(max(squared, 0.0))


@jit
def convex_distances(cross: Floats, left: Side, right: Side, cap: float) -> Floats:
    """Return the distances between convex hulls in which no weight exceeds ``cap``.

    A set's rows are its images; its own numbers are their Gram matrix.
    """
    distances = np.empty((len(left[0]) - 1, len(right[0]) - 1))
    for i in range(distances.shape[0]):
        top, p, ours = member(left, i)
        for j in range(distances.shape[1]):
            start, q, theirs = member(right, j)
            block = copy_block(cross, top, p, start, q)
            distances[i, j] = _convex_distance(block, ours, theirs, cap)
    return distances
