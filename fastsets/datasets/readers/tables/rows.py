"""The rows of a CSV file: its delimiter, its header and what lies under it."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from fastsets.datasets.readers.options import ReadOptions, listing, option
from fastsets.datasets.readers.tables.columns import is_header
from fastsets.datasets.readers.tables.numerals import is_number
from fastsets.errors import InputError

_DELIMITERS = ",;\t|"
_TITLE_ROWS = 30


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
class CsvFile:
    """A file whose delimiter and header are known."""

    path: Path
    encoding: str
    delimiter: str
    header_line: int
    header: list[str]

    def lines(self) -> Iterator[str]:
        """Yield the text of the lines under the header, but for empty rows and repeated headers."""
        blank = f"{self.delimiter} \t\n"
        with self.path.open(encoding=self.encoding) as file:
            header = next(islice(file, self.header_line - 1, None))
            yield from (line for line in file if line != header and line.strip(blank))

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """Yield the rows under the header, each as wide as the header."""
        width = len(self.header)
        unnamed = [index for index in range(1, width) if not self.header[index]]
        for line, cells in _rows(self.path, self.delimiter, self.encoding):
            if line <= self.header_line or cells == self.header:
                continue
            if any(cells[width:]) or any(self.header[len(cells) :]):
                raise InputError(
                    f"Line {line}, which starts {cells[0][:40]!r}, has {len(cells)} cells, but the "
                    f"header on line {self.header_line} has {width}."
                )
            if any(cells[index] for index in unnamed if index < len(cells)):
                raise InputError(f"Line {line} has a value in a column without a header.")
            yield line, cells


def find_header(path: Path, options: ReadOptions) -> CsvFile:
    """Find the header below any title, with the delimiter that gives it the most columns."""
    tables, first_rows = [], []
    for delimiter in _DELIMITERS:
        # Under a wrong delimiter, a long line is one cell, which may be over the csv limit.
        with suppress(csv.Error):
            for line, cells in islice(_rows(path, delimiter, options.encoding), _TITLE_ROWS):
                if is_header(cells, options):
                    tables.append(CsvFile(path, options.encoding, delimiter, line, cells))
                    break
                first_rows.append(cells)
    if not tables:
        if not first_rows:
            raise InputError("The table is empty.")
        widest = listing(repr(cell[:20]) for cell in max(first_rows, key=len))
        if options.like is not None:
            wanted = listing(options.like.feature_names or ["path"])
            raise InputError(f"Found no header with the columns {wanted}, but found {widest}.")
        raise InputError(
            f"Found no header with a {options.labels or 'label'!r} column, but found {widest}. "
            f"Add a header, or name the column with {option('labels')}."
        )
    table = max(tables, key=lambda table: len(table.header))
    for line, cells in _rows(path, table.delimiter, options.encoding):
        if line >= table.header_line:
            break
        if len(cells) == len(table.header) and 2 * sum(map(is_number, cells)) > len(cells):
            raise InputError(
                f"Line {line} holds data above the header on line {table.header_line}."
            )
    return table
