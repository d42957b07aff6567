"""Transparent pixels, in files and in arrays."""

from functools import reduce

import numpy as np

from fastsets.typing import Array

_NEARLY_WHITE = 0.9
_NEARLY_ALL = 0.9


def is_padding(pixels: Array) -> bool:
    """Tell whether alpha hides a whole picture, as when a program leaves a fourth byte unused."""
    return not pixels[..., -1].any() and bool((pixels != pixels[0, 0]).any())


def ground_shade(pixels: Array, white: int) -> int:
    """Choose what shows through an image ``(h, w, channels)`` whose last channel is alpha.

    That is white, as in a viewer, but black for a white mark, which would vanish on it.
    """
    *colours, alpha = np.moveaxis(pixels, 2, 0)
    is_white = reduce(np.minimum, colours) >= _NEARLY_WHITE * white
    return 0 if alpha[is_white].sum(dtype=float) > _NEARLY_ALL * alpha.sum(dtype=float) else white


def without_alpha(pixels: Array, white: int) -> Array:
    """Lay such an image on its ground."""
    if is_padding(pixels):
        return pixels[..., :-1]
    alpha = pixels[..., -1:] / np.float32(white)
    flat = pixels[..., :-1] * alpha + ground_shade(pixels, white) * (1 - alpha)
    return np.asarray(flat if pixels.dtype.kind == "f" else np.rint(flat), pixels.dtype)
