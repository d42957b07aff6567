"""The named arrays of a .npz or MATLAB file, as dense arrays and lists of arrays."""

import warnings
import zipfile
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from fastsets.errors import InputError, TooLargeError
from fastsets.validation import require_memory


def _npz_variables(path: Path) -> dict[str, Any]:
    with zipfile.ZipFile(path) as archive:
        require_memory(sum(member.file_size for member in archive.infolist()), "Its arrays")
    variables = {}
    with np.load(path, allow_pickle=False) as arrays:
        for name in arrays:
            try:
                variables[name] = arrays[name]
            except ValueError as error:
                raise InputError(
                    f"{name}: {error}. Pickled objects can run code and are never loaded; store "
                    "sets as one array of images and a vector called set_index"
                ) from error
    return variables


def _matlab_variables(path: Path) -> dict[str, Any]:
    import pymatreader  # It brings in SciPy and HDF5, which no other format needs.

    n_values = sum(prod(shape) for _, shape, kind in pymatreader.whosmat(path) if kind != "sparse")
    require_memory(8 * n_values, "Its variables")
    # The reader warns of objects that it skips; they matter only if they are asked for.
    with warnings.catch_warnings(action="ignore"):
        return pymatreader.read_mat(path)


def _without_structs(variables: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in sorted(variables.items()):
        if isinstance(value, dict):
            flat |= _without_structs(value, f"{prefix}{name}.")
        elif not name.startswith("__"):
            flat[prefix + name] = value
    return flat


def read_variables(path: Path) -> dict[str, Any]:
    """Return a file's variables by name. A field of a struct is called ``struct.field``."""
    is_npz = path.suffix.lower() == ".npz"
    try:
        return _without_structs(_npz_variables(path) if is_npz else _matlab_variables(path))
    except TooLargeError:
        raise
    except Exception as error:  # The decoders raise a dozen types for a damaged file.
        kind = ".npz" if is_npz else "MATLAB"
        raise InputError(f"It cannot be read as a {kind} file: {error}.") from error


def dense(value: Any, name: str) -> Any:
    """Expand a sparse variable; return any other as it is."""
    if not hasattr(value, "toarray"):
        return value
    require_memory(8 * prod(value.shape), f"The sparse variable {name}, made dense,")
    value.check_format()
    return np.squeeze(value.toarray())
