"""The format of ``runs.csv``."""

import csv
import io
import json
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from fastsets.studies.escaping import one_line, spreadsheet_text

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
    "variant": str,
    "tuned": int,
    "mean_images": int,
}
HEADER = ",".join(COLUMNS) + "\n"

type Row = dict[str, Any]


def rounded(value: Any) -> Any:
    """Return numbers or arrays as JSON values of five significant digits."""
    value = np.asarray(value).tolist() if hasattr(value, "__array__") else value
    if isinstance(value, list | tuple):
        return [rounded(item) for item in value]
    return float(f"{value:.5g}") if isinstance(value, float) else value


def _kept(column: str, value: Any) -> Any:
    kind = COLUMNS[column]
    if kind is float:
        digits = 10 if column == "accuracy" else 4
        return np.nan if value is None else float(f"{value:.{digits}g}")
    return one_line(value or "") if kind is str else kind(value or kind())


def to_row(values: Mapping[str, Any]) -> Row:
    """Return every column of a run at the file's precision, so that saving changes no figure."""
    return {column: _kept(column, values.get(column)) for column in COLUMNS}


def _field(kind: type, value: Any) -> str:
    if kind is dict:
        return json.dumps(value, separators=(",", ":")) if value else ""
    if kind is float:
        return "" if np.isnan(value) else f"{value:.10g}"
    return spreadsheet_text(value) if kind is str else str(value)


def to_line(row: Row) -> str:
    """Return a run as one line of the file."""
    line = io.StringIO()
    csv.writer(line, lineterminator="\n").writerow(_field(k, row[c]) for c, k in COLUMNS.items())
    return line.getvalue()


def from_lines(lines: Iterable[str], header: str = HEADER) -> list[Row]:
    """Return the runs in lines of the file, with each column in its own type."""
    frame = pd.read_csv(io.StringIO("\n".join([header, *lines])), dtype=str, keep_default_na=False)
    frame = frame.reindex(columns=list(COLUMNS), fill_value="").astype(str)
    for column, kind in COLUMNS.items():
        if kind is dict:
            frame[column] = frame[column].map(lambda field: json.loads(field or "{}"))
        elif kind is str:
            frame[column] = frame[column].str.removeprefix("'")
        else:
            blank = "nan" if column in header.strip().split(",") else "0"
            frame[column] = frame[column].replace("", blank).astype(kind)
    return frame.to_dict("records")


def to_frame(rows: Iterable[Row]) -> pd.DataFrame:
    """Return runs as a table."""
    types = {column: object if kind is dict else kind for column, kind in COLUMNS.items()}
    return pd.DataFrame(list(rows), columns=list(COLUMNS)).astype(types)
