"""Conversion of users' arrays to the one form that kernels are compiled for.

That form is float64, C-ordered, finite and read-only. It is a view where possible, so the
caller's array is neither copied nor changed.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import scipy.sparse

from fastsets.errors import InputError, TooLargeError
from fastsets.memory import available_memory
from fastsets.typing import Array, Floats, Ints

# Squares of larger values, summed over features, would overflow.
_LARGEST_VALUE = 1e150


@contextmanager
def blaming_input() -> Iterator[None]:
    """Turn the refusals of another library's input check into ``InputError``."""
    try:
        yield
    except InputError:
        raise
    except ValueError as error:
        raise InputError(str(error)) from error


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


class SetLayout:
    """What all the sets of one problem must share; the first set to show a property fixes it."""

    def __init__(self) -> None:
        self.n_features: int | None = None
        self.image_shape: tuple[int, ...] | None = None
        self.columns: list[Any] | None = None

    def check(self, images: Array, columns: Any, label: str) -> None:
        """Compare one set, and its column names if it came as a DataFrame, with the others."""
        if images.ndim > 2:
            self.image_shape = self.image_shape or images.shape[1:]
            if images.shape[1:] != self.image_shape:
                raise InputError(
                    f"{label} has images of shape {images.shape[1:]}, expected {self.image_shape}."
                )
        self.n_features = self.n_features or images[0].size
        if images[0].size != self.n_features:
            raise InputError(f"{label} has {images[0].size} features, expected {self.n_features}.")
        if columns is None:
            return
        names = list(columns)
        self.columns = self.columns or names
        # Numbered columns may start anywhere, as after a label column is dropped.
        named = all(isinstance(name, str) for name in (names[0], self.columns[0]))
        if names != self.columns and (named or set(names) == set(self.columns)):
            got, expected = next(p for p in zip(names, self.columns, strict=True) if p[0] != p[1])
            raise InputError(
                f"{label} has column {got!r} where earlier sets have {expected!r}; all sets "
                "need the same columns in the same order."
            )


def check_sets(
    sets: Any, name: str = "sets", layout: SetLayout | None = None, *, narrow: bool = False
) -> list[Floats]:
    """Convert a collection of image sets to arrays of shape ``(n_images, n_features)``.

    ``layout`` holds what is known from other sets, and takes what these add. With ``narrow``,
    arrays of a smaller type keep it, for a caller that widens a few at a time.
    """
    if isinstance(sets, str | Mapping) or not np.iterable(sets) or scipy.sparse.issparse(sets):
        raise InputError(f"{name} must be a sequence of image sets, got {type(sets).__name__}.")
    shapes = "(n_images, n_features) or (n_images, height, width)"
    layout = layout or SetLayout()
    converted = []
    for index, images in enumerate(sets):
        label = f"Set {index} of {name}"
        array = check_floats(images, label, (2, 3, 4), shapes)
        layout.check(array, getattr(images, "columns", None), label)
        if narrow and type(images) is np.ndarray and images.dtype.kind in "fiu":
            array = images if images.itemsize < 8 else array
        converted.append(array.reshape(len(array), -1))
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
    with blaming_input():
        labels = column_or_1d(y, warn=True)
    if len(labels) != n_samples:
        raise InputError(f"y has {len(labels)} labels for {n_samples} samples.")
    # Labels repeated so that scikit-learn does not take few-shot data for a regression target.
    with blaming_input():
        try:
            check_classification_targets(np.tile(labels, 3))
        except TypeError as error:
            raise InputError(f"y has missing labels, or labels of mixed types: {error}") from error
    return labels


def encode_labels(y: Any, n_samples: int) -> tuple[Array, Ints]:
    """Return the sorted classes and each sample's index among them."""
    classes, indices = np.unique(check_labels(y, n_samples), return_inverse=True)
    if len(classes) < 2:
        raise InputError(f"y holds only one class, {classes.tolist()[0]!r}; two are needed.")
    return classes, indices.astype(np.int64)
