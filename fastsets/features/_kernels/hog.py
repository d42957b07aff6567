"""Histograms of oriented gradients."""

import math

import numpy as np

from fastsets._core.compiler import jit
from fastsets.typing import Floats

_CLIP = 0.2
_SMALLEST_SQUARES = 1e-10


@jit(fastmath=False)  # A fused product would move gradients that lie exactly on a boundary.
def cell_histograms(images: Floats, boundaries: Floats, cell_size: int, out: Floats) -> None:
    """Add the mean gradient length by orientation to ``out[image, cell_row, cell_column]``.

    ``boundaries`` holds the cosine and sine of each angle between two bins. Counting those that
    a gradient has passed needs no arctangent, and vectorises.
    """
    n_images, height, width = images.shape
    size = height * width
    across, down, lengths = np.zeros(size), np.zeros(size), np.empty(size)
    bins = np.empty(size, np.int64)
    share = 1.0 / cell_size**2
    for image in range(n_images):
        pixels = images[image].reshape(-1)
        right, below, inner_across, inner_down = (
            pixels[2:],
            pixels[2 * width :],
            across[1:],
            down[width:],
        )
        for i in range(size - 2):
            inner_across[i] = right[i] - pixels[i]
        for i in range(size - 2 * width):
            inner_down[i] = below[i] - pixels[i]
        for row in range(height):
            across[row * width] = across[row * width + width - 1] = 0.0
        for i in range(size):
            lengths[i] = share * math.sqrt(across[i] ** 2 + down[i] ** 2)
            across[i] = across[i] if down[i] > 0 else -across[i] if down[i] < 0 else 1.0
            down[i] = abs(down[i])
            bins[i] = 0
        for boundary in range(len(boundaries)):
            cosine, sine = boundaries[boundary, 0], boundaries[boundary, 1]
            for i in range(size):
                bins[i] += down[i] * cosine >= across[i] * sine
        for row in range(out.shape[1] * cell_size):
            cells = out[image, row // cell_size]
            for cell in range(len(cells)):
                start = row * width + cell * cell_size
                for i in range(start, start + cell_size):
                    cells[cell, bins[i]] += lengths[i]


@jit
def normalize_blocks(blocks: Floats) -> None:
    """Scale each row to unit length, clip it and scale it again (L2-Hys), in place."""
    for block in blocks:
        for ceiling in (_CLIP, 1.0):
            squares = _SMALLEST_SQUARES
            for i in range(len(block)):
                squares += block[i] * block[i]
            scale = 1.0 / math.sqrt(squares)
            for i in range(len(block)):
                block[i] = min(block[i] * scale, ceiling)
