"""Matching an estimator to the kind of data at hand: sets, images or vectors."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.utils import get_tags

from fastsets.base import ImageClassifier, MatrixClassifier, SetClassifier, is_instance, is_pipeline
from fastsets.datasets import Kind
from fastsets.errors import InputError
from fastsets.studies.declaration import Method
from fastsets.typing import Array, Floats

_TAKE_MATRICES = {"sklearn", "imblearn", "xgboost", "lightgbm", "catboost"}


def input_kind(method: Method, offered: Kind = "images") -> Kind:
    """Return the kind of sample that a method takes.

    One that does not say gets sets as they are, since their means would lose most of them
    without any error. It gets images flattened, which loses nothing.
    """
    return stated_kind(method, offered) or ("sets" if offered == "sets" else "vectors")


def stated_kind(method: Method, offered: Kind) -> Kind | None:
    """Return what ``takes``, the estimator's class or its tags say that it takes, if anything.

    A pipeline that starts with a function is trusted to take whatever is ``offered``.
    """
    return method.takes or _kind_taken(method.estimator, offered)


def _kind_taken(estimator: Any, offered: Kind) -> Kind | None:
    if is_pipeline(estimator):
        kinds = [_kind_taken(step, offered) for _, step in estimator.steps if hasattr(step, "fit")]
        return "sets" if _kind_taken(estimator[-1], offered) == "sets" else kinds[0]
    if is_instance(estimator, "sklearn.preprocessing", "FunctionTransformer"):
        return offered
    if isinstance(estimator, SetClassifier):
        return "sets"
    if isinstance(estimator, MatrixClassifier):
        return "vectors"
    # Whoever wrote `fit` decides: a user's subclass of SVC may well take sets.
    author = getattr(getattr(estimator, "fit", None), "__module__", "")
    is_feature_step = type(estimator).__module__.startswith("fastsets.features.")
    if isinstance(estimator, ImageClassifier) or is_feature_step:
        return "images"
    library = author.partition(".")[0]
    if library in _TAKE_MATRICES or library == "fastsets":
        members = [each for _, each in getattr(estimator, "estimators", None) or ()]
        for inner in [getattr(estimator, "estimator", None), *members]:
            if hasattr(inner, "fit"):
                return _kind_taken(inner, offered)
    if author.startswith("fastsets.sets."):
        return "sets"
    if _is_tagged_for_stacks(estimator):
        return "sets" if offered == "sets" and library != "fastsets" else "images"
    return "vectors" if library in _TAKE_MATRICES or library == "fastsets" else None


def _is_tagged_for_stacks(estimator: Any) -> bool:
    # The tag two_d_array says nothing, as it is on by default.
    return hasattr(estimator, "__sklearn_tags__") and get_tags(estimator).input_tags.three_d_array


def suits(method: Method, kind: Kind) -> bool:
    """Tell whether a method can run on a kind of data; anything can be reduced to vectors."""
    return input_kind(method, kind) in (kind, "vectors")


def needs_grey(method: Method) -> bool:
    """Tell whether a method keeps the input check of :class:`ImageClassifier`, for grey only."""
    return getattr(type(method.estimator), "_convert", None) is ImageClassifier._convert


def flatten_images(images: Any) -> Array:
    """Return each image as one row."""
    return np.reshape(images, (len(images), -1))


def average_sets(sets: Any) -> Floats:
    """Return the mean image of each set as one row."""
    return np.array([np.mean(images, axis=0, dtype=np.float64).ravel() for images in sets])


def reduction(method: Method, kind: Kind) -> Callable[[Any], Array] | None:
    """Return the function, if one is needed, from samples of ``kind`` to what a method takes."""
    taken = input_kind(method, kind)
    if not suits(method, kind):
        raise InputError(f"{method.name} classifies {taken}, but the data holds {kind}.")
    if taken == kind:
        return None
    return average_sets if kind == "sets" else flatten_images
