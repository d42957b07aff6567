"""A fitted classifier together with its training data and the way that was read."""

from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
from sklearn.base import clone

from fastsets.datasets import Dataset, read_dataset
from fastsets.errors import InputError
from fastsets.models.answers import fit_curve, labels_and_scores, score_gaps, to_probabilities
from fastsets.models.folds import make_folds
from fastsets.models.novelty import Novelty
from fastsets.sets.weighing.classifier import WeighingClassifier
from fastsets.studies.blame import complaints_as_input_errors
from fastsets.studies.declaration import Method, Task
from fastsets.studies.inputs import reduction
from fastsets.studies.protocols import Fixed
from fastsets.studies.running.scoring import final_step
from fastsets.typing import Array, Bools, Floats


def trial_of(method: Method, data: Dataset) -> Any:
    """Return the runner's way to tune and fit a method on all of ``data``."""
    from fastsets.studies.running.trial import Trial  # A restored model does without it.

    return Trial(method, Task(data.name, data.name, Fixed()), data, data)


def fitted(method: Method, data: Dataset) -> Any:
    """Fit a copy of the method's estimator, which keeps its own ``random_state``."""
    trial = trial_of(method, data)
    trial.fit(clone(method.estimator))
    return trial.model


@dataclass(eq=False, repr=False)
class Model:
    """What ``fastsets train`` makes. Its methods take samples like ``data.X``.

    Attributes
    ----------
    method : Method
        Its name and parameters.
    estimator : classifier
        The method, fitted.
    data : Dataset
        The training data.
    options : dict
        The options of ``read_dataset`` with which :meth:`read` reads queries.
    """

    method: Method
    estimator: Any
    data: Dataset
    options: dict[str, Any] = field(default_factory=dict)
    _learned: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def fit(cls, method: Method, data: Dataset, options: dict[str, Any]) -> Self:
        """Fit a method as it is."""
        return cls(method, fitted(method, data), data, options)

    def __repr__(self) -> str:
        return f"<Model {self.method.name}: {self.data.describe()}>"

    @cached_property
    def classes_(self) -> Array:
        """The labels, in the order of the columns of scores and probabilities."""
        return np.unique(self.data.y)

    def read(self, path: Any, **options: Any) -> Dataset:
        """Read queries as the training data was read: size, frames, embedding and columns."""
        return read_dataset(path, **self.options | options, like=self.data)

    def samples(self, X: Any) -> Any:
        """Return samples in the form that ``estimator`` takes."""
        reduce = reduction(self.method, self.data.kind)
        return X if reduce is None else reduce(X)

    @complaints_as_input_errors()
    def labels_and_scores(self, X: Any) -> tuple[Array, Floats | None]:
        """Return the labels, and the method's own score for every class if it has any."""
        return labels_and_scores(self.estimator, self.samples(X), self.classes_)

    def predict(self, X: Any) -> Array:
        """Return a label for each sample."""
        return self.labels_and_scores(X)[0]

    def _gaps(self, estimator: Any, X: Any) -> Floats:
        answers = labels_and_scores(estimator, self.samples(X), self.classes_)
        return score_gaps(estimator, *answers, self.classes_)

    @property
    def _calibrates_itself(self) -> bool:
        return isinstance(final_step(self.estimator), WeighingClassifier)

    def _curve(self) -> dict[str, float]:
        if "curve" not in self._learned:
            if not (folds := make_folds(self.data)):
                raise InputError(
                    f"Probabilities for {self.method.name} are learned on held-out samples, which "
                    "needs two classes with two different training samples each."
                )
            gaps = [
                self._gaps(fitted(self.method, self.data.subset(train)), self.data.X[test])
                for train, test in folds
            ]
            held = self.data.y[np.concatenate([fold.test for fold in folds])]
            labels = np.searchsorted(self.classes_, held)
            self._learned["curve"] = fit_curve(np.vstack(gaps), labels)
        return self._learned["curve"]

    @complaints_as_input_errors()
    def predict_proba(self, X: Any) -> Floats:
        """Return probabilities ``(n_samples, n_classes)``, calibrated on held-out training data."""
        if self._calibrates_itself:
            return self.estimator.predict_proba(self.samples(X))
        return to_probabilities(self._gaps(self.estimator, X), **self._curve())

    @cached_property
    def novelty(self) -> Novelty:
        """Measures how unlike all training classes a query is."""
        return Novelty(self.data, self._learned.get("novelty"))

    def rejects(self, X: Any, rate: float) -> Bools:
        """Mark queries of no training class, and wrongly about ``rate`` of the known ones."""
        return self.novelty.rejects(X, rate)

    def check_calibration(self) -> None:
        """Try what a file says was learned, so that damage shows before any query is read."""
        n_classes, novelty = len(self.classes_), self._learned.get("novelty")
        if "curve" in self._learned:
            to_probabilities(np.ones((1, n_classes)), **self._learned["curve"])
        if novelty is not None and novelty["revision"] == Novelty.REVISION:
            Novelty.check(novelty, n_classes)

    def calibrate(self) -> dict[str, Any]:
        """Learn now, as far as the data allows, what probabilities and rejection will need."""
        with suppress(InputError):
            if "novelty" not in self._learned:
                self._learned["novelty"] = self.novelty.learned
        with suppress(InputError), complaints_as_input_errors():
            if not self._calibrates_itself:
                self._curve()
        return self._learned
