"""The choices that settle how a file is read, and the wording of errors that ask for one."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Literal

from fastsets.datasets.dataset import Dataset, Kind
from fastsets.parameters import BOOLEAN, COUNT, NONE, Rule, check_parameters, one_of

NO_SPLIT = "none"
SET_ORDERS = ("natural", "text", "appearance")


def _is_encoding(name: str) -> bool:
    try:
        "a".encode(name)
    except (LookupError, TypeError):
        return False
    return True


_NAME = Rule("a name", lambda value: isinstance(value, str)) | NONE
_SHAPE = Rule(
    "(height, width)",
    lambda value: isinstance(value, tuple) and len(value) == 2 and all(map(COUNT.accepts, value)),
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
    decimal: str | None = None
    encoding: str = "utf-8-sig"
    like: Dataset | None = None

    def __post_init__(self) -> None:
        check_parameters(_RULES, **vars(self))


def option(name: str, value: str = "NAME") -> str:
    """Spell an option for both of its audiences: ``--labels NAME (labels= in Python)``."""
    return f"--{name.replace('_', '-')} {value}".rstrip() + f" ({name}= in Python)"


def listing(items: Iterable[object], most: int = 12) -> str:
    """Join the first few items for an error message."""
    shown = [str(item) for item in islice(items, most + 1)]
    return ", ".join(shown[:most]) + (", ..." if len(shown) > most else "") or "nothing"
