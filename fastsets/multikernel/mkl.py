"""Ordinary multiple kernel learning, on the descriptors and folds of RMKL-RFE."""

from collections.abc import Sequence
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np

from fastsets.base import warn_unconverged
from fastsets.features.image_input import ImageInput
from fastsets.multikernel.descriptors import N_BINS, SIZE, TextureClassifier, learn_features
from fastsets.multikernel.matrices import require_kernel_memory
from fastsets.multikernel.selection import (
    C_GRID,
    CANDIDATES,
    N_FOLDS,
    ascending,
    choose_penalty,
    make_folds,
    start_solver,
)
from fastsets.multikernel.solver import EnsembleSettings, EnsembleSolver
from fastsets.parameters import BOOLEAN, COUNT, Rule, one_of
from fastsets.typing import Floats, Ints, Seed


class SimplexSolver(EnsembleSolver):
    """Ordinary MKL: an SVM on ``sum_i w_i K_i``, each weight following its part of the norm."""

    def own_weights(self) -> Floats:
        return self.weights * self.gains

    def _next_weights(self, own: Floats, shared: Floats) -> Floats:
        return self.weights * np.sqrt(np.maximum(own, 1e-300))


class MKLSVM(TextureClassifier):
    """An SVM on a learned convex combination of kernels: ordinary multiple kernel learning.

    Ours, not the paper's: the joint features and ``protect_small``. :meth:`as_published` has
    neither.

    Solves alternate with ``w_i <- w_i sqrt(sum over pairs of beta' K_i beta)``, renormalised.

    Parameters
    ----------
    features : {"histogram", "joint", "separate"}, default="joint"
        "histogram" is the paper's MKL-SVM: a linear, a Gaussian and a cubic kernel of the LBP
        histogram. "joint" has the features and the four kernels of :class:`RMKLRFE`.
        "separate" adds only the Riemannian kernel to the first three, as its paper does.
    C : float or sequence of float, default=(0.1, 1, 10, 100, 1000)
    max_solves : int, default=20
    size, n_folds, max_iter, n_jobs, random_state
        As for :class:`RMKLRFE`.
    protect_small : bool
        As for :class:`KernelEnsembleSVM`.

    Attributes
    ----------
    weights_ : array of shape (3,) or (4,)
    C_ : float
    n_iter_ : int
        SMO steps, those of the folds included.

    Examples
    --------
    >>> noise = np.random.default_rng(0).normal(size=(20, 40, 40))
    >>> images, y = np.concatenate([noise, noise.cumsum(axis=2)]), np.repeat([0, 1], 20)
    >>> MKLSVM().fit(images[::2], y[::2]).score(images[1::2], y[1::2])
    1.0
    """

    _rules: ClassVar[dict[str, Rule]] = {
        "features": one_of("histogram", "joint", "separate"),
        "C": CANDIDATES,
        "size": SIZE,
        "n_folds": N_FOLDS,
        "max_solves": COUNT,
        "max_iter": COUNT,
        "protect_small": BOOLEAN,
    }

    def __init__(
        self,
        *,
        features: str = "joint",
        C: float | Sequence[float] = C_GRID,
        size: int | tuple[int, int] = 40,
        n_folds: int = 3,
        max_solves: int = 20,
        max_iter: int = 1_000_000,
        protect_small: bool = True,
        n_jobs: int | None = None,
        random_state: Seed = 0,
    ) -> None:
        self.features = features
        self.C = C
        self.size = size
        self.n_folds = n_folds
        self.max_solves = max_solves
        self.max_iter = max_iter
        self.protect_small = protect_small
        self.n_jobs = n_jobs
        self.random_state = random_state

    @classmethod
    def as_published(cls, **parameters: Any) -> Self:
        """Return the paper's baseline, on the LBP histogram; ``parameters`` override its values."""
        return cls(features="histogram", protect_small=False).set_params(**parameters)

    def _fit(self, X: ImageInput, labels: Ints, /) -> None:
        kind, tangent_start = (
            ("histogram", None) if self.features == "histogram" else ("joint", N_BINS)
        )
        require_kernel_memory(labels, 3 + (tangent_start is not None), self.n_jobs, "images")
        order = np.argsort(labels, kind="stable")
        samples, labels = self._describe_training(X, kind)[order], labels[order]
        learn = partial(learn_features, kind=kind)
        settings = EnsembleSettings(
            sharing=0.0,
            max_solves=int(self.max_solves),
            max_iter=self.max_iter,
            n_jobs=self.n_jobs,
            protect_small=self.protect_small,
            joint=self.features == "joint",
        )
        penalties = ascending(self.C)
        n_folds = self.n_folds if len(penalties) > 1 else 0
        folds, features, self._feature_map = make_folds(
            samples, labels, learn, n_folds, self.random_state, self.n_jobs
        )
        self.C_ = choose_penalty(penalties, folds, tangent_start, settings, SimplexSolver)
        self._bank, solver = start_solver(features, labels, tangent_start, settings, SimplexSolver)
        solver.fit(self.C_)
        self._predictor, self.weights_ = solver.predictor(), solver.weights
        self.n_iter_ = settings.effort.n_steps
        warn_unconverged(settings.effort.n_unconverged, settings.effort.n_problems)

    def _scores(self, X: ImageInput, /) -> Floats:
        features = self._feature_map(self._describe(X))
        return self._bank.scores(self._predictor, features, self.n_jobs)
