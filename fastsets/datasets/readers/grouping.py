"""Gathering images or vectors into sets."""

from dataclasses import replace

import numpy as np

from fastsets.datasets.dataset import Dataset, as_collection
from fastsets.datasets.readers.names import natural_key
from fastsets.datasets.readers.options import listing, option
from fastsets.errors import InputError
from fastsets.typing import Array, Ints


def set_numbers(keys: Array, order: str) -> Ints:
    """Number each item's set from 0, in ``"natural"``, ``"text"`` or ``"appearance"`` order."""
    names, firsts, numbers = np.unique(keys, return_index=True, return_inverse=True)
    if order == "appearance":
        return np.argsort(np.argsort(firsts))[numbers]
    if order == "natural" and names.dtype.kind == "U":
        return np.argsort(sorted(range(len(names)), key=lambda i: natural_key(names[i])))[numbers]
    return numbers


def group_into_sets(items: Dataset, keys: Array, order: str) -> Dataset:
    """Make a set of the items that share a key; see :func:`set_numbers` for ``order``."""
    numbers = set_numbers(keys, order)
    members = np.split(np.argsort(numbers, kind="stable"), np.cumsum(np.bincount(numbers))[:-1])
    firsts = np.array([rows[0] for rows in members])
    sides = None if items.is_train is None else np.where(items.is_train, "train", "test")
    for what, values in ("labels", items.y), ("groups", items.groups), ("parts", sides):
        if values is not None and len(odd := np.flatnonzero(values != values[firsts][numbers])):
            found = np.unique(values[members[numbers[odd[0]]]]).tolist()
            raise InputError(
                f"The set {keys[odd[0]]} has several {what}: {listing(map(repr, found))}. Give "
                f"each set its own name or, if these are not image sets, use {option('ignore')}."
            )
    return replace(
        items.subset(firsts),
        kind="sets",
        X=as_collection([items.X[rows] for rows in members]),
        sample_names=np.asarray(keys[firsts], str),
        frame_names=as_collection([items.sample_names[rows] for rows in members]),
    )
