"""Image files to arrays of one size and colour mode, on a scale of 0 to 255."""

from collections import Counter
from collections.abc import Callable, Sequence
from math import prod
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image
from PIL.ImageFile import ImageFile

from fastsets.datasets.readers.images.alpha import ground_shade, is_padding, without_alpha
from fastsets.datasets.readers.images.deep import deep_pixels
from fastsets.datasets.readers.images.files import is_stack, opened
from fastsets.datasets.readers.options import ReadOptions, option
from fastsets.errors import InputError
from fastsets.typing import Array
from fastsets.validation import require_memory

DEFAULT_SIDE = 64
_SIZED_FILES = 256  # How many files are opened to find the commonest size.
_GREY_WEIGHTS = np.array([0.299, 0.587, 0.114], np.float32)  # As Pillow's.
_Turn = Image.Transpose
_TURNS = {
    2: _Turn.FLIP_LEFT_RIGHT,
    3: _Turn.ROTATE_180,
    4: _Turn.FLIP_TOP_BOTTOM,
    5: _Turn.TRANSPOSE,
    6: _Turn.ROTATE_270,
    7: _Turn.TRANSVERSE,
    8: _Turn.ROTATE_90,
}
_SIDEWAYS = {_TURNS[orientation] for orientation in (5, 6, 7, 8)}


def _turn(image: Image.Image, exif: bool) -> _Turn | None:
    """Return the turn that the decoded pixels still need."""
    is_turned = image.format == "TIFF"  # Pillow does that unasked.
    if exif == is_turned:
        return None
    try:
        orientation: int = image.getexif().get(ExifTags.Base.Orientation, 1)
    except Exception:  # Broken tags, which raise many types, leave the pixels sound.
        return None
    return _TURNS.get({6: 8, 8: 6}.get(orientation, orientation) if is_turned else orientation)


def image_shape(path: Path, exif: bool) -> tuple[int, int]:
    """Return an image's upright height and width."""
    with opened(path) as image:
        return image.size if _turn(image, exif) in _SIDEWAYS else image.size[::-1]


def chosen_shape(
    paths: Sequence[Path],
    options: ReadOptions,
    measure: Callable[[Path, bool], tuple[int, int]] = image_shape,
) -> tuple[int, ...]:
    """Return the shape asked for, or the commonest, shrunk to at most ``DEFAULT_SIDE`` a side."""
    if options.like is not None and len(options.like.item_shape) > 1:
        return options.like.item_shape
    channels = (3,) * options.colour
    if options.shape:
        return options.shape + channels
    sized = paths[:: max(1, len(paths) // _SIZED_FILES)]
    usual = Counter(measure(path, options.exif) for path in sized).most_common(1)[0][0]
    scale = min(1, DEFAULT_SIDE / max(usual))
    return tuple(max(1, round(length * scale)) for length in usual) + channels


def _resized(image: Image.Image, turn: _Turn | None, shape: tuple[int, ...]) -> Array:
    upright = image if turn is None else image.transpose(turn)
    return np.asarray(upright.resize((shape[1], shape[0]), Image.Resampling.BICUBIC))


def _resized_deep(pixels: Array, turn: _Turn | None, shape: tuple[int, ...]) -> Array:
    if pixels.shape[2] == 4:
        pixels = without_alpha(pixels, 255)
    if pixels.shape[2] == 3 and len(shape) == 2:
        pixels = pixels @ _GREY_WEIGHTS[:, None]
    planes = [
        _resized(Image.fromarray(plane), turn, shape).clip(plane.min(), plane.max())
        for plane in np.moveaxis(pixels, 2, 0)
    ]
    return planes[0] if len(shape) == 2 else np.broadcast_to(np.dstack(planes), shape)


def decode_image(path: Path, image: ImageFile, shape: tuple[int, ...], exif: bool) -> Array:
    """Return the current frame of an open image, upright and resized."""
    # A large JPEG decodes many times faster at a fraction of its size.
    image.draft(None, (8 * max(shape[:2]),) * 2)
    # Decoding removes a TIFF's orientation tag, and looking for a PNG's tag decodes it.
    turn = _turn(image, exif) if image.format == "TIFF" else None
    pixels = deep_pixels(path, image)
    if image.format != "TIFF":
        image.load()
        turn = _turn(image, exif)
    if pixels is not None:
        return _resized_deep(pixels, turn, shape)
    opaque = image.convert("RGB") if image.mode == "LAB" else image
    if image.has_transparency_data and not is_padding(np.asarray(front := image.convert("RGBA"))):
        shade = ground_shade(np.asarray(front), 255)
        opaque = Image.alpha_composite(Image.new("RGBA", front.size, (shade,) * 3), front)
    return _resized(opaque.convert("L" if len(shape) == 2 else "RGB"), turn, shape)


def _read_image(path: Path, shape: tuple[int, ...], exif: bool) -> Array:
    """Return a still image, or an animation's first frame."""
    with opened(path) as image:
        if image.format in ("TIFF", "DCX") and is_stack(image):
            raise InputError("it has several pages, so it is a set and not an image")
        return decode_image(path, image, shape, exif)


def read_images(
    paths: Sequence[Path], options: ReadOptions, shape: tuple[int, ...] | None = None
) -> Array:
    """Return the images as one array: uint8, or float32 if any has more than 8 bits."""
    shape = shape or chosen_shape(paths, options)
    # The methods work in float64, so that is the size which has to fit.
    job = f"Without a smaller {option('size', 'N')}, {len(paths)} images of shape {shape}"
    require_memory(8 * len(paths) * prod(shape), job)
    images = np.empty((len(paths), *shape), np.uint8)
    for index, path in enumerate(paths):
        pixels = _read_image(path, shape, options.exif)
        images = images.astype(np.promote_types(images.dtype, pixels.dtype), copy=False)
        images[index] = pixels
    return images
