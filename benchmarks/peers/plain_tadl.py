"""TADL in plain NumPy, straight from its formulae, with pymanopt for the ascent."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pymanopt
import scipy.linalg
from pymanopt.manifolds import Grassmann, Oblique, Product
from pymanopt.optimizers import ConjugateGradient
from pymanopt.optimizers.line_search import AdaptiveLineSearcher, BackTrackingLineSearcher

from fastsets.dictionary.manifold import Evaluation, Objective, Pair
from fastsets.typing import Floats, Ints

Setting = tuple[str, Callable[[], Any]]


def settings(first_step: float) -> list[Setting]:
    """Return the variants of pymanopt to try, all told a good length for their first step."""
    return [
        (rule, partial(searcher, initial_step_size=first_step))
        for rule in ("HestenesStiefel", "PolakRibiere")
        for searcher in (AdaptiveLineSearcher, BackTrackingLineSearcher)
    ]


class Posed(NamedTuple):
    """The starting point, ``Sb`` as a factor, ``Sw`` and the guard."""

    start: Pair
    between: Floats
    within: Floats
    guard: float

    def in_float32(self) -> Posed:
        """Return the same problem in single precision."""
        atoms, basis, between, within = (
            part.astype(np.float32) for part in (*self.start, self.between, self.within)
        )
        return Posed(Pair(atoms, basis), between, within, float(self.guard))


def pose(X: Floats, y: Ints, n_atoms: int, suppression: float, ridge: float) -> Posed:
    """Learn the first layer on unit rows, with one factorisation, and find the best subspace."""
    energies, vectors = np.linalg.eigh(X.T @ X)
    white = X @ (vectors / np.sqrt(energies + ridge / suppression))
    blocks = []
    for label in range(y.max() + 1):
        rows, own = X[y == label], white[y == label]
        responses = np.linalg.eigh(rows @ rows.T)[1][:, -n_atoms:]
        system = suppression * np.eye(len(own)) + (1 - suppression) * own @ own.T
        blocks.append(np.linalg.solve(system, responses).T @ own)
    atoms = np.vstack(blocks)
    atoms /= np.linalg.norm(atoms, axis=1, keepdims=True)
    means = np.array([white[y == label].mean(axis=0) for label in range(len(blocks))])
    between = np.sqrt(np.bincount(y) / len(y))[:, None] * (means - white.mean(axis=0))
    deviations = white - means[y]
    within = deviations.T @ deviations / len(y)
    factor = between @ atoms.T
    A, B = factor.T @ factor, atoms @ within @ atoms.T
    guard = 0.1 * np.trace(B)
    value, previous = np.trace(A) / (np.trace(B) + guard), 0.0
    while abs(value - previous) > 1e-4 * value:
        wanted = (len(A) - len(blocks) + 1, len(A) - 1)
        basis = scipy.linalg.eigh(A - value * B, subset_by_index=wanted)[1]
        value, previous = np.vdot(basis, A @ basis) / (np.vdot(basis, B @ basis) + guard), value
    return Posed(Pair(atoms, basis), between, within, guard)


def plain_objective(posed: Posed, barrier: float, anchor: float) -> Objective:
    """Return the objective, whose gradient reuses the products of its value."""

    def evaluate(point: Pair) -> Evaluation:
        atoms, basis = point
        filters = basis.T @ atoms
        separations, within = filters @ posed.between.T, filters @ posed.within
        denominator = np.vdot(filters, within) + posed.guard
        quotient = np.vdot(separations, separations) / denominator
        gram = atoms @ atoms.T
        np.fill_diagonal(gram, 0.0)
        gaps = np.maximum(1.0 - gram * gram, 1e-12)
        shift = atoms - posed.start.atoms

        def gradient() -> Pair:
            slope = (separations @ posed.between - quotient * within) * (2 / denominator)
            penalty = (2 * barrier * gram / gaps) @ atoms + anchor * shift
            return Pair(basis @ slope - penalty, atoms @ slope.T)

        penalties = anchor * np.vdot(shift, shift) - barrier * np.log(gaps).sum()
        return quotient - penalties / 2, gradient

    return evaluate


class _Reached(Exception):
    """Carries the first value that is as good as the goal."""


def pymanopt_ascent(objective: Objective, start: Pair, goal: float, setting: Setting) -> float:
    """Run pymanopt until any trial point reaches ``goal``; no point is evaluated twice."""
    manifold = Product([Oblique(*start.atoms.T.shape), Grassmann(*start.basis.shape)])
    last: list[Any] = [None, None]

    def evaluate(columns: Floats, basis: Floats) -> Evaluation:
        if columns is not last[0]:
            last[:] = columns, objective(Pair(np.ascontiguousarray(columns.T), basis))
            if last[1][0] >= goal:
                raise _Reached(last[1][0])
        return last[1]

    @pymanopt.function.numpy(manifold)
    def cost(columns: Floats, basis: Floats) -> float:
        return -evaluate(columns, basis)[0]

    @pymanopt.function.numpy(manifold)
    def gradient(columns: Floats, basis: Floats) -> tuple[Floats, Floats]:
        slope = evaluate(columns, basis)[1]()
        return -slope.atoms.T, -slope.basis

    rule, searcher = setting
    solver = ConjugateGradient(rule, line_searcher=searcher(), max_iterations=60, verbosity=0)
    problem = pymanopt.Problem(manifold, cost, euclidean_gradient=gradient)
    try:
        return -solver.run(problem, initial_point=[start.atoms.T, start.basis]).cost
    except _Reached as reached:
        return reached.args[0]
