"""The SVMs that RMKL-RFE is compared with, on the same descriptors and the same folds."""

from collections.abc import Sequence
from functools import partial
from itertools import product
from typing import ClassVar

import numpy as np
from sklearn import config_context
from sklearn.svm import SVC

from fastsets.base import warn_unconverged
from fastsets.features.transformer import Stacks
from fastsets.multikernel.bank import column_statistics
from fastsets.multikernel.descriptors import N_BINS, SIZE, TextureClassifier, learn_features
from fastsets.multikernel.matrices import require_kernel_memory, row_chunks
from fastsets.multikernel.selection import (
    C_GRID,
    CANDIDATES,
    N_FOLDS,
    Fold,
    ascending,
    choose,
    choose_penalty,
    make_folds,
    start_solver,
)
from fastsets.multikernel.solver import EnsembleSolver, Settings
from fastsets.parameters import COUNT, NONE, Rule, one_of
from fastsets.solvers.arrays import squared_distances
from fastsets.typing import Floats, Ints, Seed

_GAMMAS = {"linear": (1.0,), "rbf": (0.03, 0.1, 0.3, 1.0, 3.0), "poly": (0.1, 1.0)}
_TUNING_RULES = {"C": CANDIDATES, "size": SIZE, "n_folds": N_FOLDS}


class _Kernel:
    """One kernel against training samples, scaled to a centred mean diagonal of 1."""

    def __init__(self, X: Floats, name: str, standardize: bool) -> None:
        self.name = name
        self.means, deviations = column_statistics(X)
        self.scales = np.sqrt(X.shape[1]) * (deviations if standardize else 1.0)
        self.train = (X - self.means) / self.scales

    def compare(self, X: Floats) -> Floats:
        """Return the squared distances or inner products that every ``gamma`` starts from."""
        V = (X - self.means) / self.scales
        return squared_distances(V, self.train) if self.name == "rbf" else V @ self.train.T

    def values(self, comparisons: Floats, gamma: float) -> Floats:
        if self.name == "rbf":
            return np.exp(-gamma * comparisons)
        if self.name == "poly":
            base = gamma * comparisons + 1.0
            return base * base * base
        return comparisons

    def training_values(self, comparisons: Floats, gamma: float) -> Floats:
        """Return the scaled training kernel, and set ``gain`` for the rows of queries."""
        kernel = self.values(comparisons, gamma)
        spread = kernel.diagonal().mean() - kernel.mean()
        self.gain = 1.0 / spread if spread > 1e-12 else 1.0
        return self.gain * kernel


def _svc_scores(svc: SVC, rows: Floats) -> Floats:
    values = svc.decision_function(rows)
    return values if values.ndim == 2 else np.outer(values, [-0.5, 0.5])


class SingleKernelSVM(TextureClassifier):
    """scikit-learn's ``SVC`` on one kind of image feature, tuned inside ``fit``.

    With ``features="histogram"`` the three kernels give the paper's Linear-SVM, Gaussian SVM and
    Poly-SVM. COV-SVM is ``features="covariance", kernel="linear"``, and the Riemannian kernel
    alone is ``features="tangent", kernel="linear"``. Kernels are scaled as in :class:`RMKLRFE`.

    Parameters
    ----------
    features : {"histogram", "covariance", "tangent", "joint", "pixels"}, default="joint"
        The LBP(24, 3) histogram, the region covariance's upper triangle, its tangent vector,
        histogram and tangent vector together, or grey levels. All but "tangent" are standardised.
    kernel : {"linear", "rbf", "poly"}, default="rbf"
        The polynomial is cubic.
    C : float or sequence of float, default=(0.1, 1, 10, 100, 1000)
    gamma : float or sequence of float, optional
        Divided by the number of features. By default (0.03, 0.1, 0.3, 1, 3) for "rbf" and
        (0.1, 1) for "poly". Cross-validation chooses among all pairs with ``C``.
    size, n_folds, random_state
        As for :class:`RMKLRFE`.
    n_jobs : int, optional
        Threads that describe the images.

    Attributes
    ----------
    C_, gamma_ : float
    svc_ : sklearn.svm.SVC

    Examples
    --------
    >>> noise = np.random.default_rng(0).normal(size=(20, 40, 40))
    >>> images, y = np.concatenate([noise, noise.cumsum(axis=2)]), np.repeat([0, 1], 20)
    >>> SingleKernelSVM(kernel="linear").fit(images[::2], y[::2]).score(images[1::2], y[1::2])
    1.0
    """

    _rules: ClassVar[dict[str, Rule]] = _TUNING_RULES | {
        "features": one_of("histogram", "covariance", "tangent", "joint", "pixels"),
        "kernel": one_of(*_GAMMAS),
        "gamma": CANDIDATES | NONE,
    }

    def __init__(
        self,
        *,
        features: str = "joint",
        kernel: str = "rbf",
        C: float | Sequence[float] = C_GRID,
        gamma: float | Sequence[float] | None = None,
        size: int | tuple[int, int] = 40,
        n_folds: int = 3,
        n_jobs: int | None = None,
        random_state: Seed = 0,
    ) -> None:
        self.features = features
        self.kernel = kernel
        self.C = C
        self.gamma = gamma
        self.size = size
        self.n_folds = n_folds
        self.n_jobs = n_jobs
        self.random_state = random_state

    @config_context(assume_finite=True, skip_parameter_validation=True)
    def _fit(self, X: Stacks, codes: Ints, /) -> None:
        require_kernel_memory(codes, 1, None, "images")
        samples = self._describe_training(X, self.features)
        learn = partial(learn_features, kind=self.features)
        make_kernel = partial(_Kernel, name=self.kernel, standardize=self.features != "tangent")
        penalties = ascending(self.C)
        gammas = ascending(_GAMMAS[self.kernel] if self.gamma is None else self.gamma)

        def hits(fold: Fold) -> list[int]:
            kernel = make_kernel(fold.X)
            own, held = kernel.compare(fold.X), kernel.compare(fold.held_X)
            counts = []
            for gamma in gammas:
                square = kernel.training_values(own, gamma)
                rows = kernel.gain * kernel.values(held, gamma)
                for C in penalties:
                    svc = SVC(kernel="precomputed", C=C).fit(square, fold.codes)
                    counts.append(fold.hits(_svc_scores(svc, rows)))
            return counts

        grid, folds = list(product(gammas, penalties)), []
        if len(grid) > 1:
            folds = make_folds(samples, codes, learn, self.n_folds, self.random_state, self.n_jobs)
        self.gamma_, self.C_ = choose(grid, folds, hits)
        features, self._feature_map = learn(samples)
        self._kernel = make_kernel(features)
        square = self._kernel.training_values(self._kernel.compare(features), self.gamma_)
        self.svc_ = SVC(kernel="precomputed", C=self.C_).fit(square, codes)

    def _scores(self, X: Stacks, /) -> Floats:
        features, kernel = self._feature_map(self._describe(X)), self._kernel
        scores = []
        for part in row_chunks(len(features), len(kernel.train)):
            rows = kernel.gain * kernel.values(kernel.compare(features[part]), self.gamma_)
            scores.append(_svc_scores(self.svc_, rows))
        return np.concatenate(scores)


class SimplexSolver(EnsembleSolver):
    """Ordinary MKL: an SVM on ``sum_i w_i K_i``, each weight following its part of the norm."""

    def own_weights(self) -> Floats:
        return self.weights * self.gains

    def _next_weights(self, own: Floats, shared: Floats) -> Floats:
        return self.weights * np.sqrt(np.maximum(own, 1e-300))


class MKLSVM(TextureClassifier):
    """An SVM on a learned convex combination of kernels: ordinary multiple kernel learning.

    Solves alternate with ``w_i <- w_i sqrt(sum over pairs of beta' K_i beta)``, renormalised.

    Parameters
    ----------
    features : {"histogram", "joint"}, default="joint"
        "histogram" is the paper's MKL-SVM: a linear, a Gaussian and a cubic kernel of the LBP
        histogram. "joint" has the features and the four kernels of :class:`RMKLRFE`.
    C : float or sequence of float, default=(0.1, 1, 10, 100, 1000)
    max_solves : int, default=20
    size, n_folds, max_iter, n_jobs, random_state
        As for :class:`RMKLRFE`.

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

    _rules: ClassVar[dict[str, Rule]] = _TUNING_RULES | {
        "features": one_of("histogram", "joint"),
        "max_solves": COUNT,
        "max_iter": COUNT,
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
        n_jobs: int | None = None,
        random_state: Seed = 0,
    ) -> None:
        self.features = features
        self.C = C
        self.size = size
        self.n_folds = n_folds
        self.max_solves = max_solves
        self.max_iter = max_iter
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _fit(self, X: Stacks, codes: Ints, /) -> None:
        tangent_start = N_BINS if self.features == "joint" else None
        require_kernel_memory(codes, 3 + (tangent_start is not None), self.n_jobs, "images")
        order = np.argsort(codes, kind="stable")
        samples, codes = self._describe_training(X, self.features)[order], codes[order]
        learn = partial(learn_features, kind=self.features)
        settings = Settings(
            sharing=0.0, max_solves=int(self.max_solves), max_iter=self.max_iter, n_jobs=self.n_jobs
        )
        start = partial(
            start_solver, tangent_start=tangent_start, settings=settings, kind=SimplexSolver
        )
        penalties, folds = ascending(self.C), []
        if len(penalties) > 1:
            folds = make_folds(samples, codes, learn, self.n_folds, self.random_state, self.n_jobs)
        self.C_ = choose_penalty(penalties, folds, start)
        features, self._feature_map = learn(samples)
        self._bank, solver = start(features, codes)
        solver.fit(self.C_)
        self._predictor, self.weights_ = solver.predictor(), solver.weights
        self.n_iter_ = settings.effort.n_steps
        warn_unconverged(settings.effort.n_unconverged, settings.effort.n_problems)

    def _scores(self, X: Stacks, /) -> Floats:
        features = self._feature_map(self._describe(X))
        return self._bank.scores(self._predictor, features, self.n_jobs)
