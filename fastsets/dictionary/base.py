"""What this family shares: unit-length samples, and labelling in a learned embedding."""

from abc import abstractmethod
from typing import Any

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from fastsets.base import MatrixClassifier
from fastsets.kernels.gallery import directions_from_above
from fastsets.kernels.runtime import chunks, single_threaded_blas
from fastsets.parameters import one_of
from fastsets.solvers.arrays import squared_lengths, unit_rows
from fastsets.solvers.discriminant import class_means
from fastsets.typing import Floats, Ints

RULE = one_of("angle", "nearest")
# Queries are scored this many at a time, which bounds the working memory.
_BATCH = 512


class UnitClassifier(MatrixClassifier):
    """A classifier that first scales every sample to unit length."""

    @abstractmethod
    def _fit_unit(self, X: Floats, codes: Ints) -> None:
        """Learn from unit-length samples."""

    @abstractmethod
    def _score_unit(self, X: Floats) -> Floats:
        """Score a batch of unit-length samples."""

    def _fit(self, X: Floats, codes: Ints, /) -> None:
        self._fit_unit(unit_rows(X), codes)

    def _scores(self, X: Floats, /) -> Floats:
        if len(X) <= _BATCH:
            return self._score_unit(unit_rows(X))
        return np.vstack([self._score_unit(unit_rows(X[rows])) for rows in chunks(len(X), _BATCH)])


class Gallery:
    """Embedded training samples, which give each class the score of its best match.

    With ``rule="nearest"`` the score is a negated squared distance. With ``"angle"`` it is the
    cosine with a sample moved halfway to the mean of its class. Angles are seen from a point
    above the overall mean, by one coordinate's typical size: from the mean itself, the line that
    embeds two classes would show only two directions.
    """

    def __init__(self, embedded: Floats, codes: Ints, rule: str) -> None:
        self.by_angle = rule == "angle"
        self.centre = embedded.mean(axis=0)
        points = embedded - self.centre
        if self.by_angle:
            points = 0.5 * (points + class_means(points, codes)[0][codes])
            self.height = np.sqrt(np.mean(points**2))
            points = directions_from_above(points, np.zeros_like(self.centre), self.height)
        order = np.argsort(codes, kind="stable")
        self.points = points[order]
        self.half_squares = 0.5 * squared_lengths(self.points)
        self.starts = np.searchsorted(codes[order], np.arange(codes.max() + 1))

    def scores(self, embedded: Floats) -> Floats:
        """Return the scores of embedded queries, ``(n_queries, n_classes)``."""
        if self.by_angle:
            cosines = directions_from_above(embedded, self.centre, self.height) @ self.points.T
            return np.maximum.reduceat(cosines, self.starts, axis=1)
        queries = embedded - self.centre
        products = queries @ self.points.T
        products -= self.half_squares
        best = np.maximum.reduceat(products, self.starts, axis=1)
        return 2.0 * best - squared_lengths(queries)[:, None]


class EmbeddingClassifier(ClassNamePrefixFeaturesOutMixin, TransformerMixin, UnitClassifier):
    """A transformer that also classifies, by matching against its embedded training samples."""

    gallery_: Gallery

    @abstractmethod
    def _embed(self, X: Floats) -> Floats:
        """Embed unit-length samples."""

    @property
    def _n_features_out(self) -> int:
        return len(self.gallery_.centre)

    def _score_unit(self, X: Floats) -> Floats:
        return self.gallery_.scores(self._embed(X))

    @single_threaded_blas()
    def transform(self, X: Any) -> Floats:
        """Return the embedding of ``X``, which has at most ``n_classes - 1`` columns."""
        check_is_fitted(self)
        return self._embed(unit_rows(self._convert(X, fitting=False)))
