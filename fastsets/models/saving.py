"""Saving and loading models. ``docs/models.md`` describes the format."""

import warnings
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils import get_tags

from fastsets.base import Classifier, is_pipeline
from fastsets.datasets import Dataset
from fastsets.datasets.readers.options import ReadOptions
from fastsets.errors import InputError
from fastsets.models.archive import blaming_file, read_archive, write_archive
from fastsets.models.model import Model, fitted
from fastsets.models.recipes import from_recipe, to_recipe
from fastsets.models.samples import pack_data, remembered_data, unpack_data
from fastsets.sets.weighing.classifier import WeighingClassifier
from fastsets.studies.declaration import Method
from fastsets.studies.inputs import input_kind
from fastsets.typing import Array

# A shortcut may bring the file up to this many bytes a value, or to this size in all.
_BYTES_A_VALUE, _SMALL_FILE = 11, 2**18
_SCORE_TOLERANCE = 1e-3
_USE_TRAIN = "fit it with fastsets.models.train_model(data, estimator), and save that"


def _probe_scores(model: Model) -> Array | None:
    """Score mixtures of two training samples, by which a loaded model is checked."""
    first, last = (np.asarray(model.data.X[row], float) for row in (0, -1))
    probes: Any
    if model.data.kind == "sets":
        probes = [0.75 * first + 0.25 * last[0], 0.25 * first[:1] + 0.75 * last[0]]
    else:
        probes = np.array([0.75 * first + 0.25 * last])
    with warnings.catch_warnings(action="ignore"):
        return model.labels_and_scores(probes)[1]


def _answers_alike(model: Model, saved: Array | None) -> bool:
    if saved is None or (scores := _probe_scores(model)) is None:
        return True
    return np.allclose(scores, saved, 0, _SCORE_TOLERANCE * np.abs(saved).max(), equal_nan=True)


def _n_bytes(value: Any) -> int:
    if isinstance(value, dict | list):
        return sum(map(_n_bytes, value.values() if isinstance(value, dict) else value))
    return getattr(value, "nbytes", 0)


def _describe(model: Model) -> dict[str, Any]:
    recipe, data = to_recipe(model.estimator), pack_data(model.data)
    document = {
        "name": model.method.name,
        "takes": input_kind(model.method, model.data.kind),
        "estimator": recipe,
        "data": data,
        "options": {name: to_recipe(value) for name, value in model.options.items()},
        "probe_scores": _probe_scores(model),
    }
    if isinstance(model.estimator, WeighingClassifier):
        shortcut = model.estimator._learned()
        room = max(_BYTES_A_VALUE * data["X"].size, _SMALL_FILE) - _n_bytes(data)
        if _n_bytes(shortcut) > room:
            shortcut.pop("kernels", None)  # These are the largest part, and save the least time.
        if _n_bytes(shortcut) <= room:
            document["shortcut"] = shortcut
    return document


def _describe_estimator(estimator: Any) -> dict[str, Any]:
    if is_pipeline(estimator):
        *steps, (name, last) = estimator.steps
        for _, step in steps:
            if hasattr(step, "fit") and to_recipe(step) and get_tags(step).requires_fit:
                raise InputError(
                    f"{type(step).__name__} does not keep what it was fitted on. To save this "
                    f"pipeline, {_USE_TRAIN}."
                )
        document = _describe_estimator(last)
        return document | {"pipelines": [*document["pipelines"], [to_recipe(steps), name]]}
    to_recipe(estimator)
    if not isinstance(estimator, Classifier):
        raise InputError(f"{type(estimator).__name__} is no classifier of fastsets; {_USE_TRAIN}.")
    if not hasattr(estimator, "classes_"):
        raise InputError(f"This {type(estimator).__name__} is not fitted yet.")
    data, target = remembered_data(estimator)
    model = Model(Method(data.name, clone(estimator), takes=data.kind), estimator, data)
    return _describe(model) | {"form": "estimator", "target": target, "pipelines": []}


def save_model(model: Any, path: str | PathLike[str]) -> None:
    """Write a model, **with its training data**, to a file that :func:`load_model` opens.

    ``model`` is a fitted classifier of fastsets, a pipeline that ends in one and whose other steps
    learn nothing, or a ``Model`` from ``fastsets.models.train_model``. An earlier model at ``path``
    is replaced in one step; any other file is refused.

    Examples
    --------
    >>> import tempfile
    >>> from fastsets import NearestNeighbor
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save_model(NearestNeighbor().fit([[1, 0], [0, 1]], ["a", "b"]), f"{folder}/toy.model")
    ...     load_model(f"{folder}/toy.model").predict([[0, 1]]).tolist()
    ['b']
    """
    if isinstance(model, Model):
        document = _describe(model) | {"form": "model", "calibration": model.calibrate()}
    else:
        document = _describe_estimator(model)
    write_archive(Path(path), document)


def _refit(method: Method, data: Dataset, target: Array | None) -> Any:
    if target is None:
        return fitted(method, data)
    return clone(method.estimator).fit(data.X, data.y, X_target=target)


def _restore(document: dict[str, Any], path: Path) -> Model:
    with blaming_file(path):
        data, estimator = unpack_data(document["data"]), from_recipe(document["estimator"])
        options = {name: from_recipe(value) for name, value in document["options"].items()}
        ReadOptions(**options | data.reading)
        method = Method(document["name"], clone(estimator), takes=document["takes"])
        model = Model(method, estimator, data, options, dict(document.get("calibration", {})))
        expected, release = document["probe_scores"], document["fastsets"]
        model.check_calibration()
        if "shortcut" in document:
            # It may come from a release whose insides differ. Fitting needs nothing from it.
            with suppress(Exception):
                n_jobs, estimator.n_jobs = estimator.n_jobs, -1
                estimator._restore(data.X, data.y, data.groups, document["shortcut"])
                estimator.n_jobs = n_jobs
                if _answers_alike(model, expected):
                    return model
        model.estimator = _refit(method, data, document.get("target"))
        if _answers_alike(model, expected):
            return model
    model._learned.pop("curve", None)
    warnings.warn(
        f"{method.name} does not give the scores that it gave when fastsets {release} "
        f"saved {path}, so some labels may differ. It was fitted again on the same data.",
        stacklevel=3,
    )
    return model


def open_model(path: Path) -> Model:
    """Load a file as a :class:`Model`, also if an estimator was saved in it."""
    document = read_archive(path)
    if document.get("pipelines"):
        raise InputError(f"{path} holds a pipeline without its images; {_USE_TRAIN}.")
    return _restore(document, path)


def _name_columns(estimator: Any, data: Dataset) -> None:
    """Have the estimator check a table's columns, as it did after it was fitted on one."""
    if data.feature_names and data.kind == "sets":
        estimator._layout.columns = list(data.feature_names)
    elif data.feature_names:
        estimator.feature_names_in_ = np.array(data.feature_names, object)


def load_model(path: str | PathLike[str]) -> Any:
    """Return the estimator, pipeline or ``Model`` that :func:`save_model` or ``train`` wrote.

    No code in the file is run. A damaged, oversized or newer file raises ``InputError``.
    """
    document = read_archive(path := Path(path))
    model = _restore(document, path)
    with blaming_file(path):
        if document["form"] == "model":
            return model
        estimator = model.estimator
        _name_columns(estimator, model.data)
        for steps, name in document["pipelines"]:
            from sklearn.pipeline import Pipeline  # Other models load sooner without it.

            estimator = Pipeline([*from_recipe(steps), (name, estimator)])
        return estimator
