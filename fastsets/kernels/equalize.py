"""Histogram equalisation by counting."""

import numpy as np

from fastsets.kernels.runtime import jit
from fastsets.typing import Floats

_N_LEVELS = 256


@jit
def equalize_levels(values: Floats, out: Floats) -> bool:
    """Write each row's empirical distribution function, if all values are 8-bit levels."""
    n_images, size = values.shape
    counts = np.empty(_N_LEVELS)
    for image in range(n_images):
        counts[:] = 0.0
        for i in range(size):
            value = values[image, i]
            if not 0 <= value < _N_LEVELS or value != int(value):
                return False
            counts[int(value)] += 1.0
        total = 0.0
        for level in range(_N_LEVELS):
            total += counts[level]
            counts[level] = total / size
        for i in range(size):
            out[image, i] = counts[int(values[image, i])]
    return True
