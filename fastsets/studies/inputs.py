"""Matching an estimator to the kind of data at hand: sets, images or vectors."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import get_tags

from fastsets.base import ImageClassifier, MatrixClassifier, SetClassifier
from fastsets.datasets import Kind
from fastsets.errors import InputError
from fastsets.studies.declaration import Method
from fastsets.typing import Array, Floats


def input_kind(method: Method, offered: Kind = "images") -> Kind:
    """Return the kind of sample that a method takes.

    A pipeline that starts with a function is trusted to take whatever is ``offered``.
    """
    return method.takes or _kind_taken(method.estimator, offered)


def _kind_taken(estimator: Any, offered: Kind) -> Kind:
    if isinstance(estimator, Pipeline):
        kinds = [_kind_taken(step, offered) for _, step in estimator.steps if hasattr(step, "fit")]
        return "sets" if _kind_taken(estimator[-1], offered) == "sets" else kinds[0]
    if isinstance(estimator, FunctionTransformer):
        return offered
    if isinstance(estimator, SetClassifier):
        return "sets"
    if type(estimator).__module__.startswith("fastsets.features."):
        return "images"
    if isinstance(estimator, MatrixClassifier) or not hasattr(estimator, "__sklearn_tags__"):
        return "vectors"
    if hasattr(getattr(estimator, "estimator", None), "fit"):
        return _kind_taken(estimator.estimator, offered)
    return "images" if get_tags(estimator).input_tags.three_d_array else "vectors"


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
