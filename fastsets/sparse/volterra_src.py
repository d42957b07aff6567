"""Sparse representation classification of Volterra-filtered patches."""

import math
from typing import Any, ClassVar, Self

import numpy as np

from fastsets.base import ImageClassifier
from fastsets.features.volterra import VolterraFeatures
from fastsets.parameters import Rule, one_of
from fastsets.sparse.encoding import LASSO_RULES
from fastsets.sparse.gallery import SampleDictionaries
from fastsets.typing import Floats, Ints


def _summed(residuals: Floats) -> Floats:
    return -residuals.mean(axis=0)


def _voted(residuals: Floats) -> Floats:
    """Count votes, plus less than half a vote that falls as the summed residual grows."""
    # A patch that cannot tell classes apart, such as a black one, votes for them all.
    votes = np.count_nonzero(residuals == residuals.min(axis=2, keepdims=True), axis=0)
    return votes + 1.0 / (2.0 + residuals.mean(axis=0))


_COMBINATIONS = {"sum": _summed, "vote": _voted}


class VolterraSRC(ImageClassifier):
    """Run SRC on each Volterra-filtered patch of an image, and combine the patches' verdicts.

    Ours, not the paper's: three kernels a patch, the gamma curve, normalisation and summed
    residuals. :meth:`as_published` gives the paper's settings.

    A patch's feature ``z`` is coded on the training images' features ``D`` at that position, by
    minimising ``|z - c D|^2 / 2 + alpha |c|_1``. Its residual for class ``k`` is
    ``|z - c_k D_k|``.

    After Yang and Song, "SRC face recognition optimised with Volterra kernels".

    Parameters
    ----------
    alpha : float
        The penalty.
    combine : {"sum", "vote"}
        Choose the class with the smallest sum of residuals, or let each patch vote for its
        smallest residual, with ties going to the smallest sum.
    max_residual : float, optional
        As for :class:`SRC`.
    order, patch_size, stride, kernel_size, n_kernels, ridge, gamma, normalize
        As for :class:`VolterraFeatures`.
    n_jobs : int, optional
        Threads.

    Attributes
    ----------
    features_ : VolterraFeatures
        The fitted filters.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> people = rng.random((3, 16, 16))
    >>> photos = np.repeat(people, 2, axis=0) + rng.random((6, 16, 16)) / 4
    >>> VolterraSRC().fit(photos, [0, 0, 1, 1, 2, 2]).predict(people)
    array([0, 1, 2])
    """

    _rules: ClassVar[dict[str, Rule]] = {
        **VolterraFeatures._rules,
        **LASSO_RULES,
        "combine": one_of(*_COMBINATIONS),
    }

    def __init__(
        self,
        *,
        alpha: float = 0.02,
        combine: str = "sum",
        max_residual: float | None = None,
        order: int = 2,
        patch_size: int = 8,
        stride: int | None = None,
        kernel_size: int = 3,
        n_kernels: int = 3,
        ridge: float = 5e-4,
        gamma: float = 0.5,
        normalize: bool = True,
        n_jobs: int | None = None,
    ) -> None:
        self.alpha = alpha
        self.combine = combine
        self.max_residual = max_residual
        self.order = order
        self.patch_size = patch_size
        self.stride = stride
        self.kernel_size = kernel_size
        self.n_kernels = n_kernels
        self.ridge = ridge
        self.gamma = gamma
        self.normalize = normalize
        self.n_jobs = n_jobs

    @classmethod
    def as_published(cls, **parameters: Any) -> Self:
        """Return the paper's reading: one linear filter a patch, plain pixels, and voting."""
        return cls(
            alpha=0.01, combine="vote", order=1, n_kernels=1, ridge=1e-6, gamma=1.0, normalize=False
        ).set_params(**parameters)

    def _fit(self, images: Floats, labels: Ints) -> None:
        shared = {name: getattr(self, name) for name in [*VolterraFeatures._rules, "n_jobs"]}
        self.features_ = features = VolterraFeatures(**shared).fit(images, self.classes_[labels])
        features.set_output(transform="default")
        features.n_jobs = None  # From here on, the gallery shares out the work.
        n_patches, n_kernels, _ = features.kernels_.shape
        shape = n_patches, n_kernels * math.prod(features.patch_shape_)
        self._gallery = SampleDictionaries(images, labels, features.transform, shape, self.n_jobs)

    def _scores(self, images: Floats) -> Floats:
        lasso = {name: getattr(self, name) for name in LASSO_RULES}
        combine = _COMBINATIONS[self.combine]
        return self._gallery.scores(images, combine, self.n_jobs, **lasso)
