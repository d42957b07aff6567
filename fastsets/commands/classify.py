"""Train on one data set and label another.

Writes CSV to standard output: each query's name, its label, and the method's score for that
label. A larger score is a better match; the scale depends on the method.
"""

import argparse
import csv
import io
import sys
from pathlib import Path

from fastsets.commands._data_options import add_data_options, read_train_and_queries
from fastsets.errors import InputError

_PLOT_FORMATS = (".png", ".pdf", ".svg")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("train", metavar="TRAIN", help="a folder, or a .npz, .mat or .csv file")
    parser.add_argument("query", metavar="QUERY", help="the same, or one image; needs no labels")
    parser.add_argument(
        "--method",
        metavar="M",
        help="a name or an import path (default: SetFusion for sets, and otherwise the best of "
        "a few quick methods by cross-validation)",
    )
    parser.add_argument("--tune", action="store_true", help="search the method's grid first")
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


def run(arguments: argparse.Namespace) -> int:
    from fastsets.commands._labelling import find_method, label_queries
    from fastsets.studies.escaping import one_line, spreadsheet_text

    if arguments.plot:
        _check_plot_path(arguments.plot)
    train, queries = read_train_and_queries(arguments)
    if arguments.plot and train.kind != "sets":
        raise InputError(f"--plot shows matches between sets, but the data holds {train.kind}.")
    method = find_method(arguments.method, train)
    print(f"Training {method.name} on {train.describe()}", file=sys.stderr)
    labels, scores = label_queries(method, train, queries, tune=arguments.tune)

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    writer = csv.writer(sys.stdout, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    print("query,label,score")
    for row in zip(queries.sample_names.tolist(), labels.tolist(), scores, strict=True):
        writer.writerow([spreadsheet_text(one_line(c)) if isinstance(c, str) else c for c in row])
    if arguments.plot:
        from fastsets.commands._match_plot import save_matches

        save_matches(arguments.plot, train, queries, labels)
    return 0
