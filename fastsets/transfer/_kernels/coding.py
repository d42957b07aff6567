"""The two half-steps of dictionary learning with codes that are tied to each other."""

import math

import numpy as np

from fastsets._core.compiler import jit
from fastsets._core.linalg.lapack import product
from fastsets.solvers.lasso._kernels.atom_search import correlate_residual
from fastsets.transfer._kernels.feature_sign_lasso import feature_sign
from fastsets.transfer._kernels.greedy_lasso import descend, list_used
from fastsets.typing import Array, Floats, Ints

_BLOCK = 8


@jit
def sweep_rows(
    codes: Floats,
    first: int,
    correlations: Floats,
    gram: Array,
    work: Array,
    exact_gram: Floats | None,
    starts: Ints,
    neighbors: Ints,
    graph_weight: float,
    cohorts: Ints,
    coupling: Floats,
    sums: Floats,
    alpha: float,
    tol: float,
) -> tuple[int, float]:
    """Minimise over each code from row ``first`` on in turn, all the others being fixed.

    The codes are tied by ``graph_weight`` times the Laplacian of a CSR graph, and by
    ``coupling[g, h]`` between all rows of cohorts ``g`` and ``h``; ``sums`` follows each cohort's
    sum of codes. ``gram`` and ``work`` are those of :func:`descend`; with an ``exact_gram`` rows
    are solved by feature-sign search instead.

    Returns the number of unconverged rows, and these rows' share of the l1 and graph penalties.
    """
    n_atoms = codes.shape[1]
    linear, from_cohorts = np.empty(n_atoms), np.empty(n_atoms)
    used = np.empty(n_atoms, np.int64)
    every_cohort, edge_weights = np.empty(len(sums), np.int64), np.empty(len(codes))
    for cohort in range(len(sums)):
        every_cohort[cohort] = cohort
    n_unconverged, penalty = 0, 0.0
    for i in range(first, first + len(correlations)):
        code, cohort, degree = codes[i], cohorts[i], starts[i + 1] - starts[i]
        for j in range(n_atoms):
            sums[cohort, j] -= code[j]
        for edge in range(degree):
            edge_weights[edge] = -graph_weight
        own = correlations[i - first]
        correlate_residual(sums, own, every_cohort, coupling[cohort], len(sums), from_cohorts)
        correlate_residual(
            codes, from_cohorts, neighbors[starts[i] :], edge_weights, degree, linear
        )
        shift = graph_weight * degree + coupling[cohort, cohort]
        if exact_gram is None:
            n_unconverged += not descend(gram, shift, linear, code, alpha, tol, work, used)
        else:
            n_unconverged += not feature_sign(exact_gram, shift, linear, code, alpha)
        for j in range(n_atoms):
            sums[cohort, j] += code[j]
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
        n_used = list_used(codes[i], used)
        for p in range(n_used):
            atom = used[p]
            weight = codes[i, atom]
            for q in range(n_used):
                squares[atom, used[q]] += weight * codes[i, used[q]]
            for f in range(X.shape[1]):
                products[atom, f] += weight * X[i, f]


@jit
def cycle_atoms(atoms: Floats, squares: Floats, products: Floats) -> float:
    """Move each used atom to its best place in the unit ball; return the largest change."""
    n_atoms, n_features = atoms.shape
    rows = np.empty((_BLOCK, n_features))
    largest = 0.0
    for first in range(0, n_atoms, _BLOCK):
        # One product serves a block. Each row is replaced in turn by the move of its atom, which
        # the later rows must allow for.
        block = squares[first : first + _BLOCK]
        product(block, atoms, rows)
        for i in range(len(block)):
            atom = first + i
            usage = squares[atom, atom]
            for earlier in range(i):
                weight = squares[atom, first + earlier]
                for f in range(n_features):
                    rows[i, f] += weight * rows[earlier, f]
            if usage == 0.0:
                continue
            length = 0.0
            for f in range(n_features):
                rows[i, f] = products[atom, f] - rows[i, f] + usage * atoms[atom, f]
                length += rows[i, f] * rows[i, f]
            scale = 1.0 / max(math.sqrt(length), usage)
            for f in range(n_features):
                value = scale * rows[i, f]
                rows[i, f] = value - atoms[atom, f]
                atoms[atom, f] = value
            for f in range(n_features):
                largest = max(largest, abs(rows[i, f]))
    return largest
