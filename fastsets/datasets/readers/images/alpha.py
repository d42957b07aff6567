"""Transparent pixels, in files and in arrays."""

import numpy as np

from fastsets.typing import Array

_NEARLY_WHITE = 0.9
_NEARLY_ALL = 0.9


def without_alpha(pixels: Array, white: float) -> Array:
    """Lay an image ``(h, w, channels)``, whose last channel is alpha, on a plain ground.

    The ground is white, as in a viewer, but black for a white mark, which would vanish on it.
    """
    colours, alpha = pixels[..., :-1], pixels[..., -1:] / np.float32(white)
    is_white = colours.min(axis=-1, keepdims=True) >= _NEARLY_WHITE * white
    ground = 0 if alpha[is_white].sum() > _NEARLY_ALL * alpha.sum() else white
    flat = colours * alpha + ground * (1 - alpha)
    return np.asarray(flat if pixels.dtype.kind == "f" else np.rint(flat), pixels.dtype)
