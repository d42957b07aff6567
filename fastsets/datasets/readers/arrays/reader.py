"""Finding the samples, labels and sets among the variables of a .npz or MATLAB file."""

from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import numpy as np

from fastsets.datasets.dataset import Dataset, Kind, as_collection
from fastsets.datasets.readers.arrays.variables import dense, read_variables
from fastsets.datasets.readers.grouping import group_into_sets
from fastsets.datasets.readers.options import ReadOptions, listing, option
from fastsets.errors import InputError
from fastsets.typing import Array
from fastsets.validation import require_memory

_LABEL_NAMES = {"set_labels", "labels", "label", "y", "gnd", "labelmat", "class", "target"}
_SET_NAMES = {"set_index", "set", "set_id"}
_SAMPLE_NAMES = {"names", "file_names", "source_files"}
_SPLIT_NAMES = {"is_train", "set_is_train"}
_RESERVED_NAMES = _LABEL_NAMES | _SAMPLE_NAMES | _SPLIT_NAMES | {"class_names", "groups"}


def _is_cell(value: Any) -> bool:
    return isinstance(value, list) and any(isinstance(item, np.ndarray) for item in value)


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
    raise InputError(f"{problem}. The variables are {found}; choose with {option(role)}.")


def _vector(variables: dict[str, Any], name: str, n_samples: Sequence[int] = ()) -> Array:
    """Return labels or set numbers, also from a cell array or a one-hot matrix."""
    value = dense(variables[name], name)
    vector = np.array(None) if _is_cell(value) else np.atleast_1d(np.squeeze(value))
    if vector.ndim == 2 and vector.dtype.kind in "fiub" and np.isin(vector, (0, 1)).all():
        for axis in (1, 0):
            if (vector.sum(axis) == 1).all() and vector.shape[1 - axis] in n_samples:
                return vector.argmax(axis) + 1
    if vector.ndim != 1 or not vector.size or vector.dtype.kind not in "fiubUS":
        raise InputError(f"{_describe(name, value)} is not a vector of numbers or names.")
    if vector.dtype.kind in "US":
        return np.char.rstrip(vector.astype(str))  # MATLAB pads the rows of a char matrix.
    if vector.dtype.kind == "f":
        wrong = np.flatnonzero((np.rint(vector) != vector) | (np.abs(vector) > 2**53))
        if len(wrong):
            raise InputError(
                f"{name} holds {vector[wrong[0]]} at index {wrong[0]}; expected whole numbers."
            )
    return vector.astype(np.int64)


def _numbers(value: Any, name: str) -> Array:
    array = dense(value, name)
    if not isinstance(array, np.ndarray) or array.dtype.kind not in "fiub" or not array.size:
        raise InputError(f"{name} is not a non-empty array of real numbers.")
    require_memory(8 * array.size, f"The variable {name}")
    if not np.isfinite(array).all():
        index = tuple(np.argwhere(~np.isfinite(array))[0].tolist())
        raise InputError(f"{name} holds {array[index]} at index {index}.")
    return array.astype(np.float32) if array.dtype == np.float16 else array


def _in_rows(shown: str, fits_rows: bool, fits_columns: bool, options: ReadOptions) -> bool:
    """Decide whether samples run along the first axis or the last."""
    if options.samples_in:
        return options.samples_in == "rows"
    if fits_rows == fits_columns:
        raise InputError(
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
        raise InputError(f"{shown} is not a matrix of samples.")
    rows, columns = array.shape[0] == count, array.shape[-1] == count
    if count is None and like is not None:
        rows, columns = array.shape[1:] == like.item_shape, array.shape[:-1] == like.item_shape
    elif not (rows or columns):
        raise InputError(f"{shown} does not hold one sample for each of {count} labels.")
    if rows == columns and not matlab:  # NumPy's convention breaks a tie; MATLAB has none.
        rows, columns = True, False
    if not _in_rows(shown, rows, columns, options):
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
    rows, columns = (len(each | known) == 1 for each in shapes)
    in_rows = not whole or _in_rows(
        _describe(f"a cell of {name}", whole[0]), rows, columns, options
    )
    sets = [
        images[None] if images.ndim < ndim else images if in_rows else np.moveaxis(images, -1, 0)
        for images in sets
    ]
    if len(found := {images.shape[1:] for images in sets}) > 1:
        raise InputError(f"The sets in {name} hold items of shapes {listing(sorted(found))}.")
    return as_collection(sets)


def _samples(
    name: str, value: Any, count: int | None, options: ReadOptions, matlab: bool
) -> tuple[Kind, Array]:
    if _is_cell(value):
        if options.kind != "images" and not all(np.ndim(cell) == 1 for cell in value):
            return "sets", _cell_sets(name, value, options)
        if len(shapes := {np.shape(cell) for cell in value}) > 1:
            raise InputError(f"The cells of {name} have shapes {listing(sorted(shapes))}.")
        value, options = np.array(value), replace(options, samples_in="rows")
    array = _stack(name, value, count, options, matlab)
    if array.ndim == 2:
        return "vectors", array
    is_image = array.ndim == 3 or (array.ndim == 4 and array.shape[3] == 3)
    return "images" if is_image and options.kind != "sets" else "sets", array


def _called(variables: dict[str, Any], names: set[str]) -> list[str]:
    return [key for key in variables if key.lower().rpartition(".")[2] in names]


def _roles(variables: dict[str, Any], options: ReadOptions) -> tuple[str, str | None, str | None]:
    """Return the variables that hold the samples, their labels and the set of each."""
    index = _choose(variables, "sets", options.sets, _called(variables, _SET_NAMES), needed=False)
    reserved = {index, options.labels, options.names, *_called(variables, _RESERVED_NAMES)}
    others = [key for key in variables if key not in reserved]
    matrices = [key for key in others if _holds_samples(variables[key])]
    samples = str(_choose(variables, "samples", options.samples, matrices or others, needed=True))
    if options.like is not None:
        return samples, None, index
    named = [key for key in _called(variables, _LABEL_NAMES) if key != samples]
    vectors = [key for key in others if key != samples and _holds_vector(variables[key])]
    return (
        samples,
        _choose(variables, "labels", options.labels, named or vectors, needed=True),
        index,
    )


def _labels(variables: dict[str, Any], name: str, samples: Any, matlab: bool) -> Array:
    y = _vector(variables, name, [len(samples)] if isinstance(samples, list) else np.shape(samples))
    if matlab or y.dtype.kind != "i" or "class_names" not in variables:
        return y
    class_names = _vector(variables, "class_names")
    if y.min() < 0 or y.max() >= len(class_names):
        raise InputError(f"{name} must number the {len(class_names)} class_names from 0.")
    return class_names[y]


def _with_details(data: Dataset, variables: dict[str, Any], options: ReadOptions) -> Dataset:
    """Attach the names, the split and the groups that have one entry for each sample."""
    names = _called(variables, _SAMPLE_NAMES)
    if options.names and options.like is None:
        _choose(variables, "names", options.names, (), needed=True)
    for field, keys, dtype in (
        ("sample_names", [options.names] if options.names in variables else names, str),
        ("is_train", _called(variables, _SPLIT_NAMES), bool),
        ("groups", _called(variables, {"groups"}), None),
    ):
        for key in keys:
            if len(values := _vector(variables, key)) == len(data):
                data = replace(data, **{field: np.asarray(values, dtype)})  # type: ignore[arg-type]
    return data


def from_variables(
    name: str, variables: dict[str, Any], options: ReadOptions, *, matlab: bool
) -> Dataset:
    """Build a data set from named arrays. The labels of queries are not read."""
    variables = {
        key: value
        for key, value in variables.items()
        if not any(fnmatchcase(key, pattern) for pattern in options.ignore)
    }
    samples, labels, index = _roles(variables, options)
    y = _labels(variables, labels, variables[samples], matlab) if labels else None
    keys = _vector(variables, index) if index else None
    count = next((len(vector) for vector in (keys, y) if vector is not None), None)
    item_options = replace(options, kind=None) if index else options
    kind, X = _samples(samples, variables[samples], count, item_options, matlab)
    if count is not None and len(X) != count:
        raise InputError(f"{samples} holds {len(X)} samples, but {index or labels} has {count}.")
    item_labels = y if y is not None and len(y) == len(X) else np.full(len(X), "")
    data = _with_details(Dataset(name, kind, X, item_labels), variables, options)
    if keys is None:
        return replace(data, X=X.astype(np.float64, copy=False)) if kind == "vectors" else data
    data = group_into_sets(data, keys, sort=True)
    if y is not None and (len(y) != len(X) or labels == "set_labels"):
        if len(y) != len(data):
            raise InputError(f"{labels} has {len(y)} labels for {len(data)} sets.")
        data = replace(data, y=y)
    # With one image in every set, the details were attached before the sets were sorted.
    return data if len(data) == len(X) else _with_details(data, variables, options)


def read_arrays(path: Path, options: ReadOptions) -> Dataset:
    """Read a .npz or MATLAB file."""
    matlab = path.suffix.lower() == ".mat"
    return from_variables(path.stem, read_variables(path), options, matlab=matlab)
