"""The two half-steps of dictionary learning with codes that are tied to each other."""

import math

import numpy as np

from fastsets.kernels.feature_sign import feature_sign
from fastsets.kernels.runtime import jit
from fastsets.kernels.threshold import soft_threshold
from fastsets.typing import Array, Floats, Ints

_MAX_ROW_PASSES = 200


@jit(_nrt=False)
def _descend(
    gram: Array, shift: float, slope: Array, code: Floats, alpha: float, tolerance: float
) -> bool:
    """Minimise over one code by cyclic soft-thresholding, with Hessian ``gram + shift I``.

    ``slope`` is the linear term on entry. It and ``gram`` are float32, which halves the traffic.
    """
    n_atoms = len(code)
    for atom in range(n_atoms):
        if code[atom] != 0.0:
            step = np.float32(code[atom])
            for j in range(n_atoms):
                slope[j] -= step * gram[atom, j]
    for _ in range(_MAX_ROW_PASSES):
        settled = True
        for atom in range(n_atoms):
            own = gram[atom, atom]
            pull = soft_threshold(slope[atom] + own * code[atom], alpha)
            if abs(pull - (own + shift) * code[atom]) > tolerance:
                value = pull / (own + shift)
                step = np.float32(value - code[atom])
                code[atom] = value
                for j in range(n_atoms):
                    slope[j] -= step * gram[atom, j]
                settled = False
        if settled:
            return True
    return False


@jit
def sweep_rows(
    codes: Floats,
    first: int,
    correlations: Floats,
    gram: Array,
    exact_gram: Floats | None,
    starts: Ints,
    neighbors: Ints,
    graph_weight: float,
    groups: Ints,
    coupling: Floats,
    sums: Floats,
    alpha: float,
    tolerance: float,
) -> tuple[int, float]:
    """Minimise over each code from row ``first`` on in turn, all the others being fixed.

    The codes are tied by ``graph_weight`` times the Laplacian of a CSR graph, and by
    ``coupling[g, h]`` between all rows of groups ``g`` and ``h``; ``sums`` follows each group's
    sum of codes. With an ``exact_gram`` rows are solved by feature-sign search.

    Returns the number of unconverged rows, and these rows' share of the l1 and graph penalties.
    """
    n_atoms = codes.shape[1]
    linear = np.empty(n_atoms)
    slope = np.empty(n_atoms, np.float32)
    n_unconverged, penalty = 0, 0.0
    for i in range(first, first + len(correlations)):
        code, group = codes[i], groups[i]
        for j in range(n_atoms):
            sums[group, j] -= code[j]
            linear[j] = correlations[i - first, j]
        for other in range(len(sums)):
            weight = coupling[group, other]
            for j in range(n_atoms):
                linear[j] -= weight * sums[other, j]
        for edge in range(starts[i], starts[i + 1]):
            other = neighbors[edge]
            for j in range(n_atoms):
                linear[j] += graph_weight * codes[other, j]
        shift = graph_weight * (starts[i + 1] - starts[i]) + coupling[group, group]
        if exact_gram is None:
            for j in range(n_atoms):
                slope[j] = linear[j]
            n_unconverged += not _descend(gram, shift, slope, code, alpha, tolerance)
        else:
            n_unconverged += not feature_sign(exact_gram, shift, linear, code, alpha)
        for j in range(n_atoms):
            sums[group, j] += code[j]
            penalty += alpha * abs(code[j])
        for edge in range(starts[i], starts[i + 1]):
            other = neighbors[edge]
            if other < i:
                for j in range(n_atoms):
                    penalty += 0.5 * graph_weight * (code[j] - codes[other, j]) ** 2
    return n_unconverged, penalty


@jit
def add_moments(codes: Floats, X: Floats, squares: Floats, products: Floats) -> None:
    """Add ``codes' codes`` and ``codes' X``, faster than BLAS where few weights are non-zero."""
    n_atoms = codes.shape[1]
    used = np.empty(n_atoms + 1, np.int64)
    for i in range(len(codes)):
        n_used = 0
        for atom in range(n_atoms):
            used[n_used] = atom
            n_used += codes[i, atom] != 0.0
        for p in range(n_used):
            atom = used[p]
            weight = codes[i, atom]
            for q in range(n_used):
                squares[atom, used[q]] += weight * codes[i, used[q]]
            for f in range(X.shape[1]):
                products[atom, f] += weight * X[i, f]


@jit
def cycle_atoms(atoms: Floats, squares: Floats, products: Floats, residual: Floats) -> float:
    """Move each used atom to its best place in the unit ball; return the largest change."""
    n_atoms, n_features = atoms.shape
    largest = 0.0
    for atom in range(n_atoms):
        usage = squares[atom, atom]
        if usage == 0.0:
            continue
        for f in range(n_features):
            residual[f] = products[atom, f]
        for other in range(n_atoms):
            weight = squares[atom, other]
            if weight != 0.0 and other != atom:
                for f in range(n_features):
                    residual[f] -= weight * atoms[other, f]
        length = 0.0
        for f in range(n_features):
            length += residual[f] * residual[f]
        scale = 1.0 / max(math.sqrt(length), usage)
        for f in range(n_features):
            value = scale * residual[f]
            largest = max(largest, abs(value - atoms[atom, f]))
            atoms[atom, f] = value
    return largest
