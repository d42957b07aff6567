"""Transformers that give images back: resizing and histogram equalisation."""

from functools import lru_cache
from typing import ClassVar

import numpy as np
from scipy.stats import rankdata

from fastsets.features.transformer import SHAPE, ImageTransformer, as_pair, to_grey
from fastsets.kernels.equalize import equalize_levels
from fastsets.parameters import BOOLEAN, Rule
from fastsets.typing import Floats
from fastsets.validation import readonly, require_memory


@lru_cache(maxsize=16)
def _resampling_matrix(n_from: int, n_to: int) -> Floats:
    """Return triangle-filter weights ``(n_to, n_from)``, widened to avoid aliasing."""
    require_memory(24 * n_from * n_to, f"Resizing {n_from} pixels to {n_to}")
    step = n_from / n_to
    gaps = (np.arange(n_to)[:, None] + 0.5) * step - (np.arange(n_from) + 0.5)
    weights = np.maximum(1.0 - np.abs(gaps) / max(step, 1.0), 0.0)
    return readonly(weights / weights.sum(axis=1, keepdims=True))


def resize(images: Floats, shape: tuple[int, int]) -> Floats:
    """Resample a checked batch of grey or colour images to ``shape``."""
    n_images, height, width = images.shape[:3]
    if (height, width) == shape:
        return images
    rows, columns = shape
    require_memory(48 * n_images * rows * max(width, columns), f"Images of {shape} pixels")
    down, across = _resampling_matrix(height, rows), _resampling_matrix(width, columns)
    # Weights sum to 1 only up to rounding, which would give a flat image a texture.
    level = images[:, :1, :1]
    halfway = down @ (images - level).reshape(n_images, height, -1)
    if images.ndim == 3:
        result = (halfway.reshape(-1, width) @ across.T).reshape(n_images, rows, columns)
    else:
        result = across @ halfway.reshape(n_images, rows, width, 3)
    result += level
    return readonly(result)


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

    def _transform(self, images: Floats, /) -> Floats:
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

    def _transform(self, images: Floats, /) -> Floats:
        values = images.reshape(len(images), -1)
        result = np.empty(values.shape)
        if not equalize_levels(values, result):
            result = rankdata(values, method="max", axis=1) / values.shape[1]
        return result.reshape(images.shape)
