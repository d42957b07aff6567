"""Distances between the convex hulls of image sets."""

import math
from typing import NamedTuple

import numpy as np

from fastsets._core.compiler import inner, jit
from fastsets._core.linalg.small import backward_solve, dot, forward_solve
from fastsets.sets.baselines._kernels.tile_access import Side, member
from fastsets.typing import Floats

_ROUNDING = 1e-14
_RELATIVE_GAP = 1e-9


@inner
def _lowest_vertex(gradient: Floats, cap: float, vertex: Floats) -> float:
    """Return the least ``gradient @ vertex`` over weights in ``[0, cap]`` that sum to one."""
    n = len(gradient)
    cap = max(cap, 1.0 / n)
    vertex.fill(0.0)
    remaining, total = 1.0, 0.0
    while remaining > 1e-12:
        best, lowest = 0, np.inf
        for i in range(n):
            if gradient[i] < lowest and vertex[i] == 0.0:
                best, lowest = i, gradient[i]
        vertex[best] = min(cap, remaining)
        total += vertex[best] * lowest
        remaining -= cap
    return total


@jit
def _signed_gram(
    cross: Floats, top: int, start: int, ours: Floats, theirs: Floats
) -> tuple[Floats, float]:
    """Return ``Q``, no entry above one, and ``s`` with ``|X a - Y b|^2 = s (a, b)' Q (a, b)``."""
    p, q = len(ours), len(theirs)
    gram, scale = np.empty((p + q, p + q)), 1e-300
    for own in (ours, theirs):
        for i in range(len(own)):
            scale = max(scale, own[i, i])
    for i in range(p):
        row, source = gram[i, p:], cross[top + i, start:]
        for k in range(p):
            gram[i, k] = ours[i, k] / scale
        for k in range(q):
            row[k] = -source[k] / scale
    for j in range(q):
        row = gram[p + j, p:]
        for k in range(p):
            gram[p + j, k] = gram[k, p + j]
        for k in range(q):
            row[k] = theirs[j, k] / scale
    return gram, scale


class Corral(NamedTuple):
    """Affinely independent vertices of the two hulls, one per row.

    ``pulls`` holds their gradients, and ``sides`` their hull, 0 or 1. ``factor`` is the Cholesky
    factor of their products in ``Q``, with one added between vertices of one hull.
    """

    factor: Floats
    pulls: Floats
    weights: Floats
    sides: Floats


@inner
def _add_vertex(corral: Corral, size: int, gram: Floats, vertex: Floats, first: int) -> int:
    """Add the mixture ``vertex`` of images ``first`` onwards unless it is dependent."""
    factor, pulls, weights, sides = corral
    row, pull = factor[size], pulls[size]
    weights[size], sides[size] = 0.0, first > 0
    pull.fill(0.0)
    for k in range(size + 1):
        row[k] = sides[k] == sides[size]
    for i in range(len(vertex)):
        if vertex[i] != 0.0:
            weight, source = vertex[i], gram[first + i]
            for k in range(len(pull)):
                pull[k] += weight * source[k]
            for k in range(size):
                row[k] += weight * pulls[k, first + i]
    forward_solve(factor, row, size)
    pivot = 1.0 + dot(vertex, pull[first:], len(vertex)) - dot(row, row, size)
    if not pivot > _ROUNDING:
        return size
    row[size] = math.sqrt(pivot)
    return size + 1


@inner
def _drop_vertex(corral: Corral, size: int, index: int) -> None:
    """Remove a vertex, restoring the Cholesky factor by plane rotations."""
    factor, pulls, weights, sides = corral
    for i in range(index, size - 1):
        weights[i], sides[i] = weights[i + 1], sides[i + 1]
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


@inner
def _descend(corral: Corral, size: int, u: Floats, v: Floats) -> tuple[int, float, float]:
    """Move to the nearest points of the vertices' two flats, dropping any that block the way.

    Returns the number of vertices left, and each side's part of the squared distance, plus one.
    """
    factor, _, weights, sides = corral
    while True:
        for k in range(size):
            u[k], v[k] = 1.0 - sides[k], sides[k]
        forward_solve(factor, u, size)
        forward_solve(factor, v, size)
        uu, uv, vv = dot(u, u, size), dot(u, v, size), dot(v, v, size)
        # The multipliers that make the weights of each side sum to one.
        first, second = (vv - uv) / (uu * vv - uv * uv), (uu - uv) / (uu * vv - uv * uv)
        for k in range(size):
            u[k] = first * u[k] + second * v[k]
        backward_solve(factor, u, size)
        step, blocking = 1.0, -1
        for k in range(size):
            if u[k] < 0.0 and weights[k] <= step * (weights[k] - u[k]):
                step, blocking = weights[k] / (weights[k] - u[k]), k
        for k in range(size):
            weights[k] += step * (u[k] - weights[k])
        if blocking < 0:
            return size, first, second
        _drop_vertex(corral, size, blocking)
        size -= 1


@jit
def _convex_distance(gram: Floats, p: int, cap: float) -> float:
    """Find the nearest points of two hulls by Wolfe's minimum-norm-point method on both at once.

    Every round shortens the distance, so the method ends, at the duality gap or at rounding error.
    """
    n = len(gram)
    corral = Corral(np.empty((n, n)), np.empty((n, n)), np.empty(n), np.empty(n))
    gradient, vertex, u, v = np.zeros(n), np.empty(n), np.empty(n), np.empty(n)
    # Each side's part of the squared distance. A vertex helps only if it would lower its side's.
    size, ours, theirs, squared = np.int64(0), np.inf, np.inf, np.inf
    while True:
        before, slack = size, _RELATIVE_GAP * min(squared, 1.0) + _ROUNDING
        for first, last, level in ((np.int64(0), p, ours), (p, n, theirs)):
            lowest = _lowest_vertex(gradient[first:last], cap, vertex[first:last])
            if size < n and lowest < level - slack:
                size = _add_vertex(corral, size, gram, vertex[first:last], first)
        if size == before:
            break
        size, ours, theirs = _descend(corral, size, u, v)
        ours, theirs = ours - 1.0, theirs - 1.0
        if not ours + theirs < squared:
            break
        squared = ours + theirs
        np.dot(corral.weights[:size], corral.pulls[:size], gradient)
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
            own, other = ours.reshape(p, p), theirs.reshape(q, q)
            gram, scale = _signed_gram(cross, top, start, own, other)
            distances[i, j] = math.sqrt(scale) * _convex_distance(gram, p, cap)
    return distances
