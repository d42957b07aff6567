"""The default method: SetFusion for sets, and otherwise the best of a few by cross-validation."""

import warnings
from dataclasses import dataclass, field
from math import prod

import numpy as np
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from fastsets.datasets import Dataset
from fastsets.errors import InputError
from fastsets.models.folds import make_folds
from fastsets.models.neighbor import EuclideanNeighbor
from fastsets.studies.declaration import Method, Task
from fastsets.studies.methods import resolve_method
from fastsets.studies.protocols import Fixed, Split
from fastsets.studies.running.trial import Trial
from fastsets.validation import encode_labels

# Work is counted as samples squared times features, which the SVM and sparse coding take.
_TRIAL_WORK, _FULL_WORK = 2e8, 1e10
_FEWEST_TRIED, _MOST_TRIED, _LEAST_TRIED_PER_CLASS = 300, 1500, 8
_MOST_SAMPLES, _MOST_SVM_CLASSES, _LANDMARKS = 10_000, 100, 1000
# Sparse coding ignores sign and length, which suits many non-negative features such as pixels.
_LEAST_CODED_FEATURES = 64


@dataclass(frozen=True)
class Choice:
    """A method, and each candidate's held-out accuracy if any was measured."""

    method: Method
    accuracies: dict[str, float] = field(default_factory=dict)


def _standardised(n_landmarks: int | None) -> Method:
    if n_landmarks is None:
        svm = make_pipeline(StandardScaler(), SVC(C=10.0, break_ties=True))
        return Method("standardised SVM", svm, grid={"svc__C": (0.1, 1.0, 10.0, 100.0)})
    kernel = Nystroem(n_components=n_landmarks, random_state=0)
    ridge = make_pipeline(StandardScaler(), kernel, RidgeClassifier(alpha=0.1))
    return Method("standardised kernel ridge", ridge)


def _candidates(data: Dataset) -> list[Method]:
    """Return the methods that are quick on this much data; the first is the safest untested."""
    width, sizes = prod(data.item_shape), np.unique(data.y, return_counts=True)[1]
    is_small = len(data) <= _MOST_SAMPLES and len(data) ** 2 * width <= _FULL_WORK
    suits_svm = is_small and len(sizes) <= _MOST_SVM_CLASSES
    methods = [
        Method("nearest neighbour", EuclideanNeighbor()),
        _standardised(None if suits_svm else min(_LANDMARKS, len(data))),
        resolve_method("LDA", data.kind),
    ]
    if is_small:
        suits_coding = width >= _LEAST_CODED_FEATURES and data.X.min() >= 0
        methods.insert(0 if suits_coding else len(methods), resolve_method("SRC", data.kind))
        if len(data.item_shape) == 2 and sizes.min() > 1:
            methods.insert(0, resolve_method("Volterra-SRC", data.kind))
    return methods


def _sample(data: Dataset) -> Dataset:
    """Cut large data to some of its classes, and the largest of these to one size."""
    most = int(np.clip((_TRIAL_WORK / prod(data.item_shape)) ** 0.5, _FEWEST_TRIED, _MOST_TRIED))
    if len(data) <= most:
        return data
    _, labels, sizes = np.unique(data.y, return_inverse=True, return_counts=True)
    rng = np.random.default_rng(0)
    classes = np.lexsort([rng.random(len(sizes)), sizes < 2])
    needed = np.minimum(sizes[classes], _LEAST_TRIED_PER_CLASS).cumsum()
    members = [rng.permutation(np.flatnonzero(labels == k)) for k in classes[needed <= most]]
    ranks = np.concatenate([np.arange(len(rows)) for rows in members])
    return data.subset(np.sort(np.concatenate(members)[np.argsort(ranks, kind="stable")[:most]]))


def _accuracy(method: Method, data: Dataset, folds: list[Split]) -> float:
    n_right = 0
    for fold in folds:
        trial = Trial.on(data, fold, method, Task(data.name, data.name, Fixed()))
        trial.fit()
        n_right += np.sum(trial.predict() == trial.test.y)
    return float(n_right / sum(len(fold.test) for fold in folds))


def choose_method(data: Dataset) -> Choice:
    """Return the method that ``fastsets train`` and ``classify`` use when none is named."""
    encode_labels(data.y, len(data))
    if data.kind == "sets":
        return Choice(resolve_method("SetFusion"))
    methods, sample = {method.name: method for method in _candidates(data)}, _sample(data)
    accuracies, folds = {}, make_folds(sample)
    for name, method in methods.items() if folds else ():
        try:
            with warnings.catch_warnings(action="ignore"):
                accuracies[name] = _accuracy(method, sample, folds)
        except InputError:  # As Volterra-SRC does for images smaller than its filters.
            continue
    best = max(accuracies, key=accuracies.__getitem__) if accuracies else next(iter(methods))
    return Choice(methods[best], accuracies)
