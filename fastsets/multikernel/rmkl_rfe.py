"""RMKL-RFE: from images to labels."""

from collections.abc import Sequence
from functools import partial
from typing import ClassVar

from fastsets.features.image_input import ImageInput
from fastsets.geometry.spd import METRIC
from fastsets.multikernel.descriptors import N_BINS, SIZE, TextureClassifier, learn_features
from fastsets.multikernel.elimination import ROUNDS, EliminationClassifier
from fastsets.multikernel.matrices import require_kernel_memory
from fastsets.parameters import Rule
from fastsets.typing import Floats, Ints, Seed


class RMKLRFE(EliminationClassifier, TextureClassifier):
    """Riemannian multiple-kernel learning with recursive feature elimination.

    Ours, not the paper's: a weaker shared term, the pull towards even weights, tangent coordinates
    in all four kernels, the ranking by a derivative, and ``protect_small``. :meth:`as_published`
    has none of them. The covariance's channels are our choice in both, as the paper names none.

    An image's features are its 26-bin LBP(24, 3) histogram, followed by the tangent vector of its
    region covariance at the training mean: 62 numbers for grey images and 81 for colour. They go
    through :class:`KernelRFE`, whose fourth kernel is then the Riemannian one. The method is from
    "A Multi Core Integrated Computer Vision Classification Method Based on Riemann Kernel".

    ``X`` is an array or a list of images, each ``(height, width)`` or ``(height, width, 3)``.
    Time grows with the cube of their number, and memory with its square.

    Parameters
    ----------
    C : float or sequence of float, default=10
    n_rounds : int or sequence of int, default=(0, 1, 2, 3, 4, 5, 6)
        Weight of the loss, and rounds of elimination. Among several values, cross-validation
        inside ``fit`` chooses; each fold has its own mean, scaling and ranking.
    size : int or (int, int), default=40
        Images are resized to this.
    metric : {"riemann", "logeuclid"}, default="riemann"
        Geometry of the tangent space.
    step, joint, ranking, n_folds, random_state
        As for :class:`KernelRFE`.
    sharing, evenness, max_solves, tol, max_iter, protect_small, n_jobs
        As for :class:`KernelEnsembleSVM`.

    Attributes
    ----------
    weights_ : array of shape (4,)
        Of the linear, Gaussian, cubic and Riemannian kernels.
    support_, ranking_, C_, n_rounds_, objective_, n_solves_, n_iter_, converged_
        As for :class:`KernelRFE`.

    Examples
    --------
    >>> import numpy as np
    >>> noise = np.random.default_rng(0).normal(size=(40, 40, 40))
    >>> images = np.concatenate([noise[:20].cumsum(axis=1), noise[20:].cumsum(axis=2)])
    >>> y = np.repeat(["upright", "level"], 20)
    >>> model = RMKLRFE(n_rounds=3).fit(images[::2], y[::2])
    >>> model.score(images[1::2], y[1::2]), int(model.support_.sum())
    (1.0, 32)
    """

    _rules: ClassVar[dict[str, Rule]] = EliminationClassifier._rules | {
        "size": SIZE,
        "metric": METRIC,
    }

    def __init__(
        self,
        *,
        C: float | Sequence[float] = 10.0,
        n_rounds: int | Sequence[int] = ROUNDS,
        size: int | tuple[int, int] = 40,
        metric: str = "riemann",
        step: float = 0.2,
        joint: bool = True,
        ranking: str = "derivative",
        n_folds: int = 3,
        sharing: float | str = 1.0,
        evenness: float = 4.0,
        max_solves: int = 10,
        tol: float = 1e-3,
        max_iter: int = 1_000_000,
        protect_small: bool = True,
        n_jobs: int | None = None,
        random_state: Seed = 0,
    ) -> None:
        self.C = C
        self.n_rounds = n_rounds
        self.size = size
        self.metric = metric
        self.step = step
        self.joint = joint
        self.ranking = ranking
        self.n_folds = n_folds
        self.sharing = sharing
        self.evenness = evenness
        self.max_solves = max_solves
        self.tol = tol
        self.max_iter = max_iter
        self.protect_small = protect_small
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _fit(self, X: ImageInput, labels: Ints, /) -> None:
        require_kernel_memory(labels, 4, self.n_jobs, "images")
        learn = partial(learn_features, metric=self.metric)
        self._eliminate(self._describe_training(X), labels, learn, N_BINS)

    def _scores(self, X: ImageInput, /) -> Floats:
        return self._sample_scores(self._describe(X))
