"""Region covariance of position, derivatives, local binary pattern and colour."""

import numpy as np

from fastsets._core.compiler import jit
from fastsets.typing import Floats, Ints


@jit
def _differences(
    pixels: Floats, start: int, step: int | np.int64, first: Floats, second: Floats
) -> None:
    """Write the absolute central differences along the axis whose stride is ``step``."""
    before, centre, after = pixels[start - step :], pixels[start:], pixels[start + step :]
    for i in range(len(first)):
        first[i] = 0.5 * abs(after[i] - before[i])
        second[i] = abs((after[i] - centre[i]) + (before[i] - centre[i]))


@jit
def _covariance(channels: Floats, gains: Floats, out: Floats) -> None:
    """Write the covariance of an even number of rows, each times its gain; centres them."""
    n_channels, size = channels.shape
    for k in range(n_channels):
        channel, gain, total = channels[k], gains[k], 0.0
        for i in range(size):
            total += channel[i]
        for i in range(size):
            channel[i] = gain * (channel[i] - total / size)
    share = 1.0 / max(size - 1, 1)
    # Loads limit an inner product, and four products of two pairs of rows need half as many.
    for p in range(0, n_channels, 2):
        for q in range(p, n_channels, 2):
            a, b, c, d = channels[p], channels[p + 1], channels[q], channels[q + 1]
            ac = ad = bc = bd = 0.0
            for i in range(size):
                ac += a[i] * c[i]
                ad += a[i] * d[i]
                bc += b[i] * c[i]
                bd += b[i] * d[i]
            out[p, q] = out[q, p] = share * ac
            out[p + 1, q] = out[q, p + 1] = share * bc
            out[p, q + 1] = out[q + 1, p] = share * ad
            out[p + 1, q + 1] = out[q + 1, p + 1] = share * bd


@jit
def region_covariances(
    grey: Floats, colours: Floats, bins: Ints, gains: Floats, out: Floats
) -> None:
    """Write each image's covariance over the central pixels that ``bins`` covers.

    The channels are x, y, |Ix|, |Iy|, |Ixx|, |Iyy|, the bin and the last axis of ``colours``,
    which has length 1 or 3.
    """
    n_images, height, width = bins.shape
    stride, n_colours = grey.shape[2], colours.shape[3]
    margin = (stride - width) // 2
    channels = np.empty((len(gains), height * width))
    for image in range(n_images):
        pixels, values = grey[image].reshape(-1), colours[image].reshape(-1)
        for row in range(height):
            start = (row + margin) * stride + margin
            a, b = row * width, (row + 1) * width
            _differences(pixels, start, np.int64(1), channels[2, a:b], channels[4, a:b])
            _differences(pixels, start, stride, channels[3, a:b], channels[5, a:b])
            x, y, pattern = channels[0, a:b], channels[1, a:b], channels[6, a:b]
            for i in range(width):
                x[i], y[i], pattern[i] = i, row, bins[image, row, i]
            for k in range(n_colours):
                source, colour = values[start * n_colours + k :], channels[7 + k, a:b]
                for i in range(width):
                    colour[i] = source[np.uint64(i * n_colours)]
        _covariance(channels, gains, out[image])
