"""The paper's SPD atoms, ``log(C + ridge trace(C) I)``, from those of unit trace.

They are ``B'B + log(ridge trace(C)) I`` for the same factor ``B``. So only an atom's coordinate
along the identity changes, and a product of two atoms changes by a term of rank two.
"""

from collections.abc import Iterable

import numpy as np

from fastsets._core.arrays import group_sums, squared_lengths
from fastsets._core.stacks import Ragged
from fastsets.typing import Floats, Ints


def median_trace(sets: Iterable[Floats]) -> float:
    """Return the median trace of the covariances of the sets that vary, or 1 if none does."""
    traces = [images.var(axis=0).sum() for images in sets if (images != images[0]).any()]
    return float(np.median(traces)) if traces else 1.0


def identity_coordinates(
    images: Floats, owners: Ints, factors: Ragged, ridge: float, still_trace: float
) -> Floats:
    """Return each atom's coordinate along the identity, at unit trace and at its own: ``(n, 2)``.

    ``owners`` has each image's atom. An atom with no spread is given ``still_trace``.
    """
    n_atoms, root = len(factors), images.shape[1] ** 0.5
    sizes = np.bincount(owners)
    means = group_sums(images, owners, n_atoms) / sizes[:, None]
    traces = np.bincount(owners, squared_lengths(images - means[owners])) / sizes
    traces[(factors.lengths == 0) | (traces == 0)] = still_trace
    row_owners = np.arange(n_atoms).repeat(factors.lengths)
    unit = np.bincount(row_owners, squared_lengths(factors.rows), n_atoms) / root
    return np.column_stack([unit, unit + root * np.log(ridge * traces)])


def trace_products(left: Floats, right: Floats) -> Floats:
    """Return what the traces add to the products of atoms with these coordinates."""
    return (left * [-1.0, 1.0]) @ right.T
