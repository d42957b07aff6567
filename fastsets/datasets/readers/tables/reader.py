"""CSV tables of features or of image paths."""

import csv
import re
import unicodedata
from itertools import islice
from pathlib import Path, PureWindowsPath

import numpy as np

from fastsets.datasets.dataset import Dataset, Kind, as_collection
from fastsets.datasets.readers.clips.files import is_animation, is_video
from fastsets.datasets.readers.grouping import group_into_sets
from fastsets.datasets.readers.media import read_sets, read_stills
from fastsets.datasets.readers.names import name_key
from fastsets.datasets.readers.options import NO_SPLIT, ReadOptions, option
from fastsets.datasets.readers.scales import with_depth
from fastsets.datasets.readers.splits import are_parts, names_both_sides, read_split, trains
from fastsets.datasets.readers.tables.cells import read_cells
from fastsets.datasets.readers.tables.columns import find_columns, may_hold_labels
from fastsets.datasets.readers.tables.rows import CsvFile, find_header
from fastsets.errors import InputError
from fastsets.typing import Array, Bools, Floats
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
        if name_key(values[-1]).rstrip(":") in _TOTALS and values.count(values[-1]) == 1:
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


def _refuse_label_codes(features: Floats, names: tuple[str, ...], header: str, y: Array) -> None:
    """Beside ``class_name``, a column such as ``target`` often holds the same labels as numbers."""
    _, firsts, classes = np.unique(y, return_index=True, return_inverse=True)
    if not 1 < len(firsts) <= len(y) / 2:
        return
    for name, column in zip(names, features.T, strict=True):
        codes = column[firsts]
        if may_hold_labels(name, header) and np.ptp(codes) and (column == codes[classes]).all():
            raise InputError(
                f"The column {name!r} repeats the labels in {header!r}, so it is not a feature; "
                f"leave it out with {option('ignore', name)}."
            )


def _categories(cells: list[str], what: str) -> Array:
    """Return labels or groups, as integers if that loses nothing, so that they sort as numbers."""
    spellings: dict[str, str] = {}
    for cell in dict.fromkeys(cells):
        # Single letters are left alone: "a" and "A" are classes of handwriting.
        key = unicodedata.normalize("NFKC", cell).casefold().rstrip(".") if len(cell) > 1 else cell
        if spellings.setdefault(key, cell) != cell:
            raise InputError(
                f"The {what} {spellings[key]!r} and {cell!r} differ only in how they are typed. "
                "Spell them alike, or rename one if they do differ."
            )
    if all(re.fullmatch(_WHOLE_NUMBER, cell) for cell in spellings.values()):
        return np.array([cell.replace(",", ".") for cell in cells], dtype=float).astype(np.int64)
    return np.array(cells)


def _is_train(text: dict[str, list[str]], header: str, options: ReadOptions) -> Bools | None:
    """Read the split from its column, or else from paths such as ``train/cat/1.png``."""
    if options.split == NO_SPLIT or options.like is not None:
        return None
    if "split" in text:
        return read_split(header, text["split"])
    folders = [PureWindowsPath(cell).parent.parts for cell in text.get("samples", [])]
    for names in zip(*folders, strict=False):
        # Paths such as train/1.png and test_tube/1.png may name the classes instead.
        if len(set(names)) > 1:
            return trains(names) if names_both_sides(set(names)) else None
    return None


def _read_table(path: Path, options: ReadOptions) -> Dataset:
    table = find_header(path, options)
    columns = find_columns(table.header, options)
    feature_names = tuple(table.header[index] for index in columns.features)
    _check_size(table)
    X, text = read_cells(table, columns, options)
    for role in text.keys() - {"samples"}:
        text[role] = [unicodedata.normalize("NFC", cell) for cell in text[role]]
    _refuse_totals(table, text)
    headers = {role: table.header[index] for role, index in columns.roles.items()}
    is_set_guessed = "sets" in text and "split" not in text and not options.sets
    if is_set_guessed and name_key(headers["sets"]) == "set" and are_parts(text["sets"]):
        text["split"], headers["split"] = text.pop("sets"), headers["sets"]
    has_groups = "groups" in text and options.like is None
    y = _categories(text.get("labels", [""] * len(X)), "labels")
    if options.like is None and len(X) >= _SHORTEST_COUNT:
        _refuse_row_numbers(X, feature_names)
        _refuse_label_codes(X, feature_names, headers["labels"], y)
    kind: Kind = "vectors"
    if not columns.features:
        files = [path.parent / cell.replace("\\", "/") for cell in text["samples"]]
        may_be_clips = options.kind != "images" and "sets" not in text
        if may_be_clips and all(is_video(file) or is_animation(file) for file in files):
            kind, X = "sets", as_collection(read_sets(files, options))
        else:
            kind, X = "images", read_stills(files, options)
    data = Dataset(
        path.stem,
        kind,
        X,
        y,
        np.array(text.get("names") or text.get("samples", []), dtype=str),
        groups=_categories(text["groups"], "groups") if has_groups else None,
        is_train=_is_train(text, headers.get("split", ""), options),
        feature_names=feature_names or None,
    )
    if "sets" in text:
        data = group_into_sets(data, np.array(text["sets"]), "appearance")
    return data if columns.features else with_depth(data, files[0])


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
