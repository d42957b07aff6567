"""Workloads for the lasso, Volterra and class-residual kernels."""

from collections.abc import Callable
from functools import partial

import numpy as np

from fastsets._core.arrays import unit_rows
from fastsets.features.volterra import VolterraFeatures
from fastsets.solvers.lasso.solver import bounded_lasso_gram, lasso_gram, lasso_working_sets
from fastsets.sparse._kernels.residuals import class_residuals
from fastsets.typing import Floats, Ints
from fastsets.validation import readonly

_SCALE = {"small": 1, "large": 10}


def _samples_and_atoms(n_samples: int, n_atoms: int) -> list[Floats]:
    """Unit vectors that are alike, as images are."""
    rows = np.random.default_rng(0).normal(1, 1, (n_samples + n_atoms, 128))
    return np.split(readonly(unit_rows(rows)), [n_samples])


def _lasso(size: str, n_samples: int, n_atoms: int) -> Callable[[], object]:
    X, atoms = _samples_and_atoms(n_samples * _SCALE[size], n_atoms)
    return partial(lasso_gram, atoms @ atoms.T, X @ atoms.T, 0.03)


def _bounded_lasso(size: str) -> Callable[[], object]:
    X, atoms = _samples_and_atoms(12 * _SCALE[size], 300)
    return partial(bounded_lasso_gram, atoms @ atoms.T, X @ atoms.T, np.ones(len(X)), 0.45)


def _working_sets(size: str) -> Callable[[], object]:
    return partial(lasso_working_sets, *_samples_and_atoms(8 * _SCALE[size], 2000), 0.03, None)


def _class_residuals(size: str) -> Callable[[], object]:
    X, atoms = _samples_and_atoms(2000 * _SCALE[size], 200)
    codes = 1.0 * (np.random.default_rng(1).random((len(X), 200)) < 0.2)
    return partial(class_residuals, X, atoms, np.arange(0, 201, 5), codes, np.empty((len(X), 40)))


def _images(n_images: int) -> tuple[Floats, Ints]:
    return np.random.default_rng(0).random((n_images, 16, 16)), np.arange(n_images) % 10


def _volterra_fit(size: str) -> Callable[[], object]:
    return partial(VolterraFeatures().fit, *_images(400 * _SCALE[size]))


def _volterra_filter(size: str) -> Callable[[], object]:
    return partial(VolterraFeatures().fit(*_images(20)).transform, _images(1000 * _SCALE[size])[0])


WORKLOADS: dict[str, Callable[[str], Callable[[], object]]] = {
    "lasso": partial(_lasso, n_samples=170, n_atoms=128),
    "lasso_shortlist": partial(_lasso, n_samples=24, n_atoms=800),
    "bounded_lasso": _bounded_lasso,
    "lasso_working_sets": _working_sets,
    "class_residuals": _class_residuals,
    "volterra_scatters": _volterra_fit,
    "volterra_filter": _volterra_filter,
}
