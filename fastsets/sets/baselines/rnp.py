"""Regularised nearest points."""

from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np

from fastsets._core.arrays import unit_rows
from fastsets._core.stacks import Bundle, Ragged
from fastsets._core.tiles import pair_matrix
from fastsets.parameters import BOOLEAN, COUNT, POSITIVE
from fastsets.sets.baselines._descriptions.runs import (
    SetVectors,
    block_means,
    describe_sets,
    singles,
    tile_arguments,
)
from fastsets.sets.baselines._kernels.rnp import (
    residuals_by_points,
    residuals_by_products,
    ridge_inverses,
)
from fastsets.sets.baselines.base import NearestSetClassifier
from fastsets.typing import Floats, Ints
from fastsets.validation import readonly, require_memory

# Up to this many images a set, the products of all images cost less than moving points does.
_SHORT = 80


@dataclass(frozen=True)
class _RidgeSystems(Bundle):
    """Each set's nuclear norm, and its unit images followed by a one, with their ridge inverse."""

    norms: Ragged
    images: SetVectors


def _tile(
    options: tuple[float, float, int], left: _RidgeSystems, right: _RidgeSystems, diagonal: bool
) -> Floats:
    ours, theirs = left.images.vectors, right.images.vectors
    longest = max(ours.lengths.max(), theirs.lengths.max())
    per_pair = len(ours.rows) * len(theirs.rows) / (len(ours) * len(theirs))
    if longest <= ours.rows.shape[1] and per_pair <= _SHORT**2:
        residuals = residuals_by_products(*tile_arguments(left.images, right.images), *options)
    else:
        rows, means = (ours.rows, theirs.rows), block_means(ours)
        residuals = residuals_by_points(
            rows, means, left.images.side(), right.images.side(), *options
        )
    return residuals * (left.norms.rows[:, None] + right.norms.rows)


def _describe(alpha: float, sets: Ragged) -> _RidgeSystems:
    rows = readonly(np.column_stack([unit_rows(sets.rows), np.ones(len(sets.rows))]))
    inverses = Ragged.zeros(np.minimum(sets.lengths, rows.shape[1]) ** 2)
    norms = ridge_inverses(rows, sets.offsets, float(alpha), inverses.rows, inverses.offsets)
    return _RidgeSystems(singles(norms), SetVectors(Ragged(rows, sets.offsets), inverses))


def _describe_all(sets: list[Floats], alpha: float, n_jobs: int | None) -> _RidgeSystems:
    sizes = np.minimum([len(images) for images in sets], sets[0].shape[1])
    require_memory(32.0 * float(sizes @ sizes), f"The ridge systems of {len(sets)} sets")
    return describe_sets(partial(_describe, alpha), sets, n_jobs)


class RNP(NearestSetClassifier):
    """Nearest training set by regularised nearest points.

    Ours, not the paper's: ``drop_constant`` and ``lift``. :meth:`as_published` gives the usual
    form, without them.

    With images of unit length, query ``X`` and training set ``Y``, alternating ridge solves lower
    ``|X a - Y b|^2 + (1 - sum a)^2 + (1 - sum b)^2 + alpha_query |a|^2 + alpha_train |b|^2``. The
    dissimilarity is ``|X a - Y b|^2`` times the sum of the sets' nuclear norms (Yang, Zhu, Van Gool
    and Zhang, FG 2013). The other defaults are those of the authors' program.

    Parameters
    ----------
    alpha_query, alpha_train : float, default=0.001 and 0.1
        Ridge penalties of the two sides.
    n_sweeps : int, default=4
        Number of alternations. They end sooner if the objective falls to 0.001.
    drop_constant : bool, default=True
        Leave out frames of one value throughout, such as black ones.
    lift : bool, default=True
        Centre data that has few features or lies far from the origin, and add a constant feature.
    n_jobs : int, optional
        Number of threads; -1 uses every core.

    Examples
    --------
    >>> sets = [[[9, 1, 0], [8, 2, 0]], [[0, 1, 9], [0, 2, 8]]]
    >>> RNP().fit(sets, ["red", "blue"]).predict([[[7, 1, 1], [9, 0, 1]]]).tolist()
    ['red']
    """

    _rules: ClassVar = {
        "alpha_query": POSITIVE,
        "alpha_train": POSITIVE,
        "n_sweeps": COUNT,
        "drop_constant": BOOLEAN,
        "lift": BOOLEAN,
    }

    def __init__(
        self,
        *,
        alpha_query: float = 1e-3,
        alpha_train: float = 0.1,
        n_sweeps: int = 4,
        drop_constant: bool = True,
        lift: bool = True,
        n_jobs: int | None = None,
    ) -> None:
        self.alpha_query = alpha_query
        self.alpha_train = alpha_train
        self.n_sweeps = n_sweeps
        self.drop_constant = drop_constant
        self.lift = lift
        self.n_jobs = n_jobs

    def _learn(self, sets: list[Floats], labels: Ints) -> None:
        self.gallery_ = _describe_all(sets, self.alpha_train, self.n_jobs)

    def _distances(self, sets: list[Floats]) -> Floats:
        queries = _describe_all(sets, self.alpha_query, self.n_jobs)
        options = (float(self.alpha_query), float(self.alpha_train), int(self.n_sweeps))
        # A tile takes 16 to 64 sets, however long. It is cut by ``norms``, where a set counts as
        # two rows.
        images = self.gallery_.images.vectors
        tile_rows = 2 * max(16, min(640 * len(images) // len(images.rows), 64))
        tile = partial(_tile, options)
        return pair_matrix(tile, queries, self.gallery_, n_jobs=self.n_jobs, tile_rows=tile_rows)
