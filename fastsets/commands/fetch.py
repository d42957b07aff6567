"""Download public data sets, convert them, and show whom to credit.

Each download is pinned to a commit and checked against its SHA-256, and each conversion against
its record. `fastsets list` names the data sets, with their sizes.
"""

import argparse
import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from fastsets.errors import InputError

if TYPE_CHECKING:
    from fastsets.datasets import Entry
    from fastsets.studies import Study

_DEFAULT_FOLDER = Path("data")


def _add_server(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--server", metavar="URL", help="a mirror of GitHub's files and archives")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("names", nargs="+", metavar="DATASET", help="a data set's name, or all")
    parser.add_argument(
        "--data",
        type=Path,
        default=os.environ.get("FASTSETS_DATA") or _DEFAULT_FOLDER,
        metavar="DIR",
        help="the data folder (default: FASTSETS_DATA, or else ./data)",
    )
    _add_server(parser)


def add_fetch_options(parser: argparse.ArgumentParser) -> None:
    """Add the options that :func:`supply_missing` reads."""
    parser.add_argument(
        "--fetch",
        action="store_true",
        help="first fetch the missing public data, into the data folder or else ./data",
    )
    _add_server(parser)


def _say(text: str) -> None:
    print(text, file=sys.stderr)


def _offer(entries: list[Entry]) -> str:
    """List the downloads that these data sets take, with their sizes and terms."""
    from fastsets.datasets.catalogue.fetching import origins
    from fastsets.datasets.catalogue.recipes import MODEL, MODEL_MEGABYTES
    from fastsets.datasets.readers.options import listing

    rows = [(o.megabytes, listing(names, 2), o.terms) for o, names in origins(entries).items()]
    if any(entry.needs_embedding for entry in entries):
        rows.append((MODEL_MEGABYTES, MODEL, "Apache 2.0; needs the extra `embed`"))
    lines = [f"{size:7.1f} MB  {names}: {terms}" for size, names, terms in rows]
    return "\n".join([*lines, f"{sum(row[0] for row in rows):7.1f} MB  in all, about"])


def _fetch(entries: list[Entry], folder: Path, server: str | None) -> bool:
    """Fetch all that can be made here, and tell whether nothing failed."""
    from fastsets.datasets.catalogue.downloads import SERVER
    from fastsets.datasets.catalogue.fetching import INSTALL_EMBED, Fetcher, lacks_extra

    skipped = [entry.name for entry in entries if lacks_extra(entry, folder)]
    # Embedding is slow, so all the rest comes first.
    entries = sorted((e for e in entries if e.name not in skipped), key=lambda e: e.needs_embedding)
    if missing := [entry for entry in entries if not entry.is_available(folder)]:
        _say(f"To download:\n{_offer(missing)}")
    owners = {path: entry for entry in entries for path in entry.downloads}
    failed = []
    with Fetcher(folder, server or SERVER, _say) as fetcher:
        for path, entry in owners.items():
            try:
                state = fetcher.fetch(entry, path)
            except (OSError, InputError) as error:
                _say(f"fastsets fetch: {error}")
                failed.append(path)
            else:
                print(f"{folder / path}: {state}. Credit: {entry.credit}", flush=True)
    if skipped:
        _say(f"Left out {' and '.join(skipped)}. To embed, {INSTALL_EMBED} and fetch again.")
    if failed:
        _say(f"Not fetched: {', '.join(failed)}")
    return not failed


def supply_missing(studies: Iterable[Study], arguments: argparse.Namespace) -> Path | None:
    """Fetch the public data that the studies lack, or else offer to. Return the data folder."""
    from fastsets.datasets import CATALOGUE

    folder: Path | None = arguments.data or (_DEFAULT_FOLDER if arguments.fetch else None)
    if folder and not (folder.is_dir() or arguments.fetch):
        raise InputError(f"The data folder {folder} does not exist. --fetch would make it.")
    names = {
        task.data
        for study in studies
        for task in study.tasks
        if isinstance(task.data, str)
        and (not arguments.quick or study.quick.tasks is None or task.name in study.quick.tasks)
    }
    missing = [
        entry
        for name, entry in CATALOGUE.items()
        if name in names and entry.downloads and not entry.is_available(folder)
    ]
    if missing and folder and arguments.fetch:
        if not _fetch(missing, folder, arguments.server):
            raise InputError("Some data could not be fetched, so nothing was run.")
    elif missing:
        _say(f"Public data is missing. Add --fetch to download it:\n{_offer(missing)}")
    return folder


def run(arguments: argparse.Namespace) -> int:
    from fastsets.datasets import CATALOGUE
    from fastsets.datasets.catalogue.fetching import fetchable_entry

    entries = {n: fetchable_entry(n, arguments.data) for n in arguments.names if n != "all"}
    if "all" in arguments.names:
        entries |= {name: entry for name, entry in CATALOGUE.items() if entry.downloads}
    return 0 if _fetch(list(entries.values()), arguments.data, arguments.server) else 1
