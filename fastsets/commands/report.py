"""Write a report again from its saved runs, without fitting anything."""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder", type=Path, metavar="DIR", help="the output of run, bench or reproduce"
    )


def run(arguments: argparse.Namespace) -> int:
    from fastsets.studies.records.folder import INDEX_FORMAT, REPORT, RunFolder, format_of
    from fastsets.studies.records.saved import load_results
    from fastsets.studies.reporting.index import paper_folders, write_index
    from fastsets.studies.reporting.report import write_report

    def write(folder: Path) -> None:
        # Refuses a folder that is not ours, before a lock is put in it.
        load_results(folder, scores=False)
        with RunFolder(folder).locked():
            write_report(load_results(folder, scores=False), folder)
        print(folder / REPORT)

    if format_of(arguments.folder) != INDEX_FORMAT:
        write(arguments.folder)
        return 0
    with RunFolder(arguments.folder, INDEX_FORMAT).locked():
        for folder in paper_folders(arguments.folder):
            write(folder)
        write_index(arguments.folder)
    return 0
