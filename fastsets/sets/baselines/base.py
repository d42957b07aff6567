"""What the eleven baselines share: our safeguards around each method, and their switches."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from fastsets._core.arrays import best_per_class
from fastsets._core.blas_limit import single_threaded_blas
from fastsets.sets.base import GalleryClassifier
from fastsets.sets.baselines._descriptions.subspaces import most_flat_axes
from fastsets.sets.baselines._safeguards.held_out import (
    held_out_error,
    held_out_rows,
)
from fastsets.sets.baselines._safeguards.image_vote import ImageVote
from fastsets.sets.baselines._safeguards.lift import Lift
from fastsets.sets.constant_frames import (
    shared_frames,
    without_constant_frames,
    without_shared_frames,
)
from fastsets.typing import Floats, Ints

_SAFEGUARDS = ("drop_constant", "by_images", "lift", "limit_rank", "protect_small", "break_ties")
# Flats that may have no more axes than this are in so small a space that they can nearly meet.
_CROWDED = 15


class Baseline(GalleryClassifier):
    """A published classifier of sets. A subclass takes the safeguards that it needs as parameters.

    ``_published`` holds the other values in which the usual form differs from the defaults.
    """

    _published: ClassVar[dict[str, Any]] = {}
    drop_constant: bool
    _shared: frozenset[bytes] = frozenset()
    by_images = False
    lift = False
    n_jobs: int | None

    @classmethod
    def as_published(cls, **parameters: Any) -> Self:
        """Return the method's usual form, without our additions; ``parameters`` override it."""
        off = {name: False for name in _SAFEGUARDS if name in cls._rules}
        return cls(**off | cls._published | parameters)

    @abstractmethod
    def _learn(self, sets: list[Floats], labels: Ints) -> None:
        """Keep whatever the method needs to know of the training sets."""

    def _lifts_images(self) -> bool:
        return self.lift

    def _convert(self, X: Any, *, fitting: bool) -> list[Floats]:
        sets = super()._convert(X, fitting=fitting)
        if self.drop_constant:
            sets = without_constant_frames(sets)
        if fitting:
            self.lift_ = Lift.if_needed(sets) if self._lifts_images() else None
        sets = self.lift_(sets) if self.lift_ else sets
        return sets if fitting else without_shared_frames(sets, self._shared)

    def _fit(self, sets: list[Floats], labels: Ints) -> None:
        self._shared = shared_frames(sets, labels) if self.drop_constant else frozenset()
        sets = without_shared_frames(sets, self._shared)
        self.vote_ = ImageVote(sets, labels) if self.by_images else None
        self._learn(sets, labels)
        self.labels_ = labels

    def _or_by_images(
        self,
        sets: list[Floats],
        method: Callable[[list[Floats]], Floats],
        of_distances: Callable[[Floats], Floats],
    ) -> Floats:
        """Return a row for each set from ``method``, or else from its images' distances."""
        if self.vote_ is None:
            return method(sets)
        voting, distances = self.vote_.take(sets, self.n_jobs)
        if not voting.any():
            return method(sets)
        voted = of_distances(distances)
        rows = np.empty((len(sets), voted.shape[1]))
        rows[voting] = voted
        if not voting.all():
            rows[~voting] = method([sets[i] for i in np.flatnonzero(~voting)])
        return rows

    def _nearest_scores(self, distances: Floats) -> Floats:
        return best_per_class(-distances, self.labels_)


class ScoringBaseline(Baseline):
    """A baseline that scores whole classes."""

    @abstractmethod
    def _compare(self, sets: list[Floats]) -> Floats:
        """Return the method's scores, ``(len(sets), n_classes)``."""

    def _scores(self, sets: list[Floats]) -> Floats:
        return self._or_by_images(sets, self._compare, self._nearest_scores)


class NearestSetClassifier(Baseline):
    """A baseline whose score for a class is minus the distance to its nearest training set."""

    @abstractmethod
    def _distances(self, sets: list[Floats]) -> Floats:
        """Return ``(len(sets), n_training_sets)`` dissimilarities."""

    def _scores(self, sets: list[Floats]) -> Floats:
        return self._nearest_scores(self._or_by_images(sets, self._distances, np.asarray))

    @single_threaded_blas()
    def distances(self, X: Any) -> Floats:
        """Return the method's dissimilarities, ``(n_sets, n_training_sets)``."""
        check_is_fitted(self)
        return self._or_by_images(self._convert(X, fitting=False), self._distances, np.asarray)


class FlatsClassifier(NearestSetClassifier):
    """A baseline that describes sets by flats of at most ``most_axes_`` axes."""

    limit_rank: bool

    @abstractmethod
    def _keep(self, sets: list[Floats]) -> None:
        """Describe the training sets."""

    def _learn(self, sets: list[Floats], labels: Ints) -> None:
        self.most_axes_ = most = most_flat_axes(sets, self.n_jobs) if self.limit_rank else None
        rows = held_out_rows(labels)

        def error(n_axes: int) -> float:
            self.most_axes_ = n_axes
            self._keep(sets)
            return held_out_error(self._distances([sets[i] for i in rows]), rows, labels)

        if most and most <= _CROWDED and most < max(map(len, sets)) and len(rows):
            self.most_axes_ = min(sorted({most, most // 2, most // 4, 0}, reverse=True), key=error)
        self._keep(sets)
