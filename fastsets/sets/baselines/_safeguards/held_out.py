"""Judging a distance by how well it labels each training set from the others."""

import numpy as np

from fastsets.typing import Floats, Ints

_MOST = 128


def held_out_rows(labels: Ints) -> Ints:
    """Return the training sets whose class has another, or an even sample of them."""
    rows = np.flatnonzero(np.bincount(labels)[labels] > 1)
    return rows[:: len(rows) // _MOST + 1]


def held_out_margins(distances: Floats, rows: Ints, labels: Ints) -> Floats:
    """Return how much nearer each of ``rows`` is to another set of its class than to any rival.

    ``distances`` runs from those sets to all.
    """
    same, others = labels[rows, None] == labels, rows[:, None] != np.arange(len(labels))
    own = np.where(same & others, distances, np.inf).min(axis=1)
    return np.where(same, np.inf, distances).min(axis=1) - own


def held_out_error(distances: Floats, rows: Ints, labels: Ints) -> float:
    """Return the share of ``rows`` whose margin is no more than rounding error."""
    margins = held_out_margins(distances, rows, labels)
    return float(np.mean(margins <= 1e-12 * np.abs(distances).max()))
