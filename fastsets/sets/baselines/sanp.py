"""Sparse approximated nearest points."""

import math
from functools import partial
from typing import ClassVar

import numpy as np

from fastsets._core.arrays import squared_lengths
from fastsets._core.stacks import Ragged
from fastsets._core.tiles import pair_matrix
from fastsets.base import warn_unconverged
from fastsets.parameters import BOOLEAN, FRACTION, POSITIVE
from fastsets.sets.baselines._descriptions.runs import (
    SetVectors,
    block_grams,
    block_projections,
    describe_sets,
    interleave,
    require_gram_memory,
    singles,
    tile_arguments,
)
from fastsets.sets.baselines._descriptions.subspaces import flats
from fastsets.sets.baselines._kernels.sanp import sparse_energies
from fastsets.sets.baselines.base import FlatsClassifier
from fastsets.solvers.lasso._kernels.active_set import workspace
from fastsets.typing import Floats
from fastsets.validation import readonly


def _tile(fidelity: float, left: SetVectors, right: SetVectors, diagonal: bool) -> Floats:
    n_atoms = sum(math.isqrt(side.own.lengths.max()) for side in (left, right))
    room = np.empty((n_atoms + 1) * n_atoms)
    cross, ours, theirs = tile_arguments(left, right)
    active, search = workspace(n_atoms)
    return sparse_energies(cross, ours, theirs, fidelity, active, search, room, readonly(room))


class SANP(FlatsClassifier):
    """Nearest training set by nearest points that a few of each set's images approximate.

    Ours, not the paper's: ``drop_constant``, ``limit_rank``, ``by_images`` and ``lift``.
    :meth:`as_published` gives the usual form, without them.

    With ``p`` and ``q`` on the sets' truncated affine hulls, and
    ``E = |p - q|^2 + fidelity (|p - X a|^2 + |q - Y b|^2)``, it minimises ``E`` plus l1 penalties
    on ``a`` and ``b``. The dissimilarity is ``E`` times the sum of the hulls' dimensions (Hu, Mian
    and Owens, CVPR 2011). In place of the paper's proximal gradient, ``p`` and ``q`` are eliminated
    and the remaining lasso is solved exactly. The defaults are our choice.

    Parameters
    ----------
    energy : float, default=0.85
        Share of a set's variance that its hull's axes hold.
    fidelity : float, default=0.01
        Weight of the approximation by images.
    sparsity : float, default=0.1
        A set's l1 weight as a share of ``max |2 fidelity X' mean|``, which would give ``a = 0``.
    drop_constant : bool, default=True
        Leave out frames of one value throughout, such as black ones.
    limit_rank : bool, default=True
        Keep a set's axes fewer than half the dimensions that the training images span. In
        at most 32 dimensions, keep fewer if that labels each training set better by the others.
    by_images : bool, default=True
        Label a still or very short query by its nearest training images.
    lift : bool, default=True
        Centre data that has few features or lies far from the origin, and add a constant feature.
    n_jobs : int, optional
        Number of threads; -1 uses every core.

    Examples
    --------
    >>> sets = [[[9, 1, 0], [8, 2, 0]], [[0, 1, 9], [0, 2, 8]]]
    >>> SANP().fit(sets, ["red", "blue"]).predict([[[7, 1, 1], [9, 0, 1]]]).tolist()
    ['red']
    """

    _rules: ClassVar = {
        "energy": FRACTION,
        "fidelity": POSITIVE,
        "sparsity": POSITIVE,
        "drop_constant": BOOLEAN,
        "limit_rank": BOOLEAN,
        "by_images": BOOLEAN,
        "lift": BOOLEAN,
    }

    def __init__(
        self,
        *,
        energy: float = 0.85,
        fidelity: float = 0.01,
        sparsity: float = 0.1,
        drop_constant: bool = True,
        limit_rank: bool = True,
        by_images: bool = True,
        lift: bool = True,
        n_jobs: int | None = None,
    ) -> None:
        self.energy = energy
        self.fidelity = fidelity
        self.sparsity = sparsity
        self.drop_constant = drop_constant
        self.limit_rank = limit_rank
        self.by_images = by_images
        self.lift = lift
        self.n_jobs = n_jobs

    def _describe(self, sets: Ragged) -> SetVectors:
        means, axes = flats(sets, self.energy, self.most_axes_)
        rows = interleave(singles(means), axes)
        reach = np.abs(block_projections(sets, means).rows)
        # The floor keeps some penalty on a set that is centred on the origin.
        reach = np.maximum(reach, 1e-6 * squared_lengths(sets.rows))
        weights = 2 * self.sparsity * self.fidelity * np.maximum.reduceat(reach, sets.offsets[:-1])
        weights[weights == 0] = 1.0
        own = interleave(singles(weights), block_grams(interleave(rows, sets)))
        return SetVectors(rows, own)

    def _keep(self, sets: list[Floats]) -> None:
        require_gram_memory(sets)
        self.gallery_ = describe_sets(self._describe, sets, self.n_jobs)

    def _distances(self, sets: list[Floats]) -> Floats:
        require_gram_memory(sets)
        queries = describe_sets(self._describe, sets, self.n_jobs)
        tile = partial(_tile, float(self.fidelity))
        # Small tiles: their size counts only the hulls' axes, but the work grows with the images.
        energies, failed = pair_matrix(
            tile, queries, self.gallery_, n_jobs=self.n_jobs, tile_rows=128
        )
        warn_unconverged(int(failed.sum()), failed.size, "raise sparsity")
        ours, theirs = (side.vectors.lengths - 1 for side in (queries, self.gallery_))
        return np.maximum(ours[:, None] + theirs, 1) * energies
