"""Separable resampling of images: down the columns first, then along the rows.

A filter is a pair ``(starts, weights)``: an output position reads ``weights.shape[1]`` consecutive
inputs, from its start onwards. Sums are taken over differences from the first of them, so that a
flat area stays exactly flat.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from fastsets._core.compiler import inner, jit
from fastsets._core.lanes import Vector, add, add_product, load, store
from fastsets.typing import Array, Floats, Ints

# Values that are summed at once down the columns, and rows that are resampled at once.
_RUN, _ROWS = 16, 4
# Lanes that hold the channels of one pixel. The spare ones spill onto the next pixel.
_PIXEL = 4
# The last bit of this float is worth 1, so a byte put into its lowest bits is added to it. That is
# quicker than a conversion, and the shift cancels in differences.
_BYTE_SHIFT = 2.0**52


@intrinsic
def _load_run(typing: Any, array: Any, index: Any) -> Any:
    """Return ``array[index:index + _RUN]`` as floats; bytes come with ``_BYTE_SHIFT`` added."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first = builder.gep(context.make_array(array)(context, builder, values[0]).data, values[1:])
        stored = context.get_value_type(Vector(_RUN, array.dtype))
        run = builder.load(builder.bitcast(first, stored.as_pointer()), align=1)
        floats = context.get_value_type(signature.return_type)
        if stored == floats:
            return run
        words = ir.VectorType(ir.IntType(64), _RUN)
        shift = builder.bitcast(floats([_BYTE_SHIFT] * _RUN), words)
        return builder.bitcast(builder.or_(builder.zext(run, words), shift), floats)

    return Vector(_RUN)(array, types.intp), generate


@inner(fastmath={"contract"})
def _blend_rows(rows: Array, size: int, weights: Floats, line: Floats) -> None:
    """Write the weighted sum of consecutive flat ``rows`` of ``size`` values to ``line``."""
    if size < _RUN:
        for i in range(size):
            line[i] = rows[i]
            for tap in range(1, len(weights)):
                line[i] += weights[tap] * (np.float64(rows[tap * size + i]) - np.float64(rows[i]))
        return
    shift = _BYTE_SHIFT if rows.itemsize == 1 else 0.0
    for start in range(0, size, _RUN):
        at = start if start + _RUN < size else size - _RUN  # The last run overlaps the one before.
        first = _load_run(rows, at)
        total = add(first, -shift)
        for tap in range(1, len(weights)):
            difference = add_product(_load_run(rows, at + tap * size), first, -1.0)
            total = add_product(total, difference, weights[tap])
        store(line, at, total)


@inner(fastmath={"contract"})
def _blend_pixels(
    lines: Floats, starts: Ints, weights: Floats, n_channels: int, results: Floats
) -> None:
    """Resample ``_ROWS`` ``lines`` along their length, into the rows of ``results``."""
    a, b, c, d = lines[0], lines[1], lines[2], lines[3]
    for pixel in range(len(starts)):
        at = starts[pixel] * n_channels
        sum_a = first_a = load(a, at, _PIXEL)
        sum_b = first_b = load(b, at, _PIXEL)
        sum_c = first_c = load(c, at, _PIXEL)
        sum_d = first_d = load(d, at, _PIXEL)
        for tap in range(1, weights.shape[1]):
            weight, at = weights[pixel, tap], at + n_channels
            sum_a = add_product(sum_a, add_product(load(a, at, _PIXEL), first_a, -1.0), weight)
            sum_b = add_product(sum_b, add_product(load(b, at, _PIXEL), first_b, -1.0), weight)
            sum_c = add_product(sum_c, add_product(load(c, at, _PIXEL), first_c, -1.0), weight)
            sum_d = add_product(sum_d, add_product(load(d, at, _PIXEL), first_d, -1.0), weight)
        store(results[0], pixel * n_channels, sum_a)
        store(results[1], pixel * n_channels, sum_b)
        store(results[2], pixel * n_channels, sum_c)
        store(results[3], pixel * n_channels, sum_d)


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
    """Apply the filters ``down`` and ``across`` to flat images of one or three channels.

    The images are bytes in ``levels`` or floats in ``values``, and the other array has no rows:
    so one compiled form serves both. ``out`` is ``(n_images, new_height, new_width * n_channels)``.
    """
    n_images, n_rows, new_size = out.shape
    size = width * n_channels
    lines, results = np.empty((_ROWS, size + _PIXEL)), np.empty((_ROWS, new_size + _PIXEL))
    for k in range(_ROWS):  # Leftovers in unused lanes could be subnormal, which is slow.
        for i in range(size + _PIXEL):
            lines[k, i] = 0.0
    for image in range(n_images):
        for top in range(0, n_rows, _ROWS):
            count = _ROWS if top + _ROWS < n_rows else n_rows - top
            for k in range(count):
                start, weights = down[0][top + k] * size, down[1][top + k]
                if len(levels):
                    _blend_rows(levels[image, start:], size, weights, lines[k])
                else:
                    _blend_rows(values[image, start:], size, weights, lines[k])
            _blend_pixels(lines, across[0], across[1], n_channels, results)
            for k in range(count):
                for i in range(new_size):
                    out[image, top + k, i] = results[k, i]
