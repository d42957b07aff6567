"""Plain dictionary learning, without labels."""

from typing import Any

import numpy as np

from fastsets._core.blas_limit import single_threaded_blas
from fastsets.parameters import COUNT, check_parameters, draw_seed
from fastsets.transfer.atoms import starting_atoms
from fastsets.transfer.base import RULES
from fastsets.transfer.coding import Coding, Solver
from fastsets.typing import Seed
from fastsets.validation import check_matrix


@single_threaded_blas()
def learn_dictionary(
    X: Any,
    n_atoms: int,
    *,
    alpha: float,
    n_iter: int = 10,
    init: str = "kmeans",
    random_state: Seed = 0,
) -> Coding:
    """Lower ``|X - A D|^2 / 2 + alpha |A|_1`` over codes ``A`` and atoms ``|D_j| <= 1`` in turn.

    Parameters
    ----------
    X : array of shape (n_samples, n_features)
        The rows to represent, used as given.
    n_atoms : int
        The size of the dictionary. K-means gives no more atoms than there are distinct rows.
    alpha : float
        The l1 penalty; 0.1 to 0.2 suits rows of unit length.
    n_iter : int
        How many times to solve for the codes and then for the atoms.
    init : "kmeans" or "random"
        The starting dictionary.
    random_state : int, RandomState or None
        Seeds the start.

    Returns
    -------
    Coding
        A named tuple of ``dictionary`` ``(n_atoms, n_features)``, the ``codes``
        ``(n_samples, n_atoms)`` that it was last fitted to, the ``objective`` after each
        iteration, and ``n_unconverged``, the number of inner solves that hit their cap.

    Examples
    --------
    >>> result = learn_dictionary([[2.0, 0.0], [0.0, 1.0]], 2, alpha=0.1)
    >>> result.codes @ result.dictionary
    array([[1.9, 0. ],
           [0. , 0.9]])
    """
    check_parameters(
        RULES | {"n_atoms": COUNT},
        n_atoms=n_atoms,
        alpha=alpha,
        n_iter=n_iter,
        init=init,
        random_state=random_state,
    )
    X, rng = check_matrix(X), np.random.default_rng(draw_seed(random_state))
    atoms = starting_atoms(X, n_atoms, init, rng)
    return Solver(alpha, tol=1e-3).alternate(X, atoms, n_iter, rng)
