"""Functions of the eigenvalues of stacks of symmetric matrices, for checked input.

An SPD matrix ``S`` is held as a factor ``F`` with ``S = F' F``. Once the rows of ``F`` are rotated
to be orthogonal, their squared lengths are the eigenvalues. These cannot turn negative, and the
small ones keep their digits when the features differ widely in scale.
"""

from collections.abc import Callable

import numpy as np
from scipy.linalg.lapack import dgejsv

from fastsets._core.arrays import squared_lengths
from fastsets._core.linalg.jacobi import orthogonalize_rows
from fastsets._core.threads import chunks, thread_map
from fastsets.errors import InputError
from fastsets.geometry._kernels.eigen import LANES, diagonalize
from fastsets.geometry._kernels.slopes import expand_weights
from fastsets.typing import Floats

# LAPACK is faster for larger matrices, and for too few to fill half the lanes.
_LARGEST_FOR_LANES = 128
_LARGEST_FOR_JACOBI, _LARGEST_FOR_REPEATED_JACOBI = 10, 20
_MAX_PASSES = 2
_VALUES_PER_TASK = 2**15
# With eigenvalues within this ratio, one rotation leaves the rows orthogonal to rounding.
_WELL_CONDITIONED = 1e3
# The most that the squared cosines between rows may sum to in a first-order expansion.
_NEGLIGIBLE = 1e-14


def in_parts(task: Callable[[slice], Floats], matrices: Floats, *shape: int) -> Floats:
    """Join the results of ``task`` on parts of a stack that are small enough to stay in cache.

    Each matrix gives a result of ``shape``, or else of its own shape.
    """
    result = np.empty((len(matrices), *(shape or matrices.shape[1:])))

    def fill(part: slice) -> None:
        result[part] = task(part)

    # A power of two fills the lanes of either solver.
    step = max(_VALUES_PER_TASK >> (matrices[0].size - 1).bit_length(), LANES)
    thread_map(fill, chunks(len(matrices), step), None)
    return result


def _suits_lanes(matrices: Floats) -> bool:
    return len(matrices) >= LANES // 2 and matrices.shape[1] <= _LARGEST_FOR_LANES


def map_eigenvalues(function: Callable[[Floats], Floats], symmetric: Floats) -> Floats:
    """Return ``U function(L) U'`` for one symmetric matrix ``U L U'``, or for a stack."""
    if symmetric.ndim == 3 and _suits_lanes(symmetric):
        axes = np.zeros(symmetric.shape)
        np.einsum("nii->ni", axes)[...] = 1.0
        values = diagonalize(symmetric, np.abs(symmetric).max(axis=(1, 2)) + 1e-300, axes)
    else:
        values, vectors = np.linalg.eigh(symmetric)
        axes = vectors.mT
    return (axes * function(values)[..., None]).mT @ axes


def factorize(matrices: Floats, name: str, part: slice = slice(None)) -> Floats:
    """Return the upper Cholesky factors of ``matrices[part]``, or name a matrix that has none."""
    try:
        return np.linalg.cholesky(matrices[part], upper=True)
    except np.linalg.LinAlgError:
        values = np.linalg.eigvalsh(matrices)
        worst = np.argmin(values[:, 0] / (np.abs(values).max(axis=1) + 1e-300))
        raise InputError(
            f"Matrix {worst} of {name} is not positive definite: its least eigenvalue is "
            f"{values[worst, 0]:.3g}. Add a small multiple of the identity."
        ) from None


def _row_products(factors: Floats) -> Floats:
    # The copy keeps NumPy from its symmetric product, which is slower at these sizes.
    return factors @ factors.mT.copy()


def _rotate_rows(factors: Floats) -> None:
    """Rotate the rows of each ``F`` by the eigenvectors of ``F F'``."""
    products = _row_products(factors)
    if _suits_lanes(factors):
        diagonalize(products, np.einsum("nii->n", products), factors)
    else:
        order = np.einsum("nii->ni", products).argsort(axis=1)[:, ::-1, None]
        factors[:] = np.take_along_axis(factors, order, axis=1)
        factors[:] = np.linalg.eigh(_row_products(factors))[1].mT @ factors


def _weighted_rows(factors: Floats, values: Floats) -> Floats:
    """Return ``g(F F') F`` for orthogonal rows whose squared lengths are ``values``."""
    return (np.log(values) / values)[..., None] * factors


def _partners_by_lapack(factors: Floats) -> Floats:
    """Use LAPACK's Jacobi SVD, which is slow but accurate however the columns are scaled."""
    for factor in factors:
        # The options ask for full pivoting, right vectors alone, and no value cut or perturbed.
        values, _, vectors, work, *_ = dgejsv(factor, joba=2, jobu=3, jobv=0, jobr=0, jobp=0)
        factor[:] = (vectors * (values * (work[0] / work[1]))).T
    return _weighted_rows(factors, squared_lengths(factors))


def _partners_by_eigenvectors(factors: Floats, n_passes: int) -> Floats:
    """Rotate each ``F`` by the eigenvectors of ``F F'``.

    If that is ill-conditioned, the new ``F F'`` is only nearly diagonal, and ``g`` is expanded to
    first order. Factors for which this is not enough take another pass, and at last LAPACK.
    """
    _rotate_rows(factors)
    values = squared_lengths(factors)
    if np.all(values.max(axis=1) < _WELL_CONDITIONED * values.min(axis=1)):
        return _weighted_rows(factors, values)
    weights, obliqueness = _row_products(factors), np.empty(len(factors))
    expand_weights(weights, values, np.log(values), obliqueness)
    partners = weights @ factors
    if (unfinished := ~(obliqueness < _NEGLIGIBLE)).any():
        rest = factors[unfinished]
        if n_passes > 1:
            partners[unfinished] = _partners_by_eigenvectors(rest, n_passes - 1)
        else:
            partners[unfinished] = _partners_by_lapack(rest)
        factors[unfinished] = rest
    return partners


def log_partners(factors: Floats, *, repeated: bool = False) -> Floats:
    """Make the rows of each ``F`` orthogonal in place; return ``P`` with ``log(F' F) = P' F``.

    ``P = g(F F') F`` with ``g(x) = log(x) / x``. Say ``repeated`` if the same factors come back
    little changed: Jacobi rotations then have little left to do, and pay up to a higher order.
    """
    if factors.shape[1] > (_LARGEST_FOR_REPEATED_JACOBI if repeated else _LARGEST_FOR_JACOBI):
        return _partners_by_eigenvectors(factors, _MAX_PASSES)
    orthogonalize_rows(factors)
    return _weighted_rows(factors, squared_lengths(factors))


def factor_logs(factors: Floats) -> Floats:
    """Return ``log(F' F)`` for each factor ``F``, whose rows are rotated in place."""
    return log_partners(factors).mT @ factors


def logarithms(matrices: Floats, name: str) -> Floats:
    """Return the logarithms of SPD matrices."""

    def task(part: slice) -> Floats:
        factors = factorize(matrices, name, part)
        # At a mean eigenvalue of 1, a logarithm's error does not grow with the unit of the data.
        scales = np.einsum("nii->n", matrices[part]) / matrices.shape[1]
        factors *= scales[:, None, None] ** -0.5
        logs = factor_logs(factors)
        np.einsum("nii->ni", logs)[...] += np.log(scales)[:, None]
        return logs

    return in_parts(task, matrices)
