"""Gathering images or vectors into sets."""

from dataclasses import replace

import numpy as np

from fastsets.datasets.dataset import Dataset, as_collection
from fastsets.datasets.readers.options import listing, option
from fastsets.errors import InputError
from fastsets.typing import Array


def group_into_sets(items: Dataset, keys: Array, *, sort: bool) -> Dataset:
    """Make a set of the items that share a key. Sets are sorted by key, or as they appear."""
    names, firsts, set_numbers = np.unique(keys, return_index=True, return_inverse=True)
    members = np.split(
        np.argsort(set_numbers, kind="stable"), np.cumsum(np.bincount(set_numbers))[:-1]
    )
    if not sort:
        order = np.argsort(firsts)
        names, members = names[order], [members[number] for number in order]
    for name, rows in zip(names, members, strict=True):
        if len(labels := np.unique(items.y[rows])) > 1:
            raise InputError(
                f"The set {name} has several labels: {listing(map(repr, labels.tolist()))}. Give "
                f"each set its own name or, if these are not image sets, use {option('ignore')}."
            )
    return replace(
        items.subset([rows[0] for rows in members]),
        kind="sets",
        X=as_collection([items.X[rows] for rows in members]),
        sample_names=np.asarray(names, str),
        frame_names=as_collection([items.sample_names[rows] for rows in members]),
    )
