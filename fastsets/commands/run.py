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
    from fastsets.studies import run_study
    from fastsets.studies.records.folder import REPORT

    suffix = "quick" if arguments.quick else "report"
    out = arguments.out or Path(f"{arguments.study.stem}-{suffix}")
    with chosen_backend(arguments):
        results = run_study(
            arguments.study,
            out,
            data_dir=arguments.data,
            quick=arguments.quick,
            splits=arguments.splits,
            restart=arguments.restart,
            seed=arguments.seed,
            threads=arguments.threads,
            command=command_line(arguments),
        )
    status = finish(results)
    print(f"The report is {out / REPORT}", file=sys.stderr)
    return status
