"""Recognising and opening image files."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from math import prod
from pathlib import Path

from PIL import ExifTags, Image, ImageFile

from fastsets.errors import InputError

MAX_PIXELS = 80_000_000
# These have a signature that other files lack, so they are found under any name.
_SIGNED_FORMATS = (
    *("JPEG", "PNG", "PPM", "BMP", "GIF", "TIFF", "WEBP", "JPEG2000", "AVIF"),
    *("QOI", "PSD", "DDS", "SUN", "SGI"),
)
# These need their suffix. Left out are videos, Pillow's stubs, and the formats that it hands
# to other programs or decoders: EPS, WMF and IPTC.
_NAMED_FORMATS = (
    *("TGA", "PCX", "DCX", "DIB", "ICO", "CUR", "ICNS", "XBM", "XPM", "FITS", "IM", "MSP"),
    *("BLP", "FTEX", "GBR", "PCD", "PIXAR"),
)
_TEXT_SUFFIXES = {".txt", ".md", ".rst", ".csv", ".tsv", ".json", ".xml", ".yaml", ".yml", ".log"}
_THUMBNAIL_OR_MASK = 0b101  # Bits of a TIFF page's NewSubfileType.
_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0e-\x19]")


@cache
def _formats_by_suffix() -> dict[str, str]:
    known = {".avif": "AVIF", ".mpo": "JPEG", ".spi": "SPIDER"}
    for suffix, name in Image.registered_extensions().items():
        if name in _SIGNED_FORMATS + _NAMED_FORMATS:
            known[suffix] = name
    return known


@contextmanager
def opened(path: Path) -> Iterator[ImageFile.ImageFile]:
    """Open an image. Whatever goes wrong with it, also while it is open, names the file."""
    formats = (*_SIGNED_FORMATS, _formats_by_suffix().get(path.suffix.lower(), ""))
    try:
        with (
            warnings.catch_warnings(action="ignore"),  # Of odd tags, and of its own size limit.
            # Given a name, Pillow maps a TIFF into memory, and garbles one that lies sideways.
            path.open("rb") as file,
            Image.open(file, formats=[name for name in formats if name in Image.OPEN]) as image,
        ):
            if prod(image.size) > MAX_PIXELS:
                raise Image.DecompressionBombError
            yield image
    except Image.DecompressionBombError as error:
        raise InputError(f"The image {path} has over {MAX_PIXELS:,} pixels, the limit.") from error
    except Image.UnidentifiedImageError as error:
        raise InputError(f"The image {path} is damaged or in an unsupported format.") from error
    except MemoryError:
        raise
    except Exception as error:  # The decoders raise a dozen types for a damaged file.
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"The image {path} cannot be read: {reason}.") from error


def pages(image: Image.Image) -> list[int]:
    """Return the numbers of an open image's frames, without a TIFF's thumbnails and masks."""
    numbers = list(range(getattr(image, "n_frames", 1)))
    if image.format != "TIFF":
        # An animated PNG may start with a picture for programs that cannot play it.
        return numbers[bool(image.info.get("default_image")) :] or numbers

    def is_picture(number: int) -> bool:
        image.seek(number)
        return not image.getexif().get(ExifTags.Base.NewSubfileType, 0) & _THUMBNAIL_OR_MASK

    numbers = [0, *filter(is_picture, numbers[1:])]
    image.seek(0)
    return numbers


def is_stack(image: Image.Image) -> bool:
    """Tell whether an open image has several :func:`pages`."""
    # Counting a GIF's frames reads the whole file.
    return len(pages(image)) > 1 if image.format == "TIFF" else getattr(image, "is_animated", False)


def is_named_as_image(path: Path) -> bool:
    """Tell whether a name has the suffix of a format that is read."""
    return path.suffix.lower() in _formats_by_suffix()


def is_image(path: Path) -> bool:
    """Tell an image from a stray file. One named as an image counts, so that damage is reported."""
    if not path.is_file():
        return False
    if is_named_as_image(path):
        return True
    with path.open("rb") as file:
        may_be_text = not _CONTROL_BYTE.search(file.read(1024))
    if may_be_text and path.suffix.lower() in _TEXT_SUFFIXES:
        return False
    try:
        with opened(path) as image:
            if may_be_text:  # A note may start as a PGM does, but it does not decode as one.
                image.load()
    except InputError as error:
        return not (may_be_text or isinstance(error.__cause__, Image.UnidentifiedImageError))
    return True
