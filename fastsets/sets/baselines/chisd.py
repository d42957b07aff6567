"""The convex hull image set distance."""

from functools import partial
from typing import ClassVar

import numpy as np

from fastsets._core.arrays import squared_distances, unit_rows
from fastsets._core.stacks import Ragged
from fastsets._core.tiles import pair_matrix
from fastsets.parameters import BOOLEAN, FRACTION, one_of
from fastsets.sets.baselines._descriptions.runs import (
    SetVectors,
    block_grams,
    block_means,
    describe_sets,
    require_gram_memory,
    tile_arguments,
)
from fastsets.sets.baselines._kernels.convex_hulls import convex_distances
from fastsets.sets.baselines._safeguards.few_features import has_few_features
from fastsets.sets.baselines.base import NearestSetClassifier
from fastsets.typing import Floats, Ints

# Standardising costs two degrees of freedom, which short feature vectors cannot spare.
_STANDARDIZE_FROM = 100
# Hulls meet when they are nearer than this share of the distance between their means.
_MEETING = 1e-4


def _tile(
    cap: float, break_ties: bool, left: SetVectors, right: SetVectors, diagonal: bool
) -> Floats:
    distances = convex_distances(*tile_arguments(left, right), cap)
    if not break_ties:
        return distances
    gaps = squared_distances(block_means(left.vectors), block_means(right.vectors))
    return np.maximum(distances, _MEETING * np.sqrt(gaps))


class CHISD(NearestSetClassifier):
    """Nearest training set by the distance between convex hulls.

    Ours, not the paper's: ``standardize``, ``drop_constant`` and ``break_ties``.
    :meth:`as_published` gives the usual form, without them.

    The distance is ``min |X a - Y b|`` over weights in ``[0, max_weight]`` that sum to one on each
    side (Cevikalp and Triggs, CVPR 2010). The paper trains an SVM per pair; Wolfe's
    minimum-norm-point method reaches the same optimum in finitely many steps.

    Parameters
    ----------
    max_weight : float, default=1.0
        Largest weight of one image. Below 1 the hulls shrink, which resists outliers as a soft
        margin does, but whatever the scale of the data. A set too small to obey it is its mean.
        The default, the full hull, is our choice.
    standardize : bool or "auto", default="auto"
        Give each image zero mean and unit length, which removes its brightness and contrast. Our
        addition; ``"auto"`` does so from 100 features, unless few of them are independent. Turn it
        off where those tell classes apart.
    drop_constant : bool, default=True
        Leave out frames of one value throughout, such as black ones.
    break_ties : bool, default=True
        Rank hulls that meet by the distance between their means.
    n_jobs : int, optional
        Number of threads; -1 uses every core.

    Examples
    --------
    >>> segment = [[0, 0], [2, 0]]
    >>> model = CHISD().fit([segment, [[4, 7]]], ["segment", "point"])
    >>> model.distances([[[1, 1], [1, 3]]]).round(6)
    array([[1., 5.]])
    """

    _rules: ClassVar = {
        "max_weight": FRACTION,
        "standardize": BOOLEAN | one_of("auto"),
        "drop_constant": BOOLEAN,
        "break_ties": BOOLEAN,
    }
    _published: ClassVar = {"standardize": False}

    def __init__(
        self,
        *,
        max_weight: float = 1.0,
        standardize: bool | str = "auto",
        drop_constant: bool = True,
        break_ties: bool = True,
        n_jobs: int | None = None,
    ) -> None:
        self.max_weight = max_weight
        self.standardize = standardize
        self.drop_constant = drop_constant
        self.break_ties = break_ties
        self.n_jobs = n_jobs

    def _describe(self, sets: list[Floats]) -> SetVectors:
        def describe(run: Ragged) -> SetVectors:
            if self.standardize_:
                rows = unit_rows(run.rows - run.rows.mean(axis=1, keepdims=True))
            else:
                rows = run.rows - self.origin_
            images = Ragged(rows, run.offsets)
            return SetVectors(images, block_grams(images))

        require_gram_memory(sets)
        return describe_sets(describe, sets, self.n_jobs)

    def _learn(self, sets: list[Floats], labels: Ints) -> None:
        wide = self.n_features_in_ >= _STANDARDIZE_FROM and not has_few_features(sets)
        self.standardize_ = wide if self.standardize == "auto" else bool(self.standardize)
        self.origin_ = sets[0].mean(axis=0)  # Any point among the data protects precision.
        self.gallery_ = self._describe(sets)

    def _distances(self, sets: list[Floats]) -> Floats:
        tile = partial(_tile, float(self.max_weight), self.break_ties)
        return pair_matrix(tile, self._describe(sets), self.gallery_, n_jobs=self.n_jobs)
