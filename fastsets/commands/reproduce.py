"""Reproduce a paper's tables and plots, and test its claims.

Each paper gets a folder inside the output folder. An interrupted run resumes where it stopped.
A quick or stand-in run never displaces full results: it goes to the subfolder `trial`.
"""

import argparse
import os
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from fastsets.commands._run_options import (
    METHOD_FAILED,
    add_run_options,
    at_least,
    chosen_backend,
    print_table,
)
from fastsets.errors import InputError

if TYPE_CHECKING:
    from fastsets.studies import Results


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paper", metavar="PAPER", help="a paper from `fastsets list`, or all")
    parser.add_argument(
        "--data",
        type=Path,
        default=os.environ.get("FASTSETS_DATA") or None,
        metavar="DIR",
        help="the folder of data sets (default: $FASTSETS_DATA, or else embedded stand-ins)",
    )
    parser.add_argument(
        "--out", type=Path, default="reports", metavar="DIR", help="the output (default: reports)"
    )
    parser.add_argument("--quick", action="store_true", help="few tasks and splits, no tuning")
    parser.add_argument("--splits", type=at_least(1), metavar="N", help="at most N splits a task")
    add_run_options(parser)


def _show(results: "Results") -> None:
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


def run(arguments: argparse.Namespace) -> int:
    from fastsets.studies import load_study, study_names
    from fastsets.studies.records.displacement import would_displace
    from fastsets.studies.records.folder import INDEX_FORMAT, REPORT, RunFolder, format_of
    from fastsets.studies.reporting.appendix import missing_advice
    from fastsets.studies.reporting.index import write_index
    from fastsets.studies.reporting.report import write_report
    from fastsets.studies.running.preparation import gather, quick_form, with_splits
    from fastsets.studies.running.progress import Monitor
    from fastsets.studies.running.runner import RunOptions, run_study

    names = study_names() if arguments.paper == "all" else [arguments.paper]
    studies = [load_study(name) for name in names]
    if arguments.data is not None and not arguments.data.is_dir():
        raise InputError(f"The data folder {arguments.data} does not exist.")
    index = RunFolder(arguments.out, INDEX_FORMAT)
    for name in names:
        RunFolder(index.path / name)  # Refuses a folder of other files before anything runs.
    settings = RunOptions(
        seed=arguments.seed,
        threads=arguments.threads,
        quick=arguments.quick,
        restart=arguments.restart,
    )
    monitor, failed = Monitor(), False
    with chosen_backend(arguments), index.locked():
        if format_of(index.path) is None:
            index.save_environment({})
        for study in studies:
            study = quick_form(study) if arguments.quick else study
            study = with_splits(study, arguments.splits) if arguments.splits else study
            supply = gather(study, arguments.data, quick=arguments.quick)
            monitor.say(f"{study.name}: {len(supply.data)} of {len(study.tasks)} tasks")
            if stand_ins := [name for name, data in supply.data.items() if data.is_stand_in]:
                monitor.say(f"Embedded stand-ins take the place of {', '.join(stand_ins)}.")
            for line in missing_advice(supply.missing):
                monitor.say(f"Not found: {line}")
            for attempt in count():
                place = index.path / {0: "", 1: "trial"}.get(attempt, f"trial-{attempt}")
                folder = RunFolder(place / study.name)
                if not would_displace(
                    folder, study, supply.data, quick=arguments.quick, most_splits=arguments.splits
                ):
                    break
            if attempt:
                monitor.say(f"{index.path / study.name} keeps its fuller results on real data.")
                trials = RunFolder(place, INDEX_FORMAT)
                trials.save_environment({})
                trials.ignore_in_git()
            with folder.locked():
                results = run_study(study, supply, settings, folder, monitor)
                write_report(results, folder.path)
            write_index(place)
            _show(results)
            monitor.failures(results)
            monitor.say(f"The report is {folder.path / REPORT}")
            failed |= len(results.failures()) > 0
    return METHOD_FAILED if failed else 0
