"""The named values of a .npz or MATLAB file. One that is not needed never blocks the file."""

import zipfile
from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import IO, Any

from numpy.lib import format as npy

from fastsets.datasets.readers.arrays.values import Unreadable, too_large
from fastsets.errors import InputError, TooLargeError


def _npy_value(file: IO[bytes], name: str) -> Any:
    is_first_version = npy.read_magic(file) == (1, 0)
    read_header = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
    shape, _, dtype = read_header(file)
    if dtype.hasobject:
        error = InputError(
            f"{name} holds Python objects. Pickled objects can run code and are never loaded. Save "
            "text with .astype(str), and sets as one array of images and a vector called set_index."
        )
        return Unreadable(error, shape)
    file.seek(0)
    return too_large(name, shape, dtype.itemsize) or npy.read_array(file, allow_pickle=False)


def _npz_variables(path: Path, is_wanted: Callable[[str], bool]) -> Iterator[tuple[str, Any]]:
    with zipfile.ZipFile(path) as archive:
        for member in archive.namelist():
            if member.endswith(".npy") and is_wanted(name := member.removesuffix(".npy")):
                with archive.open(member) as file:
                    yield name, _npy_value(file, name)


def _without_structs(variables: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in sorted(variables.items()):
        if isinstance(value, dict):
            flat |= _without_structs(value, f"{prefix}{name}.")
        elif not name.startswith("__"):
            flat[prefix + name] = value
    return flat


def read_variables(path: Path, ignore: Sequence[str] = ()) -> dict[str, Any]:
    """Return a file's values by name. A field of a struct is called ``struct.field``."""

    def is_wanted(name: str) -> bool:
        return not any(fnmatchcase(name, pattern) for pattern in ignore)

    is_npz = path.suffix.lower() == ".npz"
    if not is_npz:  # It brings in SciPy and HDF5, which no other format needs.
        from fastsets.datasets.readers.arrays.matlab import matlab_variables
    try:
        found = (
            dict(_npz_variables(path, is_wanted)) if is_npz else matlab_variables(path, is_wanted)
        )
    except TooLargeError:
        raise
    except Exception as error:  # The decoders raise a dozen types for a damaged file.
        kind = ".npz" if is_npz else "MATLAB"
        raise InputError(f"It cannot be read as a {kind} file: {error}.") from error
    return {name: value for name, value in _without_structs(found).items() if is_wanted(name)}
