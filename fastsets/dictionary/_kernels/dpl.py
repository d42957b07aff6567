"""The alternation of dictionary pair learning, on matrices no larger than one class."""

import math

import numpy as np

from fastsets._core.compiler import jit
from fastsets._core.linalg.lapack import (
    column_products,
    eigenpairs,
    invert_positive,
    product,
    row_products,
)
from fastsets.typing import Floats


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
    rotated, free = np.empty((n_atoms, width)), np.empty((n_atoms, width))
    previous = atoms.copy()
    pull = atoms.copy()
    penalty = 1.0
    for _ in range(100):
        column_products(axes, pull, rotated)
        for i in range(n_atoms):
            for j in range(width):
                rotated[i, j] = (targets[i, j] + penalty * rotated[i, j]) / (energies[i] + penalty)
        product(axes, rotated, free)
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
        previous, free = free, previous
        penalty *= 1.2


@jit
def renew_pair(
    lengths: Floats,
    hat: Floats,
    coupling: float,
    tolerance: float,
    codes: Floats,
    analysed: Floats,
    atoms: Floats,
) -> None:
    """Renew in turn the ``codes``, their ``analysed`` counterparts and the synthesis ``atoms``.

    The class is seen along its own axes, where its samples are ``diag(lengths)``. ``hat`` takes
    wanted codes to those that the best analysis dictionary gives.
    """
    n_atoms, width = atoms.shape
    square, axes = np.empty((n_atoms, n_atoms)), np.empty((n_atoms, n_atoms))
    energies, targets = np.empty(n_atoms), np.empty((n_atoms, width))
    row_products(atoms, square)
    for i in range(n_atoms):
        square[i, i] += coupling + 1e-14 * n_atoms  # Definite even after rounding.
        for j in range(width):
            analysed[j, i] = atoms[i, j] * lengths[j] + coupling * analysed[j, i]
    invert_positive(square)
    product(analysed, square, codes)
    product(hat, codes, analysed)

    column_products(codes, codes, square)
    eigenpairs(square, n_atoms, energies, axes)
    for i in range(n_atoms):
        for j in range(n_atoms):
            square[j, i] = axes[i, j]
        for j in range(width):
            along = 0.0
            for k in range(n_atoms):
                along += axes[i, k] * codes[j, k]
            targets[i, j] = along * lengths[j]
    fit_bounded_atoms(energies, square, targets, atoms, tolerance)
