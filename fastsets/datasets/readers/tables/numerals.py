"""Numbers as people write them: with a decimal point or comma, and thousands marked or not."""

import re
from collections.abc import Iterable
from contextlib import suppress

import numpy as np

from fastsets.datasets.readers.options import option
from fastsets.errors import InputError
from fastsets.typing import Floats

_OTHER_MARK = {".": ",", ",": "."}
_SPACERS = (
    " '\N{RIGHT SINGLE QUOTATION MARK}\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}"
)
_NUMBER = {
    mark: re.compile(
        rf"[-+\N{{MINUS SIGN}}]?"
        rf"(([1-9]\d{{0,2}}([{other}{_SPACERS}]\d{{3}})+|\d+)([{mark}]\d*)?|[{mark}]\d+)"
        rf"([eE][-+]?\d+)?"
    )
    for mark, other in _OTHER_MARK.items()
}
_TO_PYTHON = {
    mark: str.maketrans(f"{mark}\N{MINUS SIGN}", ".-", other + _SPACERS)
    for mark, other in _OTHER_MARK.items()
}


def _marks(cell: str) -> list[str]:
    """Return the decimal marks under which a cell is a number."""
    return [mark for mark, pattern in _NUMBER.items() if pattern.fullmatch(cell)]


def is_number(cell: str) -> bool:
    """Tell whether a cell is a number under either decimal mark."""
    return bool(_marks(cell))


def _ambiguous(cell: str, line: int) -> InputError:
    return InputError(
        f"On line {line}, the mark in {cell} may set off decimals or thousands; give the decimal "
        f"mark with {option('decimal', 'MARK')}."
    )


def decimal_mark(rows: Iterable[tuple[int, list[str]]], delimiter: str) -> str:
    """Return the mark of the first number that can be read in only one way."""
    doubt = None
    for line, cells in rows:
        if "," not in (text := "".join(cells)) and "." not in text:
            continue
        for cell in cells:
            if "," not in cell and "." not in cell:
                continue
            if len(marks := _marks(cell)) == 1:
                return marks[0]
            # Where commas separate the cells, 1.234 has its usual meaning.
            if marks and doubt is None and (delimiter != "," or "," in cell):
                doubt = _ambiguous(cell, line)
    if doubt:
        raise doubt
    return "."


def read_numbers(
    cells: list[str], line: int, columns: list[str], mark: str, *, mark_is_given: bool
) -> Floats:
    """Convert the cells of a line, which lie in ``columns``."""
    text = "".join(cells)
    if _OTHER_MARK[mark] not in text and "_" not in text:
        with suppress(ValueError):
            plain = cells if mark == "." else [cell.replace(",", ".") for cell in cells]
            values = np.fromiter(map(float, plain), np.float64)
            if np.isfinite(values).all():
                return values
    values = np.empty(len(cells))
    for index, (cell, column) in enumerate(zip(cells, columns, strict=True)):
        marks = _marks(cell)
        if len(marks) == 2 and _OTHER_MARK[mark] in cell and not mark_is_given:
            raise _ambiguous(cell, line)
        values[index] = float(cell.translate(_TO_PYTHON[mark])) if mark in marks else np.nan
        if not np.isfinite(values[index]):
            problem = f"holds {cell[:40]!r}, not a finite number" if cell else "is empty"
            if marks and mark not in marks:
                problem = f"holds {cell!r}, but the decimal mark is {mark!r}"
            raise InputError(
                f"On line {line}, the column {column!r} {problem}. If it is not a feature, leave "
                f"it out with {option('ignore')}."
            )
    return values
