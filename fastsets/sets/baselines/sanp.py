"""Sparse approximated nearest points."""

import math
from functools import partial
from typing import ClassVar

import numpy as np

from fastsets._core.arrays import squared_lengths
from fastsets._core.stacks import Ragged
from fastsets._core.tiles import pair_matrix
from fastsets.base import warn_unconverged
from fastsets.parameters import FRACTION, POSITIVE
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
from fastsets.sets.baselines.nearest import NearestSetClassifier
from fastsets.solvers.lasso._kernels.active_set import workspace
from fastsets.typing import Floats, Ints
from fastsets.validation import readonly


def _tile(fidelity: float, left: SetVectors, right: SetVectors, diagonal: bool) -> Floats:
    n_atoms = sum(math.isqrt(side.own.lengths.max()) for side in (left, right))
    room = np.empty((n_atoms + 1) * n_atoms)
    cross, ours, theirs = tile_arguments(left, right)
    active, search = workspace(n_atoms)
    return sparse_energies(cross, ours, theirs, fidelity, active, search, room, readonly(room))


class SANP(NearestSetClassifier):
    """Nearest training set by nearest points that a few of each set's images approximate.

    With ``p`` and ``q`` on the sets' truncated affine hulls, and
    ``E = |p - q|^2 + fidelity (|p - X a|^2 + |q - Y b|^2)``, it minimises ``E`` plus l1 penalties
    on ``a`` and ``b``. The dissimilarity is ``E`` times the sum of the hulls' dimensions (Hu, Mian
    and Owens, CVPR 2011). In place of the paper's proximal gradient, ``p`` and ``q`` are eliminated
    and the remaining lasso is solved exactly. The defaults are our choice.

    Parameters
    ----------
    energy : float, default=0.85
        Share of a set's variance that its hull's axes hold; they are fewer than half the features.
    fidelity : float, default=0.01
        Weight of the approximation by images.
    sparsity : float, default=0.1
        A set's l1 weight as a share of ``max |2 fidelity X' mean|``, which would give ``a = 0``.
    n_jobs : int, optional
        Number of threads; -1 uses every core.

    Examples
    --------
    >>> sets = [[[9, 1, 0], [8, 2, 0]], [[0, 1, 9], [0, 2, 8]]]
    >>> SANP().fit(sets, ["red", "blue"]).predict([[[7, 1, 1], [9, 0, 1]]]).tolist()
    ['red']
    """

    _rules: ClassVar = {"energy": FRACTION, "fidelity": POSITIVE, "sparsity": POSITIVE}

    def __init__(
        self,
        *,
        energy: float = 0.85,
        fidelity: float = 0.01,
        sparsity: float = 0.1,
        n_jobs: int | None = None,
    ) -> None:
        self.energy = energy
        self.fidelity = fidelity
        self.sparsity = sparsity
        self.n_jobs = n_jobs

    def _describe(self, sets: Ragged) -> SetVectors:
        means, axes = flats(sets, self.energy)
        rows = interleave(singles(means), axes)
        reach = np.abs(block_projections(sets, means).rows)
        # The floor keeps some penalty on a set that is centred on the origin.
        reach = np.maximum(reach, 1e-6 * squared_lengths(sets.rows))
        weights = 2 * self.sparsity * self.fidelity * np.maximum.reduceat(reach, sets.offsets[:-1])
        weights[weights == 0] = 1.0
        own = interleave(singles(weights), block_grams(interleave(rows, sets)))
        return SetVectors(rows, own)

    def _learn(self, sets: list[Floats], labels: Ints) -> None:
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
