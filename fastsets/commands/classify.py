"""Label data with a saved model, or after training on other data.

Writes CSV to standard output: each query's name, its label, and the method's score for that
label. A larger score is a better match; the scale depends on the method.
"""

import argparse
import csv
import io
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fastsets.commands._data_options import add_data_options, read_train_and_queries
from fastsets.commands._labelling import (
    add_method_options,
    find_method,
    options_beside,
    train_method,
)
from fastsets.commands._run_options import at_least
from fastsets.errors import InputError

if TYPE_CHECKING:
    from fastsets.datasets import Dataset
    from fastsets.models import Model
    from fastsets.typing import Array

_PLOT_FORMATS = (".png", ".pdf", ".svg")


def _rate(text: str) -> float:
    with suppress(ValueError):
        if 0 < float(text) < 1:
            return float(text)
    raise argparse.ArgumentTypeError(f"expected a share between 0 and 1, as 0.05, got {text!r}")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "train",
        metavar="TRAIN",
        help="a model from `fastsets train`, a folder, or a .npz, .mat or .csv file",
    )
    parser.add_argument(
        "query", metavar="QUERY", help="such data, or one image or clip; needs no labels"
    )
    parser.add_argument(
        "--top", type=at_least(1), metavar="K", help="add the K likeliest classes' probabilities"
    )
    parser.add_argument(
        "--reject",
        type=_rate,
        metavar="RATE",
        help="leave the label empty for a query unlike all classes, and wrongly for about this "
        "share of the known ones",
    )
    add_method_options(parser)
    parser.add_argument(
        "--plot",
        type=Path,
        metavar="FILE",
        help="for sets, draw the images that matched for the first queries (.png, .pdf or .svg)",
    )
    parser.add_argument(
        "--query-samples", metavar="NAME", help="as --samples, for QUERY where that differs"
    )
    add_data_options(parser)


def _check_plot_path(path: Path) -> None:
    if path.suffix.lower() not in _PLOT_FORMATS:
        raise InputError(f"--plot needs a name ending in {', '.join(_PLOT_FORMATS)}, got {path}.")
    if not path.parent.is_dir():
        raise InputError(f"There is no folder {path.parent} for the plot.")


def _model_and_queries(arguments: argparse.Namespace) -> tuple[Model, Dataset]:
    from fastsets.models.archive import is_model
    from fastsets.models.saving import open_model

    model = open_model(Path(arguments.train)) if is_model(Path(arguments.train)) else None
    if model is None:
        train, queries = read_train_and_queries(arguments)
    else:
        samples = {"samples": arguments.query_samples} if arguments.query_samples else {}
        queries = model.read(arguments.query, **options_beside(model, arguments) | samples)
    if arguments.plot and queries.kind != "sets":
        raise InputError(f"--plot shows matches between sets, but the data holds {queries.kind}.")
    return model or train_method(find_method(arguments.method, train), train, arguments), queries


def _top_columns(model: Model, X: Array, labels: Array, count: int) -> dict[str, list[Any]]:
    import numpy as np

    probabilities, columns = model.predict_proba(X), {}
    order = np.lexsort([-probabilities, labels[:, None] != model.classes_])
    for rank, classes in enumerate(order.T[:count], 1):
        columns[f"label_{rank}"] = model.classes_[classes].tolist()
        columns[f"probability_{rank}"] = probabilities[range(len(X)), classes].round(4).tolist()
    return columns


def _unless_rejected(model: Model, X: Array, labels: Array, rate: float) -> list[Any]:
    rejected = model.rejects(X, rate)
    if rate < (least := model.novelty.least_rate):
        print(
            f"With so few training samples, about {least:.1%} of known queries may be rejected.",
            file=sys.stderr,
        )
    print(f"Rejected {rejected.sum()} of {len(X)} queries as unknown", file=sys.stderr)
    return [None if out else label for label, out in zip(labels.tolist(), rejected, strict=True)]


def _write(columns: dict[str, list[Any]]) -> None:
    from fastsets.studies.escaping import one_line, spreadsheet_text

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    writer = csv.writer(sys.stdout, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    print(*columns, sep=",")
    for row in zip(*columns.values(), strict=True):
        writer.writerow([spreadsheet_text(one_line(c)) if isinstance(c, str) else c for c in row])


def run(arguments: argparse.Namespace) -> int:
    if arguments.plot:
        _check_plot_path(arguments.plot)
    model, queries = _model_and_queries(arguments)
    labels, scores = model.labels_and_scores(queries.X)
    columns = {"query": queries.sample_names.tolist(), "label": labels.tolist()}
    columns["score"] = [None] * len(labels)
    if scores is not None:
        chosen = scores[range(len(labels)), model.classes_.searchsorted(labels)]
        columns["score"] = [float(f"{score:.6g}") for score in chosen]
    if arguments.top:
        columns |= _top_columns(model, queries.X, labels, arguments.top)
    if arguments.reject:
        columns["label"] = _unless_rejected(model, queries.X, labels, arguments.reject)
    _write(columns)
    if arguments.plot:
        from fastsets.commands._match_plot import save_matches

        save_matches(arguments.plot, model.data, queries, labels)
    return 0
