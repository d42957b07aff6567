"""Holding out training samples, with groups and identical samples kept together."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from fastsets.datasets import Dataset
from fastsets.studies.copies import first_copies
from fastsets.studies.protocols import Split
from fastsets.typing import Bools, Ints

_N_FOLDS = 5


def spans_units(labels: Ints, units: Ints) -> Bools:
    """Tell for each class whether it has samples in two units or more."""
    return np.bincount(np.unique([labels, units], axis=1)[0]) > 1


def find_units(data: Dataset) -> Ints:
    """Number the samples so that those of one group, and identical ones, share a number.

    Groups count only if at least half the classes lie in two of them; otherwise there would be
    little left to recognise a held-out sample by.
    """
    copies, n = first_copies(data), len(data)
    if data.groups is None:
        return copies
    _, firsts, members = np.unique(data.groups.astype(str), return_index=True, return_inverse=True)
    links = np.tile(np.arange(n), 2), np.concatenate([copies, firsts[members]])
    units = connected_components(coo_array((np.ones(2 * n), links), (n, n)), directed=False)[1]
    labels = np.unique(data.y, return_inverse=True)[1]
    return units if spans_units(labels, units).mean() >= 0.5 else copies


def make_folds(data: Dataset) -> list[Split]:
    """Deal whole units to at most five folds, each of which trains on every class.

    A unit that would take a whole class with it is never held out. There are no folds if fewer
    than two classes can be tested.
    """
    labels, units = np.unique(data.y, return_inverse=True)[1], find_units(data)
    _, firsts, members = np.unique(units, return_index=True, return_inverse=True)
    shuffled = np.random.default_rng(0).random(len(firsts))
    folds = np.argsort(np.lexsort([shuffled, labels[firsts]]))[members] % _N_FOLDS
    folds[np.isin(units, units[~spans_units(labels, folds)[labels]])] = -1
    if len(np.unique(labels[folds >= 0])) < 2:
        return []
    return [
        Split(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold))
        for fold in np.unique(folds[folds >= 0])
    ]
