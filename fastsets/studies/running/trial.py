"""One method on one split: tuning, fitting, predicting and their times."""

from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import ParameterGrid, StratifiedGroupKFold, StratifiedKFold
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from fastsets.datasets import Dataset
from fastsets.errors import InputError
from fastsets.sets.reuse import reuse_distances
from fastsets.studies.blame import complaints_as_input_errors
from fastsets.studies.copies import first_copies, with_copies
from fastsets.studies.declaration import Fit, Method, Task
from fastsets.studies.inputs import average_sets, reduction
from fastsets.studies.predictions import Predictions
from fastsets.studies.protocols import Split
from fastsets.studies.running import scoring
from fastsets.studies.running.timing import work_clock
from fastsets.typing import Array, Floats, Ints

_INNER_FOLDS = 3
_AFTER_DISTANCES = {"ridge", "squared", "fusion"}
# A method's first run pays for imports and cold caches, so it is timed again if it is this short.
_REPEAT_BELOW_SECONDS = 2.0
_warmed_up: set[str] = set()


def _set_everywhere(estimator: Any, name: str, value: Any) -> None:
    keys = [key for key in estimator.get_params() if key.rpartition("__")[2] == name]
    estimator.set_params(**dict.fromkeys(keys, value))


def _is_search(estimator: Any) -> bool:
    return hasattr(estimator, "refit") and hasattr(estimator, "cv")


def tunes_itself(method: Method) -> bool:
    """Tell whether a method ends in a search such as ``GridSearchCV``."""
    return _is_search(scoring.final_step(method.estimator))


def _group_arguments(estimator: Any, groups: Array | None) -> dict[str, Any]:
    """Return the arguments of ``fit`` that give ``groups`` to every step that takes them."""
    if groups is None or not hasattr(estimator, "fit"):
        return {}
    if isinstance(estimator, Pipeline):
        return {
            f"{name}__{key}": groups
            for name, step in estimator.steps
            for key in _group_arguments(step, groups)
        }
    # scikit-learn's searches take groups among their keywords, for a splitter such as GroupKFold.
    splitter = estimator.cv if _is_search(estimator) else None
    for_splitter = get_routing_for_object(splitter).consumes("split", ["groups"])
    return {"groups": groups} if for_splitter or has_fit_parameter(estimator, "groups") else {}


@dataclass
class Trial:
    """A method with the samples of one split. ``test.y`` serves for scoring and nothing else.

    ``copies`` has one value for training samples that are identical; by default they are compared.
    """

    method: Method
    task: Task
    train: Dataset
    test: Dataset
    split: int = 0
    seed: int = 0
    threads: int = 1
    parameters: Mapping[str, Any] = field(default_factory=dict)
    copies: Ints | None = None
    model: Any = None

    @classmethod
    def on(cls, data: Dataset, rows: Split, method: Method, task: Task, **options: Any) -> Trial:
        """Return the trial of ``method`` on some rows of ``data``."""
        return cls(method, task, data.subset(rows.train), data.subset(rows.test), **options)

    @complaints_as_input_errors()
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
        final = scoring.final_step(self.method.estimator)
        return self.task.protocol.transductive and has_fit_parameter(final, "X_target")

    def _inner_folds(self) -> list[Split]:
        """Return stratified folds of the training samples that keep copies and groups whole."""
        copies = first_copies(self.train) if self.copies is None else self.copies
        names, distinct = np.unique(copies, return_index=True)
        _, labels, counts = np.unique(
            self.train.y[distinct], return_inverse=True, return_counts=True
        )
        if (n_folds := min(_INNER_FOLDS, int(counts.min()))) < 2:
            return []
        groups = None if self.train.groups is None else self.train.groups[distinct]
        n_groups = 1 if groups is None else len(np.unique(groups))
        seeded = {"shuffle": True, "random_state": self.split}
        if n_groups > 1:
            by_group = StratifiedGroupKFold(min(n_folds, n_groups), **seeded)
            folds = by_group.split(distinct, labels, groups)
        else:
            folds = StratifiedKFold(n_folds, **seeded).split(distinct, labels)
        return [
            Split(with_copies(copies, names[train]), with_copies(copies, names[test]))
            for train, test in folds
            if len(test) and len(np.unique(labels[train])) > 1
        ]

    @complaints_as_input_errors()
    def tune(self) -> bool:
        """Choose from the method's grid inside the training samples; tell whether that was done.

        With a class of one distinct sample there is nothing to hold out, and the defaults stay.
        """
        if not (self.method.grid and (folds := self._inner_folds())):
            return False
        X, y, groups = self._samples(self.train), self.train.y, self.train.groups

        def accuracy(setting: Mapping[str, Any], train: Ints, test: Ints) -> float:
            model = self._estimator().set_params(**clone(setting, safe=False))
            arguments = _group_arguments(model, None if groups is None else groups[train])
            model.fit(X[train], y[train], **arguments)
            return _agreement(model.predict(X[test]), y[test])

        settings = list(ParameterGrid({k: list(values) for k, values in self.method.grid.items()}))
        # Other parameters change the distances, and keeping those would only take memory.
        shares = any(key.rpartition("__")[2] in _AFTER_DISTANCES for key in self.method.grid)
        accuracies = []
        for fold in folds:
            with reuse_distances() if shares else nullcontext():
                accuracies.append([accuracy(setting, *fold) for setting in settings])
        means = np.mean(accuracies, axis=0)
        # Few samples give many ties; these go to the setting that changes fewest parameters.
        tied = [settings[i] for i in np.flatnonzero(means >= means.max() - 1e-12)]
        default = self._estimator().get_params()
        self.parameters = min(
            tied, key=lambda s: sum(repr(v) != repr(default.get(k)) for k, v in s.items())
        )
        return True

    @complaints_as_input_errors()
    def fit(self, estimator: Any = None) -> None:
        """Fit ``estimator``, or by default a fresh one, which becomes ``model``."""
        self.model = self._estimator() if estimator is None else estimator
        X, y, groups = self._samples(self.train), self.train.y, self.train.groups
        if not self._is_transductive:
            self.model.fit(X, y, **_group_arguments(self.model, groups))
            return
        target, final = self.test_samples(), scoring.final_step(self.model)
        if isinstance(self.model, Pipeline) and len(self.model) > 1:
            steps = self.model[:-1]
            X = steps.fit_transform(X, y, **_group_arguments(steps, groups))
            target = steps.transform(target)
        final.fit(X, y, X_target=target, **_group_arguments(final, groups))

    def test_samples(self) -> Any:
        """Return the test samples in the form that the method takes."""
        return self._samples(self.test)

    @complaints_as_input_errors()
    def predict(self) -> Array:
        """Return the fitted model's labels for the test samples."""
        if self._is_transductive:
            return scoring.final_step(self.model).transduction_
        return self.model.predict(self.test_samples())

    @complaints_as_input_errors()
    def _answer(self) -> tuple[Array, Floats | None]:
        """Return the labels, and the scores if they come at no further cost."""
        if self._is_transductive or not scoring.predicts_by_scores(self.model):
            return self.predict(), None
        scores = scoring.own_scores(self.model, self.test_samples())
        return self.model.classes_[np.argmax(scores, axis=1)], scores

    def _predictions(self, labels: Array, scores: Floats | None) -> Predictions:
        if scores is None and not self._is_transductive:
            scores = scoring.any_scores(self.model, self.test_samples())
        classes = np.union1d(self.train.y, self.test.y)
        if scores is not None:
            scores = scoring.for_classes(scores, self.model.classes_, classes)
        return Predictions.of(classes, np.arange(len(labels)), self.test.y, labels, scores)

    def error_rate(self) -> float:
        """Return the fraction of test samples that the fitted model gets wrong."""
        return 1 - _agreement(self.predict(), self.test.y)

    def measure(self) -> dict[str, Any]:
        """Tune, fit and predict; return the accuracy, times, answers and what is recorded."""
        with work_clock() as clock:
            start = clock.now()
            tuned = self.tune() or tunes_itself(self.method)
            tune_seconds = clock.now() - start if self.method.grid else 0.0
            for _ in range(2):
                self.model = None
                estimator, compiled = self._estimator(), clock.compiling_seconds
                start = clock.now()
                self.fit(estimator)
                fitted = clock.now()
                predicted, scores = self._answer()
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
            "tuned": tuned,
            "mean_images": reduction(self.method, self.train.kind) is average_sets,
            "parameters": dict(self.parameters),
            "recorded": self._recorded(),
            "predictions": self._predictions(predicted, scores),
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
