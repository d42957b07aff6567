"""What this family shares: unit-length samples, and labelling in a learned embedding."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from fastsets._core.arrays import offsets_of, squared_lengths, unit_rows
from fastsets._core.blas_limit import single_threaded_blas
from fastsets._core.threads import chunks, thread_map
from fastsets.dictionary._kernels.scoring import best_per_class_transposed, directions_from_above
from fastsets.dictionary.class_atoms import principal_mixtures
from fastsets.parameters import COUNT, NONE, Rule, one_of
from fastsets.solvers.directions import DirectionClassifier
from fastsets.solvers.discriminant import class_means
from fastsets.typing import Array, Floats, Ints

RULE = one_of("angle", "nearest")
PCA = COUNT | Rule("a share between 0 and 1", lambda v: isinstance(v, float) and 0 < v < 1) | NONE
# The sizes in the TADL paper's Table 4 were not available, so its PCA keeps this share.
PAPER_PCA = 0.99
_CACHED_PRODUCTS = 2**16


class UnitClassifier(DirectionClassifier):
    """A classifier that first scales every sample to unit length."""

    # Queries are taken this many at a time, which bounds the working memory.
    _batch_size: ClassVar[int] = 512
    n_jobs: int | None = None

    @abstractmethod
    def _fit_unit(self, X: Floats, labels: Ints) -> None:
        """Learn from unit-length samples."""

    @abstractmethod
    def _score_unit(self, X: Floats) -> Floats:
        """Score a batch of unit-length samples."""

    def _fit(self, X: Floats, labels: Ints, /) -> None:
        self._fit_unit(unit_rows(X), labels)

    def _in_batches(self, function: Callable[[Floats], Array], X: Floats) -> Array:
        if len(X) <= self._batch_size:
            return function(X)
        batches = (X[rows] for rows in chunks(len(X), self._batch_size))
        return np.concatenate(thread_map(function, batches, self.n_jobs))

    def _scores(self, X: Floats, /) -> Floats:
        return self._in_batches(lambda rows: self._score_unit(unit_rows(rows)), X)


class EmbeddedSamples:
    """Embedded training samples, which give each class the score of its best match.

    With ``rule="nearest"`` the score is a negated squared distance. With ``"angle"`` it is the
    cosine with a sample moved halfway to the mean of its class. Angles are seen from a point
    above the overall mean, by one coordinate's typical size: from the mean itself, the line that
    embeds two classes would show only two directions.
    """

    def __init__(self, embedded: Floats, labels: Ints, rule: str) -> None:
        self.by_angle = rule == "angle"
        self.centre = embedded.mean(axis=0)
        points = embedded - self.centre
        if self.by_angle:
            points = 0.5 * (points + class_means(points, labels)[0][labels])
            self.height = np.sqrt(np.mean(points**2))
            points = directions_from_above(points, np.zeros_like(self.centre), self.height)
        else:
            points = np.c_[2.0 * points, -squared_lengths(points)]
        self.points = points[np.argsort(labels, kind="stable")]
        self.bounds = offsets_of(np.bincount(labels))

    def _best_products(self, queries: Floats) -> Floats:
        best = np.empty((len(queries), len(self.bounds) - 1))
        for rows in chunks(len(queries), max(_CACHED_PRODUCTS // len(self.points), 32)):
            best_per_class_transposed(self.points @ queries[rows].T, self.bounds, best[rows])
        return best

    def scores(self, embedded: Floats) -> Floats:
        """Return the scores of embedded queries, ``(n_queries, n_classes)``."""
        if self.by_angle:
            return self._best_products(directions_from_above(embedded, self.centre, self.height))
        queries = np.ones((len(embedded), len(self.centre) + 1))
        centred = np.subtract(embedded, self.centre, out=queries[:, :-1])
        return self._best_products(queries) - squared_lengths(centred)[:, None]


def principal_components(X: Floats, size: float) -> tuple[Floats, Floats]:
    """Return the mean and the leading axes: ``size`` of them, or that share of the variance."""
    mean = X.mean(axis=0)
    lengths, axes = principal_mixtures((X - mean).T)
    if size < 1:
        size = 1 + int(np.sum(np.cumsum(lengths**2) < size * np.sum(lengths**2)))
    return mean, axes[: int(size)].copy()


class EmbeddingClassifier(ClassNamePrefixFeaturesOutMixin, TransformerMixin, UnitClassifier):
    """A transformer that also classifies, by matching against its embedded training samples."""

    gallery_: EmbeddedSamples
    pca: float | None

    def _start_fit(self, X: Any, y: Any) -> tuple[Floats, Ints]:
        X, labels = super()._start_fit(X, y)
        self.pca_ = None if self.pca is None else principal_components(unit_rows(X), self.pca)
        return self._reduced(X), labels

    def _convert(self, X: Any, *, fitting: bool) -> Floats:
        X = super()._convert(X, fitting=fitting)
        return X if fitting else self._reduced(X)

    def _reduced(self, X: Floats) -> Floats:
        return X if self.pca_ is None else (unit_rows(X) - self.pca_[0]) @ self.pca_[1].T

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
        X = self._convert(X, fitting=False)
        return self._in_batches(lambda rows: self._embed(unit_rows(rows)), X)
