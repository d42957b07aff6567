"""Regularised nearest points between image sets.

A set's rows ``Z`` are its images, each followed by a one. The ridge weights that bring it nearest
to a point ``q`` are ``a = inv(Z Z' + alpha I) Z (q, 1)``, and ``a Z`` is its own point followed by
``sum a``. Its own numbers are that inverse or, if ``Z`` has more rows than columns, the inverse
of ``Z'Z + alpha I``.
"""

import math

import numpy as np

from fastsets._core.compiler import jit
from fastsets._core.linalg.blockwise import put_rows
from fastsets._core.linalg.lapack import (
    column_products,
    invert_positive,
    partial_products,
    product,
    row_products,
)
from fastsets._core.linalg.small import dot
from fastsets.errors import InputError
from fastsets.sets.baselines._kernels.tile_access import Side, copy_block, member
from fastsets.typing import Floats, Ints

# The authors' program ends its sweeps once the objective is this low.
_LOW_OBJECTIVE = 1e-3


@jit
def ridge_inverses(rows: Floats, offsets: Ints, alpha: float, out: Floats, places: Ints) -> Floats:
    """Write each set's own numbers to ``out[places[i]:]``; return its images' nuclear norm."""
    norms = np.zeros(len(offsets) - 1)
    for i in range(len(norms)):
        block = rows[offsets[i] : offsets[i + 1]]
        size, short = min(block.shape), len(block) <= block.shape[1]
        system = out[places[i] : places[i + 1]].reshape(size, size)
        if short:
            row_products(block, system)
        else:
            column_products(block, block, system)
        gram = np.empty((size, size) if short else (size - 1, size - 1))
        for k in range(len(gram)):
            for m in range(len(gram)):
                gram[k, m] = system[k, m] - short
        for value in np.linalg.eigvalsh(gram):
            norms[i] += math.sqrt(max(value, 0.0))
        for k in range(size):
            system[k, k] += alpha
        if not invert_positive(system):
            raise InputError("alpha_query or alpha_train is too small for double precision.")
    return norms


@jit
def _ridge_step(inverse: Floats, pull: Floats, alpha: float, x: Floats) -> tuple[float, float]:
    """Solve ``(G + 1 1' + alpha I) x = pull``; return ``x' G x`` and the penalties on ``x``."""
    n = len(x)
    total = 0.0
    for i in range(n):
        x[i] = dot(inverse[i * n :], pull, n)
        total += x[i]
    ridge = alpha * dot(x, x, n)
    return dot(x, pull, n) - total * total - ridge, (1.0 - total) ** 2 + ridge


@jit
def residuals_by_products(
    cross: Floats, left: Side, right: Side, alpha_left: float, alpha_right: float, n_sweeps: int
) -> Floats:
    """Return ``|X a - Y b|^2`` after alternating ridge solves for ``b`` and ``a``.

    No set may have more rows than columns.
    """
    residuals = np.empty((len(left[0]) - 1, len(right[0]) - 1))
    for i in range(residuals.shape[0]):
        top, p, ours = member(left, i)
        a, pull_a = np.empty(p), np.empty(p)
        for j in range(residuals.shape[1]):
            start, q, theirs = member(right, j)
            block = copy_block(cross, top, p, start, q)
            for k in range(p):
                for m in range(q):
                    block[k, m] -= 1.0
            b, pull_b = np.empty(q), np.empty(q)
            a.fill(1.0 / p)
            for _ in range(n_sweeps):
                pull_b.fill(1.0)
                for k in range(p):
                    for m in range(q):
                        pull_b[m] += a[k] * block[k, m]
                length_b, penalty_b = _ridge_step(theirs, pull_b, alpha_right, b)
                for k in range(p):
                    pull_a[k] = 1.0 + dot(block[k], b, q)
                length_a, penalty_a = _ridge_step(ours, pull_a, alpha_left, a)
                residual = length_a + length_b
                for k in range(p):
                    residual -= 2.0 * a[k] * (pull_a[k] - 1.0)
                residuals[i, j] = max(residual, 0.0)
                if residual + penalty_a + penalty_b <= _LOW_OBJECTIVE:
                    break
    return residuals


@jit
def _approach(rows: Floats, side: Side, alpha: float, targets: Floats, points: Floats) -> Floats:
    """Write to ``points[j, i]`` the point of set ``i`` that is nearest to ``targets[i, j]``.

    Both end in a one. Returns their squared distances stacked on the penalties.
    """
    n_sets, n_partners, width = targets.shape
    reached, terms = np.empty((n_partners, width)), np.empty((2, n_sets, n_partners))
    for i in range(n_sets):
        start, n, own = member(side, i)
        block, size, wanted = rows[start : start + n], min(n, width), targets[i]
        solved = np.empty((n_partners, size))
        if n == size:
            pulls = np.empty((n_partners, n))
            partial_products(wanted, block, np.int64(0), width, pulls)
            product(pulls, own.reshape(n, n), solved)
            product(solved, block, reached)
        else:
            # With u = inv(Z'Z + alpha I) q, the weights are Z u and the point is q - alpha u.
            product(wanted, own.reshape(size, size), solved)
        for j in range(n_partners):
            if n > size:
                for k in range(width):
                    reached[j, k] = wanted[j, k] - alpha * solved[j, k]
            ridge = alpha * dot(solved[j], solved[j] if n == size else reached[j], size)
            squared = 0.0
            for k in range(width - 1):
                squared += (reached[j, k] - wanted[j, k]) ** 2
                points[j, i, k] = reached[j, k]
            points[j, i, -1] = 1.0
            terms[0, i, j], terms[1, i, j] = squared, (1.0 - reached[j, -1]) ** 2 + ridge
    return terms


@jit
def residuals_by_points(
    rows: tuple[Floats, Floats],
    left_means: Floats,
    left: Side,
    right: Side,
    alpha_left: float,
    alpha_right: float,
    n_sweeps: int,
) -> Floats:
    """Do as :func:`residuals_by_products`, for sets of any length and at a cost linear in it.

    Each pair keeps its two points, and one product moves a set towards all its partners.
    """
    (p, width), q = left_means.shape, len(right[0]) - 1
    ours, theirs = np.empty((q, p, width)), np.empty((p, q, width))
    residuals, ended = np.empty((p, q)), np.zeros((p, q), np.bool_)
    for j in range(q):
        put_rows(left_means, p, ours[j], np.int64(0))
    for _ in range(n_sweeps):
        their_terms = _approach(rows[1], right, alpha_right, ours, theirs)
        our_terms = _approach(rows[0], left, alpha_left, theirs, ours)
        for i in range(p):
            for j in range(q):
                if not ended[i, j]:
                    residuals[i, j] = our_terms[0, i, j]
                    penalties = our_terms[1, i, j] + their_terms[1, j, i]
                    ended[i, j] = residuals[i, j] + penalties <= _LOW_OBJECTIVE
    return residuals
