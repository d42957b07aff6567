"""TADL's second layer: the trace quotient of an analysis dictionary's responses."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from fastsets.dictionary.manifold import Evaluation, Pair
from fastsets.dictionary.quotient import Problem, best_subspace, denominator_guard, penalise
from fastsets.solvers.discriminant import between_factor, class_means
from fastsets.typing import Floats, Ints

# The curvature along the basis is about this many times the quotient per component.
_BASIS_CURVATURE = 5.0
# Outside these sizes of the objective's terms, squared gradients could leave float32's range.
_LEAST_SINGLE, _MOST_SINGLE = 1e-6, 1e9


class Scatters:
    """The class scatters of ``X``, at a cost per product that is free of the number of samples.

    ``Sb = between.T between``, and ``times_gram(rows)`` gives ``rows X.T X``.
    """

    def __init__(self, X: Floats, labels: Ints, times_gram: Callable[[Floats], Floats]) -> None:
        means, shares = class_means(X, labels)
        self.between = between_factor(means, shares)
        self.means = np.sqrt(shares)[:, None] * means
        self.times_gram, self.n_samples = times_gram, len(X)

    def times_within(self, rows: Floats) -> Floats:
        """Return ``rows Sw``."""
        return self.times_gram(rows) / self.n_samples - (rows @ self.means.T) @ self.means


@dataclass(frozen=True)
class AnalysisQuotient:
    """``tr(W Sb W.T) / (tr(W Sw W.T) + guard)`` for ``W = basis.T atoms``."""

    scatters: Scatters
    guard: float

    def __call__(self, point: Pair) -> Evaluation:
        basis = point.basis.astype(point.atoms.dtype)
        # The within-class trace is a small difference, and needs double precision.
        filters = (basis.T @ point.atoms).astype(np.float64)
        separations = filters @ self.scatters.between.T
        within = self.scatters.times_within(filters)
        denominator = np.vdot(filters, within) + self.guard
        value = float(np.vdot(separations, separations) / denominator)

        def finish_gradient() -> Pair:
            slope = (separations @ self.scatters.between - value * within) * (2.0 / denominator)
            slope = slope.astype(basis.dtype)
            return Pair(basis @ slope, (point.atoms @ slope.T).astype(np.float64))

        return value, finish_gradient


def analysis_problem(
    atoms: Floats, scatters: Scatters, guard: float, barrier: float, anchor: float
) -> Problem:
    """Pose TADL's second layer, starting from ``atoms`` and the best subspace for them."""
    between = scatters.between @ atoms.T
    within = scatters.times_within(atoms)
    guard = denominator_guard(guard, between, float(np.vdot(atoms, within)))
    n_components = len(between) - 1
    # A better start saves steps, and is cheap while the Krylov space has about 100 dimensions.
    n_blocks = min(max(100 // len(between), 3), 6)
    basis, value = best_subspace(
        between, lambda columns: atoms @ (within.T @ columns), guard, n_components, n_blocks
    )
    single = value > _LEAST_SINGLE and value * max(1.0, barrier, anchor) < _MOST_SINGLE
    start = Pair(atoms.astype(np.float32) if single else atoms, basis)
    problem = penalise(AnalysisQuotient(scatters, guard), start, value, barrier, anchor)
    # Steps of the basis are scaled by the atoms' curvature over its own. The former is known only
    # when a strong anchor dominates it.
    ratio = anchor * n_components / (_BASIS_CURVATURE * len(atoms))
    return replace(problem, basis_pace=ratio) if anchor >= 10 else problem
