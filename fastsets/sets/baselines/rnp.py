"""Regularised nearest points."""

from functools import partial
from typing import ClassVar

import numpy as np

from fastsets.geometry.tiles import Collection, pair_matrix
from fastsets.kernels.rnp import regularised_residuals
from fastsets.kernels.runtime import thread_map
from fastsets.parameters import COUNT, POSITIVE
from fastsets.sets.baselines.nearest import (
    NearestSetClassifier,
    describe_sets,
    require_gram_memory,
    tile_arguments,
)
from fastsets.solvers.arrays import unit_rows
from fastsets.typing import Floats, Ints


def _tile(
    options: tuple[float, float, int], left: Collection, right: Collection, diagonal: bool
) -> Floats:
    return regularised_residuals(*tile_arguments(left, right), *options)


def _with_inverse(alpha: float, rows: Floats) -> tuple[Floats, Floats]:
    system: Floats = rows @ rows.T + 1.0 + alpha * np.eye(len(rows))
    return rows, np.asarray(np.linalg.inv(system), np.float64)


def _nuclear_norm(rows: Floats) -> float:
    gram = rows @ rows.T if len(rows) <= rows.shape[1] else rows.T @ rows
    return np.sqrt(np.maximum(np.linalg.eigvalsh(gram), 0.0)).sum()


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

    def _describe(self, sets: list[Floats], alpha: float) -> tuple[Collection, Floats]:
        require_gram_memory(sets)
        sets = thread_map(unit_rows, sets, self.n_jobs)
        norms = np.array(thread_map(_nuclear_norm, sets, self.n_jobs))
        return describe_sets(partial(_with_inverse, alpha), sets, self.n_jobs), norms

    def _learn(self, sets: list[Floats], codes: Ints) -> None:
        self.gallery_, self.nuclear_norms_ = self._describe(sets, self.alpha_train)

    def _distances(self, sets: list[Floats]) -> Floats:
        queries, norms = self._describe(sets, self.alpha_query)
        options = (float(self.alpha_query), float(self.alpha_train), int(self.n_sweeps))
        residuals = pair_matrix(partial(_tile, options), queries, self.gallery_, n_jobs=self.n_jobs)
        return residuals * (norms[:, None] + self.nuclear_norms_)
