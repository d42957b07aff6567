"""One method on one split: tuning, fitting, predicting and their times."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from fastsets.datasets import Dataset
from fastsets.errors import InputError
from fastsets.studies.declaration import Fit, Method, Task
from fastsets.studies.inputs import reduction
from fastsets.studies.protocols import Split
from fastsets.studies.running.timing import work_clock
from fastsets.typing import Array

_INNER_FOLDS = 3
# A method's first run pays for imports and cold caches, so it is timed again if it is this short.
_REPEAT_BELOW_SECONDS = 2.0
_warmed_up: set[str] = set()


def _set_everywhere(estimator: Any, name: str, value: Any) -> None:
    keys = [key for key in estimator.get_params() if key.rpartition("__")[2] == name]
    estimator.set_params(**dict.fromkeys(keys, value))


def _final_step(estimator: Any) -> Any:
    return estimator[-1] if isinstance(estimator, Pipeline) else estimator


@dataclass
class Trial:
    """A method with the samples of one split. ``test.y`` serves for scoring and nothing else."""

    method: Method
    task: Task
    train: Dataset
    test: Dataset
    split: int = 0
    seed: int = 0
    threads: int = 1
    parameters: Mapping[str, Any] = field(default_factory=dict)
    model: Any = None

    @classmethod
    def on(cls, data: Dataset, rows: Split, method: Method, task: Task, **options: Any) -> "Trial":
        """Return the trial of ``method`` on some rows of ``data``."""
        return cls(method, task, data.subset(rows.train), data.subset(rows.test), **options)

    def _estimator(self) -> Any:
        estimator = clone(self.method.estimator)
        _set_everywhere(estimator, "random_state", (self.seed + self.split) % 2**32)
        if self.threads != 1:
            _set_everywhere(estimator, "n_jobs", self.threads)
        overrides = {**self.method.by_task.get(self.task.name, {}), **self.parameters}
        return estimator.set_params(**clone(overrides, safe=False))

    def _samples(self, data: Dataset) -> Any:
        reduce = reduction(self.method, data.kind)
        return data.X if reduce is None else reduce(data.X)

    @property
    def _is_transductive(self) -> bool:
        final = _final_step(self.method.estimator)
        return self.task.protocol.transductive and has_fit_parameter(final, "X_target")

    def tune(self) -> None:
        """Choose from the method's grid by cross-validation inside the training samples.

        With a class of one sample there is nothing to hold out, and the defaults stay.
        """
        n_folds = min(_INNER_FOLDS, np.unique(self.train.y, return_counts=True)[1].min())
        if self.method.grid and n_folds > 1:
            folds = StratifiedKFold(n_folds, shuffle=True, random_state=self.split)
            grid = {name: list(values) for name, values in self.method.grid.items()}
            search = GridSearchCV(
                self._estimator(),
                grid,
                scoring=_accuracy,
                cv=folds,
                refit=False,
                error_score="raise",
            )
            scores = search.fit(self._samples(self.train), self.train.y).cv_results_
            self.parameters = self._nearest_default(scores)

    def _nearest_default(self, scores: Mapping[str, Any]) -> Mapping[str, Any]:
        """Few samples give many ties; these go to the setting that changes fewest parameters."""
        default = self._estimator().get_params()
        means = scores["mean_test_score"]
        tied = [scores["params"][i] for i in np.flatnonzero(means >= means.max() - 1e-12)]
        return min(tied, key=lambda s: sum(repr(v) != repr(default[k]) for k, v in s.items()))

    def fit(self, estimator: Any = None) -> None:
        """Fit a fresh estimator, which becomes ``model``."""
        self.model = self._estimator() if estimator is None else estimator
        X, y = self._samples(self.train), self.train.y
        if not self._is_transductive:
            self.model.fit(X, y)
            return
        target = self._samples(self.test)
        if isinstance(self.model, Pipeline) and len(self.model) > 1:
            X, target = self.model[:-1].fit_transform(X, y), self.model[:-1].transform(target)
        _final_step(self.model).fit(X, y, X_target=target)

    def predict(self) -> Array:
        """Return the fitted model's labels for the test samples."""
        if self._is_transductive:
            return _final_step(self.model).transduction_
        return self.model.predict(self._samples(self.test))

    def error_rate(self) -> float:
        """Return the fraction of test samples that the fitted model gets wrong."""
        return 1 - _agreement(self.predict(), self.test.y)

    def measure(self) -> dict[str, Any]:
        """Tune, fit and predict; return the accuracy, the times and what the method records."""
        with work_clock() as clock:
            start = clock.now()
            self.tune()
            tune_seconds = clock.now() - start if self.method.grid else 0.0
            for _ in range(2):
                self.model = None
                estimator, compiled = self._estimator(), clock.compiling_seconds
                start = clock.now()
                self.fit(estimator)
                fitted = clock.now()
                predicted = self.predict()
                end = clock.now()
                cold = self.method.name not in _warmed_up or clock.compiling_seconds > compiled
                _warmed_up.add(self.method.name)
                if not cold or end - start > _REPEAT_BELOW_SECONDS:
                    break
        return {
            "accuracy": _agreement(predicted, self.test.y),
            "train_seconds": fitted - start,
            # A transductive method has labelled the target while it trained.
            "test_seconds": 0.0 if self._is_transductive else end - fitted,
            "tune_seconds": tune_seconds,
            "parameters": dict(self.parameters),
            "recorded": self._recorded(),
        }

    def _recorded(self) -> Mapping[str, Any]:
        if self.method.record is None:
            return {}
        train, test = self.train, self.test
        return self.method.record(
            Fit(self.model, self.task.name, self.split, train.X, train.y, test.X, test.y)
        )


def _agreement(predicted: Any, truth: Array) -> float:
    if np.shape(predicted) != truth.shape:
        raise InputError(f"Got predictions of shape {np.shape(predicted)}, not {truth.shape}.")
    return float(np.mean(np.asarray(predicted) == truth))


def _accuracy(model: Any, X: Any, y: Array) -> float:
    return _agreement(model.predict(X), y)
