"""The solver shared by SC, GSC, TSC and KA-TSC: passes over the codes, and new atoms between."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from fastsets._core.alignment import aligned_zeros
from fastsets._core.arrays import group_sums, unit_rows
from fastsets._core.threads import chunks
from fastsets.base import warn_unconverged
from fastsets.errors import InputError
from fastsets.solvers.lasso.solver import lasso_gram
from fastsets.transfer._kernels.coding import sweep_rows
from fastsets.transfer._kernels.greedy_lasso import CODE_PADDING
from fastsets.transfer.atoms import DICTIONARY_SOLVERS, moments
from fastsets.typing import Array, Floats, Ints
from fastsets.validation import readonly


class Coupling(NamedTuple):
    """The n x n matrix ``matrix[cohorts][:, cohorts]``, which is never formed.

    A cohort is the rows of one domain, or of one class within a domain.
    """

    cohorts: Ints
    matrix: Floats


type Coupler = Callable[[Floats], Coupling]


class Coding(NamedTuple):
    """Atoms, codes, the objective after each iteration, and the solves that hit their cap."""

    dictionary: Floats
    codes: Floats
    objective: Floats
    n_unconverged: int


def _descent_arrays(gram: Floats) -> tuple[Array, Array]:
    """Return the ``gram`` and ``work`` of :func:`._kernels.greedy_lasso.descend`."""
    size = len(gram)
    table = aligned_zeros((size + 5, -(-size // CODE_PADDING) * CODE_PADDING), np.float32)
    table[:size, :size], table[size, :size] = gram, np.diag(gram)
    np.fill_diagonal(table[:size], 0.0)
    return table[: size + 1], table[size + 1 :]


@dataclass(frozen=True)
class Solver:
    """Lowers ``|X - A D|^2 / 2 + alpha |A|_1 + tr(A' Q A) / 2`` subject to ``|D_j| <= 1``.

    ``Q`` is ``graph_weight`` times the Laplacian of the 0/1 ``graph``, plus a :class:`Coupling`.
    """

    alpha: float
    tol: float
    code_solver: str = "auto"
    dictionary_solver: str = "coordinate"
    graph: csr_array | None = None
    graph_weight: float = 0.0

    def update_codes(
        self, X: Floats, atoms: Floats, codes: Floats, coupling: Coupling | None
    ) -> tuple[int, float]:
        """Make one pass in place; return the unconverged rows' number and the penalties' sum."""
        gram, (n_samples, n_atoms) = atoms @ atoms.T, codes.shape
        n_unconverged, penalty = 0, 0.0
        if self.graph_weight == 0 and coupling is None and self.code_solver == "auto":
            for rows in chunks(n_samples, 1024):
                correlations = X[rows] @ atoms.T
                result = lasso_gram(
                    gram, correlations, self.alpha, start=codes[rows], overwrite=True
                )
                codes[rows] = result.codes
                n_unconverged += int(np.count_nonzero(~result.converged))
                penalty += self.alpha * float(np.abs(result.codes).sum())
            return n_unconverged, penalty

        cohorts, matrix = coupling or Coupling(np.zeros(n_samples, np.int64), np.zeros((1, 1)))
        graph = csr_array((n_samples, n_samples)) if self.graph is None else self.graph
        starts, neighbors = graph.indptr.astype(np.int64), graph.indices.astype(np.int64)
        alpha, tol = float(self.alpha), float(self.tol)
        sums = group_sums(codes, cohorts, len(matrix))
        exact = self.code_solver == "feature-sign"
        problem = *_descent_arrays(gram), gram if exact else None
        ties = starts, neighbors, float(self.graph_weight), cohorts, matrix, sums
        for rows in chunks(n_samples, min(2 ** (20 if exact else 24) // n_atoms**2, 1024)):
            correlations = X[rows] @ atoms.T
            failed, share = sweep_rows(
                codes, rows.start, correlations, *(problem + ties), alpha, tol
            )
            n_unconverged, penalty = n_unconverged + failed, penalty + share
        return n_unconverged, penalty + 0.5 * float(np.vdot(sums, matrix @ sums))

    def alternate(
        self,
        X: Floats,
        atoms: Floats,
        n_iter: int,
        rng: np.random.Generator,
        couple: Coupler | None = None,
    ) -> Coding:
        """Start from ``atoms`` and zero codes; ``couple(codes)`` is asked before each pass."""
        X, atoms, n_atoms = readonly(X), atoms.copy(), len(atoms)
        codes = np.zeros((len(X), n_atoms))
        objective, n_unconverged = np.full(n_iter, 0.5 * np.vdot(X, X)), 0
        unused = np.zeros(n_atoms, bool)
        for iteration in range(n_iter):
            # No update would ever move an atom that no code uses.
            atoms[unused] = unit_rows(X[rng.integers(len(X), size=unused.sum())])
            coupling = None if couple is None else couple(codes)
            failed, penalty = self.update_codes(X, atoms, codes, coupling)
            if not abs(penalty) < 1e12 * (1.0 + objective[iteration]):
                raise InputError(
                    f"The codes diverged in iteration {iteration + 1}: the objective has no lower "
                    "bound. Lower beta, or keep beta_mode='capped'."
                )
            squares, products = moments(codes, X)
            solved = DICTIONARY_SOLVERS[self.dictionary_solver](atoms, squares, products, self.tol)
            n_unconverged += failed + (not solved)
            objective[iteration] += penalty + np.vdot(atoms, 0.5 * squares @ atoms - products)
            unused = np.diag(squares) == 0
        warn_unconverged(n_unconverged, n_iter * (len(X) + 1), "raise alpha or tol")
        return Coding(atoms, codes, objective, n_unconverged)
