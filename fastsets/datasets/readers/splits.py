"""The data's own split: the names that people give its parts, and which of them train."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from fastsets.datasets.dataset import Dataset
from fastsets.datasets.readers.names import name_key
from fastsets.datasets.readers.options import NO_SPLIT, ReadOptions, listing, option
from fastsets.errors import InputError
from fastsets.typing import Array, Bools

Role = Literal["train", "val", "test"]

_SPELLINGS: dict[Role, str] = {
    "train": "train|training|trainval|trn|gallery|support",
    "val": "val|valid|validate|validation|validating|dev|eval|evaluation",
    "test": "test|tests|testing|tst|holdout|heldout|probe|probes|query|queries",
}
_FILLER = "sets?|data|dataset|split|dir|folder|samples|images?|imgs?|features|fea|labels?|gnd|[xy]"
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_FLAGS = {
    **dict.fromkeys(("1", "1.0", "1,0", "true", "yes", "y", "t"), True),
    **dict.fromkeys(("0", "0.0", "0,0", "false", "no", "n", "f"), False),
}


class Part(NamedTuple):
    """What a name such as ``seg_train`` says: the role, and its other words."""

    role: Role
    other_words: tuple[str, ...]

    @property
    def subject(self) -> tuple[str, ...]:
        """The other words, without those that any part may carry, such as "set"."""
        return tuple(word for word in self.other_words if not re.fullmatch(_FILLER, word))


def parse_part(name: str) -> Part | None:
    """Recognise ``train``, ``Test set``, ``val2017``, ``Xtrain`` and the like."""
    roles: list[Role] = []
    others: list[str] = []
    for word in map(str.lower, _WORD.findall(name)):
        for role, spellings in _SPELLINGS.items():
            if match := re.fullmatch(f"([xy])?(?:{spellings})({_FILLER})?", word):
                roles.append(role)
                others += filter(None, match.groups())
                break
        else:
            others.append(word)
    if not roles or {"train", "test"} <= set(roles):
        return None
    return Part(roles[0], tuple(others))


def names_both_sides(names: set[str]) -> bool:
    """Tell ``seg_train`` and ``seg_test`` from classes such as ``train`` and ``test_tube``."""
    parts = [part for name in names if (part := parse_part(name))]
    training = {part.subject for part in parts if part.role == "train"}
    return any(part.subject in training for part in parts if part.role != "train")


def are_parts(names: Sequence[str] | Array) -> bool:
    """Tell the values train and test from sets called train1, train2 and test1."""
    parts = [parse_part(name) for name in {name_key(str(name)) for name in set(names)}]
    return len({part.role for part in parts if part and not part.subject}) == len(parts)


def trains(names: Sequence[str] | Array) -> Bools | None:
    """Tell which samples train, from the names of their parts; ``None`` if one names no part.

    Validation samples are the test samples if there are no others, and otherwise train.
    """
    spellings, rows = np.unique(names, return_inverse=True)
    roles = []
    for spelling in spellings:
        if (part := parse_part(str(spelling))) is None:
            return None
        roles.append(part.role)
    held_out = "test" if "test" in roles else "val"
    return np.asarray(np.array(roles) != held_out)[rows]


def read_split(name: str, values: Sequence[str] | Array) -> Bools:
    """Read the column or variable ``name``: names of parts, or flags as in ``is_train``."""
    spellings, rows = np.unique(np.asarray(values, str), return_inverse=True)
    flags = [_FLAGS.get(spelling.casefold()) for spelling in spellings]
    if (flagged := parse_part(name) or parse_part(name_key(name).removeprefix("is"))) and (
        None not in flags
    ):
        return np.asarray(np.array(flags) == (flagged.role == "train"))[rows]
    if (is_train := trains(spellings)) is None:
        raise InputError(
            f"{name} holds {listing(spellings)}, which does not say what trains. Write train, val "
            f"or test, or 1 and 0 under the name is_train, or use {option('ignore', name)}."
        )
    return is_train[rows]


def checked_split(data: Dataset, options: ReadOptions) -> Dataset:
    """Drop a split that is unwanted or has one side only; refuse one that is bound to fail."""
    if data.is_train is None:
        return data
    if options.split == NO_SPLIT or options.like is not None or len(set(data.is_train)) < 2:
        return replace(data, is_train=None)
    known, tested = (set(data.y[rows].tolist()) for rows in (data.is_train, ~data.is_train))
    spellings = {name_key(str(label)): label for label in known if len(str(label)) > 1}
    for label in sorted(tested - known):
        if twin := spellings.get(name_key(str(label))):
            raise InputError(
                f"{data.name} trains on the class {twin!r} but tests {label!r}. Spell them alike."
            )
    if not known & tested:
        raise InputError(
            f"{data.name} tests the classes {listing(sorted(tested))}, but trains on none of "
            f"them. Pool its parts with {option('split', NO_SPLIT)}, or leave one out with "
            f"{option('ignore')}."
        )
    return data
