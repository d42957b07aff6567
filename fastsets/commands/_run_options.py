"""The options and the output that ``bench``, ``run`` and ``reproduce`` share."""

import argparse
import os
import shlex
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fastsets.errors import InputError

if TYPE_CHECKING:
    from fastsets.studies import Results
    from fastsets.studies.running.runner import RunOptions

METHOD_FAILED = 1


def at_least(least: int) -> Callable[[str], int]:
    """Return an argparse type for whole numbers from ``least`` upwards."""

    def convert(text: str) -> int:
        if not text.isdecimal() or int(text) < least:
            raise argparse.ArgumentTypeError(f"expected a whole number >= {least}, got {text!r}")
        return int(text)

    return convert


def add_study_options(parser: argparse.ArgumentParser) -> None:
    """Add the options that find a declared study's data, and shorten it."""
    parser.add_argument(
        "--data",
        type=Path,
        default=os.environ.get("FASTSETS_DATA") or None,
        metavar="DIR",
        help="the folder of data sets (default: $FASTSETS_DATA, or else embedded stand-ins)",
    )
    parser.add_argument("--quick", action="store_true", help="few tasks and splits, no tuning")
    parser.add_argument("--splits", type=at_least(1), metavar="N", help="at most N splits a task")


def add_run_options(parser: argparse.ArgumentParser) -> None:
    """Add the options that say how and where the runs are made."""
    group = parser.add_argument_group("running")
    number: dict[str, Any] = {"type": at_least(1), "metavar": "N", "default": 1}
    group.add_argument(
        "--seed", type=at_least(0), default=0, metavar="N", help="seeds splits and methods"
    )
    group.add_argument("--restart", action="store_true", help="do not resume from saved runs")
    group.add_argument("--threads", **number, help="threads for each method (default: 1)")
    place = group.add_mutually_exclusive_group()
    place.add_argument("--jobs", **number, help="processes that make runs at once (default: 1)")
    place.add_argument("--scheduler", metavar="ADDRESS", help="make the runs on this Dask cluster")


def command_line(arguments: argparse.Namespace) -> str:
    """Return the command for a record that may be published: without folders or a host's name."""

    def public(word: str) -> str:
        if word.startswith("--") and "=" in word:
            option, _, value = word.partition("=")
            return f"{option}={public(value)}"
        if word in (arguments.scheduler, getattr(arguments, "server", None)):
            return "ADDRESS"
        return Path(word).name if os.path.isabs(word) else word

    return shlex.join(["fastsets", *map(public, arguments.words)])


def run_options(arguments: argparse.Namespace) -> RunOptions:
    """Return what the options of a declared study ask of the runner."""
    from fastsets.studies.running.runner import RunOptions

    return RunOptions(
        seed=arguments.seed,
        threads=arguments.threads,
        quick=arguments.quick,
        restart=arguments.restart,
        most_splits=arguments.splits,
    )


def runs_here(arguments: argparse.Namespace) -> bool:
    """Tell whether this process makes the runs itself."""
    return arguments.jobs == 1 and arguments.scheduler is None


@contextmanager
def chosen_backend(arguments: argparse.Namespace) -> Iterator[None]:
    """Send joblib's work to the processes or the cluster that the options name."""
    import joblib

    if arguments.scheduler is None:
        with joblib.parallel_config(n_jobs=arguments.jobs):
            yield
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask: pip install 'fastsets[dask]'") from None
    try:
        client = Client(arguments.scheduler)
    except ValueError as error:
        raise InputError(
            f"--scheduler needs an address such as tcp://HOST:8786: {error}"
        ) from error
    with client, joblib.parallel_config(backend="dask", n_jobs=-1):
        yield


def print_table(table: Any) -> None:
    """Print a table and its caption to standard output, unfolded unless that is a terminal."""
    from rich.console import Console
    from rich.text import Text

    console = Console()
    if not console.is_terminal:
        console.width = 200
    console.print(Text(table.caption), table, "", soft_wrap=False)


def show(results: Results) -> None:
    """Print a study's tables and verdicts."""
    from fastsets.studies.reporting import tables
    from fastsets.studies.reporting.markup import TextTable
    from fastsets.studies.reporting.verdicts import judge_all

    for title, tasks in tables.task_groups(results).items():
        if len(tasks) > 1:
            print_table(tables.overview_table(results, title, tasks, deviations=False))
            print_table(tables.time_table(results, title, tasks))
        else:
            print_table(tables.task_table(results, *tasks, published=False))
    for kind, verdicts in (
        ("Claim", judge_all(results)),
        ("Our own finding", judge_all(results, "fastsets")),
    ):
        if rows := [[verdict.claim.text, str(verdict)] for verdict in verdicts]:
            print_table(TextTable([kind, "Verdict"], rows, "ll", results.study.title))


def finish(results: Results) -> int:
    """Print the results and return the exit status. It is a mistake if every run was refused."""
    errors = results.runs["error"]
    if len(errors) and errors.str.startswith(("InputError: ", "TooLargeError: ")).all():
        raise InputError(f"No method could run: {errors[0].partition(': ')[2]}")
    show(results)
    return METHOD_FAILED if len(results.failures()) else 0
