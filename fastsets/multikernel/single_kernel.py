"""An SVM with one kernel, on the descriptors and folds of RMKL-RFE."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product
from typing import Any, ClassVar, Self

import numpy as np

from fastsets._core.arrays import squared_lengths
from fastsets._core.threads import thread_map
from fastsets.base import warn_unconverged
from fastsets.features.image_input import ImageInput
from fastsets.multikernel._kernels.ensemble import cubic_kernel, gaussian_kernel
from fastsets.multikernel.bank import column_statistics
from fastsets.multikernel.descriptors import SIZE, TextureClassifier, learn_features
from fastsets.multikernel.matrices import require_kernel_memory, row_chunks
from fastsets.multikernel.one_against_one import Effort, PairwiseSVM
from fastsets.multikernel.selection import (
    C_GRID,
    CANDIDATES,
    N_FOLDS,
    Fold,
    ascending,
    choose,
    make_folds,
)
from fastsets.parameters import BOOLEAN, NONE, Rule, one_of
from fastsets.solvers.small_classes import class_weights
from fastsets.typing import Floats, Ints, Seed

_GAMMAS = {"linear": (1.0,), "rbf": (0.03, 0.1, 0.3, 1.0, 3.0), "poly": (0.1, 1.0)}
# LIBSVM's tolerance and cap on the steps.
_TOL, _MAX_ITER = 1e-3, 10**7


class _Kernel:
    """One kernel against training samples; ``gain`` scales it to a centred mean diagonal of 1."""

    def __init__(self, X: Floats, name: str, gamma: float, standardize: bool) -> None:
        self.name, self.gamma, self.gain = name, gamma, 1.0
        self.means, deviations = column_statistics(X)
        self.scales = np.sqrt(X.shape[1]) * (deviations if standardize else 1.0)
        self.train = (X - self.means) / self.scales
        self.squares = squared_lengths(self.train)

    def rows(self, X: Floats, out: Floats | None = None) -> Floats:
        """Return the kernel of samples against the training samples, without the gain."""
        V = (X - self.means) / self.scales
        if self.name == "linear":
            return np.matmul(V, self.train.T, out=out)
        products = V @ self.train.T
        out = np.empty(products.shape) if out is None else out
        if self.name == "poly":
            cubic_kernel(products, self.gamma, out)
        else:
            gaussian_kernel(products, squared_lengths(V), self.squares, self.gamma, out)
        return out

    def matrix(self, X: Floats, n_jobs: int | None) -> Floats:
        """Return the same as :meth:`rows`, in parts."""
        result = np.empty((len(X), len(self.train)))
        thread_map(lambda part: self.rows(X[part], result[part]), row_chunks(*result.shape), n_jobs)
        return result

    def training_matrix(self, X: Floats, n_jobs: int | None) -> Floats:
        """Return the matrix of the training samples ``X``, and set ``gain`` from it."""
        result = self.matrix(X, n_jobs)
        spread = result.diagonal().mean() - result.mean()
        self.gain = 1.0 / spread if spread > 1e-12 else 1.0
        return result


class SingleKernelSVM(TextureClassifier):
    """A one-against-one SVM on one kind of image feature, tuned inside ``fit``.

    Ours, not the paper's: the joint features and ``protect_small``. :meth:`as_published` has
    neither.

    With ``features="histogram"`` the three kernels give the paper's Linear-SVM, Gaussian SVM and
    Poly-SVM. COV-SVM is ``features="covariance", kernel="linear"``, and the Riemannian kernel
    alone is ``features="tangent", kernel="linear"``. Kernels are scaled as in :class:`RMKLRFE`.

    Parameters
    ----------
    features : {"histogram", "covariance", "tangent", "joint", "entries", "pixels"}, default="joint"
        The LBP(24, 3) histogram, the region covariance's upper triangle, its tangent vector,
        histogram and tangent vector together, histogram and upper triangle together, or grey
        levels. All but "tangent" are standardised.
    kernel : {"linear", "rbf", "poly"}, default="rbf"
        The polynomial is cubic.
    C : float or sequence of float, default=(0.1, 1, 10, 100, 1000)
    gamma : float or sequence of float, optional
        Divided by the number of features. By default (0.03, 0.1, 0.3, 1, 3) for "rbf" and
        (0.1, 1) for "poly". Cross-validation chooses among all pairs with ``C``.
    size, n_folds, random_state
        As for :class:`RMKLRFE`.
    protect_small : bool
        As for :class:`KernelEnsembleSVM`.
    n_jobs : int, optional
        Threads; -1 uses all cores.

    Attributes
    ----------
    C_, gamma_ : float

    Examples
    --------
    >>> noise = np.random.default_rng(0).normal(size=(20, 40, 40))
    >>> images, y = np.concatenate([noise, noise.cumsum(axis=2)]), np.repeat([0, 1], 20)
    >>> SingleKernelSVM(kernel="linear").fit(images[::2], y[::2]).score(images[1::2], y[1::2])
    1.0
    """

    _rules: ClassVar[dict[str, Rule]] = {
        "features": one_of("histogram", "covariance", "tangent", "joint", "entries", "pixels"),
        "kernel": one_of(*_GAMMAS),
        "C": CANDIDATES,
        "gamma": CANDIDATES | NONE,
        "size": SIZE,
        "n_folds": N_FOLDS,
        "protect_small": BOOLEAN,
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
        protect_small: bool = True,
        n_jobs: int | None = None,
        random_state: Seed = 0,
    ) -> None:
        self.features = features
        self.kernel = kernel
        self.C = C
        self.gamma = gamma
        self.size = size
        self.n_folds = n_folds
        self.protect_small = protect_small
        self.n_jobs = n_jobs
        self.random_state = random_state

    @classmethod
    def as_published(cls, **parameters: Any) -> Self:
        """Return the paper's baseline, on the LBP histogram; ``parameters`` override its values."""
        return cls(features="histogram", protect_small=False).set_params(**parameters)

    def _fit(self, X: ImageInput, labels: Ints, /) -> None:
        require_kernel_memory(labels, 1, self.n_jobs, "images")
        order = np.argsort(labels, kind="stable")
        samples, labels = self._describe_training(X, self.features)[order], labels[order]
        learn = partial(learn_features, kind=self.features)
        penalties, effort = ascending(self.C), Effort()
        gammas = ascending(_GAMMAS[self.kernel] if self.gamma is None else self.gamma)
        standardize = self.features != "tangent"
        weights = class_weights(labels, self.protect_small)

        def trial(fold: Fold, n_jobs: int | None) -> Iterator[int]:
            for gamma in gammas:
                kernel, svm = (
                    _Kernel(fold.X, self.kernel, gamma, standardize),
                    PairwiseSVM(fold.labels, weights),
                )
                square, rows = (
                    kernel.training_matrix(fold.X, n_jobs),
                    kernel.matrix(fold.held_X, n_jobs),
                )
                for C in penalties:
                    # Scaling the kernel would be the same as scaling C.
                    svm.solve(square, kernel.gain * C, _TOL, _MAX_ITER, effort, n_jobs)
                    yield fold.hits(svm.scores(svm.pair_values(rows)))

        grid = list(product(gammas, penalties))
        n_folds = self.n_folds if len(grid) > 1 else 0
        folds, features, self._feature_map = make_folds(
            samples, labels, learn, n_folds, self.random_state, self.n_jobs
        )
        self.gamma_, self.C_ = choose(grid, folds, trial, self.n_jobs)
        self._kernel = kernel = _Kernel(features, self.kernel, self.gamma_, standardize)
        square = kernel.training_matrix(features, self.n_jobs)
        self._svm = PairwiseSVM(labels, weights)
        self._svm.solve(square, kernel.gain * self.C_, _TOL, _MAX_ITER, effort, self.n_jobs)
        warn_unconverged(effort.n_unconverged, effort.n_problems, "lower C")

    def _scores(self, X: ImageInput, /) -> Floats:
        samples = self._describe(X)

        def task(part: slice) -> Floats:
            rows = self._kernel.rows(self._feature_map(samples[part]))
            return self._svm.scores(self._svm.pair_values(rows))

        return np.concatenate(thread_map(task, self._svm.query_chunks(len(samples)), self.n_jobs))
