"""The plain nearest neighbour, with a score for every class."""

import numpy as np

from fastsets._core.arrays import best_per_class, squared_distances
from fastsets._core.threads import even_chunks
from fastsets.base import MatrixClassifier
from fastsets.typing import Floats, Ints

_QUERIES_AT_ONCE = 256


class EuclideanNeighbor(MatrixClassifier):
    """Score each class by minus the Euclidean distance to its nearest training sample.

    Examples
    --------
    >>> EuclideanNeighbor().fit([[1, 1], [9, 9]], ["near", "far"]).predict([[2, 3]]).tolist()
    ['near']
    """

    def _fit(self, X: Floats, labels: Ints) -> None:
        self._centre = X.mean(axis=0)  # Far from the origin, distances would lose their digits.
        self._rows = X[np.argsort(labels, kind="stable")] - self._centre
        self._labels = np.sort(labels)

    def _scores(self, X: Floats) -> Floats:
        parts = [
            best_per_class(-squared_distances(X[rows] - self._centre, self._rows), self._labels)
            for rows in even_chunks(len(X), _QUERIES_AT_ONCE)
        ]
        return -np.sqrt(np.abs(np.vstack(parts)))
