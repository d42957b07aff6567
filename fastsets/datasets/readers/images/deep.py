"""Images of more than 8 bits a channel, which Pillow's conversions would clip or round."""

import re
from pathlib import Path

import numpy as np
from PIL import ExifTags, ImageFile

from fastsets.datasets.readers.images.files import opened
from fastsets.errors import InputError
from fastsets.typing import Array

_LEVELS_PER_STEP = 257  # 65535 / 255
_BYTE_ORDERS = {"B": "BL", "L": "LB", "N": "LB" if np.little_endian else "BL"}


def _raw_mode(image: ImageFile.ImageFile) -> str:
    """Return Pillow's name for how the file stores a pixel, such as ``RGB;16B``."""
    arguments = image.tile[0][3] if image.tile else None
    return str(arguments[0] if isinstance(arguments, tuple) and arguments else arguments)


def _decoded_as(path: Path, page: int, raw_mode: str) -> Array:
    with opened(path) as image:
        if page:
            image.seek(page)
        tiles = []
        for tile in image.tile:
            codec, arguments = tile.codec_name, tile.args
            if codec == "ppm":
                codec, arguments = "raw", raw_mode
            arguments = (raw_mode, *arguments[1:]) if isinstance(arguments, tuple) else raw_mode
            tiles.append(tile._replace(codec_name=codec, args=arguments))
        image.tile = tiles
        return np.asarray(image, np.float32)


def _both_bytes(path: Path, page: int, bands: str, byte_order: str) -> Array:
    """Pillow keeps a sample's high byte. Told the opposite byte order, it keeps the low one."""
    high, low = (_decoded_as(path, page, f"{bands};16{each}") for each in _BYTE_ORDERS[byte_order])
    return 256 * high + low


def _deep_colour(path: Path, image: ImageFile.ImageFile) -> Array | None:
    tags = getattr(image, "tag_v2", {})
    is_planar = tags.get(ExifTags.Base.PlanarConfiguration) == 2
    if is_planar and 16 in tags.get(ExifTags.Base.BitsPerSample, ()):
        raise InputError("its 16-bit colours lie in separate planes; save them interleaved")
    if image.format == "PPM" and image.tile[0][0] == "ppm":
        top = image.tile[0][3][-1]  # type: ignore[index]
        return _both_bytes(path, 0, "RGB", "B") * (65535 / int(top)) if int(top) > 255 else None
    if _raw_mode(image) == "LA;16B":
        four_bytes = _decoded_as(path, 0, "RGBA")
        return 256 * four_bytes[..., [0, 0, 0, 2]] + four_bytes[..., [1, 1, 1, 3]]
    if not (match := re.fullmatch("(RGB[AaX]?);16([BLN])", _raw_mode(image))):
        return None
    values = _both_bytes(path, image.tell(), match[1].upper(), match[2])
    if match[1] == "RGBa":  # The colours are stored multiplied by alpha.
        values[..., :3] *= 65535 / values[..., 3:].clip(1)
    return values


def deep_pixels(path: Path, image: ImageFile.ImageFile) -> Array | None:
    """Return ``(h, w, 1, 3 or 4)`` floats, from 0 to 255 if the file holds integers.

    An image of 8 bits gives ``None``.
    """
    if image.mode.startswith(("I", "F")):
        values = np.asarray(image, np.float32)[..., None]
        if not np.isfinite(values).all():
            raise InputError("it holds NaN or infinity")
        tags = getattr(image, "tag_v2", {})
        if image.mode != "F" and tags.get(ExifTags.Base.PhotometricInterpretation) == 0:
            values = 65535 - values  # Zero is white, which Pillow heeds only up to 8 bits.
        return values if image.mode == "F" else values / _LEVELS_PER_STEP
    colours = _deep_colour(path, image) if image.mode in ("RGB", "RGBA") else None
    return None if colours is None else colours / _LEVELS_PER_STEP
