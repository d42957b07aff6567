"""Histogram equalisation: each row's empirical distribution function at its own values."""

import numpy as np

from fastsets._core.compiler import jit
from fastsets.typing import Array, Floats, Ints

_N_LEVELS = 256
# Neighbouring pixels are often equal. Counted in separate tables, none waits for the one before.
_N_TABLES = 4


@jit
def equalize_levels(values: Array, out: Floats) -> bool:
    """Equalise by counting; return False at the first row that is not all 8-bit levels."""
    n_images, size = values.shape
    counts, shares = np.empty((_N_TABLES, _N_LEVELS), np.int64), np.empty(_N_LEVELS)
    n_in_rounds = size - size % _N_TABLES
    for image in range(n_images):
        row, is_8_bit = values[image], True
        for i in range(size):
            is_8_bit &= 0 <= row[i] < _N_LEVELS and row[i] == int(row[i])
        if not is_8_bit:
            return False
        counts[:] = 0
        for i in range(n_in_rounds // _N_TABLES):
            for table in range(_N_TABLES):
                counts[table, np.uint8(row[i * _N_TABLES + table])] += 1
        for i in range(n_in_rounds, size):
            counts[0, np.uint8(row[i])] += 1
        total = 0
        for level in range(_N_LEVELS):
            for table in range(_N_TABLES):
                total += counts[table, level]
            shares[level] = total / size
        for i in range(size):
            out[image, i] = shares[np.uint8(values[image, i])]
    return True


@jit
def equalize_sorted(values: Floats, order: Ints, out: Floats) -> None:
    """Equalise any values, given the ``order`` that sorts each row."""
    n_images, size = values.shape
    for image in range(n_images):
        above, rank = np.inf, size
        for i in range(size - 1, -1, -1):
            place = np.uint64(order[image, i])
            rank = rank if values[image, place] == above else i + 1
            above, out[image, place] = values[image, place], rank / size
