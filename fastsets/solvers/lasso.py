"""Many lassos that share one Gram matrix."""

from typing import NamedTuple

import numpy as np

from fastsets.kernels.lasso import solve_rows, workspace
from fastsets.kernels.runtime import chunks, thread_map
from fastsets.typing import Bools, Floats, Ints
from fastsets.validation import readonly

# Where no code comes close enough, this share of the largest useful penalty gives least squares.
_LEAST_PENALTY = 1e-8


class LassoResult(NamedTuple):
    """Codes ``(n_samples, n_atoms)``, with each one's number of steps and whether it is optimal."""

    codes: Floats
    n_iter: Ints
    converged: Bools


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
        raise ValueError(f"Correlations {shape} do not fit the Gram matrix {gram.shape} or start.")
    codes = correlations if overwrite else np.empty(shape)
    starts = readonly(np.empty((0, n_atoms)) if start is None else start)
    gram, correlations, wanted = readonly(gram), readonly(correlations), readonly(wanted)
    result = LassoResult(codes, np.empty(n_samples, np.int64), np.empty(n_samples, bool))
    cap = 1000 + 20 * n_atoms if max_iter is None else int(max_iter)

    def solve_some(rows: slice) -> slice:
        problem = gram, correlations[rows], float(alpha), wanted[rows], starts[rows], cap
        active, search = workspace(n_atoms)
        outputs = codes[rows], result.n_iter[rows], result.converged[rows]
        done = solve_rows(active, search, *problem, *outputs)
        return slice(rows.start + done, rows.stop)

    if n_samples == 1:  # Sharing out the work would take longer than a small problem does.
        solve_some(slice(0, 1))
        return result
    pending = chunks(n_samples, min(max(2**14 // n_atoms, 12), 512))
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
    return _solve(gram, correlations, alpha, np.empty(0), start, max_iter, overwrite, n_jobs)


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
    wanted = np.reshape(squared_lengths, len(correlations)) - max_residual**2
    return _solve(gram, correlations, _LEAST_PENALTY, wanted, None, max_iter, overwrite, n_jobs)
