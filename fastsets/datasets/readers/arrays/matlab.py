"""MATLAB files of every version, as the same values. Axes of length one are dropped."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from operator import itemgetter
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from scipy.io import matlab
from scipy.sparse import csc_array, issparse

from fastsets.datasets.readers.arrays.values import Unreadable, too_large
from fastsets.errors import InputError
from fastsets.validation import require_memory

_PLAIN_CLASSES = {
    *("", "double", "single", "logical", "char", "cell", "struct", "canonical empty"),
    *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)),
}


def _object(name: str) -> Unreadable:
    return Unreadable(
        InputError(
            f"{name} is a MATLAB object, such as a string, categorical or table, which cannot be "
            "read. Save it as numbers or as a cell array of text, with double or cellstr."
        )
    )


def _cell(items: Any, convert: Callable[[Any], Any], name: str) -> Any:
    """Convert each item. Cells that each hold one number, or one text, make a plain array."""
    cells = [convert(item) for item in items.flat]
    if len(cells) == 1:
        return cells[0]
    shape = np.squeeze(items).shape
    if cells and all(isinstance(cell, dict) and cell.keys() == cells[0].keys() for cell in cells):
        structs = np.array(cells).reshape(shape)
        return {key: _cell(structs, itemgetter(key), name) for key in cells[0]}
    cells = [_object(f"A cell of {name}") if isinstance(cell, dict) else cell for cell in cells]
    if all(isinstance(cell, np.ndarray) and not cell.ndim for cell in cells):
        return np.array(cells).reshape(shape)
    return np.fromiter(cells, object, len(cells)).reshape(shape)


def _from_scipy(value: Any, name: str) -> Any:
    if issparse(value):
        return csc_array(value)
    if type(value) is not np.ndarray:  # SciPy has subclasses for objects and functions.
        return _object(name)
    if value.dtype.names:
        return {key: _from_scipy(value[key], f"{name}.{key}") for key in value.dtype.names}
    if value.dtype == object:
        return _cell(value, lambda item: _from_scipy(item, name), name)
    return np.squeeze(value)


def _from_hdf5(node: Any, name: str) -> Any:
    """Convert a node of a version 7.3 file, which stores the axes in reverse."""
    kind = np.asarray(node.attrs.get("MATLAB_class", ""), str).item()
    if kind not in _PLAIN_CLASSES:
        return _object(name)
    if "MATLAB_sparse" in node.attrs:
        shape = int(node.attrs["MATLAB_sparse"]), len(node["jc"]) - 1
        return csc_array((node.get("data", []), node.get("ir", []), node["jc"]), shape=shape)
    if isinstance(node, h5py.Group):
        return {key: _from_hdf5(node[key], f"{name}.{key}") for key in node}
    if node.attrs.get("MATLAB_empty"):
        return np.empty(0, str if kind == "char" else float)
    if refused := too_large(name, node.shape[::-1]):
        return refused
    values = np.asarray(node).T
    if values.dtype == object:
        return _cell(values, lambda reference: _from_hdf5(node.file[reference], name), name)
    if kind == "char":
        rows = np.atleast_2d(values).astype("<u2")
        values = np.array([row.tobytes().decode("utf-16-le", "replace") for row in rows])
    return np.squeeze(values)


def _version_5(path: Path, is_wanted: Callable[[str], bool]) -> Iterator[tuple[str, Any]]:
    """Read one variable at a time, since SciPy cannot list a file that holds an object."""
    require_memory(path.stat().st_size, "The file")
    with path.open("rb") as file:
        streams = matlab.varmats_from_mat(file)
    while streams:
        name, stream = streams.pop()
        if not name or not is_wanted(name):
            continue
        with suppress(TypeError):  # An object has no shape.
            _, shape, kind = matlab.whosmat(stream)[0]
            if kind != "sparse" and (refused := too_large(name, shape)):
                yield name, refused
                continue
        value = matlab.loadmat(stream)[name]
        if isinstance(value, matlab.MatlabOpaque) and "s0" in value.dtype.names:
            name = value["s0"].item().decode()  # Before 1.18, SciPy calls every object "None".
        yield name, _from_scipy(value, name)


def matlab_variables(path: Path, is_wanted: Callable[[str], bool]) -> dict[str, Any]:
    """Return the wanted variables by name; a struct is a dict."""
    with path.open("rb") as file:
        version = matlab.matfile_version(file)[0]
    if version == 2:
        with h5py.File(path, "r") as file:
            names = [name for name in file if not name.startswith("#") and is_wanted(name)]
            return {name: _from_hdf5(file[name], name) for name in names}
    if version == 1:
        with warnings.catch_warnings(action="ignore"):
            return dict(_version_5(path, is_wanted))
    return {name: _from_scipy(value, name) for name, value in matlab.loadmat(path).items()}
