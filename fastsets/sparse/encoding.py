"""Sparse codes of samples on a dictionary of atoms."""

from typing import Any

import numpy as np

from fastsets._core.arrays import squared_lengths
from fastsets._core.blas_limit import single_threaded_blas
from fastsets._core.linalg.gram import gram_matrix, threaded_product
from fastsets.base import warn_unconverged
from fastsets.errors import InputError
from fastsets.parameters import COUNT, NON_NEGATIVE, NONE, POSITIVE, check_parameters
from fastsets.solvers.lasso.solver import (
    LassoResult,
    bounded_lasso_gram,
    lasso_gram,
    lasso_working_sets,
)
from fastsets.typing import Floats
from fastsets.validation import check_matrix, require_memory

LASSO_RULES = {"alpha": POSITIVE, "max_residual": NON_NEGATIVE | NONE}
_RULES = LASSO_RULES | {"alpha": POSITIVE | NONE, "max_iter": COUNT | NONE}

# The Gram matrix of more atoms would take over 2 GB.
_MOST_GRAM_ATOMS = 2**14
# Coding a sample without the Gram matrix costs about as much as this many of its rows.
_GRAM_ROWS_PER_SAMPLE = 250
# A Gram matrix of fewer products for each sample is quicker to make than to avoid.
_CHEAP_GRAM = 2**21


def encode(
    X: Floats,
    atoms: Floats,
    gram: Floats | None,
    *,
    alpha: float,
    max_residual: float | None,
    max_iter: int | None = None,
    n_jobs: int | None = None,
) -> LassoResult:
    """Do the work of :func:`sparse_encode` on checked input, with the atoms' ``gram`` if known.

    ``alpha`` is not used if ``max_residual`` is given.
    """

    options: dict[str, Any] = {"max_iter": max_iter, "n_jobs": n_jobs}
    if gram is None:
        few = len(X) == 1 or _GRAM_ROWS_PER_SAMPLE * len(X) < len(atoms)
        few = few and len(atoms) * atoms.size > _CHEAP_GRAM * len(X)
        if few or len(atoms) > _MOST_GRAM_ATOMS:
            return lasso_working_sets(X, atoms, alpha, max_residual, **options)
        gram = gram_matrix(atoms, n_jobs)
    products = threaded_product(X, atoms.T, n_jobs)
    if max_residual is None:
        return lasso_gram(gram, products, alpha, overwrite=True, **options)
    lengths = squared_lengths(X)
    return bounded_lasso_gram(gram, products, lengths, max_residual, overwrite=True, **options)


@single_threaded_blas()
def sparse_encode(
    X: Any,
    dictionary: Any,
    *,
    alpha: float | None = None,
    max_residual: float | None = None,
    max_iter: int | None = None,
    n_jobs: int | None = None,
) -> Floats:
    """Write each sample as a sparse combination of atoms.

    With ``alpha``, a sample's code ``c`` minimises ``|x - c D|^2 / 2 + alpha |c|_1``. With
    ``max_residual``, it minimises ``|c|_1`` subject to ``|x - c D| <= max_residual``; a sample
    that no code brings so close gets its least-squares code. Give exactly one of the two.

    Parameters
    ----------
    X : array of shape (n_samples, n_features)
    dictionary : array of shape (n_atoms, n_features)
        The atoms, used as given. They may be repeated, opposite or zero.
    alpha : float, optional
    max_residual : float, optional
    max_iter : int, optional
        The most atoms that one code may try; by default ``1000 + 20 n_atoms``.
    n_jobs : int, optional
        Threads.

    Returns
    -------
    array of shape (n_samples, n_atoms)

    Examples
    --------
    >>> sparse_encode([[3.0, 0.1]], [[1, 0], [0, 1], [0.6, 0.8]], alpha=0.5)
    array([[2.5, 0. , 0. ]])
    >>> sparse_encode([[3.0, 0.0]], [[1, 0], [0, 1]], max_residual=1).round(6)
    array([[2., 0.]])
    """
    options: dict[str, Any] = {"max_residual": max_residual, "max_iter": max_iter, "n_jobs": n_jobs}
    check_parameters(_RULES, alpha=alpha, **options)
    if (alpha is None) == (max_residual is None):
        raise InputError(
            f"Give exactly one of alpha and max_residual, got {alpha!r} and {max_residual!r}."
        )
    X, atoms = check_matrix(X), check_matrix(dictionary, "dictionary")
    if X.shape[1] != atoms.shape[1]:
        raise InputError(
            f"X has {X.shape[1]} features, but the dictionary's atoms, which are its rows, have "
            f"{atoms.shape[1]}."
        )
    require_memory(8 * len(X) * len(atoms), f"The codes of {len(X)} samples on {len(atoms)} atoms")
    result = encode(X, atoms, None, alpha=alpha or 0.0, **options)
    warn_unconverged(int(np.count_nonzero(~result.converged)), len(X))
    return result.codes
