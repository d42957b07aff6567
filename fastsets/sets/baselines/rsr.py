"""Riemannian sparse representation."""

from typing import ClassVar

import numpy as np

from fastsets._core.arrays import group_sums, one_hot
from fastsets.base import warn_unconverged
from fastsets.parameters import BOOLEAN, NONE, POSITIVE
from fastsets.sets.baselines._descriptions.gaussians import typical_spread
from fastsets.sets.baselines._descriptions.stein import SteinGallery
from fastsets.sets.baselines._safeguards.small_classes import promote_small
from fastsets.sets.baselines.base import ScoringBaseline
from fastsets.solvers.lasso.solver import lasso_gram
from fastsets.typing import Floats, Ints

# A smaller divergence is rounding error between equal covariances.
_EQUAL = 1e-8


class RSR(ScoringBaseline):
    """Sparse coding of a set's covariance over those of the training sets, in the Stein kernel.

    Ours, not the paper's: ``unit_trace``, the default ``gamma``, ``drop_constant``, ``by_images``
    and ``protect_small``. :meth:`as_published` gives the usual form, without them.

    The kernel is ``exp(-gamma S)``, ``S = logdet((A + B) / 2) - (logdet A + logdet B) / 2``. A
    query's code minimises ``1 - 2 v' k + v' K v + alpha |v|_1``, and the class whose own
    coefficients leave the least residual wins (Harandi, Sanderson, Hartley and Lovell, ECCV 2012).
    The training sets are the dictionary; equal ones share a weight. All defaults are our choice.

    Parameters
    ----------
    gamma : float, optional
        By default ``0.5 / median(S)`` over the training pairs. Values that guarantee a positive
        definite kernel make it almost the identity, so negative eigenvalues are dropped instead.
    alpha : float, default=0.002
        Weight of the l1 penalty.
    ridge : float, default=0.001
        Share of a covariance's trace that is added to its diagonal.
    unit_trace : bool, default=True
        Divide each covariance by its trace, which ignores a set's contrast; not with one feature.
    drop_constant : bool, default=True
        Leave out frames of one value throughout, such as black ones.
    by_images : bool, default=True
        Label a still or very short query by its nearest training images; all queries, if the
        training classes differ in their means and not in their covariances.
    protect_small : bool, default=True
        Let a small class win when it holds the nearest training set.
    n_jobs : int, optional
        Number of threads; -1 uses every core.

    Attributes
    ----------
    divergences_ : ndarray of shape (n_training_sets, n_training_sets)
        The Stein divergences ``S`` between the training sets.

    Examples
    --------
    >>> wide, tall = [[-2, 0], [2, 0], [0, 0.1]], [[0, -2], [0, 2], [0.1, 0]]
    >>> RSR().fit([wide, tall], ["wide", "tall"]).predict([[[5, 5], [5.1, 9]]]).tolist()
    ['tall']
    """

    _rules: ClassVar = {
        "gamma": POSITIVE | NONE,
        "alpha": POSITIVE,
        "ridge": POSITIVE,
        "unit_trace": BOOLEAN,
        "drop_constant": BOOLEAN,
        "by_images": BOOLEAN,
        "protect_small": BOOLEAN,
    }
    _published: ClassVar = {"unit_trace": False, "gamma": 0.01}

    def __init__(
        self,
        *,
        gamma: float | None = None,
        alpha: float = 2e-3,
        ridge: float = 1e-3,
        unit_trace: bool = True,
        drop_constant: bool = True,
        by_images: bool = True,
        protect_small: bool = True,
        n_jobs: int | None = None,
    ) -> None:
        self.gamma = gamma
        self.alpha = alpha
        self.ridge = ridge
        self.unit_trace = unit_trace
        self.drop_constant = drop_constant
        self.by_images = by_images
        self.protect_small = protect_small
        self.n_jobs = n_jobs

    def _learn(self, sets: list[Floats], labels: Ints) -> None:
        unit = typical_spread(sets, self.n_jobs)
        unit_trace = self.unit_trace and self.n_features_in_ > 1  # One variance is its own trace.
        self.gallery_ = SteinGallery(sets, unit, self.ridge, unit_trace, self.n_jobs)
        self.divergences_ = self.gallery_.divergences(None, self.n_jobs)
        if self.vote_:
            self.vote_.take_over_if_blind(self.divergences_)
        distinct = self.divergences_[self.divergences_ > _EQUAL]
        self.originals_ = np.argmax(self.divergences_ <= _EQUAL, axis=1)
        self.gamma_ = self.gamma or (0.5 / np.median(distinct) if distinct.size else 1.0)
        values, vectors = np.linalg.eigh(np.exp(-self.gamma_ * self.divergences_))
        kept = values > 1e-10 * values[-1]
        self.span_ = vectors[:, kept]
        self.kernel_ = (self.span_ * values[kept]) @ self.span_.T
        self.within_ = self.kernel_ * (labels[:, None] == labels)

    def _compare(self, sets: list[Floats]) -> Floats:
        divergences = self.gallery_.divergences(sets, self.n_jobs)
        # Outside the span of the kernel the objective would have no minimum.
        similarities = np.exp(-self.gamma_ * divergences) @ self.span_ @ self.span_.T
        result = lasso_gram(self.kernel_, similarities, self.alpha / 2, n_jobs=self.n_jobs)
        warn_unconverged(int(np.sum(~result.converged)), len(sets), "raise alpha")
        # The lasso splits a weight among equal covariances as rounding falls, so even it out.
        totals = group_sums(result.codes.T, self.originals_, len(self.labels_))[self.originals_]
        weights = totals.T / np.bincount(self.originals_)[self.originals_]
        explained = weights * (2 * similarities - weights @ self.within_)
        scores = explained @ one_hot(self.labels_, len(self.classes_)) - 1.0
        if not self.protect_small:
            return scores
        # Less its mean divergence, a set that is near to all others is not always nearest.
        nearest = self.labels_[(divergences - self.divergences_.mean(axis=0)).argmin(axis=1)]
        return promote_small(scores, np.bincount(self.labels_), nearest)
