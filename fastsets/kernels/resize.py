"""Separable resampling of images.

An output position reads ``weights.shape[1]`` consecutive inputs, from ``starts`` onwards. Sums are
taken over differences from the first of them, so that a flat area stays exactly flat.
"""

import numpy as np

from fastsets.kernels.runtime import jit
from fastsets.typing import Floats, Ints


@jit(fastmath={"contract"})
def resample_rows(images: Floats, starts: Ints, weights: Floats, out: Floats) -> None:
    """Resample along axis 1 and swap it with axis 2; both arrays have a last axis of channels."""
    n_images, _, width, n_channels = images.shape
    line = np.empty(width * n_channels)
    size, n_rows = len(line), len(starts)
    for image in range(n_images):
        source, target = images[image].reshape(-1), out[image].reshape(-1)
        for row in range(n_rows):
            first = source[starts[row] * size :]
            for i in range(size):
                line[i] = first[i]
            for tap in range(1, weights.shape[1]):
                weight, other = weights[row, tap], first[tap * size :]
                for i in range(size):
                    line[i] += weight * (other[i] - first[i])
            for channel in range(n_channels):
                for column in range(width):
                    place = np.uint64((column * n_rows + row) * n_channels + channel)
                    target[place] = line[np.uint64(column * n_channels + channel)]
