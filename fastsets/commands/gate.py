"""Fail if a commit is slower, larger or less accurate than another.

Run it in any project that has an asv suite. It measures commits, not uncommitted changes.
Exit status: 0, no regression; 3, a regression; 1, a broken build or benchmark; 2, a mistake in
the command.
"""

import argparse
import re
import sys
from contextlib import chdir
from pathlib import Path

from fastsets.errors import InputError
from fastsets.tracking import require_asv

BROKEN, REGRESSION = 1, 3
FACTOR = 1.03
# Compiling takes too long to be repeated as often as a verdict needs.
ALL_BUT_COLD_COMPILE = "^(?!.*cold_compile)"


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
        "--factor",
        type=float,
        default=FACTOR,
        help="the ratio that counts as worse (default: %(default)s)",
    )
    parser.add_argument("--summary", type=Path, metavar="FILE", help="also write Markdown there")
    parser.add_argument(
        "--config", type=Path, metavar="FILE", help="asv's configuration (default: asv.conf.json)"
    )
    parser.add_argument(
        "--environment", metavar="SPEC", help="as for asv (default: the first one configured)"
    )


def _check(arguments: argparse.Namespace) -> None:
    if not 1 < arguments.factor < float("inf"):
        raise InputError(f"--factor must be a number above 1, got {arguments.factor}.")
    for pattern in arguments.bench or []:
        try:
            re.compile(pattern)
        except re.error as error:
            raise InputError(f"--bench {pattern} is not a regular expression: {error}.") from error
    if (summary := arguments.summary) and (summary.is_dir() or not summary.parent.is_dir()):
        raise InputError(f"--summary must name a file in a folder that exists, got {summary}.")


def _judge(arguments: argparse.Namespace) -> tuple[int, str]:
    """Print the verdict, and return the exit status and the Markdown summary."""
    from fastsets.studies.escaping import markdown_text
    from fastsets.tracking import gate, summary
    from fastsets.tracking.project import BrokenBuildError, Project, load_config
    from fastsets.tracking.verdicts import Outcome

    config = load_config(arguments.config)
    with chdir(arguments.config.parent if arguments.config else "."):
        project = Project(config, arguments.environment)
        base, head = project.resolve(arguments.base), project.resolve(arguments.head)
        if base == head:
            print(message := f"No regression: both names stand for the commit {head[:8]}.")
            return 0, f"{message}\n"
        patterns = arguments.bench or [ALL_BUT_COLD_COMPILE]
        try:
            comparison = gate.compare(project, base, head, patterns, arguments.factor)
        except BrokenBuildError as error:
            print(f"fastsets gate: {error}", file=sys.stderr)
            return BROKEN, markdown_text(str(error).partition("\n")[0]) + "\n"
    for case, reason in comparison.failures.items():
        print(f"fastsets gate: {case.title} fails at {head[:8]}:\n{reason}", file=sys.stderr)
    print(summary.plain(comparison))
    status = REGRESSION if comparison.having(Outcome.WORSE) else 0
    return BROKEN if comparison.failures else status, summary.markdown(comparison)


def run(arguments: argparse.Namespace) -> int:
    require_asv()
    _check(arguments)
    status, page = _judge(arguments)
    if arguments.summary:
        arguments.summary.write_text(page, "utf-8")
    return status
