"""Transformers that give images back: resizing and histogram equalisation."""

import math
from functools import lru_cache
from typing import ClassVar

import numpy as np

from fastsets.features._kernels.equalize import equalize_levels, equalize_sorted
from fastsets.features._kernels.resize import resample
from fastsets.features.transformer import SHAPE, ImageTransformer, as_pair, to_grey
from fastsets.parameters import BOOLEAN, Rule
from fastsets.typing import Array, Floats, Ints
from fastsets.validation import readonly, require_memory

_NO_LEVELS, _NO_VALUES = readonly(np.empty((0, 0)), np.uint8), readonly(np.empty((0, 0)))


@lru_cache(maxsize=16)
def _triangle_filter(n_from: int, n_to: int) -> tuple[Ints, Floats]:
    """Return each output's first input, and its weights; shrinking widens the triangle."""
    step = n_from / n_to
    reach = max(step, 1.0)
    n_taps = min(math.ceil(2 * reach), n_from)
    centres = (np.arange(n_to) + 0.5) * step - 0.5
    starts = np.clip(np.floor(centres - reach).astype(np.int64) + 1, 0, n_from - n_taps)
    gaps = starts[:, None] + np.arange(n_taps) - centres[:, None]
    weights = np.maximum(1.0 - np.abs(gaps) / reach, 0.0)
    return starts, weights / weights.sum(axis=1, keepdims=True)


def resize(images: Array, shape: tuple[int, int]) -> Array:
    """Resample a checked batch of grey or colour images to ``shape``."""
    if images.shape[1:3] == shape:
        return images
    n_images, height, width, *channels = images.shape
    n_channels = math.prod(channels)
    n_values = shape[0] * (width + n_images * shape[1]) * n_channels
    require_memory(8 * n_values, f"Images of {shape} pixels")
    result = np.empty((n_images, *shape, *channels))
    filters = _triangle_filter(height, shape[0]), _triangle_filter(width, shape[1])
    flat = images.reshape(n_images, -1)
    levels, values = (flat, _NO_VALUES) if flat.dtype == np.uint8 else (_NO_LEVELS, flat)
    resample(levels, values, n_channels, width, *filters, result.reshape(n_images, -1))
    return result


class Resize(ImageTransformer):
    """Resample images to one size, by bilinear interpolation with anti-aliasing.

    The result is that of Pillow's ``BILINEAR`` filter without rounding. Images may differ in
    size, and grey ones among colour ones get three equal channels.

    Parameters
    ----------
    shape : int or (int, int), default=32
        Height and width of the result.
    grey : bool, default=False
        Whether colour is reduced to ``0.299 R + 0.587 G + 0.114 B``.
    n_jobs : int, optional
        Threads; -1 uses all cores.

    Examples
    --------
    >>> import numpy as np
    >>> Resize(20).transform([np.ones((48, 64)), np.ones((30, 30))]).shape
    (2, 20, 20)
    >>> [s.shape for s in Resize(20).transform([np.ones((5, 48, 64)), np.ones((2, 30, 30))])]
    [(5, 20, 20), (2, 20, 20)]
    """

    _rules: ClassVar[dict[str, Rule]] = {"shape": SHAPE, "grey": BOOLEAN}
    _needs_one_size = False

    def __init__(
        self, shape: int | tuple[int, int] = 32, *, grey: bool = False, n_jobs: int | None = None
    ) -> None:
        self.shape = shape
        self.grey = grey
        self.n_jobs = n_jobs

    def _transform(self, images: Array, /) -> Array:
        return resize(to_grey(images) if self.grey else images, as_pair(self.shape))


class Equalize(ImageTransformer):
    """Equalise each image's histogram.

    A value becomes the fraction of the image's values that do not exceed it, so the result lies
    in (0, 1] and is the same after any increasing change of brightness. The channels of a colour
    image share one histogram.

    Parameters
    ----------
    n_jobs : int, optional
        Threads; -1 uses all cores.

    Examples
    --------
    >>> Equalize().transform([[[10, 10], [11, 200]]])
    array([[[0.5 , 0.5 ],
            [0.75, 1.  ]]])
    """

    def __init__(self, *, n_jobs: int | None = None) -> None:
        self.n_jobs = n_jobs

    def _transform(self, images: Array, /) -> Floats:
        values = images.reshape(len(images), -1)
        result = np.empty(values.shape)
        if not equalize_levels(values, result):
            equalize_sorted(values, values.argsort(axis=1), result)
        return result.reshape(images.shape)
