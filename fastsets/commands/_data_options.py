"""The options that say how to read users' data, shared by ``bench`` and ``classify``."""

import argparse
import glob
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fastsets.commands._run_options import at_least

if TYPE_CHECKING:
    from fastsets.datasets import Dataset


def _size(text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"([1-9]\d*)(?:x([1-9]\d*))?", text)):
        raise argparse.ArgumentTypeError(f"expected a size such as 32 or 48x32, got {text!r}")
    return int(match[1]), int(match[2] or match[1])


def _split_name(text: str) -> str:
    if text.isdecimal():
        raise argparse.ArgumentTypeError("expected a name or 'none'; did you mean --splits?")
    return text


_SAMPLE_OPTIONS: dict[str, dict[str, Any]] = {
    "frames": {
        "type": at_least(1),
        "metavar": "N",
        "help": "take N evenly spaced frames of each set (of a clip: 64, or 8 with --embed)",
    },
    "embed": {
        "metavar": "MODEL",
        "help": "embed each image with this Hugging Face model, given by name or folder",
    },
    "revision": {"metavar": "COMMIT", "help": "the model's branch, tag or commit"},
}
_OPTIONS: dict[str, dict[str, Any]] = {
    "samples": {"metavar": "NAME", "help": "the variable of samples, or the column of image paths"},
    "labels": {"metavar": "NAME", "help": "the variable or column of labels"},
    "sets": {"metavar": "NAME", "help": "the variable or column that gives each image's set"},
    "names": {"metavar": "NAME", "help": "the variable or column that names the samples"},
    "groups": {"metavar": "NAME", "help": "the variable or column that gives each sample's group"},
    "split": {
        "type": _split_name,
        "metavar": "NAME",
        "help": "the variable or column that says what trains; 'none' pools the data's own split",
    },
    "ignore": {
        "metavar": "PATTERN",
        "action": "append",
        "help": "files, folders, variables or columns to leave out; may be repeated",
    },
    "kind": {"choices": ("vectors", "images", "sets"), "help": "what the samples are"},
    "samples_in": {"choices": ("rows", "columns"), "help": "how an array holds its samples"},
    "label_order": {
        "choices": ("natural", "text", "appearance", "rows", "columns"),
        "help": "how one label for each set follows the sets' names, or a grid of cells",
    },
    "class_axis": {
        "type": int,
        "metavar": "N",
        "help": "for an array without labels, the axis of the classes, counted from 1",
    },
    "views": {
        "action": "store_const",
        "const": True,
        "help": "join a cell array's cells as views of the same samples",
    },
    "size": {
        "type": _size,
        "metavar": "HxW",
        "help": "resize image files (default: their usual size, at most 64 a side)",
    },
    "colour": {"action": "store_const", "const": True, "help": "read image files as RGB"},
    "decimal": {"choices": (".", ","), "metavar": "MARK", "help": "a table's decimal mark"},
    "encoding": {"metavar": "NAME", "help": "a table's text encoding (default: UTF-8)"},
}


def add_data_options(parser: argparse.ArgumentParser) -> None:
    """Add the options of :func:`fastsets.datasets.read_dataset`."""
    group = parser.add_argument_group("clips and embeddings")
    for name, settings in _SAMPLE_OPTIONS.items():
        group.add_argument(f"--{name}", **settings)
    group = parser.add_argument_group("reading data", "Needed only where a message asks for one.")
    for name, settings in _OPTIONS.items():
        group.add_argument(f"--{name.replace('_', '-')}", **settings)
    group.add_argument("--ignore-exif", action="store_true", help="do not turn pictures upright")


def reading_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """Return the options given for ``read_dataset``, as data that JSON can hold.

    Once data is read, ``| data.reading`` adds the exact revision of its embedding.
    """
    options = {name: getattr(arguments, name) for name in _SAMPLE_OPTIONS | _OPTIONS}
    given = {name: value for name, value in options.items() if value is not None}
    return given | {"exif": not arguments.ignore_exif}


def with_sample_options(data: Dataset, arguments: argparse.Namespace) -> Dataset:
    """Apply ``--frames`` and ``--embed`` to catalogued or embedded data."""
    from fastsets.datasets.readers.reading import as_if_read

    return as_if_read(data, **{name: getattr(arguments, name) for name in _SAMPLE_OPTIONS})


def read_data(path: Any, arguments: argparse.Namespace, **overrides: Any) -> Dataset:
    """Read ``path`` with the options on the command line."""
    from fastsets.datasets import read_dataset

    return read_dataset(path, **reading_options(arguments) | overrides)


def training_part(data: Dataset) -> Dataset:
    """Leave out the test part of data with a split of its own, since it may be queried later."""
    if data.is_train is None:
        return data
    print(
        f"{data.name} has a split of its own, so its {(~data.is_train).sum()} test samples do not "
        "train; --split none trains on all.",
        file=sys.stderr,
    )
    return data.subset(data.is_train)


def read_train_and_queries(arguments: argparse.Namespace) -> tuple[Dataset, Dataset]:
    """Read TRAIN and QUERY. Split data that is given as both has its test part labelled."""
    from fastsets.datasets.readers.splits import parse_part

    source, query = Path(arguments.train).resolve(), Path(arguments.query).resolve()
    ignore = arguments.ignore or []
    if query.parent == source and (part := parse_part(query.name)) and part.role != "train":
        # The queried part never trains, and need have no classes.
        ignore = [*ignore, glob.escape(query.name)]
    data = read_data(arguments.train, arguments, ignore=ignore)
    train = training_part(data)
    if query == source and data.is_train is not None and not arguments.query_samples:
        return train, data.subset(~data.is_train)
    samples = arguments.query_samples or arguments.samples
    return train, read_data(arguments.query, arguments, like=train, samples=samples)
