"""The manifold-manifold distance."""

from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np

from fastsets._core.arrays import offsets_of, unit_rows
from fastsets._core.stacks import Bundle, Ragged, inner_products
from fastsets._core.tiles import pair_matrix
from fastsets.geometry.lowrank import tile_products
from fastsets.parameters import BOOLEAN, FRACTION, one_of
from fastsets.sets.baselines._descriptions.linear_patches import (
    PATCH_RULES,
    linear_patches,
    match_patches,
)
from fastsets.sets.baselines._descriptions.runs import describe_sets
from fastsets.sets.baselines._descriptions.subspaces import flats, tile_correlations
from fastsets.sets.baselines.base import FlatsClassifier
from fastsets.typing import Floats


@dataclass(frozen=True)
class _Patches(Bundle):
    """For each set, the axes of all its patches, the number in each, and their unit means."""

    axes: Ragged
    ranks: Ragged
    means: Ragged


def _tile(form: str, matching: str, left: _Patches, right: _Patches, diagonal: bool) -> Floats:
    axes, other_axes = (Ragged(s.axes.rows, offsets_of(s.ranks.rows)) for s in (left, right))
    ours, theirs = left.ranks.rows[:, None], right.ranks.rows
    n_angles = np.maximum(np.minimum(ours, theirs), 1)
    both_points = (ours == 0) & (theirs == 0)
    cosines = inner_products(left.means, right.means)
    if form == "projection":
        overlap = tile_products(axes, other_axes) / n_angles + both_points
        distances = np.sqrt(np.maximum(2.0 - cosines**2 - overlap, 0.0))
    else:
        overlap = tile_correlations(axes, other_axes) / n_angles + both_points
        distances = 0.5 / np.maximum(cosines, 1e-6) + 0.5 / np.maximum(overlap, 1e-6)
    return match_patches(distances, left.means.offsets, right.means.offsets, matching)


class MMD(FlatsClassifier):
    """Nearest training set by distances between the nearly linear patches of two manifolds.

    Ours, not the paper's: ``matching="mean"``, ``drop_constant``, ``limit_rank`` and ``lift``.
    :meth:`as_published` gives the usual form, without them.

    A set is divided into patches, each with a mean and principal axes. Two patches differ by the
    angle ``t`` between their means and by their principal angles ``u`` (Wang, Shan, Chen and Gao,
    CVPR 2008; TIP 2012). Nothing is trained. ``energy`` and the division follow accounts of the
    2012 paper; the other defaults, ``matching`` included, are our choice.

    Parameters
    ----------
    n_neighbors : int, default=12
        Neighbours of an image in the graph that gives geodesic distances.
    max_nonlinearity : float, default=1.1
        A patch is divided while its mean ratio of geodesic to straight distance exceeds this.
    min_patch_size : int, default=5
        Fewest images in a patch.
    energy : float, default=0.95
        Share of a patch's variance that its axes hold.
    form : {"projection", "correlation"}, default="projection"
        ``sqrt(sin^2 t + mean sin^2 u)``, of 2012, or ``(1 / cos t + 1 / mean cos u) / 2``, of 2008.
    matching : {"mean", "closest"}, default="mean"
        The distance of two sets is the mean over the query's patches of the distance to the
        nearest patch, or that of the closest pair of patches alone, as in the paper.
    drop_constant : bool, default=True
        Leave out frames of one value throughout, such as black ones.
    limit_rank : bool, default=True
        Keep a set's axes fewer than half the dimensions that the training images span. In
        at most 32 dimensions, keep fewer if that labels each training set better by the others.
    lift : bool, default=True
        Centre data that has few features or lies far from the origin, and add a constant feature.
    n_jobs : int, optional
        Number of threads; -1 uses every core.

    Examples
    --------
    >>> sets = [[[9, 1, 0], [8, 2, 0]], [[0, 1, 9], [0, 2, 8]]]
    >>> MMD().fit(sets, ["red", "blue"]).predict([[[7, 2, 1], [9, 0, 1]]]).tolist()
    ['red']
    """

    _rules: ClassVar = PATCH_RULES | {
        "energy": FRACTION,
        "form": one_of("projection", "correlation"),
        "matching": one_of("mean", "closest"),
        "drop_constant": BOOLEAN,
        "limit_rank": BOOLEAN,
        "lift": BOOLEAN,
    }
    _published: ClassVar = {"matching": "closest"}

    def __init__(
        self,
        *,
        n_neighbors: int = 12,
        max_nonlinearity: float = 1.1,
        min_patch_size: int = 5,
        energy: float = 0.95,
        form: str = "projection",
        matching: str = "mean",
        drop_constant: bool = True,
        limit_rank: bool = True,
        lift: bool = True,
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.max_nonlinearity = max_nonlinearity
        self.min_patch_size = min_patch_size
        self.energy = energy
        self.form = form
        self.matching = matching
        self.drop_constant = drop_constant
        self.limit_rank = limit_rank
        self.lift = lift
        self.n_jobs = n_jobs

    def _describe(self, sets: Ragged) -> _Patches:
        patches, firsts = linear_patches(
            sets, self.n_neighbors, self.max_nonlinearity, self.min_patch_size
        )
        means, axes = flats(patches, self.energy, self.most_axes_)
        return _Patches(
            Ragged(axes.rows, axes.offsets[firsts]),
            Ragged(axes.lengths, firsts),
            Ragged(unit_rows(means), firsts),
        )

    def _keep(self, sets: list[Floats]) -> None:
        self.gallery_ = describe_sets(self._describe, sets, self.n_jobs)

    def _distances(self, sets: list[Floats]) -> Floats:
        queries = describe_sets(self._describe, sets, self.n_jobs)
        tile = partial(_tile, self.form, self.matching)
        return pair_matrix(tile, queries, self.gallery_, n_jobs=self.n_jobs)
