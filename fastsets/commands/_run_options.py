"""The options and the output that ``bench`` and ``reproduce`` share."""

import argparse
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from fastsets.errors import InputError

METHOD_FAILED = 1


def at_least(least: int) -> Callable[[str], int]:
    """Return an argparse type for whole numbers from ``least`` upwards."""

    def convert(text: str) -> int:
        if not text.isdecimal() or int(text) < least:
            raise argparse.ArgumentTypeError(f"expected a whole number >= {least}, got {text!r}")
        return int(text)

    return convert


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
