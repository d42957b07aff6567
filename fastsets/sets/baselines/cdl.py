"""Covariance discriminative learning."""

from typing import ClassVar

import numpy as np

from fastsets._core.arrays import one_hot, squared_distances
from fastsets._core.stacks import Ragged
from fastsets.parameters import BOOLEAN, COUNT, NONE, POSITIVE, one_of
from fastsets.sets.baselines._descriptions.gaussians import Gaussians, typical_spread
from fastsets.sets.baselines._descriptions.logarithms import (
    Logarithms,
    covariance_logarithms,
    logarithm_distances,
)
from fastsets.sets.baselines._descriptions.runs import describe_sets
from fastsets.sets.baselines._safeguards.small_classes import promote_small
from fastsets.sets.baselines.base import ScoringBaseline
from fastsets.solvers.kernel_discriminant import kernel_discriminant, kernel_pls
from fastsets.typing import Floats, Ints


class CDL(ScoringBaseline):
    """Discriminant analysis or partial least squares on the logarithms of covariances.

    Ours, not the paper's: ``drop_constant``, ``by_images`` and ``protect_small``.
    :meth:`as_published` gives the usual form, without them.

    A set is ``C + ridge trace(C) I``, and the kernel is ``trace(log C_i log C_j)`` (Wang, Guo,
    Davis and Dai, CVPR 2012). Short sets are kept in low-rank form. The defaults follow
    Kai-Xuan Chen's rewrite of the authors' program; giving a set with no spread the median
    training trace is our choice.

    Parameters
    ----------
    form : {"lda", "pls"}, default="lda"
        Kernel discriminant analysis followed by the nearest neighbour, or kernel partial least
        squares regression on one-hot labels.
    ridge : float, default=0.001
        Share of a covariance's trace that is added to its diagonal.
    unit_trace : bool, default=False
        Divide each covariance by its trace, which ignores a set's contrast. Our addition.
    alpha : float, default=0.01
        With ``"lda"``, the between-class scatter is set against ``K K + alpha I``.
    n_components : int, optional
        With ``"pls"``, the number of components; by default one fewer than the classes.
    drop_constant : bool, default=True
        Leave out frames of one value throughout, such as black ones.
    by_images : bool, default=True
        Label a still or very short query by its nearest training images; all queries, if the
        training classes differ in their means and not in their covariances.
    protect_small : bool, default=True
        Let a small class win when it holds the nearest training set.
    n_jobs : int, optional
        Number of threads; -1 uses every core.

    Examples
    --------
    >>> wide, tall = [[-2, 0], [2, 0], [0, 0.1]], [[0, -2], [0, 2], [0.1, 0]]
    >>> CDL().fit([wide, tall], ["wide", "tall"]).predict([[[5, 5], [5.1, 9]]]).tolist()
    ['tall']
    """

    _rules: ClassVar = {
        "form": one_of("lda", "pls"),
        "ridge": POSITIVE,
        "unit_trace": BOOLEAN,
        "alpha": POSITIVE,
        "n_components": COUNT | NONE,
        "drop_constant": BOOLEAN,
        "by_images": BOOLEAN,
        "protect_small": BOOLEAN,
    }

    def __init__(
        self,
        *,
        form: str = "lda",
        ridge: float = 1e-3,
        unit_trace: bool = False,
        alpha: float = 0.01,
        n_components: int | None = None,
        drop_constant: bool = True,
        by_images: bool = True,
        protect_small: bool = True,
        n_jobs: int | None = None,
    ) -> None:
        self.form = form
        self.ridge = ridge
        self.unit_trace = unit_trace
        self.alpha = alpha
        self.n_components = n_components
        self.drop_constant = drop_constant
        self.by_images = by_images
        self.protect_small = protect_small
        self.n_jobs = n_jobs

    def _describe(self, sets: Ragged) -> Logarithms:
        gaussians = Gaussians.of_sets(sets, self.unit_, self.ridge, self.unit_trace)
        return covariance_logarithms(gaussians)

    def _kernel(self, left: Logarithms, right: Logarithms | None = None) -> Floats:
        # Once centred, this equals the inner products, without their huge common part.
        return -0.5 * logarithm_distances(left, right, self.n_jobs)

    def _learn(self, sets: list[Floats], labels: Ints) -> None:
        self.unit_ = typical_spread(sets, self.n_jobs)
        self.gallery_ = describe_sets(self._describe, sets, self.n_jobs).with_patches(self.n_jobs)
        kernel = self._kernel(self.gallery_)
        if self.vote_:
            self.vote_.take_over_if_blind(-kernel)
        if self.form == "lda":
            self.map_ = kernel_discriminant(kernel, labels, self.alpha)
        else:
            n_classes = len(self.classes_)
            n_components = self.n_components or n_classes - 1
            self.map_ = kernel_pls(kernel, one_hot(labels, n_classes), n_components)
        self.embedding_ = self.map_(kernel)

    def _compare(self, sets: list[Floats]) -> Floats:
        queries = describe_sets(self._describe, sets, self.n_jobs)
        kernel = self._kernel(queries, self.gallery_)
        scores = self.map_(kernel)
        if self.form == "lda":
            scores = self._nearest_scores(squared_distances(scores, self.embedding_))
        if not self.protect_small:
            return scores
        return promote_small(scores, np.bincount(self.labels_), self.labels_[kernel.argmax(axis=1)])
