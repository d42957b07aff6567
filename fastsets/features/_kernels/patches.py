"""Filtering, thresholding and pooling the patches of images, without copying any patch."""

import numpy as np

from fastsets._core import lanes
from fastsets._core.compiler import inner, jit
from fastsets.typing import Array, Floats, Ints

# The responses of 6 patches to 16 filters fill 12 of the 16 vector registers of AVX2.
PATCHES = 6
FILTERS = 16
# Longer sums would lose digits in float32, so after this many times PATCHES they move to float64.
_TILES_PER_SUM = 2048
# This share of a patch's mean square is added to its variance, which rounding could make negative.
_ROUNDING = 1e-10


@inner
def _patch_gains(
    pixels: Array, window: tuple[int, int, int, int], floor: float, work: Floats, gains: Array
) -> None:
    """Write ``1 / sqrt(variance + floor)`` for every patch of one image."""
    height, width, down, across = window
    sums, squares = work[0], work[1]
    share = 1.0 / (height * width)
    for row in range(gains.shape[0]):
        for x in range(len(sums)):
            sums[x] = squares[x] = 0.0
        for y in range(height):
            line = pixels[row * down + y]
            for x in range(len(sums)):
                value = np.float64(line[x])
                sums[x] += value
                squares[x] += value * value
        for column in range(gains.shape[1]):
            total = square = 0.0
            for x in range(np.uint64(column * across), np.uint64(column * across + width)):
                total += sums[x]
                square += squares[x]
            variance = (1.0 + _ROUNDING) * share * square - (share * total) ** 2
            gains[row, column] = 1.0 / np.sqrt(variance + floor)


@inner
def _pool(
    pixels: Array,
    offsets: Ints,
    table: Ints,
    gains: Array,
    filters: Array,
    biases: Array,
    threshold: float,
    sums: Array,
) -> None:
    """Add each patch's thresholded responses to ``FILTERS`` filters to its cell's ``sums``."""
    bias = lanes.load(biases, 0, FILTERS)
    zero = lanes.multiply(bias, 0.0)
    for first in range(0, len(table), PATCHES):
        tile = table[first : first + PATCHES]
        p0, p1, p2 = pixels[tile[0, 0] :], pixels[tile[1, 0] :], pixels[tile[2, 0] :]
        p3, p4, p5 = pixels[tile[3, 0] :], pixels[tile[4, 0] :], pixels[tile[5, 0] :]
        r0 = r1 = r2 = r3 = r4 = r5 = zero
        for tap in range(len(offsets)):
            weights, at = lanes.load(filters, tap * FILTERS, FILTERS), np.uint64(offsets[tap])
            r0 = lanes.add_product(r0, weights, p0[at])
            r1 = lanes.add_product(r1, weights, p1[at])
            r2 = lanes.add_product(r2, weights, p2[at])
            r3 = lanes.add_product(r3, weights, p3[at])
            r4 = lanes.add_product(r4, weights, p4[at])
            r5 = lanes.add_product(r5, weights, p5[at])
        responses = r0, r1, r2, r3, r4, r5
        for p in range(PATCHES):
            response = lanes.add_product(bias, responses[p], gains[np.uint64(tile[p, 1])])
            excess = lanes.add(lanes.magnitude(response), -threshold)
            excess = lanes.where_less(0.0, excess, excess, 0.0)
            cell = tile[p, 2] * FILTERS
            lanes.store(sums, cell, lanes.add(lanes.load(sums, cell, FILTERS), excess))


@jit
def pool_patches(
    images: Floats,
    unit: float,
    floor: float,
    window: tuple[int, int, int, int],
    offsets: Ints,
    table: Ints,
    filters: Array,
    biases: Array,
    threshold: float,
    out: Floats,
) -> None:
    """Sum ``max(|patch @ filter / sqrt(variance + floor) + bias| - threshold, 0)`` in each cell.

    ``images`` are ``(n_images, height, width * n_channels)``, to be divided by ``unit``, and
    ``window`` is a patch's height and width and its steps down and across in such an image.
    ``offsets`` lead from a patch's first value to each of its values. A row of ``table`` holds
    a patch's first value, its number in reading order and its cell; rows that only fill up a
    multiple of ``PATCHES`` name the cell after the last. ``filters`` are ``(n_banks, n_values,
    FILTERS)`` and sum to zero. ``out`` is ``(n_images, n_cells, n_filters)`` and starts as zeros.
    """
    n_images, height, width = images.shape
    n_cells = out.shape[1]
    step = PATCHES * max(_TILES_PER_SUM, n_cells)
    n_rows, n_columns = (height - window[0]) // window[2] + 1, (width - window[1]) // window[3] + 1
    pixels, gains = np.empty((height, width), np.float32), np.empty((n_rows, n_columns), np.float32)
    sums, work = np.empty((n_cells + 1, FILTERS), np.float32), np.empty((2, width))
    flat, flat_gains, flat_sums = pixels.reshape(-1), gains.reshape(-1), sums.reshape(-1)
    for i in range(n_images):
        # The filters ignore the mean brightness; removing it saves the digits of float32.
        image, mean = images[i].reshape(-1), 0.0
        for x in range(len(flat)):
            mean += image[x]
        mean /= len(flat)
        for x in range(len(flat)):
            flat[x] = (image[x] - mean) / unit
        _patch_gains(pixels, window, floor, work, gains)
        for start in range(0, len(table), step):
            part = table[start : start + step]
            for bank in range(len(filters)):
                for x in range(len(flat_sums)):
                    flat_sums[x] = 0.0
                weights, bias = filters[bank], biases[bank]
                _pool(flat, offsets, part, flat_gains, weights, bias, threshold, sums)
                for cell in range(n_cells):
                    totals = out[i, cell, bank * FILTERS :]
                    for f in range(min(FILTERS, len(totals))):
                        totals[f] += sums[cell, f]
