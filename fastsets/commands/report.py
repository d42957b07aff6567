"""Write a report again from its saved runs, without fitting anything."""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder", type=Path, metavar="DIR", help="the output of bench, of reproduce, or one paper's"
    )


def run(arguments: argparse.Namespace) -> int:
    from fastsets.studies.records.folder import INDEX_FORMAT, REPORT, format_of
    from fastsets.studies.records.saved import load_results
    from fastsets.studies.reporting.index import paper_folders, write_index
    from fastsets.studies.reporting.report import write_report

    is_index = format_of(arguments.folder) == INDEX_FORMAT
    for folder in paper_folders(arguments.folder) if is_index else [arguments.folder]:
        write_report(load_results(folder), folder)
        print(folder / REPORT)
    if is_index:
        write_index(arguments.folder)
    return 0
