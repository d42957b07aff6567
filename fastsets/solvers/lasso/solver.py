"""Many lassos on one dictionary, with or without its Gram matrix."""

from typing import NamedTuple

import numpy as np

from fastsets._core.alignment import aligned
from fastsets._core.threads import chunks, thread_map
from fastsets.errors import InputError
from fastsets.solvers.lasso._kernels.active_set import solve_rows, workspace
from fastsets.solvers.lasso._kernels.working_set import grow
from fastsets.typing import Bools, Floats, Ints
from fastsets.validation import readonly

# Where no code comes close enough, this share of the largest useful penalty gives least squares.
_LEAST_PENALTY = 1e-8
# Unused atoms leave the working set for this many rounds. After that it only grows, so solves end.
_PRUNED_ROUNDS = 3
_NOTHING, _NO_ROWS = readonly(np.empty(0)), readonly(np.empty((0, 0)))


class LassoResult(NamedTuple):
    """Codes ``(n_samples, n_atoms)``, with each one's number of steps and whether it is optimal."""

    codes: Floats
    n_iter: Ints
    converged: Bools


def _step_cap(max_iter: int | None, n_atoms: int) -> int:
    return 1000 + 20 * n_atoms if max_iter is None else int(max_iter)


def _solve(
    gram: Floats,
    correlations: Floats,
    alpha: float,
    wanted: Floats,
    start: Floats | None,
    max_iter: int | None,
    overwrite: bool,
    n_jobs: int | None,
) -> LassoResult:
    n_samples, n_atoms = shape = correlations.shape
    if gram.shape != (n_atoms, n_atoms) or (start is not None and start.shape != shape):
        raise InputError(f"Correlations {shape} do not fit the Gram matrix {gram.shape} or start.")
    codes = correlations if overwrite else np.empty(shape)
    starts = _NO_ROWS if start is None else readonly(start)
    # With fewer samples, a copy would cost more than it saves.
    gram = readonly(aligned(gram) if 4 * n_samples >= n_atoms else gram)
    correlations = readonly(correlations)
    result = LassoResult(codes, np.empty(n_samples, np.int64), np.empty(n_samples, bool))
    cap = _step_cap(max_iter, n_atoms)

    def solve_some(rows: slice) -> slice:
        problem = gram, correlations[rows], float(alpha), wanted[rows], starts[rows], cap
        active, search = workspace(n_atoms)
        outputs = codes[rows], result.n_iter[rows], result.converged[rows]
        done = solve_rows(active, search, *problem, *outputs)
        return slice(rows.start + done, rows.stop)

    if n_samples == 1:  # Sharing out the work would take longer than a small problem does.
        solve_some(slice(0, 1))
        return result
    size = min(max(2**14 // n_atoms, 12), 512)
    # On many atoms, even a few dense codes are worth sharing out.
    pending = chunks(n_samples, size if n_atoms < 256 else min(size, max(n_samples // 16, 4)))
    while pending:
        pending = [r for r in thread_map(solve_some, pending, n_jobs) if r.start < r.stop]
    return result


def lasso_gram(
    gram: Floats,
    correlations: Floats,
    alpha: float,
    *,
    start: Floats | None = None,
    max_iter: int | None = None,
    overwrite: bool = False,
    n_jobs: int | None = None,
) -> LassoResult:
    """Minimise ``c G c' / 2 - c b' + alpha |c|_1`` for each row ``b`` of ``correlations``.

    Values are not checked, and no warning is given.

    Parameters
    ----------
    gram : array of shape (n_atoms, n_atoms)
        ``D D'`` or a kernel matrix: positive semidefinite, and possibly singular.
    correlations : array of shape (n_samples, n_atoms)
        ``X D'``.
    alpha : float
        The penalty.
    start : array of shape (n_samples, n_atoms), optional
        Codes of a nearby problem to start from.
    max_iter : int, optional
        The most steps for one code; by default ``1000 + 20 n_atoms``.
    overwrite : bool
        Whether to write the codes over ``correlations``, which must then be float64 in C order.
    n_jobs : int, optional
        Threads.

    Examples
    --------
    >>> lasso_gram(np.eye(3), np.array([[2.0, -1.0, 0.2]]), 0.5).codes
    array([[ 1.5, -0.5,  0. ]])
    """
    return _solve(gram, correlations, alpha, _NOTHING, start, max_iter, overwrite, n_jobs)


def bounded_lasso_gram(
    gram: Floats,
    correlations: Floats,
    squared_lengths: Floats,
    max_residual: float,
    *,
    max_iter: int | None = None,
    overwrite: bool = False,
    n_jobs: int | None = None,
) -> LassoResult:
    """Minimise ``|c|_1`` subject to ``|x - c D| <= max_residual``, given each ``|x|^2``.

    A sample that no code brings so close gets its least-squares code of smallest l1 norm. The
    other parameters are those of :func:`lasso_gram`.
    """
    wanted = readonly(np.reshape(squared_lengths, len(correlations)) - max_residual**2)
    return _solve(gram, correlations, _LEAST_PENALTY, wanted, None, max_iter, overwrite, n_jobs)


def lasso_working_sets(
    X: Floats,
    atoms: Floats,
    alpha: float,
    max_residual: float | None,
    *,
    max_iter: int | None = None,
    n_jobs: int | None = None,
) -> LassoResult:
    """Code each sample on a few atoms, adding those that break the optimality conditions.

    ``X`` and ``atoms`` are C-ordered float64. The problem is that of :func:`lasso_gram` or,
    given ``max_residual``, of :func:`bounded_lasso_gram`, but no whole Gram matrix is formed.
    """
    shape = len(X), len(atoms)
    result = LassoResult(np.zeros(shape), np.zeros(len(X), np.int64), np.ones(len(X), bool))
    bounded = max_residual is not None
    level, penalty = (0.0, _LEAST_PENALTY) if bounded else (float(alpha), float(alpha))

    def solve_one(row: int) -> None:
        sample, wanted = X[row], _NOTHING
        if max_residual is not None:
            wanted = readonly(np.array([sample @ sample - max_residual**2]))
        chosen, gram, code = np.empty(0, np.int64), _NO_ROWS, np.empty((1, 0))
        steps, converged = np.empty(1, np.int64), result.converged[row : row + 1]
        room = n_rounds = 0
        while converged[0]:
            prune = not bounded and n_rounds <= _PRUNED_ROUNDS
            n_new, larger, gram, rows = grow(atoms, sample, level, chosen, gram, code, prune)
            if not n_new:
                break
            chosen, code, n_rounds = larger, np.empty((1, len(larger))), n_rounds + 1
            if len(chosen) > room:
                active, search = workspace(room := 2 * len(chosen))
            # The solver reads zeros past the last atom, where a larger set has left values.
            search.products[len(chosen) :] = search.residual[len(chosen) :] = 0.0
            gram.flags.writeable = rows.flags.writeable = False
            start, cap = _NO_ROWS if bounded else rows[1:], _step_cap(max_iter, len(chosen))
            problem = gram, rows[:1], penalty, wanted, start, cap
            solve_rows(active, search, *problem, code, steps, converged)
            result.n_iter[row] += steps[0]
        result.codes[row, chosen] = code[0]

    thread_map(solve_one, range(len(X)), n_jobs)
    return result
