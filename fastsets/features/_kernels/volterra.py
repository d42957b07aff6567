"""Volterra filters of image patches, and the sums of products from which they are learned.

No design matrix is formed. Each of its columns is a shifted copy of a *channel*: the patch's
window of pixels, or the product of that window with itself at one displacement. A column is
therefore an offset into the channels, and a row is a further offset.

Patch positions are handled in *packs* of ``LANES``, one in each lane of a vector, so the last axis
of the arrays has that length and all offsets are multiples of it. ``LANES`` depends on the
processor, so nothing that is laid out by it may be stored with a model. A *kernel* here is a
Volterra kernel: the coefficients of one filter.
"""

import math
from typing import Any

import numba
import numpy as np
from llvmlite import binding

from fastsets._core.compiler import inner, jit
from fastsets._core.lanes import add, add_product, load, multiply, store, zeros
from fastsets._core.linalg.small import dot
from fastsets.typing import Floats, Ints

# Numba's cache is keyed by the same CPU features, so cached code always matches LANES.
_FEATURES = numba.config.CPU_FEATURES
_FEATURES = binding.get_host_cpu_features().flatten() if _FEATURES is None else _FEATURES
LANES = 8 if "+avx512f" in _FEATURES else 4
# A tile is the inner products of 3 columns of the design matrix, its leaders, with 4 others, its
# partners. Its 12 sums, the leaders and one partner fill the 16 vector registers of AVX2.
LEADERS, PARTNERS = 3, 4
TILE = LEADERS * PARTNERS
# A filter runs over this many pixels of a row at once, and may pass the row's end.
_RUN = 4
_RUN_LANES = _RUN * LANES


@jit
def adjust_tones(images: Floats, gamma: float, scale: float, out: Floats) -> None:
    """Raise flat images to a signed power, times ``scale`` or, if that is 0, to unit RMS."""
    size = images.shape[1]
    for image in range(len(images)):
        source, target = images[image], out[image]
        if gamma == 0.5:
            for i in range(size):
                target[i] = math.copysign(math.sqrt(abs(source[i])), source[i])
        else:
            for i in range(size):
                value = abs(source[i]) ** gamma if gamma < 1.0 else source[i]
                target[i] = math.copysign(value, source[i])
        squares = dot(target, target, size)
        factor = math.sqrt(size) / math.sqrt(squares) if scale == 0.0 and squares > 0.0 else scale
        for i in range(size):
            target[i] *= factor


@jit
def _zeros(size: int) -> Floats:
    """Return zeros that start on a cache line: a vector that straddles two costs double."""
    memory = np.zeros(size + 8)
    start = -np.int64(memory.ctypes.data) % 64 // 8
    return memory[start : start + size]


@jit
def _fill_channels(image: Floats, window: Ints, displacements: Ints, channels: Floats) -> None:
    size = len(window)
    for i in range(size):
        channels[i] = image[np.uint64(window[i])]
    for channel, displacement in enumerate(displacements):
        for pixel in range((size - displacement) // LANES):
            i = pixel * LANES
            product = multiply(load(channels, i, LANES), load(channels, i + displacement, LANES))
            store(channels, (channel + 1) * size + i, product)


@jit
def _add_scaled(sums: Floats, scale: float, values: Floats) -> None:
    for block in range(len(values) // LANES):
        i = block * LANES
        store(sums, i, add_product(load(sums, i, LANES), load(values, i, LANES), scale))


@inner(forceinline=True)
def _negated(a: Any, b: Any, c: Any, d: Any) -> tuple[Any, Any, Any, Any]:
    return multiply(a, -1.0), multiply(b, -1.0), multiply(c, -1.0), multiply(d, -1.0)


@jit
def _add_products(channels: Floats, rows: Ints, tiles: Ints, sums: Floats) -> None:
    """Add the inner products of each tile's ``LEADERS`` with its ``PARTNERS``.

    A tile lists those columns' offsets and then ``i, j, k``: the products over ``rows[i:j]`` are
    subtracted, and those over ``rows[j:k]`` added.
    """
    for tile in range(len(tiles)):
        columns = tiles[tile]
        a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = c0 = c1 = c2 = c3 = zeros(LANES)
        for run in range(LEADERS + PARTNERS, LEADERS + PARTNERS + 2):
            # Before the second run, this negates what the first has summed.
            a0, a1, a2, a3 = _negated(a0, a1, a2, a3)
            b0, b1, b2, b3 = _negated(b0, b1, b2, b3)
            c0, c1, c2, c3 = _negated(c0, c1, c2, c3)
            for i in range(columns[run], columns[run + 1]):
                row = rows[np.uint64(i)]
                a = load(channels, row + columns[0], LANES)
                b = load(channels, row + columns[1], LANES)
                c = load(channels, row + columns[2], LANES)
                partner = load(channels, row + columns[3], LANES)
                a0 = add_product(a0, a, partner)
                b0 = add_product(b0, b, partner)
                c0 = add_product(c0, c, partner)
                partner = load(channels, row + columns[4], LANES)
                a1 = add_product(a1, a, partner)
                b1 = add_product(b1, b, partner)
                c1 = add_product(c1, c, partner)
                partner = load(channels, row + columns[5], LANES)
                a2 = add_product(a2, a, partner)
                b2 = add_product(b2, b, partner)
                c2 = add_product(c2, c, partner)
                partner = load(channels, row + columns[6], LANES)
                a3 = add_product(a3, a, partner)
                b3 = add_product(b3, b, partner)
                c3 = add_product(c3, c, partner)
        at = tile * TILE * LANES
        for result in (a0, a1, a2, a3, b0, b1, b2, b3, c0, c1, c2, c3):
            store(sums, at, add(load(sums, at, LANES), result))
            at += LANES


@jit
def product_sums(
    images: Floats,
    members: Ints,
    bounds: Ints,
    window: Ints,
    displacements: Ints,
    rows: Ints,
    image_tiles: Ints,
    class_tiles: Ints,
) -> tuple[Floats, Floats, Floats, Floats]:
    """Pass once over flat ``images``, of which class ``k`` has ``members[bounds[k]:bounds[k+1]]``.

    With ``A`` an image's design matrix and ``S`` the sum of ``A`` over a class of ``n`` images,
    return the entries of ``sum A'A`` and ``sum n A'A`` that ``image_tiles`` lists, and those
    of ``sum S'S`` and ``(sum S)'(sum S)`` that ``class_tiles`` lists.
    """
    size = len(window) * (len(displacements) + 1)
    channels, class_sum, overall = _zeros(size), _zeros(size), _zeros(size)
    size = len(image_tiles) * TILE * LANES
    in_class, plain, weighted = _zeros(size), _zeros(size), _zeros(size)
    size = len(class_tiles) * TILE * LANES
    of_classes, of_overall = _zeros(size), _zeros(size)
    for k in range(len(bounds) - 1):
        class_sum[:] = 0.0
        in_class[:] = 0.0
        for i in range(bounds[k], bounds[k + 1]):
            _fill_channels(images[members[i]], window, displacements, channels)
            _add_scaled(class_sum, 1.0, channels)
            _add_products(channels, rows, image_tiles, in_class)
        _add_products(class_sum, rows, class_tiles, of_classes)
        _add_scaled(overall, 1.0, class_sum)
        _add_scaled(plain, 1.0, in_class)
        _add_scaled(weighted, float(bounds[k + 1] - bounds[k]), in_class)
    _add_products(overall, rows, class_tiles, of_overall)
    return plain, weighted, of_classes, of_overall


@inner(forceinline=True)
def _store_run(responses: Floats, at: int, run: Any) -> None:
    for pixel in range(_RUN):
        store(responses, at + pixel * LANES, run[pixel])


@jit
def filter_patches(
    images: Floats,
    window: Ints,
    displacements: Ints,
    rows: Ints,
    width: int,
    columns: Ints,
    all_kernels: Floats,
    first_patch: int,
    out: Floats,
) -> None:
    """Write the unit-length responses of one pack to ``out[:, first_patch:]``.

    ``all_kernels`` is ``(n_patches, n_kernels, n_columns)``, a patch is ``width`` pixels wide, and
    ``out`` is ``(n_images, n_patches, n_kernels, n_pixels)``.
    """
    n_patches, n_kernels, n_columns = all_kernels.shape
    n_lanes, kernels = min(LANES, n_patches - first_patch), _zeros(n_kernels * n_columns * LANES)
    for lane in range(n_lanes):
        for kernel in range(n_kernels):
            for j in range(n_columns):
                at = (kernel * n_columns + j) * LANES + lane
                kernels[at] = all_kernels[first_patch + lane, kernel, j]
    # What passes the end of a line is overwritten by the next line, or lands in this margin.
    stride = len(rows) * LANES + _RUN_LANES
    channels = _zeros(len(window) * (len(displacements) + 1) + _RUN_LANES)
    responses = _zeros(n_kernels * stride)
    lengths = np.zeros(LANES)
    for image in range(len(images)):
        _fill_channels(images[image], window, displacements, channels)
        # Three kernels are applied at once to each loaded value; if fewer are left, the last is
        # repeated. The run's pixels are loaded one by one, or the sums would not fit in registers.
        for first in range(0, n_kernels, 3):
            second, third = min(first + 1, n_kernels - 1), min(first + 2, n_kernels - 1)
            for line in range(0, len(rows), width):
                for start in range(line, line + width, _RUN):
                    row = rows[start]
                    a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = c0 = c1 = c2 = c3 = zeros(LANES)
                    for j in range(n_columns):
                        a = load(kernels, (first * n_columns + j) * LANES, LANES)
                        b = load(kernels, (second * n_columns + j) * LANES, LANES)
                        c = load(kernels, (third * n_columns + j) * LANES, LANES)
                        at = row + columns[j]
                        values = load(channels, at, LANES)
                        a0 = add_product(a0, a, values)
                        b0 = add_product(b0, b, values)
                        c0 = add_product(c0, c, values)
                        values = load(channels, at + LANES, LANES)
                        a1 = add_product(a1, a, values)
                        b1 = add_product(b1, b, values)
                        c1 = add_product(c1, c, values)
                        values = load(channels, at + 2 * LANES, LANES)
                        a2 = add_product(a2, a, values)
                        b2 = add_product(b2, b, values)
                        c2 = add_product(c2, c, values)
                        values = load(channels, at + 3 * LANES, LANES)
                        a3 = add_product(a3, a, values)
                        b3 = add_product(b3, b, values)
                        c3 = add_product(c3, c, values)
                    _store_run(responses, first * stride + start * LANES, (a0, a1, a2, a3))
                    _store_run(responses, second * stride + start * LANES, (b0, b1, b2, b3))
                    _store_run(responses, third * stride + start * LANES, (c0, c1, c2, c3))
        squares = zeros(LANES)
        for kernel in range(n_kernels):
            for i in range(len(rows)):
                response = load(responses, kernel * stride + i * LANES, LANES)
                squares = add_product(squares, response, response)
        store(lengths, 0, squares)
        for lane in range(n_lanes):
            scale = 1.0 / math.sqrt(lengths[lane]) if lengths[lane] > 0.0 else 0.0
            for kernel in range(n_kernels):
                feature = out[image, first_patch + lane, kernel]
                for i in range(len(rows)):
                    feature[i] = scale * responses[np.uint64(kernel * stride + i * LANES + lane)]
