"""Compare methods on data sets: accuracy, training time and test time."""

import argparse
import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from fastsets.commands._data_options import add_data_options, read_data, with_sample_options
from fastsets.commands._run_options import (
    add_run_options,
    at_least,
    chosen_backend,
    command_line,
    finish,
    runs_here,
)
from fastsets.errors import InputError

if TYPE_CHECKING:
    from fastsets.datasets import Dataset
    from fastsets.studies import Protocol

_SPLITS = 5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "data",
        nargs="*",
        metavar="DATA",
        help="a folder of images or clips, a .npz, .mat or .csv file, or a name from "
        "`fastsets list` (several give one report; default: embedded sets of digits)",
    )
    parser.add_argument(
        "--methods",
        metavar="A,B",
        help="names from `fastsets list`, import paths such as 'sklearn.svm.SVC(C=10)', and "
        "'default' for the usual ones",
    )
    parser.add_argument(
        "--splits", type=at_least(1), metavar="N", help=f"how many splits (default: {_SPLITS})"
    )
    parser.add_argument(
        "--train",
        metavar="SIZE",
        help="what trains: a count (3) or a share (0.5) of each class, 'given' for "
        "the data's own split, 'groups' to leave one group out, or 'folds' for 3 of every 9 "
        "(default: the data's own split, or else 0.5; a share keeps groups whole)",
    )
    parser.add_argument(
        "--tune",
        action=argparse.BooleanOptionalAction,
        help="search every method's grid, or none (default: all, if one of yours has a grid)",
    )
    parser.add_argument(
        "--robustness",
        action="store_true",
        help="also sweep query length, training sets, foreign frames, noise and unequal classes",
    )
    parser.add_argument("--out", type=Path, metavar="DIR", help="save the runs and a report")
    add_run_options(parser)
    add_data_options(parser)


def _protocol(size: str | None, n_splits: int | None) -> Callable[[Dataset], Protocol]:
    from fastsets.studies import Fixed, Folds, LeaveOneGroupOut, PerClass
    from fastsets.studies.protocols import default_protocol, share_protocol

    if size is None:
        return lambda data: default_protocol(data, n_splits)
    named = {"given": Fixed, "groups": LeaveOneGroupOut, "folds": Folds}
    if size in named:
        return lambda data: named[size](n_splits=n_splits) if n_splits else named[size]()
    if size.isdecimal() and int(size) > 0:
        return lambda data: PerClass(int(size), n_splits=n_splits or _SPLITS)
    if size.replace(".", "", 1).isdecimal() and 0 < float(size) < 1:
        return lambda data: share_protocol(data, float(size), n_splits)
    raise InputError(
        f"--train takes a count, a share between 0 and 1, given, groups or folds; got {size!r}."
    )


def _dataset(name: str | None, arguments: argparse.Namespace) -> Dataset:
    from fastsets import datasets

    if name is None:
        embedded = {"images": datasets.digit_images, "vectors": datasets.digit_vectors}
        return with_sample_options(embedded.get(arguments.kind, datasets.digit_sets)(), arguments)
    if name in datasets.CATALOGUE and not os.path.exists(name):
        return with_sample_options(datasets.load_dataset(name), arguments)
    return read_data(name, arguments)


def run(arguments: argparse.Namespace) -> int:
    from fastsets.compiling.helpers import compiling_ahead
    from fastsets.studies import Task
    from fastsets.studies.comparison import declare_comparison
    from fastsets.studies.methods import split_names
    from fastsets.studies.records.environment import Origin
    from fastsets.studies.records.folder import RunFolder
    from fastsets.studies.running.progress import Monitor
    from fastsets.studies.running.runner import RunOptions
    from fastsets.studies.running.study import conduct

    protocol = _protocol(arguments.train, arguments.splits)
    folder, monitor = None if arguments.out is None else RunFolder(arguments.out), Monitor()
    datasets = [_dataset(name, arguments) for name in dict.fromkeys(arguments.data or [None])]
    study, supply = declare_comparison(
        [Task(d.name, d, protocol(d)) for d in datasets],
        None if arguments.methods is None else split_names(arguments.methods),
        monitor,
        tune=arguments.tune,
        robustness=arguments.robustness,
        seed=arguments.seed,
    )
    options = RunOptions(seed=arguments.seed, threads=arguments.threads, restart=arguments.restart)
    ahead = compiling_ahead(study, supply, monitor, wanted=runs_here(arguments))
    with chosen_backend(arguments), ahead:
        results = conduct(study, supply, options, folder, monitor, Origin(command_line(arguments)))
    return finish(results)
