"""Train a classifier and save it for `fastsets classify`.

The file holds the method, the reading options and the training data itself.
"""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from fastsets.commands._data_options import add_data_options, read_data, training_part
from fastsets.commands._labelling import (
    add_method_options,
    find_method,
    options_beside,
    train_method,
)
from fastsets.errors import InputError

if TYPE_CHECKING:
    from fastsets.datasets import Dataset
    from fastsets.models import Model


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", help="a folder, or a .npz, .mat or .csv file")
    parser.add_argument("--out", type=Path, metavar="MODEL", help="the file to write")
    parser.add_argument(
        "--update",
        type=Path,
        metavar="MODEL",
        help="add DATA, of known or new classes, to this model; in place unless --out is given",
    )
    add_method_options(parser)
    add_data_options(parser)


def _read_additions(model: Model, arguments: argparse.Namespace) -> Dataset:
    """Read DATA as training data, with its groups and split, in the form that the model takes."""
    from fastsets.datasets import read_dataset

    options, shape = model.options | options_beside(model, arguments), model.data.item_shape
    options = {"kind": model.data.kind} | options
    if len(shape) > 1 and Path(arguments.data).suffix.lower() not in (".npz", ".mat"):
        options |= {"size": shape[:2], "colour": len(shape) == 3}
    new = training_part(read_dataset(arguments.data, **options))
    # One class is a fair addition, but the folder around the classes would look like one.
    if Path(arguments.data).is_dir() and len(set(new.y)) == 1 and new.y[0] not in model.classes_:
        folders = {folder for name in new.sample_names for folder in name.split("/")[1:-1]}
        if known := folders & set(model.classes_.tolist()):
            raise InputError(
                f"{new.y[0]} would be a new class, but it holds the class {min(known)}. Name the "
                "folder that holds the classes."
            )
    return new


def _updated(arguments: argparse.Namespace) -> Model:
    from fastsets.models import enrol
    from fastsets.models.saving import open_model

    old = open_model(arguments.update)
    new = _read_additions(old, arguments)
    model = enrol(old, new)
    n_added = len(model.data) - len(old.data)
    rest = f"; it held the other {len(new) - n_added} already" if n_added < len(new) else ""
    print(f"Added {n_added} {new.kind} to the model{rest}", file=sys.stderr)
    return model


def run(arguments: argparse.Namespace) -> int:
    from fastsets.models import save_model
    from fastsets.models.archive import check_destination
    from fastsets.models.recipes import to_recipe

    if not (out := arguments.out or arguments.update):
        raise InputError("Name the file to write with --out MODEL, or add to one with --update.")
    check_destination(out)
    if arguments.update:
        model = _updated(arguments)
    else:
        data = training_part(read_data(arguments.data, arguments))
        method = find_method(arguments.method, data)
        to_recipe(method.estimator)  # Refuses, before the wait, what could not be saved.
        model = train_method(method, data, arguments)
    save_model(model, out)
    print(f"Saved {out}, which holds its training data: {model.data.describe()}", file=sys.stderr)
    return 0
