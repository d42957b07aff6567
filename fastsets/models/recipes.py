"""Estimators as plain data: a public class name from a fixed list, and the parameters."""

import importlib
import os
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

import fastsets
from fastsets.errors import InputError
from fastsets.models.neighbor import EuclideanNeighbor

_SCIKIT_LEARN = {
    "decomposition": "PCA",
    "discriminant_analysis": "LinearDiscriminantAnalysis QuadraticDiscriminantAnalysis",
    "ensemble": "ExtraTreesClassifier GradientBoostingClassifier HistGradientBoostingClassifier "
    "RandomForestClassifier",
    "kernel_approximation": "Nystroem",
    "linear_model": "LogisticRegression RidgeClassifier RidgeClassifierCV SGDClassifier",
    "naive_bayes": "GaussianNB",
    "neighbors": "KNeighborsClassifier NearestCentroid",
    "neural_network": "MLPClassifier",
    "pipeline": "Pipeline",
    "preprocessing": "MaxAbsScaler MinMaxScaler Normalizer RobustScaler StandardScaler",
    "svm": "LinearSVC NuSVC SVC",
    "tree": "DecisionTreeClassifier",
}
# These name folders to write to; scikit-learn would also unpickle what it found in `memory`.
_FOLDER_PARAMETERS = ("memory", "cache")


def _find_class(name: str) -> type | None:
    found: Any = None
    match name.split("."):
        case ["fastsets", "EuclideanNeighbor"]:
            found = EuclideanNeighbor
        case ["fastsets", public] if public in dir(fastsets):
            found = getattr(fastsets, public)
        case ["sklearn", module, public] if public in _SCIKIT_LEARN.get(module, "").split():
            found = getattr(importlib.import_module(f"sklearn.{module}"), public)
    return found if isinstance(found, type) and issubclass(found, BaseEstimator) else None


def _public_name(kind: type) -> str:
    module = ".".join(kind.__module__.split(".")[:2])
    for name in (f"{module}.{kind.__name__}", f"fastsets.{kind.__name__}"):
        if _find_class(name) is kind:
            return name
    raise InputError(
        f"{kind.__name__} cannot be saved: a model file runs no code, so it holds only the "
        "estimators of fastsets and the common ones of scikit-learn, with plain parameters."
    )


def _without_folders(parameters: dict[str, Any]) -> dict[str, Any]:
    return {
        name: value
        for name, value in parameters.items()
        if name not in _FOLDER_PARAMETERS or isinstance(value, bool)
    }


def to_recipe(value: Any) -> Any:
    """Return an estimator, or one of its parameters, in a form that a model file can hold."""
    match value:
        case None | str() | int() | float() | np.generic() | np.ndarray():
            return value
        case os.PathLike():
            return os.fspath(value)
        case list() | range():
            return list(map(to_recipe, value))
        case tuple():
            return {"tuple": list(map(to_recipe, value))}
        case dict():
            return {"dict": [list(map(to_recipe, pair)) for pair in value.items()]}
    name, parameters = _public_name(type(value)), _without_folders(value.get_params(deep=False))
    if "revision" in parameters:
        parameters["revision"] = getattr(value, "revision_", value.revision)
    # scikit-learn marks a parameter that is about to go, and would refuse it in a later release.
    kept = {k: v for k, v in parameters.items() if not (isinstance(v, str) and v == "deprecated")}
    return {"class": name, "parameters": {key: to_recipe(each) for key, each in kept.items()}}


def from_recipe(recipe: Any) -> Any:
    """Return the unfitted estimator, or the parameter, that :func:`to_recipe` described."""
    match recipe:
        case list():
            return list(map(from_recipe, recipe))
        case {"tuple": items}:
            return tuple(map(from_recipe, items))
        case {"dict": pairs}:
            return dict(map(from_recipe, pairs))
        case {"class": name, "parameters": parameters}:
            if (found := _find_class(name)) is None:
                raise InputError(f"It names {name!r}, which this release does not allow in models.")
            return found(**{k: from_recipe(v) for k, v in _without_folders(parameters).items()})
    return recipe
