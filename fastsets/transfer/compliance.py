"""How far the graph term lets cohorts of codes move, which decides the cap on beta."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from fastsets._core.arrays import group_sums, one_hot
from fastsets.transfer._kernels.diffusion import conjugate_step
from fastsets.transfer.graph import SparseOperator, pad_columns
from fastsets.typing import Floats, Ints

# Added to the Laplacian, which is singular.
_RIDGE = 1e-6
# The error of the cap is of the order of this squared, far inside its safety margin.
_RESIDUAL = 5e-2


class _WarmSystem:
    """Solves ``(I + off_diagonal) solution = right`` for a slowly changing ``right``.

    SciPy's conjugate gradients would spend most of their time on temporary arrays, and would
    renew a residual that is known.
    """

    def __init__(self, off_diagonal: SparseOperator, right: Floats) -> None:
        self.off_diagonal = off_diagonal
        self.right, self.solution, self.residual, self.product = (
            pad_columns(np.zeros(right.shape)) for _ in range(4)
        )

    def solve(self, right: Floats) -> tuple[Floats, Floats]:
        """Return the solution and its residual."""
        n_columns, right = right.shape[1], pad_columns(right)
        self.residual += right - self.right
        self.right, direction = right, pad_columns(self.residual)
        error = float(np.vdot(direction, direction))
        # The floor ends the search where a right side of zero has only rounding left.
        enough = _RESIDUAL**2 * np.vdot(right, right) + 1e-20
        for _ in range(10 * len(right)):
            if error <= enough:
                break
            self.off_diagonal(direction, direction, self.product)
            error = conjugate_step(self.product, self.solution, self.residual, direction, error)
        return self.solution[:, :n_columns], self.residual[:, :n_columns]


class Compliance:
    """Gives ``E' inv(graph_weight L + 1e-6 I) E`` for indicator matrices ``E`` of changing cohorts.

    Factors of a neighbour graph fill in almost completely, so conjugate gradients solve instead.
    The connected components, on which they would be slowest, are handled in closed form.
    """

    def __init__(self, graph: csr_array) -> None:
        # Scaled to a unit diagonal, the system is the identity plus `off_diagonal`.
        self.scales = (graph.sum(axis=1)[:, None] + _RIDGE) ** -0.5
        self.off_diagonal = SparseOperator(csr_array(graph * -self.scales * self.scales.T))
        self.n_components, components = connected_components(graph > 0, directed=False)
        self.components = components.astype(np.int64)
        self.systems: list[_WarmSystem] = []

    def __call__(self, cohorts: Ints, n_cohorts: int) -> Floats:
        indicators = one_hot(cohorts, n_cohorts)
        counts = group_sums(indicators, self.components, self.n_components)
        means = counts / counts.sum(axis=1, keepdims=True)
        right = self.scales * (indicators - means[self.components])
        # The source's columns never change, so in a system of their own they are solved once.
        halves = np.hsplit(right, 2)
        self.systems = self.systems or [_WarmSystem(self.off_diagonal, half) for half in halves]
        solved = map(_WarmSystem.solve, self.systems, halves, strict=True)
        solution, residual = map(np.hstack, zip(*solved, strict=True))
        # The variational form, whose error is quadratic in that of the solution.
        energy = solution.T @ (right + residual)
        return 0.5 * (energy + energy.T) + counts.T @ means / _RIDGE
