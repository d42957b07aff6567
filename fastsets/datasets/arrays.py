"""Finding the samples, labels and sets among the variables of a .npz or MATLAB file."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fastsets.datasets.dataset import Dataset, Kind, as_collection
from fastsets.datasets.options import ReadOptions, listing, option
from fastsets.datasets.variables import dense, read_variables
from fastsets.typing import Array, Ints
from fastsets.validation import require_memory

_LABEL_NAMES = {"set_labels", "labels", "label", "y", "gnd", "labelmat", "class", "target"}
_SET_NAMES = {"set_index", "set", "set_id"}
_OTHER_NAMES = {"class_names", "file_names", "source_files", "set_is_train", "is_train", "groups"}


def group_into_sets(items: Dataset, keys: Array, members: list[Ints]) -> Dataset:
    """Gather ``items`` into the sets called ``keys``, whose rows are ``members``."""
    for key, rows in zip(keys, members, strict=True):
        if len(labels := np.unique(items.y[rows])) > 1:
            raise ValueError(f"The set {key} has several labels: {listing(labels)}.")
    return replace(
        items.subset([rows[0] for rows in members]),
        kind="sets",
        X=as_collection([items.X[rows] for rows in members]),
        sample_names=np.asarray(keys, str),
        frame_names=as_collection([items.sample_names[rows] for rows in members]),
    )


def rows_by_key(keys: Array, *, sort: bool) -> tuple[Array, list[Ints]]:
    """Return the distinct keys, sorted or in order of appearance, and the rows of each."""
    codes, distinct = pd.factorize(keys, sort=sort)
    order = np.argsort(codes, kind="stable")
    return distinct, np.split(order, np.cumsum(np.bincount(codes))[:-1])


def _is_cell(value: Any) -> bool:
    return isinstance(value, list) and any(
        np.ndim(item) for item in value if type(item) is not list
    )


def _holds_samples(value: Any) -> bool:
    return _is_cell(value) or sum(length > 1 for length in getattr(value, "shape", ())) > 1


def _holds_vector(value: Any) -> bool:
    if isinstance(value, list):
        return all(map(np.isscalar, value))
    return sum(length > 1 for length in getattr(value, "shape", ())) == 1


def _describe(name: str, value: Any) -> str:
    if isinstance(value, list):
        return f"{name} ({len(value)} cells)"
    return f"{name} ({'x'.join(map(str, getattr(value, 'shape', ()))) or type(value).__name__})"


def _choose(
    variables: dict[str, Any], role: str, given: str | None, candidates: Sequence[str], needed: bool
) -> str | None:
    """Return the variable for ``role``: the one given, or else the only candidate."""
    if given in variables:
        return given
    if given is None and len(candidates) == 1:
        return candidates[0]
    if given is None and not candidates and not needed:
        return None
    problem = f"There is no variable {given}" if given else f"Cannot tell which holds the {role}"
    found = listing(_describe(*item) for item in variables.items())
    raise ValueError(f"{problem}. The variables are {found}; choose with {option(role)}.")


def _vector(variables: dict[str, Any], name: str, n_samples: Sequence[int]) -> Array:
    """Return labels or set numbers, also from a cell array or a one-hot matrix."""
    value = dense(variables[name], name)
    vector = np.array(None) if _is_cell(value) else np.atleast_1d(np.squeeze(value))
    if vector.ndim == 2 and vector.dtype.kind in "fiub" and np.isin(vector, (0, 1)).all():
        for axis in (1, 0):
            if (vector.sum(axis) == 1).all() and vector.shape[1 - axis] in n_samples:
                return vector.argmax(axis) + 1
    if vector.ndim != 1 or vector.dtype.kind not in "fiubUS":
        raise ValueError(f"{_describe(name, value)} is not a vector of numbers or names.")
    if vector.dtype.kind in "US":
        return np.char.rstrip(vector.astype(str))  # MATLAB pads the rows of a char matrix.
    if vector.dtype.kind == "f":
        wrong = np.flatnonzero((np.rint(vector) != vector) | (np.abs(vector) > 2**53))
        if len(wrong):
            raise ValueError(
                f"{name} holds {vector[wrong[0]]} at index {wrong[0]}; expected whole numbers."
            )
    return vector.astype(np.int64)


def _numbers(value: Any, name: str) -> Array:
    array = dense(value, name)
    if not isinstance(array, np.ndarray) or array.dtype.kind not in "fiub" or not array.size:
        raise ValueError(f"{name} is not a non-empty array of real numbers.")
    require_memory(8 * array.size, f"The variable {name}")
    if not np.isfinite(array).all():
        index = tuple(np.argwhere(~np.isfinite(array))[0].tolist())
        raise ValueError(f"{name} holds {array[index]} at index {index}.")
    return array.astype(np.float32) if array.dtype == np.float16 else array


def _in_rows(shown: str, fits_rows: bool, fits_columns: bool, options: ReadOptions) -> bool:
    """Decide whether samples run along the first axis or the last."""
    if options.samples_in:
        return options.samples_in == "rows"
    if fits_rows == fits_columns:
        raise ValueError(
            f"Cannot tell whether {shown} has its samples in rows or in columns; say which with "
            f"{option('samples_in', 'rows|columns')}."
        )
    return fits_rows


def _stack(name: str, value: Any, count: int | None, options: ReadOptions, matlab: bool) -> Array:
    """Return an array of ``count`` samples with the samples first."""
    array = _numbers(value, name)
    shown, like = _describe(name, array), options.like
    if like is not None and array.shape == like.item_shape:
        return array[None]
    if array.ndim < 2:
        raise ValueError(f"{shown} is not a matrix of samples.")
    rows, columns = array.shape[0] == count, array.shape[-1] == count
    if count is None and like is not None:
        rows, columns = array.shape[1:] == like.item_shape, array.shape[:-1] == like.item_shape
    elif not (rows or columns):
        raise ValueError(f"{shown} does not hold one sample for each of {count} labels.")
    # NumPy's convention breaks a tie; MATLAB users have none.
    if not _in_rows(
        shown, rows or not (matlab or columns), columns and (matlab or not rows), options
    ):
        array = np.moveaxis(array, -1, 0)
    return array[..., 0] if array.ndim == 4 and array.shape[3] == 1 else array


def _cell_sets(name: str, cells: list[Any], options: ReadOptions) -> Array:
    """Return a cell array's sets with the images first."""
    sets = [_numbers(cell, f"Cell {index} of {name}") for index, cell in enumerate(cells, 1)]
    ndim = max(2, *(images.ndim for images in sets))
    # The reader drops axes of length one, so a set of one image has an axis fewer.
    whole = [images for images in sets if images.ndim == ndim]
    shapes = [{images.shape[1:] for images in whole}, {images.shape[:-1] for images in whole}]
    known = {images.shape for images in sets if images.ndim < ndim}
    if options.like is not None:
        known.add(options.like.item_shape)
    fits = [len(each | known) == 1 for each in shapes]
    in_rows = not whole or _in_rows(_describe(f"a cell of {name}", whole[0]), *fits, options)  # type: ignore[call-arg]
    sets = [
        images[None] if images.ndim < ndim else images if in_rows else np.moveaxis(images, -1, 0)
        for images in sets
    ]
    if len(found := {images.shape[1:] for images in sets}) > 1:
        raise ValueError(f"The sets in {name} hold items of shapes {listing(sorted(found))}.")
    return as_collection(sets)


def _samples(
    name: str, value: Any, count: int | None, options: ReadOptions, matlab: bool
) -> tuple[Kind, Array]:
    if _is_cell(value):
        if options.kind != "images" and not all(np.ndim(cell) == 1 for cell in value):
            return "sets", _cell_sets(name, value, options)
        if len(shapes := {np.shape(cell) for cell in value}) > 1:
            raise ValueError(f"The cells of {name} have shapes {listing(sorted(shapes))}.")
        value, options = np.array(value), replace(options, samples_in="rows")
    array = _stack(name, value, count, options, matlab)
    if array.ndim == 2:
        return "vectors", array
    is_image = array.ndim == 3 or (array.ndim == 4 and array.shape[3] == 3)
    return "images" if is_image and options.kind != "sets" else "sets", array


def from_variables(
    name: str, variables: dict[str, Any], options: ReadOptions, *, matlab: bool
) -> Dataset:
    """Build a data set from named arrays."""

    def called(names: set[str]) -> list[str]:
        return [key for key in variables if key.lower().rpartition(".")[2] in names]

    index = _choose(variables, "sets", options.sets, called(_SET_NAMES), needed=False)
    reserved = {index, options.labels, *called(_LABEL_NAMES | _OTHER_NAMES), *options.ignore}
    others = {key: value for key, value in variables.items() if key not in reserved}
    matrices = [key for key, value in others.items() if _holds_samples(value)]
    chosen = str(_choose(variables, "samples", options.samples, matrices or list(others), True))
    needs_labels = options.like is None
    vectors = [
        key for key in others if needs_labels and key != chosen and _holds_vector(others[key])
    ]
    candidates = [key for key in called(_LABEL_NAMES) if key != chosen] or vectors
    label = _choose(variables, "labels", options.labels, candidates, needs_labels)

    value = variables[chosen]
    lengths = [len(value)] if isinstance(value, list) else np.shape(value)
    y = _vector(variables, label, lengths) if label else None
    if y is not None and y.dtype.kind == "i" and "class_names" in variables and not matlab:
        class_names = variables["class_names"].astype(str)
        if y.min() < 0 or y.max() >= len(class_names):
            raise ValueError(f"{label} must number the {len(class_names)} class_names from 0.")
        y = class_names[y]
    keys = _vector(variables, index, ()) if index else None
    count = len(keys) if keys is not None else None if y is None else len(y)
    item_options = replace(options, kind=None) if index else options
    kind, X = _samples(chosen, value, count, item_options, matlab)
    if count is not None and len(X) != count:
        raise ValueError(f"{chosen} holds {len(X)} samples, but {index or label} has {count}.")
    item_labels = y if y is not None and len(y) == len(X) else np.full(len(X), "")
    data = Dataset(name, kind, X, item_labels)
    for key in called({"file_names", "source_files"}):
        data = replace(data, sample_names=_vector(variables, key, ()).astype(str))
    if keys is not None:
        data = group_into_sets(data, *rows_by_key(keys, sort=True))
        if y is not None and len(y) != len(X):
            if len(y) != len(data):
                raise ValueError(f"{label} has {len(y)} labels for {len(data)} sets.")
            data = replace(data, y=y)
    for key in called({"set_is_train", "is_train"}):
        data = replace(data, is_train=_vector(variables, key, ()).astype(bool))
    for key in called({"groups"}):
        data = replace(data, groups=_vector(variables, key, ()))
    return replace(data, X=data.X.astype(np.float64)) if data.kind == "vectors" else data


def read_arrays(path: Path, options: ReadOptions) -> Dataset:
    """Read a .npz or MATLAB file."""
    variables = read_variables(path)
    try:
        return from_variables(path.stem, variables, options, matlab=path.suffix.lower() == ".mat")
    except ValueError as error:
        error.args = (f"{path}: {error}",)
        raise
