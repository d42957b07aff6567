"""CSV tables of features or of image paths."""

import csv
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from fastsets.datasets.columns import Columns, find_columns, header_key, is_header
from fastsets.datasets.dataset import Dataset
from fastsets.datasets.grouping import group_into_sets
from fastsets.datasets.images import read_images
from fastsets.datasets.numerals import decimal_mark, is_number, read_numbers
from fastsets.datasets.options import ReadOptions, listing, option
from fastsets.typing import Array, Floats
from fastsets.validation import require_memory

_DELIMITERS = ",;\t|"
_TITLE_ROWS = 30
_TOTALS = {"total", "totals", "grandtotal", "subtotal", "sum", "average", "mean"}
# 3.0 is the label 3, but 007 stays a name.
_WHOLE_NUMBER = r"(0|-?[1-9][0-9]{0,14})([.,]0+)?"
_SHORTEST_COUNT = 8


def _rows(path: Path, delimiter: str, encoding: str) -> Iterator[tuple[int, list[str]]]:
    """Yield the line number and the trimmed cells of each row that is not empty."""
    with path.open(encoding=encoding, newline="") as file:
        reader = csv.reader(file, delimiter=delimiter, skipinitialspace=True)
        for row in reader:
            # A quote that is never closed swallows the rows after it.
            if row and re.search(rf"[\r\n].*[{delimiter}]", row[-1]):
                raise csv.Error(f"a quote is left open before line {reader.line_num}")
            if any(cells := list(map(str.strip, row))):
                yield reader.line_num, cells


@dataclass(frozen=True)
class _Table:
    path: Path
    encoding: str
    delimiter: str
    header_line: int
    header: list[str]

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """Yield the rows under the header, each as wide as the header."""
        width = len(self.header)
        unnamed = [index for index in range(1, width) if not self.header[index]]
        for line, cells in _rows(self.path, self.delimiter, self.encoding):
            if line <= self.header_line or cells == self.header:
                continue
            if any(cells[width:]) or any(self.header[len(cells) :]):
                raise ValueError(
                    f"Line {line}, which starts {cells[0][:40]!r}, has {len(cells)} cells, but the "
                    f"header on line {self.header_line} has {width}."
                )
            if any(cells[index] for index in unnamed if index < len(cells)):
                raise ValueError(f"Line {line} has a value in a column without a header.")
            yield line, cells


def _find_table(path: Path, options: ReadOptions) -> _Table:
    tables, first_rows = [], []
    for delimiter in _DELIMITERS:
        # Under a wrong delimiter, a long line is one cell, which may be over the csv limit.
        with suppress(csv.Error):
            for line, cells in islice(_rows(path, delimiter, options.encoding), _TITLE_ROWS):
                if is_header(cells, options):
                    tables.append(_Table(path, options.encoding, delimiter, line, cells))
                    break
                first_rows.append(cells)
    if not tables:
        if not first_rows:
            raise ValueError("The table is empty.")
        widest = listing(repr(cell[:20]) for cell in max(first_rows, key=len))
        if options.like is not None:
            wanted = listing(options.like.feature_names or ["path"])
            raise ValueError(f"Found no header with the columns {wanted}, but found {widest}.")
        raise ValueError(
            f"Found no header with a {options.labels or 'label'!r} column, but found {widest}. "
            f"Add a header, or name the column with {option('labels')}."
        )
    table = max(tables, key=lambda table: len(table.header))
    for line, cells in _rows(path, table.delimiter, options.encoding):
        if line >= table.header_line:
            break
        if len(cells) == len(table.header) and 2 * sum(map(is_number, cells)) > len(cells):
            raise ValueError(
                f"Line {line} holds data above the header on line {table.header_line}."
            )
    return table


def _read_features(table: _Table, columns: list[int], options: ReadOptions) -> Floats:
    def rows() -> Iterator[tuple[int, list[str]]]:
        return ((line, [cells[index] for index in columns]) for line, cells in table.rows())

    names = [table.header[index] for index in columns]
    mark = options.decimal or decimal_mark(rows(), table.delimiter)
    features = np.fromiter(
        (
            read_numbers(cells, line, names, mark, mark_is_given=bool(options.decimal))
            for line, cells in rows()
        ),
        dtype=(np.float64, (len(columns),)),
    )
    # In a table sorted by class, a row number would give the labels away.
    if options.like is None and len(features) >= _SHORTEST_COUNT:
        for index in np.flatnonzero(features[-1] - features[0] == len(features) - 1):
            if (np.diff(features[:, index]) == 1).all():
                raise ValueError(
                    f"The column {names[index]!r} counts the rows, so it is not a feature; pass "
                    f"it to {option('names')} or {option('ignore')}."
                )
    return features


def _read_text(table: _Table, columns: Columns, options: ReadOptions) -> dict[str, list[str]]:
    """Return the cells of each column that has a role."""
    text: dict[str, list[str]] = {role: [] for role in columns.roles}
    optional = {"names"} if options.like is None else {"names", "labels"}
    line = 0
    for line, cells in table.rows():
        for role, index in columns.roles.items():
            cell = cells[index]
            if not cell and role not in optional:
                raise ValueError(f"On line {line}, the column {table.header[index]!r} is empty.")
            text[role].append(cell if role == "samples" else unicodedata.normalize("NFC", cell))
    if not line:
        raise ValueError(f"There are no rows under the header on line {table.header_line}.")
    for values in text.values():
        if header_key(values[-1]).rstrip(":") in _TOTALS and values.count(values[-1]) == 1:
            raise ValueError(f"Line {line}, {values[-1]!r}, is a summary, not a sample; delete it.")
    return text


def _labels(cells: list[str]) -> Array:
    """Return integers if that loses nothing, so that they sort as numbers."""
    spellings: dict[str, str] = {}
    for cell in dict.fromkeys(cells):
        # Single letters are left alone: "a" and "A" are classes of handwriting.
        key = unicodedata.normalize("NFKC", cell).casefold().rstrip(".") if len(cell) > 1 else cell
        if spellings.setdefault(key, cell) != cell:
            raise ValueError(
                f"The labels {spellings[key]!r} and {cell!r} differ only in how they are typed. "
                "Spell them alike, or rename one if they are two classes."
            )
    if all(re.fullmatch(_WHOLE_NUMBER, cell) for cell in spellings.values()):
        return np.array([cell.replace(",", ".") for cell in cells], dtype=float).astype(np.int64)
    return np.array(cells)


def _read_table(path: Path, options: ReadOptions) -> Dataset:
    table = _find_table(path, options)
    columns = find_columns(table.header, options)
    if columns.features and (first := list(islice(table.rows(), _TITLE_ROWS))):
        row_length = np.mean([len("".join(cells)) + len(cells) for _, cells in first])
        require_memory(12 * len(columns.features) * path.stat().st_size / row_length, "The table")
    text = _read_text(table, columns, options)
    if columns.features:
        X = _read_features(table, columns.features, options)
    else:
        files = [path.parent / cell.replace("\\", "/") for cell in text["samples"]]
        X = read_images(files, options)
    data = Dataset(
        path.stem,
        "vectors" if columns.features else "images",
        X,
        _labels(text.get("labels", [""] * len(X))),
        np.array(text.get("names") or text.get("samples", []), dtype=str),
        feature_names=tuple(table.header[index] for index in columns.features) or None,
    )
    return group_into_sets(data, np.array(text["sets"]), sort=False) if "sets" in text else data


def read_table(path: Path, options: ReadOptions) -> Dataset:
    """Read a table with a header. Paths in it are relative to its folder."""
    try:
        return _read_table(path, options)
    except UnicodeError as error:
        raise ValueError(
            f"It is not {options.encoding.removesuffix('-sig')} text ({error}). Save it as "
            f"UTF-8, or give its encoding, such as cp1252 or utf-16, with {option('encoding')}."
        ) from error
    except csv.Error as error:
        raise ValueError(f"It is not a valid table: {error}.") from error
