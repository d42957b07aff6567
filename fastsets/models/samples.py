"""Training data as a model file holds it, and as a fitted estimator remembers it."""

from typing import Any

import numpy as np

from fastsets.base import Classifier, SetClassifier
from fastsets.datasets import Dataset, Kind
from fastsets.errors import InputError
from fastsets.typing import Array
from fastsets.validation import require_memory

_DETAILS = ("name", "kind", "y", "sample_names", "groups", "feature_names", "credit", "reading")


def _narrowed(values: Array) -> Array:
    """Return the values in the smallest type that loses nothing."""
    with np.errstate(invalid="ignore", over="ignore"):
        for dtype in map(np.dtype, ("u1", "f4")):
            if dtype.itemsize < values.itemsize and (values.astype(dtype) == values).all():
                return values.astype(dtype)
    return values


def pack_data(data: Dataset) -> dict[str, Any]:
    """Return a data set as plain data, with its sets end to end."""
    are_sets = data.kind == "sets"
    values = np.concatenate(list(data.X)) if are_sets else data.X
    values = values if values.dtype.kind in "biuf" else values.astype(float)
    packed = {name: getattr(data, name) for name in _DETAILS}
    if data.is_16_bit:
        packed["is_16_bit"] = True
    if data.frame_names is not None:
        packed["frame_names"] = [list(map(str, names)) for names in data.frame_names]
    lengths = list(map(len, data.X)) if are_sets else None
    return packed | {"X": _narrowed(values), "dtype": values.dtype.name, "lengths": lengths}


def unpack_data(packed: dict[str, Any]) -> Dataset:
    """Return the data set that :func:`pack_data` was given."""
    details, dtype = {name: packed[name] for name in _DETAILS}, np.dtype(packed["dtype"])
    if dtype.kind not in "biuf" or details["kind"] not in ("vectors", "images", "sets"):
        raise ValueError("unknown kind of samples")
    require_memory(8 * packed["X"].size, "Its training data")
    X = packed["X"].astype(dtype, copy=False)
    if details["kind"] == "sets":
        if sum(packed["lengths"]) != len(X) or min(packed["lengths"]) < 1:
            raise ValueError("the sets' lengths do not match their images")
        X = np.split(X, np.cumsum(packed["lengths"])[:-1])
    if names := packed.get("frame_names"):
        details["frame_names"] = np.fromiter((np.array(n, object) for n in names), object)
    details["feature_names"] = details["feature_names"] and tuple(details["feature_names"])
    return Dataset(X=X, **details, is_16_bit=bool(packed.get("is_16_bit")))


def remembered_data(estimator: Classifier) -> tuple[Dataset, Array | None]:
    """Return what one of our classifiers was fitted on, and its unlabelled target if it had one."""
    name, training = type(estimator).__name__, estimator._training
    if training is None:
        raise InputError(
            f"This {name} no longer has its training data, as it was pickled or fitted on an "
            "iterator. Fit it again to save it."
        )
    if not training.is_intact():
        raise InputError(
            f"The arrays that {name} was fitted on have been changed since. A model file holds "
            "them, so fit it again, or on a copy."
        )
    for key, value in estimator.get_params(deep=False).items():
        old = training.parameters[key]
        if key != "n_jobs" and value is not old and repr(value) != repr(old):
            raise InputError(f"{key} has changed since {name} was fitted; call fit again.")
    if not isinstance(training.parameters.get("random_state", 0), int | np.integer):
        raise InputError(f"Fit {name} with an integer random_state, so that loading can repeat it.")
    parts = list(map(np.asarray, training.parts))
    columns = list(getattr(training.parts[0], "columns", ()))
    names = tuple(columns) if columns and all(isinstance(c, str) for c in columns) else None
    kind: Kind = "images" if parts[0].ndim > 2 else "vectors"
    X: Any = parts[0]
    if isinstance(estimator, SetClassifier):
        shape = max((images.shape[1:] for images in parts), key=len)
        kind, X = "sets", [images.reshape(-1, *shape) for images in parts]
    groups = getattr(estimator, "_groups", None) or [None]
    if any(group is not None for group in groups):
        groups = [f"sample {row}" if group is None else group for row, group in enumerate(groups)]
    known = None if groups[0] is None else np.array(groups)
    return Dataset(name, kind, X, training.y, groups=known, feature_names=names), training.target
