"""The cells of a table as numbers and text.

NumPy's parser takes a plain table in one pass. Whatever it refuses is read again cell by cell,
which accepts more ways to write a number and names the line at fault.
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

import numpy as np

from fastsets.datasets.readers.options import ReadOptions
from fastsets.datasets.readers.tables.columns import Columns
from fastsets.datasets.readers.tables.numerals import decimal_mark, read_numbers
from fastsets.datasets.readers.tables.rows import CsvFile
from fastsets.errors import InputError
from fastsets.typing import Floats

type Cells = tuple[Floats, dict[str, list[str]]]
_SWAP_MARKS = str.maketrans(".,", ",.")


def _required(columns: Columns, options: ReadOptions) -> list[int]:
    """Return the columns of text in which no cell may be empty."""
    optional = {"names"} if options.like is None else {"names", "labels", "groups", "split"}
    return [index for role, index in columns.roles.items() if role not in optional]


def _mark(table: CsvFile, columns: Columns, options: ReadOptions) -> str:
    if options.decimal or not any("." in line or "," in line for line in table.lines()):
        return options.decimal or "."
    rows = ((line, [cells[index] for index in columns.features]) for line, cells in table.rows())
    return decimal_mark(rows, table.delimiter)


def _read_plain(table: CsvFile, columns: Columns, options: ReadOptions, mark: str) -> Cells:
    """Read a table whose numbers are all bare, or raise a ``ValueError``."""

    def swapped(text: str) -> str:
        # NumPy parses only decimal points, so commas and points trade places; text trades back.
        return text if mark == "." else text.translate(_SWAP_MARKS)

    def keep(index: int, cell: str) -> float:
        header, text = table.header[index], swapped(cell).strip()
        is_misplaced = bool(text) and (text == header or (index > 0 and not header))
        if is_misplaced or '"' in cell or "\n" in cell or (not text and index in required):
            raise ValueError
        texts[index].append(text)
        return 0.0

    required, width = _required(columns, options), len(table.header)
    texts: dict[int, list[str]] = {i: [] for i in set(range(width)).difference(columns.features)}
    values = np.loadtxt(
        map(swapped, table.lines()),
        delimiter=swapped(table.delimiter),
        converters={index: partial(keep, index) for index in texts},
        comments=None,
        quotechar='"',
        ndmin=2,
    )
    if values.shape[1] != width or not np.isfinite(values).all():
        raise ValueError
    text = {role: texts[index] for role, index in columns.roles.items()}
    return values.take(columns.features, axis=1), text


def _read_each(table: CsvFile, columns: Columns, options: ReadOptions) -> Cells:
    required, names = _required(columns, options), [table.header[i] for i in columns.features]
    text: dict[str, list[str]] = {role: [] for role in columns.roles}
    mark = _mark(table, columns, options)

    def numbers() -> Iterator[Floats]:
        for line, cells in table.rows():
            for role, index in columns.roles.items():
                if not cells[index] and index in required:
                    name = table.header[index]
                    raise InputError(f"On line {line}, the column {name!r} is empty.")
                text[role].append(cells[index])
            features = [cells[index] for index in columns.features]
            yield read_numbers(features, line, names, mark, mark_is_given=bool(options.decimal))

    return np.array(list(numbers())), text


def read_cells(table: CsvFile, columns: Columns, options: ReadOptions) -> Cells:
    """Return the features, and the cells of each column that has a role."""
    if columns.features:
        with suppress(ValueError):
            # Between commas, a bare number can have no mark but the point.
            is_usual = table.delimiter == "," and not options.decimal
            mark = "." if is_usual else _mark(table, columns, options)
            return _read_plain(table, columns, options, mark)
    return _read_each(table, columns, options)
