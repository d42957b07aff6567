"""Which training sets are held out together, and which they are compared with."""

from typing import NamedTuple

import numpy as np

from fastsets._core.arrays import stratified_folds
from fastsets.typing import Ints

_MOST_FOLDS = 5


class Fold(NamedTuple):
    """Sets that play queries, and the gallery that they face, which has every class."""

    held: Ints
    kept: Ints


def _group_folds(labels: Ints, groups: Ints) -> Ints:
    """Deal whole groups to the folds; a class that lies within one fold is in none (-1)."""
    _, firsts, members = np.unique(groups, return_index=True, return_inverse=True)
    folds = np.argsort(np.argsort(labels[firsts], kind="stable"))[members] % _MOST_FOLDS
    present = np.zeros((labels.max() + 1, _MOST_FOLDS), bool)
    present[labels, folds] = True
    return np.where(present.sum(axis=1)[labels] > 1, folds, -1)


def _shuffle_sizes(kept: Ints, labels: Ints, rng: np.random.Generator) -> Ints:
    """Cut each class to the size of a random other one, if that is smaller.

    Held-out sets come mostly from large classes. Without this, a decision that favours large
    classes would look the better for it.
    """
    kept = rng.permutation(kept)
    kept = kept[np.argsort(labels[kept], kind="stable")]
    sizes = np.bincount(labels[kept])
    ranks = np.arange(len(kept)) - (sizes.cumsum() - sizes).repeat(sizes)
    return kept[ranks < rng.permutation(sizes).repeat(sizes)]


def make_folds(labels: Ints, groups: Ints | None, order: Ints, seed: int) -> list[Fold]:
    """Deal the sets, taken in ``order``, to at most five folds.

    Groups stay whole unless too few classes span two of them. There are no folds if too few classes
    have two sets: fewer than two, or than a quarter.
    """
    labels = labels[order]
    # Taking equally from all classes keeps a balanced gallery balanced.
    choices = [
        stratified_folds(labels, np.arange(len(labels), dtype=float), _MOST_FOLDS, restart=True)
    ]
    if groups is not None:
        choices.insert(0, _group_folds(labels, groups[order]))
    rng = np.random.default_rng(seed)
    for folds in choices:
        if len(np.unique(labels[folds >= 0])) >= max(2, (labels.max() + 1) / 4):
            return [
                Fold(
                    order[folds == fold],
                    order[_shuffle_sizes(np.flatnonzero(folds != fold), labels, rng)],
                )
                for fold in np.unique(folds[folds >= 0])
            ]
    return []
