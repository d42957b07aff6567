"""Keeping images that run from 0 to 1 apart from those that run from 0 to 255."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from fastsets.datasets.dataset import Dataset, as_collection
from fastsets.datasets.readers.clips.files import is_video
from fastsets.datasets.readers.images.files import opened
from fastsets.errors import InputError
from fastsets.typing import Array


def _holds_floats(path: Path) -> bool:
    if is_video(path):
        return False
    with opened(path) as image:
        return image.mode == "F"


def require_one_scale(paths: Sequence[Path], pixels: Iterable[Array]) -> None:
    """Refuse a file of floats up to 1 beside one of integers, against which it would be black."""
    peaks = {path: values.max() for path, values in zip(paths, pixels, strict=True)}
    faint = next((p for p, peak in peaks.items() if 0 < peak <= 1 and _holds_floats(p)), None)
    bright = (p for p, peak in peaks.items() if peak > 1 and not _holds_floats(p))
    if faint and (other := next(bright, None)):
        raise InputError(
            f"{faint} holds floats from 0 to 1, but {other} runs from 0 to 255. Save all the "
            "images on one scale."
        )


def as_bytes(pixels: Array, file: Path) -> Array:
    """Return a file's pixels as bytes, if they fit. Its type says whether 1 is white or dark."""
    if pixels.dtype == np.uint8 or not 0 <= pixels.min() <= pixels.max() <= 255:
        return pixels
    is_unit = pixels.max() <= 1 and _holds_floats(file)
    return np.rint(pixels * (255.0 if is_unit else 1.0)).astype(np.uint8)


def _arrays(data: Dataset) -> list[Array]:
    return list(data.X) if data.kind == "sets" else [data.X]


def with_depth(data: Dataset, file: Path) -> Dataset:
    """Mark floats that came from integers, such as those in ``file``; their values do not tell."""
    is_deep = len(data.item_shape) > 1 and any(each.dtype != np.uint8 for each in _arrays(data))
    return replace(data, is_16_bit=is_deep and not _holds_floats(file))


def _white(data: Dataset) -> int | None:
    """Return 255 for images of integers, 1 for floats from 0 to 1, and None if it is unclear."""
    if data.is_16_bit:
        return 255
    arrays = _arrays(data)
    if all(each.dtype == np.uint8 for each in arrays):
        return 255 if any(each.max() > 1 for each in arrays) else None
    is_unit = all(a.dtype.kind == "f" and 0 <= a.min() <= a.max() <= 1 for a in arrays)
    return 1 if is_unit else None


def on_scale_of(training: Dataset, data: Dataset) -> Dataset:
    """Bring images of integers to the scale of training images from 0 to 1, or the reverse."""
    if len(data.item_shape) == 1 or not (own := _white(data)):
        return data
    if not (wanted := _white(training)) or wanted == own:
        return data

    def scaled(images: Array) -> Array:
        if wanted == 1:
            return images / 255
        return images * 255.0 if training.is_16_bit else np.rint(images * 255.0).astype(np.uint8)

    X = as_collection(list(map(scaled, data.X))) if data.kind == "sets" else scaled(data.X)
    return replace(data, X=X, is_16_bit=training.is_16_bit)
