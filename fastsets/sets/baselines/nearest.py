"""What the baselines that label a set by its nearest training set have in common."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
from sklearn.utils.validation import check_is_fitted

from fastsets.geometry.tiles import Collection, Stack, inner_products
from fastsets.kernels.blocks import Side
from fastsets.kernels.runtime import single_threaded_blas, thread_map
from fastsets.sets.base import GalleryClassifier
from fastsets.solvers.arrays import best_per_class
from fastsets.typing import Floats, Ints
from fastsets.validation import require_memory

Item = TypeVar("Item")


class NearestSetClassifier(GalleryClassifier):
    """A classifier whose score for a class is minus the distance to its nearest training set."""

    @abstractmethod
    def _learn(self, sets: list[Floats], codes: Ints) -> None:
        """Keep whatever ``_distances`` needs to know of the training sets."""

    @abstractmethod
    def _distances(self, sets: list[Floats]) -> Floats:
        """Return ``(len(sets), n_training_sets)`` dissimilarities."""

    def _fit(self, sets: list[Floats], codes: Ints) -> None:
        self._learn(sets, codes)
        self.codes_ = codes

    def _scores(self, sets: list[Floats]) -> Floats:
        return best_per_class(-self._distances(sets), self.codes_)

    @single_threaded_blas()
    def distances(self, X: Any) -> Floats:
        """Return the method's dissimilarities, ``(n_sets, n_training_sets)``."""
        check_is_fitted(self)
        return self._distances(self._convert(X, fitting=False))


def describe_sets(
    describe: Callable[[Item], tuple[Floats, Floats]], sets: Sequence[Item], n_jobs: int | None
) -> Collection:
    """Stack each set's rows and own numbers, as ``describe`` gives them, for a pair kernel."""
    rows, own = zip(*thread_map(describe, sets, n_jobs), strict=True)
    return Stack.pack(rows, n_jobs), Stack.pack([numbers.ravel() for numbers in own], n_jobs)


def tile_arguments(left: Collection, right: Collection) -> tuple[Floats, Side, Side]:
    """Return what a pair kernel takes for a tile of two results of :func:`describe_sets`."""
    ours, theirs = ((rows.offsets, own.rows, own.offsets) for rows, own in (left, right))
    return inner_products(left[0], right[0]), ours, theirs


def require_gram_memory(sets: list[Floats]) -> None:
    """Refuse sets so long that matrices with a row and a column per image cannot fit."""
    sizes = np.array([len(images) for images in sets], dtype=float)
    n_bytes = 16 * sizes @ sizes + 64 * sizes.max() ** 2
    require_memory(n_bytes, f"The inner products within sets of up to {sizes.max():.0f} images")
