"""Loops over dictionaries of unit rows, in the precision of their arrays: single or double."""

import math

import numpy as np

from fastsets._core.compiler import jit
from fastsets.typing import Array


@jit
def remove_radial_parts(atoms: Array, vectors: Array) -> None:
    """Take from each row of ``vectors`` its component along the same row of unit ``atoms``."""
    for i in range(len(atoms)):
        along = atoms.dtype.type(0.0)
        for j in range(atoms.shape[1]):
            along += atoms[i, j] * vectors[i, j]
        for j in range(atoms.shape[1]):
            vectors[i, j] -= along * atoms[i, j]


@jit
def turn_direction(atoms: Array, direction: Array, kept: float, gradient: Array) -> None:
    """Overwrite ``direction`` by ``gradient`` plus ``kept`` times its own tangent part."""
    real = atoms.dtype.type
    for i in range(len(atoms)):
        along = real(0.0)
        for j in range(atoms.shape[1]):
            along += atoms[i, j] * direction[i, j]
        for j in range(atoms.shape[1]):
            direction[i, j] = gradient[i, j] + real(kept) * (direction[i, j] - along * atoms[i, j])


@jit
def step_on_spheres(atoms: Array, direction: Array, step: float, out: Array) -> None:
    """Write the rows of ``atoms + step * direction``, scaled to unit length, into ``out``."""
    real = atoms.dtype.type
    for i in range(len(atoms)):
        squares = real(0.0)
        for j in range(atoms.shape[1]):
            value = atoms[i, j] + real(step) * direction[i, j]
            out[i, j] = value
            squares += value * value
        scale = real(1.0 / math.sqrt(squares))
        for j in range(atoms.shape[1]):
            out[i, j] *= scale


@jit
def squared_shift(atoms: Array, origin: Array) -> float:
    """Return ``|atoms - origin|^2``."""
    total = 0.0
    for i in range(len(atoms)):
        squares = atoms.dtype.type(0.0)
        for j in range(atoms.shape[1]):
            shift = atoms[i, j] - origin[i, j]
            squares += shift * shift
        total += squares
    return total


@jit
def coherence_barrier(gram: Array, smallest_gap: float) -> float:
    """Return ``-sum_{j<i} log(1 - gram[i, j]^2)``, with the argument clipped below.

    The symmetric ``gram`` is overwritten by half the derivative of each term, with a zero diagonal.
    """
    real = gram.dtype.type
    total = 0.0
    for i in range(len(gram)):
        row = gram[i]
        row[i] = 0.0
        # One logarithm serves a whole row, unless the product underflows.
        gaps = 1.0
        for j in range(i):
            gap = 1.0 - np.float64(row[j]) ** 2
            gaps *= gap if gap > smallest_gap else smallest_gap
        if gaps > 1e-300:
            total -= math.log(gaps)
        else:
            for j in range(i):
                total -= math.log(max(1.0 - np.float64(row[j]) ** 2, smallest_gap))
        for j in range(len(row)):
            gap = real(1.0) - row[j] * row[j]
            slope = row[j] / gap
            row[j] = slope if gap > real(smallest_gap) else real(0.0)
    return total


@jit
def subtract_penalties(
    gradient: Array, barrier: float, repulsion: Array, anchor: float, atoms: Array, origin: Array
) -> None:
    """Take ``barrier * repulsion + anchor * (atoms - origin)`` from ``gradient``."""
    real = gradient.dtype.type
    for i in range(len(gradient)):
        for j in range(gradient.shape[1]):
            shift = atoms[i, j] - origin[i, j]
            gradient[i, j] -= real(barrier) * repulsion[i, j] + real(anchor) * shift
