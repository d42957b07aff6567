"""Reproduce a paper's tables and plots, and test its claims.

Each paper gets a folder inside the output folder. An interrupted run resumes where it stopped.
A quick or stand-in run never displaces full results: it goes to the subfolder `trial`.
"""

import argparse
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from fastsets.commands._run_options import (
    METHOD_FAILED,
    add_run_options,
    add_study_options,
    chosen_backend,
    command_line,
    run_options,
    runs_here,
    show,
)
from fastsets.commands.fetch import add_fetch_options, supply_missing
from fastsets.errors import InputError

if TYPE_CHECKING:
    from fastsets.studies import Method, Study
    from fastsets.studies.running.preparation import Supply
    from fastsets.studies.running.runner import RunOptions


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paper", metavar="PAPER", help="a paper from `fastsets list`, or all")
    parser.add_argument(
        "--out", type=Path, default="reports", metavar="DIR", help="the output (default: reports)"
    )
    parser.add_argument(
        "--add",
        action="append",
        default=[],
        metavar="A,B",
        help="further rows, named as for bench; saved runs of the others are not made again",
    )
    add_study_options(parser)
    add_fetch_options(parser)
    add_run_options(parser)


def _added(study: Study, texts: list[str]) -> list[Method]:
    from fastsets.datasets import find_entry
    from fastsets.studies.methods import resolve_method, split_names

    kind = find_entry(str(study.tasks[0].data)).kind
    methods = [resolve_method(name, kind) for text in texts for name in split_names(text)]
    if taken := {m.name for m in methods} & {m.name for m in study.methods}:
        raise InputError(f"{study.name} already has a row {min(taken)}; give yours another name.")
    return methods


def _place(out: Path, study: Study, supply: Supply, options: RunOptions, is_adding: bool) -> Path:
    """Return ``out``, or else the first folder of trials in it, where nothing better is lost."""
    from fastsets.studies.records.displacement import would_displace
    from fastsets.studies.records.environment import task_facts
    from fastsets.studies.records.folder import RunFolder
    from fastsets.studies.running.resuming import shared_tasks

    facts = task_facts(study, supply.data) if is_adding else {}

    def fits(place: Path) -> bool:
        folder, quick = RunFolder(place / study.name), options.quick
        return bool(shared_tasks(folder, facts, options.seed, quick)) or not would_displace(
            folder, study, supply.data, quick=quick, most_splits=options.most_splits
        )

    return next(filter(fits, (out / {0: "", 1: "trial"}.get(n, f"trial-{n}") for n in count())))


def run(arguments: argparse.Namespace) -> int:
    from fastsets.compiling.helpers import compiling_ahead
    from fastsets.studies import load_study, study_names
    from fastsets.studies.records.environment import Origin
    from fastsets.studies.records.folder import INDEX_FORMAT, REPORT, RunFolder, format_of
    from fastsets.studies.records.outline import with_methods
    from fastsets.studies.reporting.index import write_index
    from fastsets.studies.running.progress import Monitor
    from fastsets.studies.running.study import conduct, prepare

    names = study_names() if arguments.paper == "all" else [arguments.paper]
    papers = [(study, _added(study, arguments.add)) for study in map(load_study, names)]
    index = RunFolder(arguments.out, INDEX_FORMAT)
    for name in names:
        RunFolder(index.path / name)  # Refuses a folder of other files before anything runs.
    arguments.data = supply_missing([study for study, _ in papers], arguments)
    options, monitor, failed = run_options(arguments), Monitor(), False
    with chosen_backend(arguments), index.locked():
        if format_of(index.path) is None:
            index.save_environment({})
        for paper, added in papers:
            study, supply = prepare(with_methods(paper, added), arguments.data, options, monitor)
            place = _place(index.path, study, supply, options, bool(added))
            if place != index.path:
                monitor.say(f"{index.path / study.name} keeps its fuller results on real data.")
                trials = RunFolder(place, INDEX_FORMAT)
                trials.save_environment({})
                trials.ignore_in_git()
            folder = RunFolder(place / study.name)
            origin = Origin(command_line(arguments), is_paper=True, added=[m.name for m in added])
            with compiling_ahead(study, supply, monitor, wanted=runs_here(arguments)):
                results = conduct(study, supply, options, folder, monitor, origin)
            write_index(place)
            show(results)
            monitor.say(f"The report is {folder.path / REPORT}")
            failed |= len(results.failures()) > 0
    return METHOD_FAILED if failed else 0
