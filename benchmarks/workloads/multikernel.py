"""Workloads for the kernels of the image features, the SPD geometry and the kernel ensemble."""

from collections.abc import Callable
from functools import partial

import numpy as np
from sklearn.base import TransformerMixin

from fastsets.features import HOG, LBP, Equalize, RegionCovariance, Resize
from fastsets.geometry import spd_log, spd_mean
from fastsets.multikernel.bank import KernelBank
from fastsets.multikernel.one_against_one import Effort, PairwiseSVM
from fastsets.multikernel.selection import start_solver
from fastsets.multikernel.solver import EnsembleSettings
from fastsets.typing import Floats, Ints

Call = Callable[[], object]
GROWTH = {"small": 1, "large": 10}


def transform(
    transformer: TransformerMixin, n_small: int, size: str, shape: tuple[int, ...] = (40, 40)
) -> Call:
    """Transform random 8-bit images."""
    images = np.random.default_rng(0).integers(0, 256, (n_small * GROWTH[size], *shape), np.uint8)
    return partial(transformer.fit(images).transform, images)


def equalize_floats(size: str) -> Call:
    """Rank the values of images that are not 8-bit."""
    images = np.random.default_rng(0).random((200 * GROWTH[size], 40, 40))
    return partial(Equalize().transform, images)


def geometry(
    function: Callable[[Floats], Floats], n_small: int, size: str, order: int = 10
) -> Call:
    """Apply a function to random covariances."""
    factors = np.random.default_rng(0).normal(size=(n_small * GROWTH[size], order, 3 * order))
    return partial(function, factors @ factors.mT)


def overlapping_classes(n_samples: int) -> tuple[Floats, Ints]:
    """Return 60 features and the sorted codes of ten classes."""
    rng, codes = np.random.default_rng(0), np.arange(n_samples) * 10 // n_samples
    return 0.4 * rng.normal(size=(10, 60))[codes] + rng.normal(size=(n_samples, 60)), codes


def smo(size: str) -> Call:
    """Solve the 45 pairs of classes from scratch."""
    X, codes = overlapping_classes({"small": 600, "large": 2400}[size])
    kernel = KernelBank.fit(X, None).training_kernels(None)[1].copy()
    return lambda: PairwiseSVM(codes).solve(kernel, 10.0, 1e-3, 10**6, Effort(), None)


def slow_smo(size: str) -> Call:
    """Solve overlapping classes with a linear kernel, which takes many steps."""
    X, codes = overlapping_classes({"small": 200, "large": 700}[size])
    kernel = X[:, :6] @ X[:, :6].T
    return lambda: PairwiseSVM(codes).solve(kernel, 10.0, 1e-3, 10**6, Effort(), None)


def expand_duals(size: str) -> Call:
    """Turn kernel rows into the decision values of the 45 pairs."""
    X, codes = overlapping_classes({"small": 1200, "large": 3600}[size])
    return partial(PairwiseSVM(codes).expand, X @ X.T)


def kernel_bank(size: str) -> Call:
    """Build the four kernels."""
    bank = KernelBank.fit(overlapping_classes({"small": 550, "large": 1700}[size])[0], 26)
    return partial(bank.training_kernels, None, bank.training_kernels(None))


def elimination_round(size: str) -> Call:
    """Build the kernels, solve the ensemble once and rank the features."""
    X, codes = overlapping_classes({"small": 250, "large": 750}[size])

    def run() -> Floats:
        bank, solver = start_solver(X, codes, 26, EnsembleSettings(max_solves=1))
        solver.fit(10.0)
        return bank.importances(solver)

    return run


WORKLOADS: dict[str, Callable[[str], Call]] = {
    "resize": partial(transform, Resize(24), 1000),
    "equalize": partial(transform, Equalize(), 800),
    "equalize_floats": equalize_floats,
    "lbp_8_1": partial(transform, LBP(), 400),
    "lbp_24_3": partial(transform, LBP(24, 3, blocks=1, rotation_invariant=True), 300),
    "hog": partial(transform, HOG(), 200),
    "region_covariance": partial(transform, RegionCovariance(), 200),
    "spd_log": partial(geometry, spd_log, 700),
    "spd_mean": partial(geometry, spd_mean, 250),
    "smo": smo,
    "smo_shrinking": slow_smo,
    "expand_duals": expand_duals,
    "kernel_bank": kernel_bank,
    "elimination_round": elimination_round,
}
