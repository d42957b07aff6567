"""A fair chance for classes that have few training sets."""

import numpy as np

from fastsets.typing import Floats, Ints


def promote_small(scores: Floats, sizes: Ints, nearest: Ints) -> Floats:
    """Swap a row's best score with that of its ``nearest`` column, if that is of a small class.

    ``sizes`` counts the training sets in each column's class; small is at most half the winner's.
    A rule learned from all sets pulls a query towards large classes; its nearest set does not.
    """
    best = scores.argmax(axis=1)
    rows = np.flatnonzero(2 * sizes[nearest] <= sizes[best])
    best, nearest = best[rows], nearest[rows]
    scores[rows, best], scores[rows, nearest] = scores[rows, nearest], scores[rows, best]
    return scores
