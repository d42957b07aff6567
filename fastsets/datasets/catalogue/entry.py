"""What the catalogue records about a data set."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

from fastsets.datasets.catalogue.downloads import DOWNLOADS
from fastsets.datasets.catalogue.recipes import RECIPES
from fastsets.datasets.dataset import Dataset, Kind
from fastsets.errors import InputError

type Folder = str | PathLike[str]


class MissingDataError(FileNotFoundError, InputError):
    """A catalogued data set is not in the data folder."""


class Source:
    """Paths under the data folder, and the function that makes a data set of them."""

    def __init__(self, loader: Callable[..., Dataset], *paths: str) -> None:
        self.loader = loader
        self.paths = paths


@dataclass(frozen=True)
class Entry:
    """A data set that the studies know by name.

    The first of ``sources`` that is present is used. ``advice`` tells how to obtain one that
    cannot be fetched.
    """

    name: str
    kind: Kind
    title: str
    credit: str
    sources: tuple[Source, ...]
    make_stand_in: Callable[[], Dataset]
    advice: str = ""

    @property
    def downloads(self) -> tuple[str, ...]:
        """The files that ``fastsets fetch`` downloads or makes for this data set, if it can."""
        fetchable = (s.paths for s in self.sources if {*s.paths} <= {*DOWNLOADS, *RECIPES})
        return next(fetchable, ())

    @property
    def needs_embedding(self) -> bool:
        """Whether fetching it takes the extra ``embed``."""
        return any(path in RECIPES and RECIPES[path].embeds for path in self.downloads)

    @property
    def how_to_get(self) -> str:
        """One or two sentences for a user who lacks the data."""
        extra = ", with the extra `embed` installed" * self.needs_embedding
        return f"Run `fastsets fetch {self.name}`{extra}." if self.downloads else self.advice

    def _present(self, data_dir: Folder | None) -> Source | None:
        for source in self.sources:
            if data_dir is not None and all(Path(data_dir, path).exists() for path in source.paths):
                return source
        return None

    def is_available(self, data_dir: Folder | None) -> bool:
        """Whether the real data is in ``data_dir``."""
        return self._present(data_dir) is not None

    def places(self, data_dir: Folder) -> list[Path]:
        """Return the files or folders in ``data_dir`` that would be read."""
        source = self._present(data_dir)
        return [Path(data_dir, path) for path in (source.paths if source else ())]

    def load(self, data_dir: Folder | None) -> Dataset:
        """Read the real data. Nothing is downloaded."""
        if data_dir is None or (source := self._present(data_dir)) is None:
            place = "no data folder was given" if data_dir is None else f"it is not in {data_dir}"
            raise MissingDataError(f"Cannot load {self.name}: {place}. {self.how_to_get}")
        data = source.loader(*self.places(data_dir))
        if data.kind != self.kind:
            raise InputError(f"{self.name} should hold {self.kind}, but holds {data.describe()}.")
        return replace(data, name=self.name, credit=self.credit)

    def stand_in(self) -> Dataset:
        """Make embedded data of the same kind, with enough samples a class for the protocols."""
        return replace(self.make_stand_in(), name=self.name, is_stand_in=True)
