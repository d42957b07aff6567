"""What ``train`` and ``classify`` share: the method, and the options that a model settles."""

import argparse
import sys
from typing import TYPE_CHECKING, Any

from fastsets.commands._data_options import reading_options
from fastsets.errors import InputError

if TYPE_CHECKING:
    from fastsets.datasets import Dataset
    from fastsets.models import Model
    from fastsets.studies.declaration import Method

_SETTLED = ("method", "tune", "frames", "embed", "revision", "size", "colour")


def add_method_options(parser: argparse.ArgumentParser) -> None:
    """Add ``--method`` and ``--tune``."""
    parser.add_argument(
        "--method",
        metavar="M",
        help="a name or an import path (default: SetFusion for sets, and otherwise the best of "
        "a few quick methods by cross-validation)",
    )
    parser.add_argument("--tune", action="store_true", help="search the method's grid first")


def find_method(name: str | None, train: Dataset) -> Method:
    """Return the named method, or choose one and say how."""
    from fastsets.models.choice import choose_method
    from fastsets.studies.methods import resolve_method

    if name:
        return resolve_method(name, train.kind)
    choice = choose_method(train)
    if choice.accuracies:
        scores = ", ".join(f"{name} {share:.1%}" for name, share in choice.accuracies.items())
        print(f"Chose {choice.method.name} by cross-validation: {scores}", file=sys.stderr)
    elif train.kind != "sets":
        print(f"Chose {choice.method.name}: too few samples to cross-validate", file=sys.stderr)
    return choice.method


def train_method(method: Method, train: Dataset, arguments: argparse.Namespace) -> Model:
    """Fit a method, and keep the options with which its data was read."""
    from fastsets.models import train_model

    print(f"Training {method.name} on {train.describe()}", file=sys.stderr)
    return train_model(train, method, tune=arguments.tune, options=reading_options(arguments))


def options_beside(model: Model, arguments: argparse.Namespace) -> dict[str, Any]:
    """Return the reading options on the command line; refuse those that contradict the model."""
    settled = model.options | {"method": model.method.name}
    for name in _SETTLED:
        if (value := getattr(arguments, name)) and value != settled.get(name):
            raise InputError(f"--{name} was settled when the model was trained; leave it out.")
    given = reading_options(arguments)
    return given | {"exif": given["exif"] and model.options.get("exif", True)}
