"""Histogram equalisation: each row's empirical distribution function at its own values."""

import numpy as np

from fastsets._core.compiler import jit
from fastsets.typing import Array, Floats, Ints

_N_LEVELS = 256


@jit
def equalize_levels(values: Array, out: Floats) -> bool:
    """Equalise by counting; return False at the first value that is not an 8-bit level."""
    n_images, size = values.shape
    counts, shares = np.empty(_N_LEVELS, np.int64), np.empty(_N_LEVELS)
    for image in range(n_images):
        counts[:] = 0
        for i in range(size):
            value = values[image, i]
            if not 0 <= value < _N_LEVELS or value != int(value):
                return False
            counts[np.uint8(value)] += 1
        total = 0
        for level in range(_N_LEVELS):
            total += counts[level]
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
