"""Fail if a commit is slower, larger or less accurate than another.

Run it in a clone of fastsets, with asv installed. It measures commits, not uncommitted changes.
Exit status: 0, no regression; 3, a regression; 1, a broken build or benchmark; 2, a mistake in
the command.
"""

import argparse
import importlib.util
import re
import sys
from functools import partial
from pathlib import Path

from fastsets.errors import InputError

BROKEN, REGRESSION = 1, 3
# One sample of a compile time is too noisy to judge.
_ALL_BUT_COLD_COMPILE = "^(?!.*cold_compile)"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("base", metavar="BASE", help="the commit to compare with, such as main")
    parser.add_argument("head", metavar="HEAD", nargs="?", default="HEAD", help="the new commit")
    parser.add_argument(
        "--bench",
        action="append",
        metavar="REGEX",
        help="run only the benchmarks that match; may be repeated",
    )
    parser.add_argument(
        "--factor", type=float, default=1.12, help="the ratio that counts as worse (default: 1.12)"
    )


def run(arguments: argparse.Namespace) -> int:
    from fastsets.tracking import gate
    from fastsets.tracking.results import format_value

    config, patterns = Path("asv.conf.json").resolve(), arguments.bench or [_ALL_BUT_COLD_COMPILE]
    if not config.exists():
        raise InputError("There is no asv.conf.json here; run this at the top of a clone.")
    if importlib.util.find_spec("asv") is None:
        raise InputError("asv is not installed; run `pip install asv virtualenv`.")
    if not 1 < arguments.factor < float("inf"):
        raise InputError(f"--factor must be a number above 1, got {arguments.factor}.")
    for pattern in patterns:
        try:
            re.compile(pattern)
        except re.error as error:
            raise InputError(f"--bench {pattern} is not a regular expression: {error}.") from error
    base = gate.resolve_commit(arguments.base, config.parent)
    head = gate.resolve_commit(arguments.head, config.parent)
    if base == head:
        print(f"No regression: both names stand for the commit {head[:8]}.")
        return 0
    try:
        measure = partial(gate.measure, config, base, head)
        regressions, n_compared = gate.find_regressions(measure, patterns, arguments.factor)
    except gate.BrokenBuildError as error:
        print(f"fastsets gate: {error}", file=sys.stderr)
        return BROKEN
    for passes in regressions:
        latest = passes[-1].after
        before, after = (format_value(value, latest.unit) for value in gate.typical_values(passes))
        print(f"{latest.title}: {before} -> {after}")
    print(f"{len(regressions)} of {n_compared} benchmarks are worse at {head[:8]} than {base[:8]}.")
    return REGRESSION if regressions else 0
