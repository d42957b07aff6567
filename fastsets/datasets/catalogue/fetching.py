"""Putting the catalogue's public data sets in a data folder."""

import hashlib
import shutil
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from fastsets.datasets.catalogue.contents import find_entry
from fastsets.datasets.catalogue.downloads import DOWNLOADS, SERVER, Archive, Download
from fastsets.datasets.catalogue.entry import Entry, Folder
from fastsets.datasets.catalogue.network import download, download_folder
from fastsets.datasets.catalogue.recipes import RECIPES
from fastsets.datasets.dataset import Dataset
from fastsets.datasets.readers.reading import read_dataset
from fastsets.errors import InputError

INSTALL_EMBED = "pip install 'fastsets[embed]'"


def lacks_extra(entry: Entry, data_dir: Folder | None) -> bool:
    """Whether the data set has yet to be embedded, and the extra ``embed`` is not installed."""
    if not entry.needs_embedding or entry.is_available(data_dir):
        return False
    from fastsets.features.embed.checkpoint import can_embed  # Imports scikit-learn.

    return not can_embed()


def fetchable_entry(name: str, data_dir: Folder) -> Entry:
    """Return a catalogued data set that can be fetched, or say how else to get it."""
    entry = find_entry(name)
    if not entry.downloads:
        raise InputError(f"{name} cannot be fetched. {entry.how_to_get}")
    if lacks_extra(entry, data_dir):
        raise InputError(f"{name} is made with a neural network: {INSTALL_EMBED}")
    return entry


def origins(entries: Iterable[Entry]) -> dict[Download | Archive, list[str]]:
    """Return what has to be downloaded for these data sets, with the names that each serves."""
    served: dict[Download | Archive, list[str]] = {}
    for entry in entries:
        for path in entry.downloads:
            origin = RECIPES[path].archive if path in RECIPES else DOWNLOADS[path]
            served.setdefault(origin, []).append(entry.name)
    return served


def _save(data: Dataset, path: Path) -> None:
    """Write a .npz file that ``read_dataset`` reads back."""
    values = np.concatenate(list(data.X)) if data.kind == "sets" else data.X
    samples = {"images": values} if values.ndim > 2 else {"features": values.astype(np.float32)}
    details = {
        "labels": data.y,
        "names": data.sample_names,
        "groups": data.groups,
        "is_train": data.is_train,
    }
    if data.kind == "sets":
        details["set_index"] = np.repeat(np.arange(len(data)), list(map(len, data.X)))
    arrays = samples | {key: each for key, each in details.items() if each is not None}
    np.savez_compressed(path, **arrays)


def _move(draft: Path, target: Path) -> None:
    target.parent.mkdir(exist_ok=True)
    draft.replace(target)


class Fetcher(ExitStack):
    """Fetches into one data folder. An archive is downloaded once, and removed on leaving."""

    def __init__(
        self, data_dir: Folder, server: str = SERVER, say: Callable[[str], None] = lambda text: None
    ) -> None:
        super().__init__()
        self.data_dir, self.server, self.say = Path(data_dir), server, say
        self._unpacked: dict[Archive, Path] = {}

    @cached_property
    def _scratch(self) -> Path:
        # On the data's own disk, a finished file can be moved into place in one step.
        self.data_dir.mkdir(parents=True, exist_ok=True)
        return Path(self.enter_context(TemporaryDirectory(prefix="fetching-", dir=self.data_dir)))

    def fetch(self, entry: Entry, path: str) -> str:
        """Put one of an entry's ``downloads`` in place, and say what happened in a few words."""
        if path not in RECIPES:
            return self._download(DOWNLOADS[path], self.data_dir / path)
        if not entry.is_available(self.data_dir):
            return self._make(path)
        # A new file would replace the user's own, or hide their folder of images.
        with suppress(FileNotFoundError):
            if RECIPES[path].record.matches(read_dataset(self.data_dir / path)):
                return "already there"
        return "your own copy is kept; move it away to get the data of the reports"

    def _download(self, file: Download, target: Path) -> str:
        if not target.exists():
            self.say(f"Downloading {file.megabytes:g} MB from {file.repository}")
            private = self._scratch / file.sha256
            download(file.url(self.server), private, file.sha256)
            # Only its owner may read a download, but a data folder is often shared.
            _move(shutil.copyfile(private, self._scratch / target.name), target)
            private.unlink()
            return "downloaded"
        if hashlib.sha256(target.read_bytes()).hexdigest() != file.sha256:
            raise InputError(f"{target} differs from the published file; move it away first.")
        return "already there"

    def _make(self, path: str) -> str:
        recipe, target = RECIPES[path], self.data_dir / path
        if (archive := recipe.archive) not in self._unpacked:
            self.say(f"Downloading about {archive.megabytes:g} MB from {archive.repository}")
            self._unpacked[archive] = download_folder(archive, self._scratch, self.server)
        self.say(f"Making {path}")
        draft = self._scratch / target.name
        _save(recipe.convert(self._unpacked[archive]), draft)
        if not recipe.record.matches(read_dataset(draft)):
            raise InputError(
                f"{path} came out differently from the recorded conversion, though the download "
                "was right. It was not kept. Please report this, with the output of `pip list`."
            )
        _move(draft, target)
        return "made and checked"


def fetch_dataset(name: str, data_dir: Folder, *, server: str = SERVER) -> list[Path]:
    """Download a catalogued data set into ``data_dir``, and return the paths of its files.

    Each download is pinned to a commit and checked against its SHA-256, and each conversion
    against its record. A copy of your own is kept. ``server`` may name a mirror that serves
    ``<owner>/<repository>/<commit>/<path>`` and ``<owner>/<repository>/tar.gz/<commit>``.
    """
    entry = fetchable_entry(name, data_dir)
    with Fetcher(data_dir, server) as fetcher:
        for path in entry.downloads:
            fetcher.fetch(entry, path)
    return entry.places(data_dir)
