"""What the baselines that label a set by its nearest training set have in common."""

from abc import abstractmethod
from typing import Any

from sklearn.utils.validation import check_is_fitted

from fastsets._core.arrays import best_per_class
from fastsets._core.blas_limit import single_threaded_blas
from fastsets.sets.base import GalleryClassifier
from fastsets.typing import Floats, Ints


class NearestSetClassifier(GalleryClassifier):
    """A classifier whose score for a class is minus the distance to its nearest training set."""

    @abstractmethod
    def _learn(self, sets: list[Floats], labels: Ints) -> None:
        """Keep whatever ``_distances`` needs to know of the training sets."""

    @abstractmethod
    def _distances(self, sets: list[Floats]) -> Floats:
        """Return ``(len(sets), n_training_sets)`` dissimilarities."""

    def _fit(self, sets: list[Floats], labels: Ints) -> None:
        self._learn(sets, labels)
        self.labels_ = labels

    def _scores(self, sets: list[Floats]) -> Floats:
        return best_per_class(-self._distances(sets), self.labels_)

    @single_threaded_blas()
    def distances(self, X: Any) -> Floats:
        """Return the method's dissimilarities, ``(n_sets, n_training_sets)``."""
        check_is_fitted(self)
        return self._distances(self._convert(X, fitting=False))
