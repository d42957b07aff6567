"""Getting a score for each class out of any fitted classifier."""

from typing import Any

import numpy as np

from fastsets.base import Classifier, is_pipeline
from fastsets.studies.predictions import positions
from fastsets.typing import Array, Floats


def final_step(estimator: Any) -> Any:
    """Return the last step of a pipeline, or the estimator itself."""
    return estimator[-1] if is_pipeline(estimator) else estimator


def predicts_by_scores(model: Any) -> bool:
    """Tell whether ``predict`` only takes the best of ``class_scores``, so one call gives both."""
    return getattr(type(final_step(model)), "predict", None) is Classifier.predict


def own_scores(model: Any, X: Any) -> Floats:
    """Return the ``class_scores`` of a model that ends in one of our classifiers."""
    # A slice of the pipeline would count as unfitted if its last step keeps nothing.
    for _, step in model.steps[:-1] if is_pipeline(model) else ():
        X = X if step in (None, "passthrough") else step.transform(X)
    return final_step(model).class_scores(X)


def any_scores(model: Any, X: Any) -> Floats | None:
    """Return a column for each of ``classes_``, or ``None`` if the model has no such scores."""
    if not hasattr(model, "classes_"):
        return None
    shape = len(X), len(model.classes_)
    by_pairs = getattr(final_step(model), "decision_function_shape", None) == "ovo"
    for name in ["predict_proba"] if by_pairs else ["decision_function", "predict_proba"]:
        try:
            scores = np.asarray(getattr(model, name)(X), dtype=float)
        except Exception:  # Scores are an extra, and the labels stand without them.
            continue
        if scores.ndim == 1:
            scores = np.column_stack([-scores, scores])
        if scores.shape == shape:
            return scores
    return None


def for_classes(scores: Floats, known: Any, classes: Array) -> Floats:
    """Rearrange columns from the ``known`` classes to ``classes``, with ``-inf`` for the rest."""
    columns = positions(np.asarray(known), classes)
    return np.where(columns >= 0, scores[:, columns], -np.inf)
