"""The values that a variable may hold, and their conversion to numbers or labels.

A value is an array, a sparse matrix, a cell array (an array of objects) or ``Unreadable``.
"""

from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np

from fastsets.errors import InputError, TooLargeError
from fastsets.typing import Array
from fastsets.validation import require_memory


@dataclass(frozen=True)
class Unreadable:
    """Stands for a variable that was not loaded. Its error is raised only if it is needed."""

    error: InputError
    shape: tuple[int, ...] = ()


def too_large(name: str, shape: tuple[int, ...], item_bytes: int = 8) -> Unreadable | None:
    """Return what stands for a variable, if it would not fit in memory."""
    try:
        require_memory(item_bytes * prod(shape), f"The variable {name}")
    except TooLargeError as error:
        return Unreadable(error, shape)
    return None


def is_cell(value: Any) -> bool:
    """Tell whether a value is a MATLAB cell array of arrays."""
    return isinstance(value, np.ndarray) and value.dtype == object


def n_long_axes(value: Any) -> int:
    """Return 0 for a scalar, 1 for a vector however it is stored, and so on."""
    return sum(length > 1 for length in value.shape)


def holds_samples(value: Any) -> bool:
    """Tell whether a value has the form of samples."""
    if is_cell(value):
        return all(isinstance(cell, Unreadable) or cell.dtype.kind != "U" for cell in value.flat)
    return n_long_axes(value) > 1


def describe(name: str, value: Any) -> str:
    """Return a phrase such as ``X (30x4)`` or ``sets (2x3 cells)``."""
    shape = "x".join(map(str, value.shape)) or ("object" if isinstance(value, Unreadable) else "1")
    return f"{name} ({shape}{' cells' if is_cell(value) else ''})"


def dense(value: Any, name: str) -> Array:
    """Return a value as an array, expanding a sparse one."""
    if isinstance(value, Unreadable):
        raise value.error
    if not hasattr(value, "toarray"):
        return np.asarray(value)
    require_memory(8 * prod(value.shape), f"The sparse variable {name}, made dense,")
    try:
        value.check_format()
    except ValueError as error:
        raise InputError(f"The sparse variable {name} is damaged: {error}.") from error
    return np.squeeze(value.toarray())


def as_numbers(value: Any, name: str) -> Array:
    """Return a value as an array of finite real numbers."""
    array = dense(value, name)
    if array.dtype.kind not in "fiub" or not array.size:
        raise InputError(f"{name} is not a non-empty array of real numbers.")
    require_memory(8 * array.size, f"The variable {name}")
    if not np.isfinite(array).all():
        index = tuple(np.argwhere(~np.isfinite(array))[0].tolist())
        raise InputError(f"{name} holds {array[index]} at index {index}.")
    return array.astype(np.float32) if array.dtype == np.float16 else array


def as_vector(value: Any, name: str) -> Array:
    """Return a value as a vector of names or whole numbers."""
    vector = np.atleast_1d(np.squeeze(dense(value, name)))
    if vector.ndim != 1 or not vector.size or vector.dtype.kind not in "fiubUS":
        raise InputError(f"{describe(name, value)} is not a vector of numbers or names.")
    if vector.dtype.kind == "S":
        vector = np.char.decode(vector, errors="backslashreplace")
    if vector.dtype.kind == "U":
        return np.char.strip(vector)  # MATLAB pads the rows of a char matrix.
    if vector.dtype.kind == "f":
        wrong = np.flatnonzero((np.rint(vector) != vector) | (np.abs(vector) > 2**53))
        if len(wrong):
            raise InputError(
                f"{name} holds {vector[wrong[0]]} at index {wrong[0]}; expected whole numbers."
            )
    return vector.astype(np.int64)
