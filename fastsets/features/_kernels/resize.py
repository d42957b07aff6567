"""Separable resampling of images.

A filter is a pair ``(starts, weights)``: an output position reads ``weights.shape[1]`` consecutive
inputs, from its start onwards. Sums are taken over differences from the first of them, so that a
flat area stays exactly flat.
"""

import numpy as np

from fastsets._core.compiler import inner, jit
from fastsets.typing import Array, Floats, Ints


@inner(fastmath={"contract"})
def _resample_rows(
    source: Array, starts: Ints, weights: Floats, n_channels: int, line: Floats, target: Floats
) -> None:
    """Resample the rows of a flat image, each as long as ``line``, and write them as columns."""
    size, n_rows = len(line), len(starts)
    width = size // n_channels
    for row in range(n_rows):
        first = source[starts[row] * size :]
        for i in range(size):
            line[i] = first[i]
        for tap in range(1, weights.shape[1]):
            weight, other = weights[row, tap], first[tap * size :]
            for i in range(size):
                line[i] += weight * (np.float64(other[i]) - np.float64(first[i]))
        for channel in range(n_channels):
            for column in range(width):
                place = np.uint64((column * n_rows + row) * n_channels + channel)
                target[place] = line[np.uint64(column * n_channels + channel)]


@jit
def resample(
    levels: Array,
    values: Floats,
    n_channels: int,
    width: int,
    down: tuple[Ints, Floats],
    across: tuple[Ints, Floats],
    out: Floats,
) -> None:
    """Apply the filters ``down`` and ``across`` to flat images.

    They are bytes in ``levels`` or floats in ``values``, and the other array has no rows. Taking
    both keeps to one compiled form.
    """
    row, column = np.empty(width * n_channels), np.empty(len(down[0]) * n_channels)
    turned = np.empty(width * len(column))
    for image in range(len(out)):
        if len(levels):
            _resample_rows(levels[image], down[0], down[1], n_channels, row, turned)
        else:
            _resample_rows(values[image], down[0], down[1], n_channels, row, turned)
        _resample_rows(turned, across[0], across[1], n_channels, column, out[image])
