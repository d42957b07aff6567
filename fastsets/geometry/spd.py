"""Geometry of dense symmetric positive definite (SPD) matrices."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self

import numpy as np

from fastsets.base import warn_unconverged
from fastsets.errors import InputError
from fastsets.geometry.spectral import (
    factor_logs,
    factorize,
    in_parts,
    log_partners,
    logarithms,
    map_eigenvalues,
)
from fastsets.parameters import COUNT, POSITIVE, check_parameters, one_of
from fastsets.typing import Floats, Ints
from fastsets.validation import check_floats, require_memory

METRIC = one_of("riemann", "logeuclid")
_RULES = {"metric": METRIC, "tol": POSITIVE, "max_iter": COUNT}
_TOL, _MAX_ITER = 1e-8, 50


def check_symmetric(matrices: Any, name: str, ndims: tuple[int, ...] = (3,)) -> Floats:
    """Convert square matrices that are symmetric to single precision, and make them exactly so."""
    layout = " or ".join({2: "(d, d)", 3: "(n_matrices, d, d)"}[ndim] for ndim in ndims)
    array = check_floats(matrices, name, ndims, layout)
    if array.shape[-1] != array.shape[-2]:
        raise InputError(f"{name} must have shape {layout}, got {array.shape}.")
    if np.array_equal(array, array.mT):
        return array
    skew = array - array.mT
    crooked = np.einsum("...ij,...ij", skew, skew) > 1e-10 * np.einsum("...ij,...ij", array, array)
    if crooked.any():
        where = f"Matrix {np.argmax(crooked)} of " if array.ndim == 3 else ""
        raise InputError(f"{where}{name} is not symmetric.")
    skew *= -0.5
    skew += array
    return skew


def _times(factors: Floats, matrix: Floats) -> Floats:
    return (factors.reshape(-1, len(matrix)) @ matrix).reshape(factors.shape)


def _mean_log(factors: Floats) -> tuple[Floats, Floats]:
    """Return the mean of ``log(F' F)``, and the ``log_partners`` of the factors."""
    size = factors.shape[1]
    partners = in_parts(lambda part: log_partners(factors[part], repeated=True), factors)
    # Unlike the operator, np.dot lets other threads run however small its result is.
    total = np.dot(partners.reshape(-1, size).T, factors.reshape(-1, size))
    return total / len(factors), partners


@lru_cache(maxsize=8)
def _triangle(size: int) -> tuple[Ints, Floats]:
    """Return the flat places of the upper triangle's entries, and their weights."""
    rows, columns = np.triu_indices(size)
    return rows * size + columns, np.where(rows == columns, 1.0, np.sqrt(2.0))


def upper_triangles(symmetric: Floats) -> Floats:
    """Flatten symmetric matrices so that inner products are kept, ``(n, d (d + 1) / 2)``."""
    places, weights = _triangle(symmetric.shape[-1])
    return symmetric.reshape(len(symmetric), -1).take(places, axis=1) * weights


@dataclass(frozen=True)
class TangentSpace:
    """Coordinates at a reference ``G``, for checked matrices.

    ``origin`` is ``G^(-1/2)`` for the Riemannian metric and ``log G`` for the log-Euclidean one.
    """

    metric: str
    origin: Floats
    n_iter: int = 0
    converged: bool = True

    @classmethod
    def at(cls, reference: Floats, metric: str) -> Self:
        """Return the tangent space at a given matrix."""
        log = logarithms(reference[None], "reference")[0]
        return cls(metric, map_eigenvalues(np.exp, -0.5 * log) if metric == "riemann" else log)

    @classmethod
    def at_mean(
        cls, matrices: Floats, metric: str, tol: float = _TOL, max_iter: int = _MAX_ITER
    ) -> tuple[Self, Floats]:
        """Return the tangent space at the mean of ``matrices``, and their vectors in it."""
        if metric == "logeuclid":
            logs = logarithms(matrices, "matrices")
            origin = logs.mean(axis=0)
            return cls(metric, origin), upper_triangles(logs - origin)
        factors = factorize(matrices, "matrices")
        whitener = np.linalg.inv(np.linalg.cholesky(matrices.mean(axis=0))).T
        factors = _times(factors, whitener)
        (gradient, partners), step, n_iter = _mean_log(factors), 1.0, 0
        while not (converged := np.vdot(gradient, gradient) < tol**2) and n_iter < max_iter:
            move = map_eigenvalues(np.exp, -0.5 * step * gradient)
            factors, whitener = _times(factors, move), whitener @ move
            old, (gradient, partners) = gradient, _mean_log(factors)
            # Barzilai-Borwein: the gradient's change over the last step sets the next step.
            drop = max(float(np.vdot(old - gradient, old)), 1e-300)
            step = min(max(step * float(np.vdot(old, old)) / drop, 0.05), 1.0)
            n_iter += 1
        # The whitener is G^(-1/2) times a rotation, which is taken out of the factors too.
        left, values, right = np.linalg.svd(whitener)
        rotation = (left @ right).T
        logs = _times(partners, rotation).mT @ _times(factors, rotation)
        return cls(metric, (left * values) @ left.T, n_iter, bool(converged)), upper_triangles(logs)

    @property
    def reference(self) -> Floats:
        """The matrix ``G``."""
        function = np.exp if self.metric == "logeuclid" else lambda values: values**-2.0
        return map_eigenvalues(function, self.origin)

    def vectors(self, matrices: Floats, name: str = "matrices") -> Floats:
        """Return the coordinates of ``matrices``."""
        if matrices.shape[1:] != self.origin.shape:
            raise InputError(
                f"{name} holds matrices of shape {matrices.shape[1:]}, but the reference has "
                f"shape {self.origin.shape}."
            )
        if self.metric == "logeuclid":
            return upper_triangles(logarithms(matrices, name) - self.origin)

        def task(part: slice) -> Floats:
            factors = _times(factorize(matrices, name, part), self.origin)
            return upper_triangles(factor_logs(factors))

        return in_parts(task, matrices, len(self.origin) * (len(self.origin) + 1) // 2)


def spd_log(matrices: Any) -> Floats:
    """Return the logarithm ``U log(L) U'`` of each SPD matrix ``U L U'``.

    Parameters
    ----------
    matrices : array of shape (d, d) or (n_matrices, d, d)

    Examples
    --------
    >>> spd_log([[1.0, 0.0], [0.0, np.e]]).diagonal().round(6) + 0
    array([0., 1.])
    """
    array = check_symmetric(matrices, "matrices", (2, 3))
    return logarithms(array.reshape(-1, *array.shape[-2:]), "matrices").reshape(array.shape)


def spd_exp(matrices: Any) -> Floats:
    """Return the exponential of each symmetric matrix; the inverse of :func:`spd_log`.

    Parameters
    ----------
    matrices : array of shape (d, d) or (n_matrices, d, d)

    Examples
    --------
    >>> spd_exp(spd_log([[2.0, 1.0], [1.0, 3.0]]))
    array([[2., 1.],
           [1., 3.]])
    """
    array = check_symmetric(matrices, "matrices", (2, 3))
    stack = array.reshape(-1, *array.shape[-2:])
    with np.errstate(over="ignore", invalid="ignore"):
        result = in_parts(lambda part: map_eigenvalues(np.exp, stack[part]), stack)
    if not np.isfinite(result).all():
        raise InputError("The exponential overflows: matrices has an eigenvalue above 709.")
    return result.reshape(array.shape)


def spd_mean(
    matrices: Any, *, metric: str = "riemann", tol: float = _TOL, max_iter: int = _MAX_ITER
) -> Floats:
    """Return the matrix ``G`` with the least sum of squared distances to SPD ``matrices``.

    Parameters
    ----------
    matrices : array of shape (n_matrices, d, d)
    metric : {"riemann", "logeuclid"}, default="riemann"
        The affine-invariant distance ``|log(G^(-1/2) S G^(-1/2))|``, or ``|log S - log G|``.
    tol : float, default=1e-8
        The Riemannian mean is iterated until the mean tangent vector is shorter than this.
    max_iter : int, default=50
        Reaching this many rounds gives a ``ConvergenceWarning``.

    Examples
    --------
    >>> spd_mean([np.eye(2), np.diag([4.0, 9.0])]).diagonal()
    array([2., 3.])
    """
    check_parameters(_RULES, metric=metric, tol=tol, max_iter=max_iter)
    space, _ = TangentSpace.at_mean(check_symmetric(matrices, "matrices"), metric, tol, max_iter)
    warn_unconverged(int(not space.converged), 1)
    return space.reference


def _space_and_vectors(matrices: Any, reference: Any, metric: str) -> tuple[TangentSpace, Floats]:
    check_parameters(_RULES, metric=metric)
    array = check_symmetric(matrices, "matrices")
    if reference is not None:
        space = TangentSpace.at(check_symmetric(reference, "reference", (2,)), metric)
        return space, space.vectors(array)
    space, vectors = TangentSpace.at_mean(array, metric)
    warn_unconverged(int(not space.converged), 1, "pass a reference from spd_mean")
    return space, vectors


def tangent_vectors(matrices: Any, reference: Any = None, *, metric: str = "riemann") -> Floats:
    """Return the coordinates of SPD matrices in the tangent space at a reference ``G``.

    They are the upper triangle, row by row, of ``log(G^(-1/2) S G^(-1/2))`` or of
    ``log S - log G``. Off-diagonal entries are multiplied by the root of 2, so that a vector's
    length is the distance from ``G``.

    Parameters
    ----------
    matrices : array of shape (n_matrices, d, d)
    reference : array of shape (d, d), optional
        By default the mean of ``matrices``. For test data, pass the mean of the training data.
    metric : {"riemann", "logeuclid"}, default="riemann"

    Returns
    -------
    array of shape (n_matrices, d (d + 1) / 2)

    Examples
    --------
    >>> tangent_vectors([np.diag([np.e, 1.0])], np.eye(2)).round(6) + 0
    array([[1., 0., 0.]])
    """
    return _space_and_vectors(matrices, reference, metric)[1]


def spd_kernel(
    matrices: Any, queries: Any = None, *, reference: Any = None, metric: str = "riemann"
) -> Floats:
    """Return inner products of :func:`tangent_vectors`: the kernel of Barachant et al.

    For the Riemannian metric this is ``tr(Log_G(S) G^-1 Log_G(T) G^-1)``.

    Parameters
    ----------
    matrices : array of shape (n_matrices, d, d)
        The training matrices, one for each column.
    queries : array of shape (n_queries, d, d), optional
        One matrix for each row; by default ``matrices``.
    reference : array of shape (d, d), optional
        By default the mean of ``matrices``, so that queries never move it.
    metric : {"riemann", "logeuclid"}, default="riemann"

    Returns
    -------
    array of shape (n_queries, n_matrices)

    Examples
    --------
    >>> spd_kernel([np.eye(2), np.diag([np.e**2, 1.0])])
    array([[ 1., -1.],
           [-1.,  1.]])
    """
    space, columns = _space_and_vectors(matrices, reference, metric)
    rows = columns
    if queries is not None:
        rows = space.vectors(check_symmetric(queries, "queries"), "queries")
    require_memory(8 * len(rows) * len(columns), f"A {len(rows)} x {len(columns)} kernel")
    return rows @ columns.T
