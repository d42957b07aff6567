"""The lasso in Gram form, by an active-set method that skips the regularisation path.

The active atoms always correlate with the residual by exactly ``alpha``. Each step lets in the
atom that exceeds this most, and lets out any whose weight reaches zero on the way. It is the
dual method of Goldfarb and Idnani applied to the lasso's dual, a projection on a polytope, so
the objective falls at every step and linearly dependent atoms need no special case.
"""

import math
from typing import NamedTuple

import numpy as np

from fastsets._core.alignment import aligned_zeros
from fastsets._core.compiler import inner, jit
from fastsets.solvers.lasso._kernels.atom_search import (
    N_CANDIDATES,
    correlate_residual,
    largest_magnitude,
    shortlist,
)
from fastsets.solvers.lasso._kernels.inverse_factor import (
    PADDING,
    append_row,
    delete_row,
    factor_size,
    solve,
)
from fastsets.typing import Bools, Floats, Ints

# Squared distances from the active atoms' span below this share of an atom's own are rounding.
_LEAST_PIVOT = 1e-14
# A full search multiplies (atoms x active atoms) numbers; beyond this a shortlist is cheaper.
_SHORTLIST_FROM = 4000
# A shortlist is spent once its worst excess has fallen to this share of the first.
_SPENT = 0.2
# About a tenth of a second, after which a call returns so that Ctrl-C is heard.
_WORK_PER_CALL = 2**29


class ActiveSet(NamedTuple):
    """The active atoms in the order of the factor's rows, and room to update them."""

    atoms: Ints
    weights: Floats
    signs: Floats
    factor: Floats
    right: Floats
    direction: Floats


class Search(NamedTuple):
    """A sample's and its residual's products with the atoms, and the problem on a shortlist."""

    products: Floats
    residual: Floats
    candidates: Ints
    gram: Floats
    correlations: Floats


def workspace(n_atoms: int) -> tuple[ActiveSet, Search]:
    """Allocate what :func:`solve_rows` needs; pages of the factor are touched only when used."""
    weights, signs, right, direction, products, residual = np.zeros((6, n_atoms + 2 * PADDING))
    atoms, candidates = np.zeros(n_atoms, np.int64), np.zeros(N_CANDIDATES, np.int64)
    short = aligned_zeros((n_atoms + 1, N_CANDIDATES))
    return (
        ActiveSet(atoms, weights, signs, np.empty(factor_size(n_atoms)), right, direction),
        Search(products, residual, candidates, short[1:], short[0]),
    )


@inner
def _project(active: ActiveSet, size: int, gram: Floats, atom: int) -> float:
    """Express an atom by the active ones, in ``direction``; return the squared remainder."""
    for i in range(size):
        active.right[i] = gram[atom, active.atoms[i]]
    return gram[atom, atom] - solve(active.factor, size, active.right, active.direction)


@inner
def _append(active: ActiveSet, size: int, atom: int, weight: float, pivot: float) -> int:
    append_row(active.factor, size, active.direction, pivot)
    active.atoms[size] = atom
    active.weights[size] = weight
    active.signs[size] = math.copysign(1.0, weight)
    return size + 1


@inner
def _advance(active: ActiveSet, size: int, step: float) -> tuple[int, float]:
    """Add ``step * direction`` to the weights, or the share of it that takes one to zero.

    That atom is removed. Return the new size and the share.
    """
    share, leaving = 1.0, size
    for i in range(size):
        room = max(active.weights[i] * active.signs[i], 0.0)
        fall = -step * active.direction[i] * active.signs[i]
        if fall * share > room:
            share, leaving = room / fall, i
    for i in range(size):
        active.weights[i] += share * step * active.direction[i]
    if leaving == size:
        return size, share
    delete_row(active.factor, size, leaving, active.direction)
    for i in range(leaving, size - 1):
        active.atoms[i] = active.atoms[i + 1]
        active.weights[i] = active.weights[i + 1]
        active.signs[i] = active.signs[i + 1]
    return size - 1, share


@inner
def _enter(active: ActiveSet, size: int, gram: Floats, atom: int, excess: float) -> int:
    """Grow an atom's weight until its signed ``excess`` of correlation over alpha is gone."""
    weight = 0.0
    while True:
        pivot = max(_project(active, size, gram, atom), _LEAST_PIVOT * gram[atom, atom])
        step = excess / pivot
        remaining, share = _advance(active, size, -step)
        weight += share * step
        if remaining == size:
            return _append(active, size, atom, weight, pivot)
        size = remaining
        excess *= 1.0 - share


@inner
def _settle(active: ActiveSet, size: int, residual: Floats, alpha: float) -> int:
    """Bring the active atoms' correlations with the residual to alpha, letting none in."""
    left = 1.0
    while True:
        for i in range(size):
            active.right[i] = residual[active.atoms[i]] - alpha * active.signs[i]
        solve(active.factor, size, active.right, active.direction)
        remaining, share = _advance(active, size, left)
        if remaining == size:
            return size
        size = remaining
        left *= 1.0 - share


@inner
def _enter_shortlist(
    active: ActiveSet, size: int, search: Search, gram: Floats, correlations: Floats, alpha: float
) -> tuple[int, int]:
    """Take steps among the most promising atoms only; return the size and the number of steps."""
    candidates, residual = search.candidates, search.residual
    shortlist(residual, len(gram), candidates)
    for j in range(N_CANDIDATES):
        search.correlations[j] = correlations[candidates[j]]
    copied, steps, enough = 0, 0, 0.0
    while steps < N_CANDIDATES:
        for i in range(copied, size):
            atom = active.atoms[i]
            for j in range(N_CANDIDATES):
                search.gram[atom, j] = gram[atom, candidates[j]]
        correlate_residual(
            search.gram, search.correlations, active.atoms, active.weights, size, residual
        )
        best = largest_magnitude(residual, len(candidates))
        excess = abs(residual[best]) - alpha
        if not excess > enough or _is_active(active, size, candidates[best]):
            break
        enough = max(enough, _SPENT * excess)
        size = _enter(active, size, gram, candidates[best], math.copysign(excess, residual[best]))
        copied, steps = size - 1, steps + 1
    return size, max(steps, 1)


@inner
def _is_active(active: ActiveSet, size: int, atom: int) -> bool:
    found = False
    for i in range(size):
        found |= active.atoms[i] == atom
    return found


@inner
def _descend(
    active: ActiveSet,
    size: int,
    search: Search,
    gram: Floats,
    correlations: Floats,
    alpha: float,
    rounding: float,
    steps_left: int,
) -> tuple[int, int]:
    """Solve from any active set; return its size and the steps left, negative if too few."""
    n_atoms, residual = len(gram), search.residual
    tolerance = 1e-9 * alpha + rounding
    while True:
        correlate_residual(gram, correlations, active.atoms, active.weights, size, residual)
        drift = 0.0
        for i in range(size):
            drift = max(drift, abs(residual[active.atoms[i]] - alpha * active.signs[i]))
        best = largest_magnitude(residual, n_atoms)
        excess = abs(residual[best]) - alpha
        if drift <= tolerance and excess <= 2.0 * tolerance:
            return size, steps_left
        if steps_left <= 0 or not math.isfinite(excess):
            return size, -1
        steps = 1
        if drift > tolerance:
            size = _settle(active, size, residual, alpha)
            # Drift that keeps coming back is the rounding error of ill-conditioned atoms.
            tolerance = min(2.0 * tolerance, 1e-6 * alpha + 1e3 * rounding)
        elif n_atoms > 3 * N_CANDIDATES and n_atoms * size > _SHORTLIST_FROM:
            for i in range(size):
                residual[active.atoms[i]] = 0.0
            size, steps = _enter_shortlist(active, size, search, gram, correlations, alpha)
        else:
            size = _enter(active, size, gram, best, math.copysign(excess, residual[best]))
        steps_left = max(steps_left - steps, 0)


@inner
def _squared_penalty(
    active: ActiveSet, size: int, correlations: Floats, alpha: float, wanted: float
) -> float:
    """Return the squared penalty at which this active set lowers ``|x|^2`` by ``wanted``.

    On a fixed active set the squared residual is a constant plus ``alpha^2 s' inv(G) s``.
    """
    explained = 0.0
    for i in range(size):
        explained += active.weights[i] * (correlations[active.atoms[i]] + alpha * active.signs[i])
        active.right[i] = active.signs[i]
    slope = solve(active.factor, size, active.right, active.direction)
    return alpha * alpha + (explained - wanted) / slope


@jit(_nrt=False)
def solve_rows(
    active: ActiveSet,
    search: Search,
    gram: Floats,
    correlations: Floats,
    alpha: float,
    wanted: Floats,
    starts: Floats,
    max_iter: int,
    codes: Floats,
    n_iter: Ints,
    converged: Bools,
) -> int:
    """Solve one lasso for each row of ``correlations``; return how many were done in this call.

    ``starts`` and ``wanted`` may be empty, and ``codes`` may share memory with ``correlations``.
    With ``wanted``, a row's penalty is the largest that lowers its squared residual by that much,
    and ``alpha`` is the least penalty, as a share of the one that gives a zero code.
    """
    n_atoms, work = len(gram), 0
    for row in range(len(codes)):
        products = search.products
        for atom in range(n_atoms):
            products[atom] = correlations[row, atom]
        for atom in range(n_atoms):
            codes[row, atom] = 0.0
        top = abs(products[largest_magnitude(products, n_atoms)])
        size = np.int64(0)
        for atom in range(n_atoms if len(starts) else 0):
            if starts[row, atom] != 0.0:
                pivot = _project(active, size, gram, atom)
                if pivot > 1e-8 * gram[atom, atom]:
                    size = _append(active, size, atom, starts[row, atom], pivot)
        bounded = len(wanted) > 0
        low, high, penalty, left = 0.0, top, 0.1 * top if bounded else alpha, max_iter
        while not bounded or (wanted[row] > 0.0 and top > 0.0):
            size, left = _descend(active, size, search, gram, products, penalty, 1e-14 * top, left)
            if not bounded or left < 0:
                break
            # Jump to the answer for this active set, safeguarded by bisection.
            squared = _squared_penalty(active, size, products, penalty, wanted[row])
            guess = max(math.sqrt(max(squared, 0.0)), 0.1 * penalty, alpha * top)
            low, high = (penalty, high) if guess > penalty else (low, penalty)
            if not min(abs(guess - penalty), high - low) > 1e-9 * penalty:
                break
            penalty = guess if low < guess < high else 0.5 * (low + high)
        for i in range(size):
            if active.weights[i] * active.signs[i] > 0.0:
                codes[row, active.atoms[i]] = active.weights[i]
        n_iter[row], converged[row] = max_iter - max(left, 0), left >= 0
        work += (n_iter[row] + size) * size * (size + n_atoms // 8)
        if work > _WORK_PER_CALL:
            return row + 1
    return len(codes)
