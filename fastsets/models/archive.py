"""The model file: a ZIP archive of one JSON document and the raw bytes of its arrays."""

import json
import re
import secrets
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from os import W_OK, access, fsync
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

import numpy as np

import fastsets
from fastsets.errors import InputError
from fastsets.typing import Array
from fastsets.validation import require_memory

FORMAT = 1
DOCUMENT = "fastsets-model.json"
MOST_DOCUMENT_BYTES = 2**26
_NAME_OFFSET = 30  # Where a ZIP archive names its first member.
_NUMBER_TYPE = re.compile(r"\|[biu]1|<[iuf][248]")
_DAMAGE = (
    ArithmeticError, AttributeError, BadZipFile, EOFError, LookupError, OSError, RuntimeError,
    TypeError, ValueError, zlib.error,
)  # fmt: skip


def _starts_as_model(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(_NAME_OFFSET + len(DOCUMENT))[_NAME_OFFSET:] == DOCUMENT.encode()


def is_model(path: Path) -> bool:
    """Tell whether a file is meant as a model, by its name or by how it starts."""
    return path.is_file() and (path.suffix.lower() == ".model" or _starts_as_model(path))


def check_destination(path: Path) -> None:
    """Refuse a path where a model cannot be written, or would replace something else."""
    if not path.resolve().parent.is_dir():
        raise InputError(f"There is no folder {path.parent} for the model.")
    # Other programs' files end in .model too, so here the name counts for nothing.
    if path.exists() and not (
        path.is_file() and (_starts_as_model(path) or not path.stat().st_size)
    ):
        raise InputError(f"{path} exists and is not a model of fastsets, so it is not replaced.")
    if not all(access(each, W_OK) for each in (path, path.resolve().parent) if each.exists()):
        raise InputError(f"The model cannot be written: {path} or its folder is read-only.")


@contextmanager
def blaming_file(path: Path) -> Iterator[None]:
    """Report whatever goes wrong in making sense of a file as damage."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{path}: {error}") from error
    except _DAMAGE as error:
        raise InputError(
            f"{path} is damaged or is not a fastsets model ({type(error).__name__}: {error})."
        ) from error


def write_archive(path: Path, document: dict[str, Any]) -> None:
    """Write plain data and arrays, so that a failure or a kill leaves the old file whole."""
    arrays: list[Array] = []

    def describe(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if value.dtype.kind in "UOT":
            return {"$list": value.tolist(), "text": value.dtype.kind == "U"}
        array = np.asarray(value, value.dtype.newbyteorder("<"), order="C")
        if not _NUMBER_TYPE.fullmatch(array.dtype.str):
            raise InputError(f"Values of type {value.dtype} cannot be saved.")
        arrays.append(array)
        return {"$array": f"arrays/{len(arrays)}", "dtype": array.dtype.str, "shape": array.shape}

    check_destination(path)
    header = {"format": FORMAT, "fastsets": fastsets.__version__}
    text = json.dumps(header | document, default=describe, separators=(",", ":"))
    if len(text) > MOST_DOCUMENT_BYTES:
        raise InputError(f"The model's names and labels exceed {MOST_DOCUMENT_BYTES >> 20} MiB.")
    path = path.resolve()
    draft = path.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        with draft.open("xb") as file:
            if path.exists():
                shutil.copymode(path, draft)
            with ZipFile(file, "w") as archive:
                archive.writestr(ZipInfo(DOCUMENT), text, ZIP_DEFLATED)
                for number, array in enumerate(arrays, 1):
                    archive.writestr(ZipInfo(f"arrays/{number}"), array.ravel().view(np.uint8).data)
            file.flush()
            fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error
    finally:
        draft.unlink(missing_ok=True)


def _read_text(archive: ZipFile) -> bytes:
    member = archive.getinfo(DOCUMENT)
    if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise ValueError("unknown compression")
    if member.file_size > MOST_DOCUMENT_BYTES:
        raise InputError(f"Its description exceeds the limit of {MOST_DOCUMENT_BYTES >> 20} MiB.")
    with archive.open(member) as file:
        return file.read(member.file_size + 1)


def _check_format(header: dict[str, Any]) -> None:
    if header["format"] > FORMAT:
        raise InputError(
            f"It has format {header['format']}, from fastsets {header.get('fastsets')}; this "
            f"release reads up to format {FORMAT}. Upgrade fastsets."
        )


def _listed_array(values: list[Any], text: bool) -> Array:
    if not text:
        return np.fromiter(values, object, len(values))
    longest = max(map(len, map(str.__str__, values)), default=0)
    require_memory(4 * longest * len(values), "Its names")
    return np.array(values, str)


def read_archive(path: Path) -> dict[str, Any]:
    """Return what :func:`write_archive` wrote. The arrays take no more room than the file."""
    if not path.is_file():
        raise FileNotFoundError(f"There is no model file {path}.")
    room = path.stat().st_size

    def restore(entry: dict[str, Any]) -> Any:
        nonlocal room
        if "$list" in entry:
            return _listed_array(entry["$list"], entry["text"])
        if "$array" not in entry:
            return entry
        member = archive.getinfo(entry["$array"])
        room -= max(member.file_size, member.compress_size)
        if member.compress_type != ZIP_STORED or room < 0:
            raise ValueError("its arrays are larger than the file")
        if not _NUMBER_TYPE.fullmatch(entry["dtype"]):
            raise ValueError(f"{entry['dtype']!r} is not a type of number")
        return np.frombuffer(archive.read(member), entry["dtype"]).reshape(entry["shape"]).copy()

    with path.open("rb") as file, blaming_file(path):
        require_memory(2 * room, "Reading it")
        with ZipFile(file) as archive:
            text = _read_text(archive)
            _check_format(json.loads(text))
            return json.loads(text, object_hook=restore)
