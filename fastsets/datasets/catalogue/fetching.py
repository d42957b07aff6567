"""Downloading the catalogue's public files. Only an explicit call here uses the network."""

from pathlib import Path

from fastsets.datasets.catalogue.contents import find_entry
from fastsets.datasets.catalogue.downloads import DOWNLOADS, SERVER
from fastsets.datasets.catalogue.entry import Folder
from fastsets.errors import InputError

_TIMEOUT_SECONDS = 30


def fetch_file(relative_path: str, data_dir: Folder, server: str = SERVER) -> bool:
    """Put one of ``DOWNLOADS`` in place, and tell whether it had to be downloaded."""
    import pooch  # Slow to import, and needed by nothing else.

    download, target = DOWNLOADS[relative_path], Path(data_dir, relative_path)
    if target.exists():
        # pooch would replace it, but it may be the user's own work.
        if pooch.file_hash(str(target)) != download.sha256:
            raise InputError(f"{target} differs from the published file; move it away first.")
        return False
    url, logger = download.url(server), pooch.get_logger()
    was_disabled, logger.disabled = logger.disabled, True
    try:
        pooch.retrieve(
            url,
            f"sha256:{download.sha256}",
            fname=target.name,
            path=target.parent,
            downloader=pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS, chunk_size=2**16),
        )
    except OSError as error:
        raise OSError(f"Could not download {url}: {error}") from error
    except ValueError as error:
        raise InputError(
            f"The reply from {url} is corrupt or cut off: its SHA-256 is wrong. Nothing was kept."
        ) from error
    finally:
        logger.disabled = was_disabled
    return True


def files_to_fetch(name: str) -> tuple[str, ...]:
    """Return the paths that make up a catalogued data set, or say how else to get it."""
    entry = find_entry(name)
    if not entry.downloads:
        raise InputError(f"{name} cannot be fetched. {entry.how_to_get}")
    return entry.downloads


def fetch_dataset(name: str, data_dir: Folder, *, server: str = SERVER) -> list[Path]:
    """Download a catalogued data set into ``data_dir``, and return the paths of its files.

    Each file is pinned to a commit and checked against its SHA-256. ``server`` may name a
    mirror that serves ``<owner>/<repository>/<commit>/<path>``.
    """
    paths = files_to_fetch(name)
    for path in paths:
        fetch_file(path, data_dir, server)
    return [Path(data_dir, path) for path in paths]
