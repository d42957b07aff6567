"""Nearest neighbours from a table of distances that is held whole."""

import numpy as np

from fastsets._core.compiler import jit
from fastsets.typing import Floats, Ints


@jit
def nearest_columns(distances: Floats, count: int) -> Ints:
    """Return the columns of each row's ``count`` least entries, nearest first.

    Ties go to the earlier column. An infinite entry is never chosen; -1 fills the places left.
    """
    nearest = np.empty((len(distances), count), np.int64)
    for i in range(len(distances) if count else 0):
        row, found, bar = distances[i], 0, np.inf
        for j in range(len(row)):
            if row[j] < bar:
                place = min(found, count - 1)
                while place > 0 and row[j] < row[nearest[i, place - 1]]:
                    nearest[i, place] = nearest[i, place - 1]
                    place -= 1
                nearest[i, place] = j
                found += 1
                if found >= count:
                    bar = row[nearest[i, count - 1]]
        for place in range(found, count):
            nearest[i, place] = -1
    return nearest
