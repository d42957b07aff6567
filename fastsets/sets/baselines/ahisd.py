"""The affine hull image set distance."""

from typing import ClassVar

from fastsets._core.stacks import Ragged
from fastsets._core.tiles import pair_matrix
from fastsets.parameters import BOOLEAN, FRACTION
from fastsets.sets.baselines._descriptions.runs import (
    SetVectors,
    block_projections,
    describe_sets,
    interleave,
    singles,
    tile_arguments,
)
from fastsets.sets.baselines._descriptions.subspaces import flats
from fastsets.sets.baselines._kernels.affine_hulls import affine_distances
from fastsets.sets.baselines.base import FlatsClassifier
from fastsets.typing import Floats


def _tile(left: SetVectors, right: SetVectors, diagonal: bool) -> Floats:
    return affine_distances(*tile_arguments(left, right))


class AHISD(FlatsClassifier):
    """Nearest training set by the distance between affine hulls.

    Ours, not the paper's: ``drop_constant`` and ``limit_rank``. :meth:`as_published` gives the
    usual form, without them.

    A set is the flat ``mu + U v`` through its mean along its leading principal axes. The distance
    is ``min |mu_1 + U_1 v_1 - mu_2 - U_2 v_2|``, in closed form. This is the linear, unbounded
    form of Cevikalp and Triggs, CVPR 2010.

    Parameters
    ----------
    energy : float, default=0.98
        Share of a set's variance that its axes hold. The value is our choice.
    drop_constant : bool, default=True
        Leave out frames of one value throughout, such as black ones.
    limit_rank : bool, default=True
        Keep a set's axes fewer than half the dimensions that the training images span. In
        at most 32 dimensions, keep fewer if that labels each training set better by the others.
    n_jobs : int, optional
        Number of threads; -1 uses every core.

    Examples
    --------
    >>> line = [[0, 0, 0], [1, 0, 0]]
    >>> model = AHISD().fit([line, [[5, 5, 5]]], ["line", "point"])
    >>> model.distances([[[9, 0, 2], [9, 1, 2]]]).round(6)
    array([[2., 5.]])
    """

    _rules: ClassVar = {
        "energy": FRACTION,
        "drop_constant": BOOLEAN,
        "limit_rank": BOOLEAN,
    }

    def __init__(
        self,
        *,
        energy: float = 0.98,
        drop_constant: bool = True,
        limit_rank: bool = True,
        n_jobs: int | None = None,
    ) -> None:
        self.energy = energy
        self.drop_constant = drop_constant
        self.limit_rank = limit_rank
        self.n_jobs = n_jobs

    def _describe(self, sets: Ragged) -> SetVectors:
        means, axes = flats(sets, self.energy, self.most_axes_)
        centres = means - self.origin_
        rows = interleave(singles(centres), axes)
        return SetVectors(rows, block_projections(rows, centres))

    def _keep(self, sets: list[Floats]) -> None:
        self.origin_ = sets[0].mean(axis=0)  # Any point among the data protects precision.
        self.gallery_ = describe_sets(self._describe, sets, self.n_jobs)

    def _distances(self, sets: list[Floats]) -> Floats:
        queries = describe_sets(self._describe, sets, self.n_jobs)
        return pair_matrix(_tile, queries, self.gallery_, n_jobs=self.n_jobs)
