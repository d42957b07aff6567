"""The subset of atoms on which one sample is coded without the whole Gram matrix."""

import numpy as np

from fastsets._core.compiler import inner, jit
from fastsets.typing import Floats, Ints

_LEAST_GROWTH = 20


@inner
def _products(atoms: Floats, which: Ints, count: int, vector: Floats, out: Floats) -> None:
    """Write ``atoms[which[:count]] @ vector`` to ``out``; four atoms share each load."""
    last = count - 1
    for first in range(0, count, 4):
        second, third, fourth = min(first + 1, last), min(first + 2, last), min(first + 3, last)
        p, q = atoms[which[first]], atoms[which[second]]
        r, s = atoms[which[third]], atoms[which[fourth]]
        a = b = c = d = 0.0
        for k in range(len(vector)):
            a += p[k] * vector[k]
            b += q[k] * vector[k]
            c += r[k] * vector[k]
            d += s[k] * vector[k]
        out[first], out[second], out[third], out[fourth] = a, b, c, d


@jit
def grow(
    atoms: Floats,
    sample: Floats,
    alpha: float,
    chosen: Ints,
    gram: Floats,
    code: Floats,
    prune: bool,
) -> tuple[int, Ints, Floats, Floats]:
    """Add the atoms that most break the optimality conditions of ``code``, if any do.

    ``code`` (one row) and ``gram`` belong to the ``chosen`` atoms, of which ``prune`` drops those
    without weight. Return how many were added, the new choice, its Gram matrix, and as two rows
    the sample's products with it and the code padded with zeros.
    """
    n_atoms, n_features = atoms.shape
    residual, sizes = np.empty(n_features), np.empty(n_atoms)
    kept, old = np.empty(len(chosen), np.int64), 0
    for k in range(n_features):
        residual[k] = sample[k]
    for i in range(len(chosen)):
        weight = code[0, i]
        kept[old] = i
        old += weight != 0.0 or not prune
        if weight != 0.0:
            row = atoms[chosen[i]]
            for k in range(n_features):
                residual[k] -= weight * row[k]
    _products(atoms, np.arange(n_atoms), n_atoms, residual, sizes)
    for atom in range(n_atoms):
        sizes[atom] = abs(sizes[atom])

    larger = np.empty(old + _LEAST_GROWTH + old // 4, np.int64)
    level, size = alpha, old
    for i in range(old):
        larger[i] = chosen[kept[i]]
    for atom in chosen:
        level = max(level, sizes[atom])
    level *= 1 + 1e-9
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

    grown, rows = np.empty((size, size)), np.empty((2, size))
    _products(atoms, larger, size, sample, rows[0])
    for i in range(old):
        rows[1, i] = code[0, kept[i]]
        for j in range(old):
            grown[i, j] = gram[kept[i], kept[j]]
    for i in range(old, size):
        rows[1, i] = 0.0
        _products(atoms, larger, i + 1, atoms[larger[i]], grown[i])
        for j in range(i):
            grown[j, i] = grown[i, j]
    return size - old, larger[:size], grown, rows
