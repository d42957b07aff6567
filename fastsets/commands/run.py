"""Run a study of your own: a Python file that defines STUDY.

The file is run, as an import would run it. An interrupted study resumes where it stopped.
"""

import argparse
import sys
from pathlib import Path

from fastsets.commands._run_options import (
    add_run_options,
    add_study_options,
    chosen_backend,
    command_line,
    finish,
    run_options,
    runs_here,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("study", type=Path, metavar="STUDY.py", help="the file that defines STUDY")
    parser.add_argument(
        "--out",
        type=Path,
        metavar="DIR",
        help="the output (default: STUDY-report, or with --quick STUDY-quick)",
    )
    add_study_options(parser)
    add_run_options(parser)


def run(arguments: argparse.Namespace) -> int:
    from fastsets.compiling.helpers import compiling_ahead
    from fastsets.studies.records.folder import REPORT, RunFolder
    from fastsets.studies.running.progress import Monitor
    from fastsets.studies.running.study import conduct, open_study

    suffix = "quick" if arguments.quick else "report"
    out = arguments.out or Path(f"{arguments.study.stem}-{suffix}")
    options, folder, monitor = run_options(arguments), RunFolder(out), Monitor()
    study, supply, origin = open_study(
        arguments.study, arguments.data, options, monitor, command_line(arguments)
    )
    ahead = compiling_ahead(study, supply, monitor, wanted=runs_here(arguments))
    with chosen_backend(arguments), ahead:
        results = conduct(study, supply, options, folder, monitor, origin)
    status = finish(results)
    print(f"The report is {out / REPORT}", file=sys.stderr)
    return status
