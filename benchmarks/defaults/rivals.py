"""Two plain classifiers of single images, and SetFusion with one ingredient switched off."""

from dataclasses import replace
from typing import Any
from unittest.mock import patch

import numpy as np
from sklearn.linear_model import RidgeClassifier

from fastsets import SetFusion
from fastsets._core.arrays import best_per_class, unit_rows
from fastsets.base import SetClassifier
from fastsets.sets.weighing import rehearsal, weights
from fastsets.sets.weighing.decisions import Decision
from fastsets.typing import Floats, Ints


class ImageVote(SetClassifier):
    """A class scores the mean, over the query's images, of the best cosine with its images."""

    def _fit(self, sets: list[Floats], labels: Ints) -> None:
        self._images = unit_rows(np.concatenate(sets))
        self._labels = labels.repeat([len(images) for images in sets])

    def _scores(self, sets: list[Floats]) -> Floats:
        cosines = (unit_rows(images) @ self._images.T for images in sets)
        return np.array([best_per_class(part, self._labels).mean(axis=0) for part in cosines])


class ImageRidge(SetClassifier):
    """A class-balanced ridge classifier of unit-length images, applied to the query's mean.

    The penalty is 0.3 of the mean eigenvalue of the images' scatter, as in SetFusion.
    """

    def _fit(self, sets: list[Floats], labels: Ints) -> None:
        images = unit_rows(np.concatenate(sets))
        ridge = RidgeClassifier(
            0.3 * len(images) * images.var(axis=0).mean(), class_weight="balanced"
        )
        self._ridge = ridge.fit(images, labels.repeat([len(images) for images in sets]))

    def _scores(self, sets: list[Floats]) -> Floats:
        return self._ridge.decision_function([unit_rows(images).mean(axis=0) for images in sets])


class OneLength(SetFusion):
    """Every query gets the weights of whole sets."""

    def _rehearse(self, *arguments: Any) -> Any:
        found = super()._rehearse(*arguments)
        last = {name: getattr(found, name)[-1:] for name in ("lengths", "strengths", "sizes")}
        return replace(found, **last)


class EqualWeights(SetFusion):
    """All scores are brought to one size and summed."""

    def _rehearse(self, *arguments: Any) -> Any:
        found = super()._rehearse(*arguments)
        return replace(found, strengths=np.ones_like(found.strengths))


class LogisticAlone(SetFusion):
    """The weights are not averaged with those of least squares."""

    def _rehearse(self, *arguments: Any) -> Any:
        with patch.object(weights, "_stacked_weights", weights._logistic_weights):
            return super()._rehearse(*arguments)


class SeparateLengths(SetFusion):
    """No length borrows from the weights of a shorter one."""

    def _rehearse(self, *arguments: Any) -> Any:
        with patch.object(rehearsal, "lean_on_shorter"):
            return super()._rehearse(*arguments)


class PlainRidge(SetFusion):
    """The ridge classifiers see the classes at their own sizes."""

    def _decisions(self, labels: Ints) -> list[Decision]:
        return list(dict.fromkeys(d._replace(balance=None) for d in super()._decisions(labels)))


def without(*words: str) -> SetFusion:
    """Return SetFusion without the views that have one of these features or measures."""
    return SetFusion(
        [view for view in SetFusion.default_views if not set(" ".join(view).split()) & set(words)]
    )
