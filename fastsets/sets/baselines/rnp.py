"""Regularised nearest points."""

from functools import partial
from typing import ClassVar

from fastsets.geometry.tiles import Collection, Stack, pair_matrix
from fastsets.kernels.rnp import regularised_residuals, ridge_inverses
from fastsets.parameters import COUNT, POSITIVE
from fastsets.sets.baselines.nearest import NearestSetClassifier
from fastsets.sets.baselines.stacks import describe_sets, require_gram_memory, tile_arguments
from fastsets.solvers.arrays import unit_rows
from fastsets.typing import Floats, Ints
from fastsets.validation import readonly


def _tile(
    options: tuple[float, float, int], left: Collection, right: Collection, diagonal: bool
) -> Floats:
    residuals = regularised_residuals(*tile_arguments(left, right), *options)
    return residuals * (left[2][:, None] + right[2])


def _describe(alpha: float, sets: Stack) -> Collection:
    """Return the images at unit length, the inverses of the ridge systems and the nuclear norms."""
    rows = readonly(unit_rows(sets.rows))
    inverses = Stack.zeros(sets.lengths**2)
    norms = ridge_inverses(rows, sets.offsets, float(alpha), inverses.rows, inverses.offsets)
    return Stack(rows, sets.offsets), inverses, norms


class RNP(NearestSetClassifier):
    """Nearest training set by regularised nearest points.

    With images of unit length, query ``X`` and training set ``Y``, alternating ridge solves lower
    ``|X a - Y b|^2 + (1 - sum a)^2 + (1 - sum b)^2 + alpha_query |a|^2 + alpha_train |b|^2``. The
    dissimilarity is ``|X a - Y b|^2`` times the sum of the sets' nuclear norms (Yang, Zhu, Van Gool
    and Zhang, FG 2013). Every default is that of the authors' program.

    Parameters
    ----------
    alpha_query, alpha_train : float, default=0.001 and 0.1
        Ridge penalties of the two sides.
    n_sweeps : int, default=4
        Number of alternations. They end sooner if the objective falls to 0.001.
    n_jobs : int, optional
        Number of threads; -1 uses every core.

    Examples
    --------
    >>> sets = [[[9, 1, 0], [8, 2, 0]], [[0, 1, 9], [0, 2, 8]]]
    >>> RNP().fit(sets, ["red", "blue"]).predict([[[7, 1, 1], [9, 0, 1]]]).tolist()
    ['red']
    """

    _rules: ClassVar = {"alpha_query": POSITIVE, "alpha_train": POSITIVE, "n_sweeps": COUNT}

    def __init__(
        self,
        *,
        alpha_query: float = 1e-3,
        alpha_train: float = 0.1,
        n_sweeps: int = 4,
        n_jobs: int | None = None,
    ) -> None:
        self.alpha_query = alpha_query
        self.alpha_train = alpha_train
        self.n_sweeps = n_sweeps
        self.n_jobs = n_jobs

    def _learn(self, sets: list[Floats], codes: Ints) -> None:
        require_gram_memory(sets)
        self.gallery_ = describe_sets(partial(_describe, self.alpha_train), sets, self.n_jobs)

    def _distances(self, sets: list[Floats]) -> Floats:
        require_gram_memory(sets)
        queries = describe_sets(partial(_describe, self.alpha_query), sets, self.n_jobs)
        options = (float(self.alpha_query), float(self.alpha_train), int(self.n_sweeps))
        return pair_matrix(partial(_tile, options), queries, self.gallery_, n_jobs=self.n_jobs)
