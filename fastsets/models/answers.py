"""Labels, scores and calibrated probabilities from any classifier."""

from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin

from fastsets.base import is_pipeline
from fastsets.studies.running.scoring import final_step
from fastsets.typing import Array, Floats, Ints

# Votes and trees give probabilities of zero, which no temperature could soften.
_LEAST_PROBABILITY = 1e-3
# Squared distances and cosines put an error far behind too often for a temperature alone.
_POWERS = (1.0, 0.7, 0.5, 0.35)


def labels_and_scores(estimator: Any, X: Any, classes: Array) -> tuple[Array, Floats | None]:
    """Return the labels and, if the estimator has any, a score for every class."""
    if is_pipeline(estimator):
        features = estimator[:-1].transform(X) if len(estimator) > 1 else X
        return labels_and_scores(estimator[-1], features, classes)
    if hasattr(estimator, "class_scores"):
        scores = estimator.class_scores(X)
        return estimator.classes_[scores.argmax(axis=1)], scores
    labels = np.asarray(estimator.predict(X))
    for name in ("predict_proba", "decision_function"):
        if hasattr(estimator, name):
            scores = getattr(estimator, name)(X)
            scores = np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
            by_pairs = getattr(estimator, "decision_function_shape", "") == "ovo"
            return labels, scores if scores.shape[1] == len(classes) and not by_pairs else None
    return labels, None


def score_gaps(estimator: Any, labels: Array, scores: Floats | None, classes: Array) -> Floats:
    """Return how far each class lies behind the label, which leads even where an SVM's does not."""
    chosen, final = labels[:, None] == classes, final_step(estimator)
    if scores is None:
        scores = chosen.astype(float)
    elif hasattr(final, "predict_proba") and not hasattr(final, "class_scores"):
        scores = np.log(scores + _LEAST_PROBABILITY)
    best = scores.max(axis=1, keepdims=True) + 1e-9 * np.ptp(scores, axis=1, keepdims=True)
    return np.where(chosen, 0.0, best - scores)


class _GivenScores(ClassifierMixin, BaseEstimator):
    """Presents scores that are already known to scikit-learn as a classifier's."""

    def fit(self, X: Floats, y: Any = None, sample_weight: Any = None) -> Self:
        self.classes_ = np.arange(X.shape[1])
        return self

    def decision_function(self, X: Floats) -> Floats:
        return X[:, 1] - X[:, 0] if X.shape[1] == 2 else X

    def predict(self, X: Floats) -> Ints:
        return X.argmax(axis=1)


def fit_sharpness(logits: Floats, labels: Ints) -> float:
    """Return ``s`` for which ``softmax(s * logits)`` fits held-out samples: temperature scaling.

    As in Platt's method, one imagined error is spread over the samples, so that a few right
    answers do not make a model certain.
    """
    from sklearn.calibration import CalibratedClassifierCV  # Only training waits for this.

    (n, n_classes), scale = logits.shape, float(logits.std()) or 1.0
    rivals = np.where(labels[:, None] == np.arange(n_classes), -np.inf, logits).argmax(axis=1)
    # Scores of zero favour no temperature; they show scikit-learn every class.
    X = np.vstack([logits / scale, logits / scale, np.zeros((n_classes, n_classes))])
    y = np.concatenate([labels, rivals, np.arange(n_classes)])
    weights = np.repeat([1, 1 / (n + 1), 1 / n_classes], [n, n, n_classes])
    rows = np.arange(len(y))
    calibrated = CalibratedClassifierCV(_GivenScores(), method="temperature", cv=[(rows, rows)])
    calibrated.fit(X, y, sample_weight=weights)
    step = 1e-3
    first, second = calibrated.predict_proba(step * np.eye(1, n_classes))[0, :2]
    return float(np.log(first / second) / step / scale)


def to_probabilities(gaps: Floats, sharpness: float, power: float) -> Floats:
    """Return ``softmax(-sharpness * gaps**power)``, which keeps the order of the classes."""
    return softmax(-sharpness * gaps**power, axis=1)


def fit_curve(gaps: Floats, labels: Ints) -> dict[str, float]:
    """Return the arguments of :func:`to_probabilities` that make ``labels`` likeliest."""

    def likelihood(curve: dict[str, float]) -> float:
        own = to_probabilities(gaps, **curve)[np.arange(len(labels)), labels]
        return float(np.log(own + 1e-12).sum())

    # Where all labels are right, the powers differ by nothing that the data shows.
    powers = _POWERS if gaps[np.arange(len(labels)), labels].any() else _POWERS[:1]
    curves = [{"sharpness": fit_sharpness(-(gaps**p), labels), "power": p} for p in powers]
    return max(curves, key=likelihood)
