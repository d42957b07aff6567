"""Download public data sets, and show whom to credit.

Each file is pinned to a commit and checked against its SHA-256. `fastsets list` names the data
sets. No other command downloads data.
"""

import argparse
import os
import sys
from pathlib import Path

from fastsets.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("names", nargs="+", metavar="DATASET", help="a data set's name, or all")
    parser.add_argument(
        "--data",
        type=Path,
        default=os.environ.get("FASTSETS_DATA") or "data",
        metavar="DIR",
        help="the data folder (default: FASTSETS_DATA, or else ./data)",
    )
    parser.add_argument("--server", metavar="URL", help="a mirror of raw.githubusercontent.com")


def run(arguments: argparse.Namespace) -> int:
    from fastsets.datasets import CATALOGUE
    from fastsets.datasets.catalogue.downloads import SERVER
    from fastsets.datasets.catalogue.fetching import fetch_file, files_to_fetch

    names = [name for name in arguments.names if name != "all"]
    if "all" in arguments.names:
        names += [name for name, entry in CATALOGUE.items() if entry.downloads]
    credits: dict[str, str] = {}
    for name in names:
        for path in files_to_fetch(name):
            credits.setdefault(path, CATALOGUE[name].credit)

    n_failed = 0
    for path, credit in credits.items():
        print(f"Fetching {path}", file=sys.stderr)
        try:
            is_new = fetch_file(path, arguments.data, arguments.server or SERVER)
        except (OSError, InputError) as error:
            print(f"fastsets fetch: {error}", file=sys.stderr)
            n_failed += 1
        else:
            state = "downloaded" if is_new else "already there"
            print(f"{arguments.data / path}: {state}. Credit: {credit}")
    if n_failed < len(credits):
        print("These copies state no licence: the original authors' terms apply.")
    return 1 if n_failed else 0
