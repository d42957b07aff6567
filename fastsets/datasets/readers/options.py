"""The choices that settle how a file is read, and the wording of errors that ask for one."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from os import PathLike
from typing import Any, Literal

from fastsets.datasets.dataset import Dataset, Kind
from fastsets.errors import InputError
from fastsets.parameters import BOOLEAN, COUNT, NONE, Rule, check_parameters, one_of

DEFAULT_FRAMES = 64
# A network takes far longer over a frame than a decoder does, and needs fewer of them.
DEFAULT_EMBEDDED_FRAMES = 8
NO_SPLIT = "none"
SET_ORDERS = ("natural", "text", "appearance")


def _is_encoding(name: str) -> bool:
    try:
        "a".encode(name)
    except LookupError, TypeError:
        return False
    return True


_NAME = Rule("a name", lambda value: isinstance(value, str)) | NONE
_SHAPE = Rule(
    "(height, width)",
    lambda value: (
        isinstance(value, tuple | list) and len(value) == 2 and all(map(COUNT.accepts, value))
    ),
)
_RULES = {
    "kind": one_of("vectors", "images", "sets", None),
    "samples": _NAME,
    "labels": _NAME,
    "sets": _NAME,
    "names": _NAME,
    "groups": _NAME,
    "split": _NAME,
    "ignore": Rule("a list of names", lambda value: isinstance(value, list | tuple)),
    "samples_in": one_of("rows", "columns", None),
    "label_order": one_of(*SET_ORDERS, "rows", "columns", None),
    "class_axis": COUNT | NONE,
    "views": BOOLEAN,
    "size": COUNT | _SHAPE | NONE,
    "colour": BOOLEAN,
    "exif": BOOLEAN,
    "frames": COUNT | NONE,
    "embed": _NAME | Rule("a path", lambda value: isinstance(value, PathLike)),
    "revision": _NAME,
    "decimal": one_of(".", ",", None),
    "encoding": Rule("the name of an encoding", _is_encoding),
    "like": Rule("a Dataset", lambda value: isinstance(value, Dataset)) | NONE,
}


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """The options of :func:`fastsets.datasets.read_dataset`, where they are described."""

    kind: Kind | None = None
    samples: str | None = None
    labels: str | None = None
    sets: str | None = None
    names: str | None = None
    groups: str | None = None
    split: str | None = None
    ignore: tuple[str, ...] = ()
    samples_in: Literal["rows", "columns"] | None = None
    label_order: str | None = None
    class_axis: int | None = None
    views: bool = False
    size: int | tuple[int, int] | None = None
    colour: bool = False
    exif: bool = True
    frames: int | None = None
    embed: str | None = None
    revision: str | None = None
    n_jobs: int | None = -1
    decimal: str | None = None
    encoding: str = "utf-8-sig"
    like: Dataset | None = None

    def __post_init__(self) -> None:
        check_parameters(_RULES, **vars(self))
        if self.embed == "" or (self.revision and not self.embed):
            raise InputError(f"Name a model, or a folder that holds one, with {option('embed')}.")

    @property
    def shape(self) -> tuple[int, ...] | None:
        """The height and width that ``size`` asks for."""
        if isinstance(self.size, tuple | list):
            return tuple(map(int, self.size))
        return None if self.size is None else (int(self.size),) * 2

    @property
    def frames_per_clip(self) -> int:
        """The most frames to take from a clip."""
        return int(self.frames or (DEFAULT_EMBEDDED_FRAMES if self.embed else DEFAULT_FRAMES))

    def for_queries(self) -> dict[str, Any]:
        """Return the choices that queries must share and that the samples do not show."""
        shared: dict[str, Any] = {"frames": int(self.frames)} if self.frames else {}
        if self.embed:
            shared |= {"embed": self.embed, "revision": self.revision}
            shared |= {"size": list(self.shape)} if self.shape else {}
        return shared


def option(name: str, value: str = "NAME") -> str:
    """Spell an option for both of its audiences: ``--labels NAME (labels= in Python)``."""
    return f"--{name.replace('_', '-')} {value}".rstrip() + f" ({name}= in Python)"


def listing(items: Iterable[object], most: int = 12) -> str:
    """Join the first few items for an error message."""
    shown = [str(item) for item in islice(items, most + 1)]
    return ", ".join(shown[:most]) + (", ..." if len(shown) > most else "") or "nothing"
