"""CSV tables of features or of image paths."""

import csv
import re
import unicodedata
from itertools import islice
from pathlib import Path

import numpy as np

from fastsets.datasets.dataset import Dataset
from fastsets.datasets.readers.grouping import group_into_sets
from fastsets.datasets.readers.images import read_images
from fastsets.datasets.readers.options import ReadOptions, option
from fastsets.datasets.readers.tables.cells import read_cells
from fastsets.datasets.readers.tables.columns import find_columns, header_key
from fastsets.datasets.readers.tables.rows import CsvFile, find_header
from fastsets.errors import InputError
from fastsets.typing import Array, Floats
from fastsets.validation import require_memory

_TOTALS = {"total", "totals", "grandtotal", "subtotal", "sum", "average", "mean"}
# 3.0 is the label 3, but 007 stays a name.
_WHOLE_NUMBER = r"(0|-?[1-9][0-9]{0,14})([.,]0+)?"
_SHORTEST_COUNT = 8
_SAMPLED_ROWS = 10


def _check_size(table: CsvFile) -> None:
    """Refuse a table without rows, and one whose numbers would not fit in memory twice."""
    if not (first := list(islice(table.rows(), _SAMPLED_ROWS))):
        raise InputError(f"There are no rows under the header on line {table.header_line}.")
    row_length = np.mean([len("".join(cells)) + len(cells) for _, cells in first])
    require_memory(16 * len(table.header) * table.path.stat().st_size / row_length, "The table")


def _refuse_totals(table: CsvFile, text: dict[str, list[str]]) -> None:
    for values in text.values():
        if header_key(values[-1]).rstrip(":") in _TOTALS and values.count(values[-1]) == 1:
            line = max(line for line, _ in table.rows())
            raise InputError(f"Line {line}, {values[-1]!r}, is a summary, not a sample; delete it.")


def _refuse_row_numbers(features: Floats, names: tuple[str, ...]) -> None:
    """In a table sorted by class, a row number would give the labels away."""
    for index in np.flatnonzero(features[-1] - features[0] == len(features) - 1):
        if (np.diff(features[:, index]) == 1).all():
            raise InputError(
                f"The column {names[index]!r} counts the rows, so it is not a feature; pass "
                f"it to {option('names')} or {option('ignore')}."
            )


def _labels(cells: list[str]) -> Array:
    """Return integers if that loses nothing, so that they sort as numbers."""
    spellings: dict[str, str] = {}
    for cell in dict.fromkeys(cells):
        # Single letters are left alone: "a" and "A" are classes of handwriting.
        key = unicodedata.normalize("NFKC", cell).casefold().rstrip(".") if len(cell) > 1 else cell
        if spellings.setdefault(key, cell) != cell:
            raise InputError(
                f"The labels {spellings[key]!r} and {cell!r} differ only in how they are typed. "
                "Spell them alike, or rename one if they are two classes."
            )
    if all(re.fullmatch(_WHOLE_NUMBER, cell) for cell in spellings.values()):
        return np.array([cell.replace(",", ".") for cell in cells], dtype=float).astype(np.int64)
    return np.array(cells)


def _read_table(path: Path, options: ReadOptions) -> Dataset:
    table = find_header(path, options)
    columns = find_columns(table.header, options)
    feature_names = tuple(table.header[index] for index in columns.features)
    _check_size(table)
    X, text = read_cells(table, columns, options)
    for role in text.keys() - {"samples"}:
        text[role] = [unicodedata.normalize("NFC", cell) for cell in text[role]]
    _refuse_totals(table, text)
    if options.like is None and len(X) >= _SHORTEST_COUNT:
        _refuse_row_numbers(X, feature_names)
    if not columns.features:
        files = [path.parent / cell.replace("\\", "/") for cell in text["samples"]]
        X = read_images(files, options)
    data = Dataset(
        path.stem,
        "vectors" if columns.features else "images",
        X,
        _labels(text.get("labels", [""] * len(X))),
        np.array(text.get("names") or text.get("samples", []), dtype=str),
        feature_names=feature_names or None,
    )
    return group_into_sets(data, np.array(text["sets"]), sort=False) if "sets" in text else data


def read_table(path: Path, options: ReadOptions) -> Dataset:
    """Read a table with a header. Paths in it are relative to its folder."""
    try:
        return _read_table(path, options)
    except UnicodeError as error:
        raise InputError(
            f"It is not {options.encoding.removesuffix('-sig')} text ({error}). Save it as "
            f"UTF-8, or give its encoding, such as cp1252 or utf-16, with {option('encoding')}."
        ) from error
    except csv.Error as error:
        raise InputError(f"It is not a valid table: {error}.") from error
