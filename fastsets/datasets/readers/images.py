"""Image files to arrays of one size and colour mode, on a scale of 0 to 255."""

import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from math import prod
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps

from fastsets.datasets.readers.options import ReadOptions, option
from fastsets.errors import InputError
from fastsets.typing import Array
from fastsets.validation import require_memory

MAX_PIXELS = 80_000_000
DEFAULT_SIDE = 64
SUFFIXES = frozenset(
    [
        ".avif",
        ".bmp",
        ".gif",
        ".heic",
        ".heif",
        ".jfif",
        ".jp2",
        ".jpe",
        ".jpeg",
        ".jpg",
        ".pbm",
        ".pgm",
        ".png",
        ".pnm",
        ".ppm",
        ".tif",
        ".tiff",
        ".webp",
    ]
)
# Pillow knows more, but would hand some to other programs, as it does EPS to Ghostscript.
_FORMATS = ("JPEG", "PNG", "PPM", "BMP", "GIF", "TIFF", "WEBP", "JPEG2000", "AVIF")
_SIZE_VOTERS = 256


def _open(path: Path) -> Image.Image:
    Image.init()
    return Image.open(path, formats=[name for name in _FORMATS if name in Image.OPEN])


def is_image(path: Path) -> bool:
    """Tell an image from a stray file. One named as an image counts, so that damage is reported."""
    if path.suffix.lower() in SUFFIXES:
        return True
    try:
        with _opened(path):
            return True
    except ValueError as error:
        return not isinstance(error.__cause__, Image.UnidentifiedImageError)


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    try:
        with (
            warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning),
            _open(path) as image,
        ):
            if prod(image.size) > MAX_PIXELS:
                raise Image.DecompressionBombError
            yield image
    except Image.DecompressionBombError as error:
        raise InputError(f"The image {path} has over {MAX_PIXELS:,} pixels, the limit.") from error
    except Image.UnidentifiedImageError as error:
        raise InputError(f"The image {path} is damaged or in an unsupported format.") from error
    except (OSError, SyntaxError, ValueError, EOFError) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"The image {path} cannot be read: {reason}.") from error


def _is_sideways(image: Image.Image, exif: bool) -> bool:
    return exif and image.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8)


def _usual_shape(paths: Sequence[Path], exif: bool) -> tuple[int, int]:
    """Return the commonest height and width, shrunk to at most ``DEFAULT_SIDE`` a side."""
    shapes: Counter[tuple[int, int]] = Counter()
    for path in paths[:: max(1, len(paths) // _SIZE_VOTERS)]:
        with _opened(path) as image:
            shapes[image.size if _is_sideways(image, exif) else image.size[::-1]] += 1
    height, width = shapes.most_common(1)[0][0]
    scale = min(1, DEFAULT_SIDE / max(height, width))
    return max(1, round(height * scale)), max(1, round(width * scale))


def _decode(path: Path, shape: tuple[int, ...], exif: bool) -> Array:
    size, colour = (shape[1], shape[0]), len(shape) == 3
    with _opened(path) as image:
        if image.format == "TIFF" and getattr(image, "is_animated", False):
            raise InputError("it has several pages; save each as a file of its own")
        # A large JPEG decodes many times faster at a fraction of its size.
        image.draft(None, (8 * max(size),) * 2)
        if exif:
            ImageOps.exif_transpose(image, in_place=True)
        if image.mode.startswith(("I", "F")):
            # Pillow's own conversion would clip these deep images at 255.
            values: Array = np.asarray(image, np.float32)
            if not np.isfinite(values).all():
                raise InputError("it holds NaN or infinity")
            values = values if image.mode == "F" else values / 257
            resized = Image.fromarray(values).resize(size, Image.Resampling.BICUBIC)
            grey = np.asarray(resized).clip(values.min(), values.max())
            return np.stack([grey] * 3, axis=-1) if colour else grey
        if image.has_transparency_data:
            # What lies under transparent pixels is arbitrary; take what a viewer shows.
            image = Image.alpha_composite(
                Image.new("RGBA", image.size, "white"), image.convert("RGBA")
            )
        image = image.convert("RGB" if colour else "L")
        return np.asarray(image.resize(size, Image.Resampling.BICUBIC))


def read_images(paths: Sequence[Path], options: ReadOptions) -> Array:
    """Return the images as one array: uint8, or float32 if any has more than 8 bits."""
    shape: tuple[int, ...]
    if options.like is not None and len(options.like.item_shape) > 1:
        shape = options.like.item_shape
    else:
        size = options.size or _usual_shape(paths, options.exif)
        shape = (size if isinstance(size, tuple) else (size, size)) + (3,) * options.colour
    # The methods work in float64, so that is the size which has to fit.
    job = f"Without a smaller {option('size', 'N')}, {len(paths)} images of shape {shape}"
    require_memory(8 * len(paths) * prod(shape), job)
    images = np.empty((len(paths), *shape), np.uint8)
    for index, path in enumerate(paths):
        pixels = _decode(path, shape, options.exif)
        images = images.astype(np.promote_types(images.dtype, pixels.dtype), copy=False)
        images[index] = pixels
    return images
