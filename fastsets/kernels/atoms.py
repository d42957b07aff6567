"""Loops over dictionaries whose rows, the atoms, have a constrained length."""

import math

import numpy as np

from fastsets.kernels.dense import backward_solve, cholesky, forward_solve
from fastsets.kernels.runtime import jit
from fastsets.typing import Array, Floats


@jit
def remove_radial_parts(atoms: Floats, vectors: Floats) -> None:
    """Take from each row of ``vectors`` its component along the same row of unit ``atoms``."""
    for i in range(len(atoms)):
        along = 0.0
        for j in range(atoms.shape[1]):
            along += atoms[i, j] * vectors[i, j]
        for j in range(atoms.shape[1]):
            vectors[i, j] -= along * atoms[i, j]


@jit
def turn_direction(atoms: Floats, direction: Floats, kept: float, gradient: Floats) -> None:
    """Overwrite ``direction`` by ``gradient`` plus ``kept`` times its own tangent part."""
    for i in range(len(atoms)):
        along = 0.0
        for j in range(atoms.shape[1]):
            along += atoms[i, j] * direction[i, j]
        for j in range(atoms.shape[1]):
            direction[i, j] = gradient[i, j] + kept * (direction[i, j] - along * atoms[i, j])


@jit
def step_on_spheres(atoms: Floats, direction: Floats, step: float, out: Floats) -> None:
    """Write the rows of ``atoms + step * direction``, scaled to unit length, into ``out``."""
    for i in range(len(atoms)):
        squares = 0.0
        for j in range(atoms.shape[1]):
            value = atoms[i, j] + step * direction[i, j]
            out[i, j] = value
            squares += value * value
        scale = 1.0 / math.sqrt(squares)
        for j in range(atoms.shape[1]):
            out[i, j] *= scale


@jit
def round_and_measure(atoms: Floats, origin: Floats, rounded: Array) -> float:
    """Copy ``atoms`` into ``rounded``, and return ``|atoms - origin|^2`` from the same pass."""
    total = 0.0
    for i in range(len(atoms)):
        for j in range(atoms.shape[1]):
            total += (atoms[i, j] - origin[i, j]) ** 2
        for j in range(atoms.shape[1]):
            rounded[i, j] = atoms[i, j]
    return total


@jit
def coherence_barrier(gram: Array, smallest_gap: float) -> float:
    """Return ``-sum_{j<i} log(1 - gram[i, j]^2)``, with the argument clipped below.

    The lower triangle is overwritten by half the derivative of each term, the diagonal by zero.
    """
    total = 0.0
    product = 1.0
    for i in range(len(gram)):
        row = gram[i]
        for j in range(i):
            gap = 1.0 - np.float64(row[j]) ** 2
            row[j] = row[j] / gap if gap > smallest_gap else 0.0
            product *= max(gap, smallest_gap)
            # One logarithm serves as many factors as can be multiplied without underflow.
            if product < 1e-200:
                total -= math.log(product)
                product = 1.0
        row[i] = 0.0
    return total - math.log(product)


@jit
def subtract_penalties(
    gradient: Floats, barrier: float, repulsion: Array, anchor: float, atoms: Floats, origin: Floats
) -> None:
    """Take ``barrier * repulsion + anchor * (atoms - origin)`` from ``gradient``."""
    for i in range(len(gradient)):
        for j in range(gradient.shape[1]):
            gradient[i, j] -= barrier * repulsion[i, j] + anchor * (atoms[i, j] - origin[i, j])


@jit
def fit_bounded_atoms(
    energies: Floats, axes: Floats, targets: Floats, atoms: Floats, tolerance: float
) -> None:
    """Minimise ``|X - A D|^2`` over rows of ``D`` no longer than 1, by ADMM, in ``atoms``.

    ``A.T A = axes diag(energies) axes.T`` and ``targets = axes.T A.T X``. The loop ends when the
    squared change of ``D`` is under ``tolerance``.
    """
    n_atoms, width = atoms.shape
    dual = np.zeros((n_atoms, width))
    previous = atoms.copy()
    pull = atoms.copy()
    penalty = 1.0
    for _ in range(100):
        rotated = np.dot(axes.T, pull)
        for i in range(n_atoms):
            for j in range(width):
                rotated[i, j] = (targets[i, j] + penalty * rotated[i, j]) / (energies[i] + penalty)
        free = np.dot(axes, rotated)
        change = 0.0
        for i in range(n_atoms):
            squares = 0.0
            for j in range(width):
                change += (free[i, j] - previous[i, j]) ** 2
                dual[i, j] += free[i, j]
                squares += dual[i, j] ** 2
            scale = 1.0 / math.sqrt(max(squares, 1.0))
            for j in range(width):
                atoms[i, j] = scale * dual[i, j]
                dual[i, j] -= atoms[i, j]
                pull[i, j] = atoms[i, j] - dual[i, j]
        if change < tolerance:
            break
        previous = free
        penalty *= 1.2


@jit
def solve_on_supports(gram: Floats, codes: Floats, vectors: Floats) -> None:
    """Overwrite each row ``v`` by ``gram[S, S]^-1 v[S]`` on its code's support ``S``, else zero."""
    size = len(gram)
    support = np.empty(size, np.int64)
    solution = np.empty(size)
    for sample in range(len(codes)):
        count = 0
        for j in range(size):
            if codes[sample, j] != 0.0:
                support[count] = j
                solution[count] = vectors[sample, j]
                count += 1
            vectors[sample, j] = 0.0
        factor = np.empty((count, count))
        for i in range(count):
            for j in range(i + 1):
                factor[i, j] = gram[support[i], support[j]]
        if cholesky(factor, count):
            forward_solve(factor, solution, count)
            backward_solve(factor, solution, count)
            for i in range(count):
                vectors[sample, support[i]] = solution[i]
