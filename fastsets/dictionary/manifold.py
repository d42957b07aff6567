"""Conjugate gradient ascent on the product of unit spheres and a Grassmann manifold."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas

from fastsets.dictionary._kernels.atoms import remove_radial_parts, step_on_spheres, turn_direction
from fastsets.typing import Array, Floats

_ARMIJO = 1e-4
_MAX_TRIALS = 30


class Pair(NamedTuple):
    """A point, or a vector at a point; both parts are writable and C-ordered.

    At a point, ``atoms`` has unit rows and ``basis`` has orthonormal columns. The atoms may be
    float32, which halves the cost of a step.
    """

    atoms: Array
    basis: Floats


#: A value, and a function that finishes the Euclidean gradient from the same products.
#: That function is called at most once, and only for accepted points.
type Evaluation = tuple[float, Callable[[], Pair]]
type Objective = Callable[[Pair], Evaluation]


class Ascent(NamedTuple):
    """The last point, and the objective at the start and after each step."""

    point: Pair
    values: Floats
    converged: bool


def inner(first: Pair, second: Pair, basis_weight: float = 1.0) -> float:
    """Return the inner product of two vectors, by default the Euclidean one."""
    of_bases = np.vdot(first.basis, second.basis)
    return float(np.vdot(first.atoms, second.atoms) + basis_weight * of_bases)


def _horizontal(basis: Floats, vector: Floats) -> Floats:
    return vector - basis @ (basis.T @ vector)


def make_tangent(point: Pair, vector: Pair) -> Pair:
    """Project ``vector``, in place, on the tangent space at ``point``."""
    remove_radial_parts(point.atoms, vector.atoms)
    vector.basis[:] = _horizontal(point.basis, vector.basis)
    return vector


def retract(point: Pair, direction: Pair, step: float) -> Pair:
    """Return the point of the manifold reached by ``step`` times a tangent ``direction``."""
    atoms = np.empty_like(point.atoms)
    step_on_spheres(point.atoms, direction.atoms, step, atoms)
    # A tangent step leaves no singular value below 1, so the cheap QR by Cholesky is accurate.
    moved = point.basis + step * direction.basis
    root = np.linalg.cholesky(moved.T @ moved)
    return Pair(atoms, blas.dtrsm(1.0, root, moved.T, lower=True, overwrite_b=True).T)


def _search_line(
    objective: Objective, point: Pair, direction: Pair, value: float, slope: float, step: float
) -> tuple[float, Pair, Evaluation] | None:
    """Backtrack to the peak of a fitted parabola until Armijo's condition holds."""
    for _ in range(_MAX_TRIALS):
        trial = retract(point, direction, step)
        evaluation = objective(trial)
        kept = (evaluation[0] - value) / (step * slope)
        if kept >= _ARMIJO:
            return step, trial, evaluation
        step *= max(0.1, 0.5 / (1.0 - kept))
    return None


def maximize(
    objective: Objective,
    start: Pair,
    *,
    max_iter: int,
    tol: float,
    curvature: float = 0.0,
    basis_pace: float = 1.0,
) -> Ascent:
    """Climb by Riemannian conjugate gradient, with the hybrid Hestenes-Stiefel/Dai-Yuan rule.

    The first trial of each search is the peak implied by the curvature met on the last step, so
    most steps cost one evaluation. ``curvature`` is a guess for the first step, if one is known.
    ``basis_pace`` preconditions the ascent: it multiplies the basis's part of each gradient, and
    is best at the ratio of the curvature along the atoms to that along the basis.
    The ascent has converged when two steps in a row gain under ``tol`` times the total gain, or
    when no step gains at all.
    """
    point = start
    value, finish_gradient = objective(point)
    values = [value]
    previous: tuple[Pair, float, float, float] | None = None
    for _ in range(max_iter):
        gradient = make_tangent(point, finish_gradient())
        squared_norm = inner(gradient, gradient, basis_pace)
        if math.sqrt(squared_norm) <= 1e-12 * abs(value):
            return Ascent(point, np.array(values), True)
        if previous is None:
            direction = Pair(gradient.atoms.copy(), basis_pace * gradient.basis)
            slope = squared_norm
        else:
            # Against a tangent vector, the old vectors need no transport.
            old_gradient, old_slope, old_step, old_length = previous
            remaining = inner(gradient, direction)
            drop = old_slope - remaining
            curvature = drop / (old_step * old_length**2)
            change = squared_norm - max(inner(gradient, old_gradient, basis_pace), 0.0)
            beta = max(change, 0.0) / drop if drop > 0 else 0.0
            if squared_norm + beta * remaining <= 0:
                beta = 0.0
            turn_direction(point.atoms, direction.atoms, beta, gradient.atoms)
            kept = beta * _horizontal(point.basis, direction.basis)
            direction.basis[:] = basis_pace * gradient.basis + kept
            slope = squared_norm + beta * remaining
        length = math.sqrt(inner(direction, direction, 1.0 / basis_pace))
        step = slope / (curvature * length**2) if curvature > 0 else 1.0 / length
        step = min(step, math.sqrt(len(point.atoms)) / length)  # About a radian per atom.
        found = _search_line(objective, point, direction, value, slope, step)
        if found is None:
            return Ascent(point, np.array(values), True)
        step, point, (value, finish_gradient) = found
        previous = gradient, slope, step, length
        values.append(value)
        if len(values) > 2 and value - values[-3] < tol * (value - values[0]):
            return Ascent(point, np.array(values), True)
    return Ascent(point, np.array(values), False)
