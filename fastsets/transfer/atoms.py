"""Starting dictionaries, and the best atoms in the unit ball for given codes.

With ``squares = A'A`` and ``products = A'X``, the atoms ``D`` minimise
``tr(D' squares D) / 2 - tr(D' products)`` subject to ``|D_j| <= 1``.
"""

import numpy as np
import scipy.linalg

from fastsets._core.arrays import squared_lengths, unit_rows
from fastsets._core.threads import chunks
from fastsets.solvers.kmeans import kmeans
from fastsets.transfer._kernels.coding import add_moments, cycle_atoms
from fastsets.typing import Floats
from fastsets.validation import require_memory

_MAX_PASSES = 1000
_MAX_NEWTON_STEPS = 100


def starting_atoms(X: Floats, n_atoms: int, init: str, rng: np.random.Generator) -> Floats:
    """Return unit atoms: k-means centres, or centred uniform noise.

    A dictionary too large to learn is refused here, before any time is spent on it.
    """
    if init == "kmeans":
        n_atoms = min(n_atoms, len(X))
    n_values = int(n_atoms) * (3 * len(X) + 5 * int(n_atoms) + 3 * X.shape[1])
    require_memory(8 * n_values, f"Coding {len(X)} samples on {n_atoms} atoms")
    if init == "kmeans":
        return unit_rows(kmeans(X, n_atoms, random_state=int(rng.integers(2**31)))[0])
    noise = rng.random((n_atoms, X.shape[1]))
    return unit_rows(noise - noise.mean(axis=1, keepdims=True))


def moments(codes: Floats, X: Floats) -> tuple[Floats, Floats]:
    """Return ``squares`` and ``products``."""
    n_atoms, sample = codes.shape[1], codes[:: len(codes) // 64 + 1]
    if np.count_nonzero(sample) > 0.12 * sample.size:
        return codes.T @ codes, codes.T @ X
    squares, products = np.zeros((n_atoms, n_atoms)), np.zeros((n_atoms, X.shape[1]))
    for rows in chunks(len(X), 4096):
        add_moments(codes[rows], X[rows], squares, products)
    return squares, products


def coordinate_descent(atoms: Floats, squares: Floats, products: Floats, tol: float) -> bool:
    """Update one atom at a time, in place; return whether a pass moved none by over ``tol``."""
    return any(cycle_atoms(atoms, squares, products) <= tol for _ in range(_MAX_PASSES))


def lagrange_dual(atoms: Floats, squares: Floats, products: Floats, tol: float) -> bool:
    """Update the used atoms in place by projected Newton on the dual; return if it converged.

    For multipliers ``m >= 0`` the atoms are ``inv(squares + diag(m)) products``, and the best
    ``m`` minimises ``tr(products' atoms) + sum(m)`` (Lee et al., NIPS 2006).
    """
    used = np.flatnonzero(np.diag(squares))
    if len(used) == 0:
        return True
    squares, products = squares[np.ix_(used, used)], products[used]
    # Just above zero, so that the system stays definite when codes are linearly dependent.
    floor = 1e-10 * np.diag(squares)

    def evaluate(multipliers: Floats) -> tuple[float, Floats, Floats]:
        factor = scipy.linalg.cho_factor(squares + np.diag(multipliers))
        inverse = scipy.linalg.cho_solve(factor, np.eye(len(used)))
        solution = scipy.linalg.cho_solve(factor, products)
        return float(np.vdot(products, solution) + multipliers.sum()), solution, inverse

    multipliers = np.maximum(np.sqrt(squared_lengths(products - squares @ atoms[used])), floor)
    value, solution, inverse = evaluate(multipliers)
    converged = False
    for _ in range(_MAX_NEWTON_STEPS):
        gradient = 1.0 - squared_lengths(solution)
        free = (multipliers > floor) | (gradient < 0)
        if converged := bool(np.abs(gradient[free]).max(initial=0.0) <= tol):
            break
        hessian = 2.0 * (solution @ solution.T) * inverse
        # A multiplier that its own curvature would send past the floor takes no Newton step.
        free &= gradient < (multipliers - floor) * np.diag(hessian)
        step = floor - multipliers
        step[free] = np.linalg.lstsq(hessian[np.ix_(free, free)], -gradient[free])[0]
        for share in 0.5 ** np.arange(40):
            trial = np.maximum(multipliers + share * step, floor)
            if (outcome := evaluate(trial))[0] <= value * (1.0 + 1e-14):
                break
        multipliers, (value, solution, inverse) = trial, outcome
    atoms[used] = solution / np.sqrt(np.maximum(squared_lengths(solution), 1.0))[:, None]
    return converged


DICTIONARY_SOLVERS = {"coordinate": coordinate_descent, "lagrange-dual": lagrange_dual}
