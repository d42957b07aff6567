"""Uniform local binary patterns."""

import math

import numpy as np

from fastsets._core.compiler import jit
from fastsets.typing import Floats, Ints

# A neighbour this close to the centre, relative to the image's contrast, counts as equal to it.
_TIE = 1e-11


@jit
def _count_ones(bits: int) -> int:
    bits -= (bits >> 1) & 0x55555555
    bits = (bits & 0x33333333) + ((bits >> 2) & 0x33333333)
    bits = (bits + (bits >> 4)) & 0x0F0F0F0F
    bits += bits >> 8
    return (bits + (bits >> 16)) & 0x3F


@jit
def _contrast(pixels: Floats) -> float:
    total = 0.0
    for i in range(len(pixels)):
        total += abs(pixels[i] - pixels[0])
    return total / len(pixels)


@jit(fastmath={"contract"})
def _compare_neighbours(
    pixels: Floats, width: int, first: int, offsets: Floats, patterns: Ints
) -> None:
    """Set bit ``p`` of ``patterns[i]`` where neighbour ``p`` reaches ``pixels[first + i]``.

    The image is one flat run of pixels, margins included, so that the inner loops vectorise.
    """
    tie = -_TIE * _contrast(pixels)
    centre = pixels[first:]
    patterns[:] = 0
    for point in range(len(offsets)):
        row, column = math.floor(offsets[point, 0]), math.floor(offsets[point, 1])
        down, right = offsets[point, 0] - row, offsets[point, 1] - column
        corner = first + row * width + column
        below, beside = width * (down > 0), int(right > 0)
        a, b = pixels[corner:], pixels[corner + beside :]
        c, d = pixels[corner + below :], pixels[corner + below + beside :]
        wb, wc, wd = (1 - down) * right, down * (1 - right), down * right
        bit = 1 << point
        for i in range(len(patterns)):
            # Interpolating differences keeps the gap exactly zero in a flat area of any brightness.
            gap = a[i] - centre[i] + wb * (b[i] - a[i]) + wc * (c[i] - a[i]) + wd * (d[i] - a[i])
            patterns[i] |= bit if gap >= tie else 0


@jit
def _replace_by_bins(patterns: Ints, n_points: int, rotation_invariant: bool) -> None:
    """Replace each bit pattern by its bin; those with several runs of ones share the last."""
    last = n_points - 1
    n_turns = 1 if rotation_invariant else n_points
    full = last * n_turns + 1
    for i in range(len(patterns)):
        bits = patterns[i]
        starts = bits & ~((bits << 1) | (bits >> last))
        ones = _count_ones(bits)
        number = ones
        if not rotation_invariant:
            turn = n_points - _count_ones(starts - 1) if starts > 1 else 0
            number = 1 + (ones - 1) * n_points + turn if ones else 0
        patterns[i] = full + 1 if starts & (starts - 1) else number


@jit
def bin_patterns(
    images: Floats, offsets: Floats, margin: int, rotation_invariant: bool, bins: Ints
) -> None:
    """Bin the pixels ``margin`` or more from the edge; ``offsets`` are (row, column) pairs."""
    n_images, height, width = images.shape
    first = margin * width + margin
    patterns = np.empty(height * width - 2 * first, np.int64)
    for image in range(n_images):
        _compare_neighbours(images[image].reshape(-1), width, first, offsets, patterns)
        _replace_by_bins(patterns, len(offsets), rotation_invariant)
        for row in range(bins.shape[1]):
            source = patterns[row * width :]
            for column in range(bins.shape[2]):
                bins[image, row, column] = source[column]


@jit
def block_histograms(bins: Ints, out: Floats) -> None:
    """Fill ``out[image, block_row, block_column]`` with the frequencies of the block's bins."""
    n_images, height, width = bins.shape
    _, n_down, n_across, n_bins = out.shape
    counts = np.empty(n_bins, np.int64)
    for image in range(n_images):
        for down in range(n_down):
            top, bottom = down * height // n_down, (down + 1) * height // n_down
            for across in range(n_across):
                left, right = across * width // n_across, (across + 1) * width // n_across
                counts[:] = 0
                for row in range(top, bottom):
                    for number in bins[image, row, left:right]:
                        counts[np.uint64(number)] += 1
                share = 1.0 / ((bottom - top) * (right - left))
                for number in range(n_bins):
                    out[image, down, across, number] = counts[number] * share
