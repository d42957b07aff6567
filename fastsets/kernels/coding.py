"""The two half-steps of dictionary learning with codes that are tied to each other."""

import math

import numpy as np

from fastsets.kernels.feature_sign import feature_sign
from fastsets.kernels.lasso_search import correlate_residual
from fastsets.kernels.runtime import inner, jit
from fastsets.typing import Array, Floats, Ints

_MAX_STEPS_PER_ATOM = 200
_INFINITY_BITS = 0x7F800000


@inner
def _list_used(code: Floats, used: Ints) -> int:
    """List and count the non-zero weights, without a branch that could be mispredicted."""
    n_used = 0
    for atom in range(len(code)):
        used[n_used] = atom
        n_used += code[atom] != 0.0
    return n_used


@inner
def _descend(
    gram: Array,
    shift: float,
    linear: Floats,
    code: Floats,
    alpha: float,
    tol: float,
    work: Array,
    used: Ints,
) -> bool:
    """Minimise ``c (gram + shift I) c' / 2 - linear c' + alpha |c|_1`` in place, from ``code``.

    Each step soft-thresholds the weight that is furthest from optimal, which takes a fraction of
    the steps of a cyclic order. ``gram`` and the two rows of ``work`` are float32.
    """
    n_atoms = len(code)
    # A weight is optimal when its thresholded pull equals `held`, the weight times its curvature.
    pull, held = work[0], work[1]
    for j in range(n_atoms):
        pull[j] = linear[j] + gram[j, j] * code[j]
        held[j] = (gram[j, j] + shift) * code[j]
    for p in range(_list_used(code, used)):
        atom = used[p]
        step = np.float32(code[atom])
        for j in range(n_atoms):
            pull[j] -= step * gram[atom, j]
    index_bits = 1
    while index_bits < n_atoms - 1:
        index_bits = 2 * index_bits + 1
    bound, enough = np.float32(alpha), np.float32(tol).view(np.int32) | index_bits
    value_bits = np.int32(~index_bits)
    atom, step = 0, np.float32(0.0)
    for _ in range(_MAX_STEPS_PER_ATOM * n_atoms):
        # Positive floats sort like integers. With the index in the low bits, the search for the
        # worst weight is a plain maximum, which vectorises along with the update.
        worst = np.int32(0)
        for j in range(n_atoms):
            value = pull[j] - step * gram[atom, j]
            pull[j] = value
            error = abs(value - min(max(value, -bound), bound) - held[j])
            key = np.int32(np.float32(error).view(np.int32) & value_bits) | np.int32(j)
            worst = max(worst, np.int32(key))
        if worst <= enough or worst >= _INFINITY_BITS:
            return bool(worst <= enough)
        atom = worst & index_bits
        held[atom] = pull[atom] - min(max(pull[atom], -bound), bound)
        weight = held[atom] / (gram[atom, atom] + shift)
        step = np.float32(weight - code[atom])
        code[atom] = weight
        pull[atom] += step * gram[atom, atom]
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
    tol: float,
) -> tuple[int, float]:
    """Minimise over each code from row ``first`` on in turn, all the others being fixed.

    The codes are tied by ``graph_weight`` times the Laplacian of a CSR graph, and by
    ``coupling[g, h]`` between all rows of groups ``g`` and ``h``; ``sums`` follows each group's
    sum of codes. With an ``exact_gram`` rows are solved by feature-sign search.

    Returns the number of unconverged rows, and these rows' share of the l1 and graph penalties.
    """
    n_atoms = codes.shape[1]
    linear, from_groups = np.empty(n_atoms), np.empty(n_atoms)
    work, used = np.empty((2, n_atoms), np.float32), np.empty(n_atoms, np.int64)
    every_group, edge_weights = np.empty(len(sums), np.int64), np.empty(len(codes))
    for group in range(len(sums)):
        every_group[group] = group
    n_unconverged, penalty = 0, 0.0
    for i in range(first, first + len(correlations)):
        code, group, degree = codes[i], groups[i], starts[i + 1] - starts[i]
        for j in range(n_atoms):
            sums[group, j] -= code[j]
        for edge in range(degree):
            edge_weights[edge] = -graph_weight
        own = correlations[i - first]
        correlate_residual(sums, own, every_group, coupling[group], len(sums), from_groups)
        correlate_residual(codes, from_groups, neighbors[starts[i] :], edge_weights, degree, linear)
        shift = graph_weight * degree + coupling[group, group]
        if exact_gram is None:
            n_unconverged += not _descend(gram, shift, linear, code, alpha, tol, work, used)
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
    used = np.empty(codes.shape[1], np.int64)
    for i in range(len(codes)):
        n_used = _list_used(codes[i], used)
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
