"""Transformers that give images back: resizing and histogram equalisation."""

import math
from functools import lru_cache
from typing import ClassVar

import numpy as np

from fastsets.features._kernels.equalize import equalize_levels, equalize_sorted
from fastsets.features._kernels.resize import resample
from fastsets.features.image_input import ImageInput
from fastsets.features.transformer import SHAPE, ThreadedTransformer, as_pair, to_grey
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


def _resize_into(images: Array, out: Floats) -> None:
    if images.shape == out.shape:
        out[:] = images
        return
    n_images, height, width, *channels = images.shape
    filters = _triangle_filter(height, out.shape[1]), _triangle_filter(width, out.shape[2])
    flat = images.reshape(n_images, -1)
    levels, values = (flat, _NO_VALUES) if flat.dtype == np.uint8 else (_NO_LEVELS, flat)
    resample(levels, values, math.prod(channels), width, *filters, out.reshape(*out.shape[:2], -1))


def resize(images: Array, shape: tuple[int, int]) -> Array:
    """Resample a checked batch of grey or colour images to ``shape``."""
    if images.shape[1:3] == shape:
        return images
    new_shape = len(images), *shape, *images.shape[3:]
    require_memory(8 * math.prod(new_shape), f"Images of {shape} pixels")
    result = np.empty(new_shape)
    _resize_into(images, result)
    return result


def _equalize_into(images: Array, out: Floats) -> None:
    values, out = images.reshape(len(images), -1), out.reshape(len(images), -1)
    if not equalize_levels(values, out):
        equalize_sorted(values, values.argsort(axis=1), out)


class Resize(ThreadedTransformer):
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

    def _transform_all(self, source: ImageInput, /) -> Floats:
        def write(images: Array, out: Floats) -> None:
            _resize_into(to_grey(images) if self.grey else images, out)

        channels = () if self.grey else source.arrays[0].shape[3:]
        return source.fill(write, as_pair(self.shape) + channels, self.n_jobs)


class Equalize(ThreadedTransformer):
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

    def _transform_all(self, source: ImageInput, /) -> Floats:
        return source.fill(_equalize_into, source.arrays[0].shape[1:], self.n_jobs)
