"""Sparse approximated nearest points between image sets."""

import math

import numpy as np

from fastsets._core.compiler import jit
from fastsets._core.linalg.lapack import update_products
from fastsets._core.linalg.small import cholesky, dot
from fastsets.sets.baselines._kernels.tile_access import Side, member
from fastsets.solvers.lasso._kernels.active_set import ActiveSet, Search, solve_rows
from fastsets.typing import Floats


@jit
def _unpack(own: Floats) -> tuple[float, Floats]:
    size = int(math.sqrt(len(own)))
    return own[0], own[1:].reshape(size, size)


@jit
def _eliminate_hulls(coupling: Floats, ties: Floats) -> None:
    """Overwrite ``ties`` with ``L^-1 ties``, where ``L L' = coupling``."""
    cholesky(coupling, len(coupling))
    for i in range(len(coupling)):
        row = ties[i]
        for k in range(i):
            weight, earlier = coupling[i, k], ties[k]
            for m in range(len(row)):
                row[m] -= weight * earlier[m]
        for m in range(len(row)):
            row[m] /= coupling[i, i]


@jit
def _quadratic_form(
    cross: Floats, p: int, q: int, ours: Floats, theirs: Floats, fidelity: float
) -> Floats:
    """Return ``M`` such that ``E``, minimised over both hulls' coordinates, is ``w' M w``.

    Here ``w = (a, b, -1)``. The sets have ``p - 1`` and ``q - 1`` axes, and ``cross`` starts at
    the product of their means.
    """
    n = len(ours) - p + len(theirs) - q
    coupling, ties = np.zeros((p + q - 2, p + q - 2)), np.zeros((p + q - 2, n + 1))
    for k in range(p - 1):
        coupling[k, k] = 1.0 + fidelity
        for m in range(q - 1):
            coupling[p - 1 + m, k] = -cross[1 + k, 1 + m]
        for m in range(len(ours) - p):
            ties[k, m] = fidelity * ours[1 + k, p + m]
        ties[k, n] = (1.0 + fidelity) * ours[1 + k, 0] - cross[1 + k, 0]
    for k in range(q - 1):
        coupling[p - 1 + k, p - 1 + k] = 1.0 + fidelity
        for m in range(len(theirs) - q):
            ties[p - 1 + k, len(ours) - p + m] = fidelity * theirs[1 + k, q + m]
        ties[p - 1 + k, n] = (1.0 + fidelity) * theirs[1 + k, 0] - cross[0, 1 + k]
    _eliminate_hulls(coupling, ties)
    form = np.empty((n + 1, n + 1))
    update_products(ties, ties, -1.0, 0.0, form)
    for own, first, corner in ((ours, p, 0), (theirs, q, len(ours) - p)):
        for i in range(len(own) - first):
            source, target = own[first + i, first:], form[corner + i, corner:]
            for m in range(len(source)):
                target[m] += fidelity * source[m]
            form[n, corner + i] += fidelity * own[0, first + i]
    form[n, n] += (1.0 + fidelity) * (ours[0, 0] + theirs[0, 0]) - 2.0 * cross[0, 0]
    return form


@jit
def _write_lasso(form: Floats, p: int, our_weight: float, their_weight: float, out: Floats) -> None:
    """Write the Gram matrix, then the correlations, in units where both l1 weights are one."""
    n = len(form) - 1
    units = np.ones(n + 1)
    for k in range(n):
        units[k] = 1.0 / (our_weight if k < p else their_weight)
    for k in range(n + 1):
        unit, row = units[k], out[k * n :]
        for m in range(n):
            row[m] = form[k, m] * unit * units[m]


@jit
def sparse_energies(
    cross: Floats,
    left: Side,
    right: Side,
    fidelity: float,
    active: ActiveSet,
    search: Search,
    room: Floats,
    frozen_room: Floats,
) -> Floats:
    """Return, for all pairs, the optimal ``E`` and whether its lasso failed to converge.

    A set's rows are its mean and axes. Its own numbers are its l1 weight, then the Gram matrix of
    its mean, axes and images. The workspaces suit the two longest sets. ``frozen_room`` is a
    read-only view of ``room``, which is the form that the lasso is compiled for.
    """
    results = np.empty((2, len(left[0]) - 1, len(right[0]) - 1))
    n_iter, converged = np.empty(1, np.int64), np.empty(1, np.bool_)
    for i in range(results.shape[1]):
        top, p, own = member(left, i)
        our_weight, ours = _unpack(own)
        for j in range(results.shape[2]):
            start, q, own = member(right, j)
            their_weight, theirs = _unpack(own)
            form = _quadratic_form(cross[top:, start:], p, q, ours, theirs, fidelity)
            n = len(form) - 1
            _write_lasso(form, len(ours) - p, our_weight, their_weight, room)
            lasso = frozen_room[: (n + 1) * n].reshape(n + 1, n)
            problem = (lasso[:n], lasso[n:], 0.5, frozen_room[:0], lasso[:0], 1000 + 20 * n)
            codes = np.empty((1, n))
            # The lasso reads zeros past its last atom, where a longer pair has left values.
            search.products.fill(0.0)
            search.residual.fill(0.0)
            solve_rows(active, search, *problem, codes, n_iter, converged)
            energy = form[n, n]
            for k in range(n):
                if codes[0, k] != 0.0:
                    energy += codes[0, k] * (dot(lasso[k], codes[0], n) - 2.0 * lasso[n, k])
            results[0, i, j], results[1, i, j] = max(energy, 0.0), not converged[0]
    return results
