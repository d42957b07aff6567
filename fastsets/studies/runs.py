"""The format of ``runs.csv``."""

import csv
import io
import json
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from fastsets.studies.escaping import one_line, spreadsheet_text

# The key comes last, so that a line cut off by a kill has no valid key.
COLUMNS: dict[str, type] = {
    "study": str,
    "dataset": str,
    "method": str,
    "split": int,
    "accuracy": float,
    "train_seconds": float,
    "test_seconds": float,
    "tune_seconds": float,
    "n_train": int,
    "n_test": int,
    "stand_in": int,
    "sweep": str,
    "parameters": dict,
    "recorded": dict,
    "worker": str,
    "warning": str,
    "error": str,
    "key": str,
}
HEADER = ",".join(COLUMNS) + "\n"


def rounded(value: Any) -> Any:
    """Return numbers or arrays as JSON values of five significant digits."""
    value = np.asarray(value).tolist() if hasattr(value, "__array__") else value
    if isinstance(value, list | tuple):
        return [rounded(item) for item in value]
    return float(f"{value:.5g}") if isinstance(value, float) else value


def _field(column: str, value: Any) -> str:
    kind = COLUMNS[column]
    if kind is dict:
        return json.dumps(value, separators=(",", ":")) if value else ""
    if kind is float:
        digits = 10 if column == "accuracy" else 4
        return "" if value is None or np.isnan(value) else f"{value:.{digits}g}"
    return str(int(value)) if kind is int else spreadsheet_text(one_line(value or ""))


def to_line(row: Mapping[str, Any]) -> str:
    """Return a run as one line of the file."""
    line = io.StringIO()
    csv.writer(line, lineterminator="\n").writerow(_field(c, row.get(c)) for c in COLUMNS)
    return line.getvalue()


def key_of(line: str) -> str:
    """Return the key of a line."""
    return line.rstrip().rpartition(",")[2]


def to_frame(lines: Iterable[str]) -> pd.DataFrame:
    """Return lines of the file as a table, with each column in its own type."""
    text = io.StringIO(HEADER + "".join(lines))
    frame = pd.read_csv(text, dtype=str, keep_default_na=False)
    for column, kind in COLUMNS.items():
        if kind is dict:
            frame[column] = frame[column].map(lambda field: json.loads(field or "{}"))
        elif kind is str:
            frame[column] = frame[column].str.removeprefix("'")
        else:
            frame[column] = frame[column].replace("", "nan").astype(kind)
    return frame
