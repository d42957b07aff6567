"""Conversion of users' arrays to the one form that kernels are compiled for.

That form is float64, C-ordered, finite and read-only. It is a view where possible, so the
caller's array is neither copied nor changed.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import scipy.sparse

from fastsets.errors import InputError, TooLargeError
from fastsets.memory import available_memory
from fastsets.typing import Array, Floats, Ints

# Squares of larger values, summed over features, would overflow.
_LARGEST_VALUE = 1e150


def require_memory(n_bytes: float, job: str) -> None:
    """Refuse ``job``, a phrase such as "The kernels of 90000 images", if it cannot fit."""
    if n_bytes > 2**27 and n_bytes > (free := available_memory()):
        raise TooLargeError(
            f"{job} would need {n_bytes / 1e9:.1f} GB of memory, but {free / 1e9:.1f} GB is free."
        )


def readonly(array: Array, dtype: type = np.float64) -> Array:
    """Return ``array`` in the kernels' form, without checking its values."""
    view: Array = np.asarray(array, dtype, order="C")
    view = view.view() if view.flags.aligned else view.copy()
    view.flags.writeable = False
    return view


def check_floats(values: Any, name: str, ndims: tuple[int, ...], layout: str) -> Floats:
    """Convert a non-empty array of finite reals; ``layout`` describes ``ndims`` in errors."""
    if scipy.sparse.issparse(values):
        raise InputError(f"{name} is sparse; pass a dense array, as from .toarray().")
    try:
        array = np.asarray(values)
        if array.dtype.kind == "c":
            raise InputError("it is complex")
        array = readonly(array)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be real numbers of shape {layout}: {error}") from error
    if array.size == 0:
        raise InputError(f"{name} is empty: its shape is {array.shape}.")
    if array.ndim not in ndims:
        raise InputError(f"{name} must have shape {layout}, got {array.shape}.")
    flat = array.ravel()
    if not np.vdot(flat, flat) < _LARGEST_VALUE**2:
        index = np.unravel_index(np.argmax(np.abs(array)), array.shape)
        kind = "NaN" if np.isnan(array[index]) else f"{array[index]:g}"
        raise InputError(
            f"{name} contains {kind} at index {tuple(map(int, index))}; values must be finite "
            f"and well below {_LARGEST_VALUE:g}."
        )
    return array


def check_matrix(X: Any, name: str = "X") -> Floats:
    """Convert samples of shape ``(n_samples, n_features)``."""
    return check_floats(X, name, (2,), "(n_samples, n_features)")


def check_images(images: Any, name: str = "images", *, colour: bool = False) -> Floats:
    """Convert grey images ``(n, height, width)`` or, with ``colour``, also ``(n, h, w, 3)``."""
    layout = "(n_images, height, width)" + (" or (n_images, height, width, 3)" if colour else "")
    array = check_floats(images, name, (3, 4) if colour else (3,), layout)
    if array.ndim == 4 and array.shape[3] != 3:
        raise InputError(f"{name} must have shape {layout}, got {array.shape}.")
    return array


def check_sets(sets: Any, name: str = "sets", n_features: int | None = None) -> list[Floats]:
    """Convert a collection of image sets to arrays of shape ``(n_images, n_features)``.

    ``n_features`` is the width that every set must have; by default, that of the first.
    """
    if isinstance(sets, str | Mapping) or not np.iterable(sets) or scipy.sparse.issparse(sets):
        raise InputError(f"{name} must be a sequence of image sets, got {type(sets).__name__}.")
    layout = "(n_images, n_features) or (n_images, height, width)"
    converted = []
    image_shape = None
    for index, images in enumerate(sets):
        label = f"Set {index} of {name}"
        array = check_floats(images, label, (2, 3, 4), layout)
        if array.ndim > 2:
            image_shape = image_shape or array.shape[1:]
            if array.shape[1:] != image_shape:
                raise InputError(
                    f"{label} has images of shape {array.shape[1:]}, expected {image_shape}."
                )
        array = array.reshape(len(array), -1)
        n_features = n_features or array.shape[1]
        if array.shape[1] != n_features:
            raise InputError(f"{label} has {array.shape[1]} features, expected {n_features}.")
        converted.append(array)
    if not converted:
        raise InputError(f"{name} is empty: it holds no set.")
    return converted


def check_labels(y: Any, n_samples: int) -> Array:
    """Return one class label per sample as a 1-D array."""
    # Imported here, so that reading a file does not wait a second for scikit-learn.
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import column_or_1d

    if y is None:
        raise InputError("This estimator requires y to be passed, but the target y is None.")
    labels = column_or_1d(y, warn=True)
    if len(labels) != n_samples:
        raise InputError(f"y has {len(labels)} labels for {n_samples} samples.")
    # Labels repeated so that scikit-learn does not take few-shot data for a regression target.
    check_classification_targets(np.tile(labels, 3))
    return labels


def encode_labels(y: Any, n_samples: int) -> tuple[Array, Ints]:
    """Return the sorted classes and each sample's index among them."""
    classes, codes = np.unique(check_labels(y, n_samples), return_inverse=True)
    if len(classes) < 2:
        raise InputError(f"y holds only one class, {classes.tolist()[0]!r}; two are needed.")
    return classes, codes.astype(np.int64)
