"""Labels and scores from any classifier, for ``fastsets classify``."""

import sys
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from fastsets.datasets import Dataset
from fastsets.models.choice import choose_method
from fastsets.studies.blame import complaints_as_input_errors
from fastsets.studies.declaration import Method, Task
from fastsets.studies.methods import resolve_method
from fastsets.studies.protocols import Fixed
from fastsets.studies.running.trial import Trial
from fastsets.typing import Array


def find_method(name: str | None, train: Dataset) -> Method:
    """Return the named method, or choose one and say how."""
    if name:
        return resolve_method(name, train.kind)
    choice = choose_method(train)
    if choice.accuracies:
        scores = ", ".join(f"{name} {share:.1%}" for name, share in choice.accuracies.items())
        print(f"Chose {choice.method.name} by cross-validation: {scores}", file=sys.stderr)
    elif train.kind != "sets":
        print(f"Chose {choice.method.name}: too few samples to cross-validate", file=sys.stderr)
    return choice.method


def _predict(model: Any, X: Any) -> tuple[Array, Array | None]:
    """Return the labels and, if the model has any, a score for every class."""
    if isinstance(model, Pipeline):
        return _predict(model[-1], model[:-1].transform(X) if len(model) > 1 else X)
    if hasattr(model, "class_scores"):
        scores = model.class_scores(X)
        return model.classes_[scores.argmax(axis=1)], scores
    labels = np.asarray(model.predict(X))
    for name in ("predict_proba", "decision_function"):
        if hasattr(model, name):
            scores = getattr(model, name)(X)
            return labels, np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
    return labels, None


def label_queries(
    method: Method, train: Dataset, queries: Dataset, *, tune: bool
) -> tuple[Array, list[Any]]:
    """Fit a method; return each query's label and its score, or ``None``."""
    trial = Trial(method, Task(train.name, train.name, Fixed()), train, queries)
    if tune:
        trial.tune()
    # The method's own random_state stays: there is no split to take a seed from.
    with complaints_as_input_errors():
        trial.fit(clone(method.estimator).set_params(**clone(trial.parameters, safe=False)))
        labels, scores = _predict(trial.model, trial.test_samples())
    classes = np.unique(train.y)
    if scores is None or scores.shape[1] != len(classes):
        return labels, [None] * len(labels)
    chosen = scores[np.arange(len(labels)), np.searchsorted(classes, labels)]
    return labels, [float(f"{score:.6g}") for score in chosen]
