"""The growing subset of atoms on which one sample is coded without the whole Gram matrix."""

import numpy as np

from fastsets.kernels.dense import dot
from fastsets.kernels.runtime import jit
from fastsets.typing import Floats, Ints

_LEAST_GROWTH = 20
# Atoms this close to a breach join too, which saves the rounds in which they would come singly.
_NEAR = 0.8


@jit
def grow(
    atoms: Floats, sample: Floats, alpha: float, chosen: Ints, gram: Floats, code: Floats
) -> tuple[Ints, Floats, Floats, Floats]:
    """Add the atoms that most break the optimality conditions of ``code``, if any do.

    ``code`` (one row) and ``gram`` belong to the ``chosen`` atoms. Return the larger choice, its
    Gram matrix, and as rows the sample's products with it and the code padded with zeros.
    """
    n_atoms, n_features = atoms.shape
    old = len(chosen)
    residual, sizes = np.empty(n_features), np.empty(n_atoms)
    for k in range(n_features):
        residual[k] = sample[k]
    for i in range(old):
        weight = code[0, i]
        if weight != 0.0:
            row = atoms[chosen[i]]
            for k in range(n_features):
                residual[k] -= weight * row[k]
    for atom in range(n_atoms):
        sizes[atom] = abs(dot(atoms[atom], residual, n_features))

    larger = np.empty(old + _LEAST_GROWTH + old // 4, np.int64)
    level, size = alpha, old
    for i in range(old):
        larger[i] = chosen[i]
        level = max(level, sizes[chosen[i]])
        sizes[chosen[i]] = 0.0
    worst = 0.0
    for atom in range(n_atoms):
        worst = max(worst, sizes[atom])
    level = _NEAR * level if worst > level * (1 + 1e-9) else worst
    # An insertion sort keeps the worst breaches; few atoms get past its first test.
    for atom in range(n_atoms):
        if sizes[atom] > level:
            size = min(size + 1, len(larger))
            i = size - 1
            while i > old and sizes[larger[i - 1]] < sizes[atom]:
                larger[i] = larger[i - 1]
                i -= 1
            larger[i] = atom
            if size == len(larger):
                level = sizes[larger[size - 1]]

    grown, products, start = np.empty((size, size)), np.empty((1, size)), np.empty((1, size))
    for i in range(size if size > old else 0):
        row = atoms[larger[i]]
        products[0, i] = dot(row, sample, n_features)
        start[0, i] = 0.0
        if i < old:
            start[0, i] = code[0, i]
            for j in range(old):
                grown[i, j] = gram[i, j]
        for j in range(max(i, old), size):
            grown[i, j] = dot(row, atoms[larger[j]], n_features)
            grown[j, i] = grown[i, j]
    return larger[:size], grown, products, start
