"""List the papers, the methods and the data sets."""

import argparse
import os
from pathlib import Path
from typing import TYPE_CHECKING

from fastsets.commands._run_options import print_table

if TYPE_CHECKING:
    from fastsets.studies.reporting.markup import TextTable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("what", nargs="?", choices=("papers", "methods", "data"), help="only these")
    parser.add_argument(
        "--data",
        type=Path,
        default=os.environ.get("FASTSETS_DATA") or None,
        metavar="DIR",
        help="the folder in which to look for data sets (default: $FASTSETS_DATA)",
    )


def _papers() -> TextTable:
    from fastsets.studies import load_study, study_names
    from fastsets.studies.reporting.markup import TextTable

    rows = [[name, load_study(name).title] for name in study_names()]
    return TextTable(["Paper", "Subject"], rows, "ll", "Papers, for fastsets reproduce")


def _methods() -> TextTable:
    from fastsets.studies import load_study, study_names
    from fastsets.studies.inputs import input_kind
    from fastsets.studies.methods import default_methods
    from fastsets.studies.reporting.markup import TextTable

    defaults = {m.name for kind in ("sets", "images") for m in default_methods(kind)}
    rows = [
        [method.name, input_kind(method), name, "yes" if method.name in defaults else ""]
        for name in study_names()
        for method in load_study(name).methods
    ]
    caption = "Methods, for bench and classify. Those that take vectors also take images and sets."
    return TextTable(["Method", "Takes", "Paper", "In bench by default"], rows, "llll", caption)


def _data(folder: Path | None) -> TextTable:
    from fastsets.datasets import CATALOGUE
    from fastsets.datasets.catalogue.fetching import origins
    from fastsets.studies.reporting.markup import TextTable

    rows = []
    for name, entry in CATALOGUE.items():
        megabytes = sum(origin.megabytes for origin in origins([entry]))
        access = f"public, {megabytes:g} MB" if entry.downloads else "restricted"
        absent = "fastsets fetch" if entry.downloads else "your own copy"
        absent += " and the extra embed" * entry.needs_embedding
        status = "present" if entry.is_available(folder) else f"needs {absent}"
        rows.append([name, entry.kind, entry.title, access, status])
    caption = "Data sets. Public ones can be fetched; ask their owners for restricted ones."
    return TextTable(["Data set", "Holds", "Title", "Access", "Status"], rows, "lllll", caption)


def run(arguments: argparse.Namespace) -> int:
    tables = {"papers": _papers, "methods": _methods, "data": lambda: _data(arguments.data)}
    for what, make in tables.items():
        if arguments.what in (None, what):
            print_table(make())
    return 0
