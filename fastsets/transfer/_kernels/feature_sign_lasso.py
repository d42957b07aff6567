"""Feature-sign search (Lee, Battle, Raina and Ng, NIPS 2006)."""

import numpy as np

from fastsets._core.compiler import inner, jit
from fastsets._core.linalg.small import backward_solve, cholesky, forward_solve
from fastsets.typing import Floats, Ints

# Keeps the system solvable when the active atoms are dependent.
_RIDGE = 1e-12
_TOLERANCE = 1e-9


@inner
def _line_search(
    code: Floats, active: Ints, size: int, step: Floats, slope: float, curve: float, alpha: float
) -> None:
    """Move along ``step`` to its end or to the sign change on the way that costs least.

    The smooth part of the objective changes by ``slope t + curve t^2 / 2``.
    """
    best, least, vanishing = 1.0, np.inf, -1
    for candidate in range(size + 1):
        share = -code[active[candidate]] / step[candidate] if candidate < size else 1.0
        if 0.0 < share <= 1.0:
            cost = share * (slope + 0.5 * share * curve)
            for p in range(size):
                cost += alpha * abs(code[active[p]] + share * step[p])
            if cost < least:
                best, least, vanishing = share, cost, candidate
    for p in range(size):
        code[active[p]] = 0.0 if p == vanishing else code[active[p]] + best * step[p]


@jit
def feature_sign(gram: Floats, shift: float, linear: Floats, code: Floats, alpha: float) -> bool:
    """Minimise ``c (gram + shift I) c' / 2 - linear c' + alpha |c|_1`` in place, from ``code``.

    Returns whether the optimality conditions were met.
    """
    n_atoms = len(code)
    active = np.empty(n_atoms, np.int64)
    gradient = np.empty(n_atoms)
    step = np.empty(n_atoms)
    factor = np.empty((n_atoms, n_atoms))
    for _ in range(1000 + 20 * n_atoms):
        size = np.int64(0)
        for j in range(n_atoms):
            gradient[j] = shift * code[j] - linear[j]
        for atom in range(n_atoms):
            if code[atom] != 0.0:
                active[size] = atom
                size += 1
                for j in range(n_atoms):
                    gradient[j] += code[atom] * gram[atom, j]
        tolerance = _TOLERANCE * (1.0 + shift)
        settled = True
        for p in range(size):
            step[p] = -gradient[active[p]] - (alpha if code[active[p]] > 0.0 else -alpha)
            settled &= abs(step[p]) <= tolerance
        if settled:
            newcomer, steepest = -1, alpha + tolerance
            for atom in range(n_atoms):
                if code[atom] == 0.0 and abs(gradient[atom]) > steepest:
                    newcomer, steepest = atom, abs(gradient[atom])
            if newcomer < 0:
                return True
            active[size] = newcomer
            step[size] = steepest - alpha if gradient[newcomer] < 0.0 else alpha - steepest
            size += 1
        for p in range(size):
            for q in range(p + 1):
                factor[p, q] = gram[active[p], active[q]]
            factor[p, p] += shift + _RIDGE
        if not cholesky(factor, size):
            return False
        forward_solve(factor, step, size)
        curve = 0.0
        for p in range(size):
            curve += step[p] * step[p]
        backward_solve(factor, step, size)
        slope = 0.0
        for p in range(size):
            slope += gradient[active[p]] * step[p]
        _line_search(code, active, size, step, slope, curve, alpha)
    return False
