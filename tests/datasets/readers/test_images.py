import struct
import zlib

import numpy as np
import pytest
import tifffile
from PIL import ExifTags, Image

from fastsets.datasets import read_dataset
from fastsets.errors import InputError

RNG = np.random.default_rng(0)
PIXELS = RNG.integers(0, 256, (6, 4, 3), np.uint8)
DEEP = RNG.integers(0, 65536, (6, 4, 3), np.uint16)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "a").mkdir()
    return tmp_path / "a"


def first(folder, **options):
    return read_dataset(folder.parent, **options).X[0]


def write_deep_png(path, pixels):
    height, width, n_channels = pixels.shape
    header = struct.pack(">IIBBBBB", width, height, 16, {2: 4, 3: 2, 4: 6}[n_channels], 0, 0, 0)
    rows = b"".join(b"\0" + row.astype(">u2").tobytes() for row in pixels)
    chunks = (b"IHDR" + header, b"IDAT" + zlib.compress(rows), b"IEND")
    framed = (struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks)
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(framed))


@pytest.mark.parametrize("suffix", ["tga", "pcx", "qoi", "sgi", "dds", "dib", "j2k"])
def test_rarer_formats(folder, suffix):
    Image.fromarray(PIXELS).save(folder / f"1.{suffix}")
    np.testing.assert_array_equal(first(folder, colour=True), PIXELS)


@pytest.mark.parametrize("name", ["README", "notes.txt", "about.nfo"])
@pytest.mark.parametrize(
    "text",
    [
        "BMW and Audi logos, from Munich in 2020.",
        "P1 is left",
        "P2 3 4 9 are missing",
        "GIF89a or PNG?",
    ],
)
def test_text_is_not_an_image(folder, name, text):
    Image.fromarray(PIXELS).save(folder / "1.png")
    (folder / name).write_text(text)
    assert read_dataset(folder.parent).sample_names.tolist() == ["a/1.png"]


@pytest.mark.parametrize(
    "write",
    [
        lambda path: write_deep_png(path, DEEP),
        lambda path: write_deep_png(path, np.dstack([DEEP, np.full((6, 4), 65535)])),
        lambda path: path.write_bytes(b"P6 4 6 65535\n" + DEEP.astype(">u2").tobytes()),
        lambda path: tifffile.imwrite(path, DEEP, photometric="rgb"),
        lambda path: tifffile.imwrite(path, DEEP, photometric="rgb", byteorder=">", rowsperstrip=2),
        lambda path: tifffile.imwrite(
            path, DEEP, photometric="rgb", compression="zlib", predictor=True
        ),
        lambda path: tifffile.imwrite(
            path, DEEP, photometric="rgb", compression="zlib", byteorder=">"
        ),
        lambda path: tifffile.imwrite(path, DEEP, photometric="rgb", tile=(16, 16)),
        lambda path: tifffile.imwrite(
            path, np.rot90(DEEP), photometric="rgb", extratags=[(274, "H", 1, 6)]
        ),
    ],
)
def test_16_bit_colour_keeps_its_precision(folder, write):
    write(folder / "1")
    np.testing.assert_allclose(257 * first(folder, colour=True), DEEP, atol=0.05)
    np.testing.assert_allclose(257 * first(folder), DEEP @ [0.299, 0.587, 0.114], atol=0.05)


def test_16_bit_grey_with_alpha(folder):
    write_deep_png(folder / "1.png", np.dstack([DEEP[..., 0], np.full((6, 4), 65535)]))
    np.testing.assert_allclose(257 * first(folder), DEEP[..., 0], atol=0.05)


def test_16_bit_planes_are_not_misread(folder):
    tifffile.imwrite(
        folder / "1.tif", np.moveaxis(DEEP, 2, 0), photometric="rgb", planarconfig="separate"
    )
    with pytest.raises(InputError, match="separate planes"):
        first(folder)


@pytest.mark.parametrize("mode", ["RGBA", "LA"])
@pytest.mark.parametrize(("ink", "ground"), [(255, 0), (250, 0), (0, 255)])
def test_a_mark_held_in_alpha_survives(folder, mode, ink, ground):
    mark = PIXELS[..., 0] > 128
    pixels = np.dstack([np.full((6, 4, 3), ink), 255 * mark]).astype(np.uint8)
    Image.fromarray(pixels).convert(mode).save(folder / "1.png")
    np.testing.assert_array_equal(first(folder), np.where(mark, ink, ground))


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("exif", [True, False])
@pytest.mark.parametrize("compression", [None, "tiff_lzw"])
@pytest.mark.parametrize("pixels", [PIXELS, PIXELS[..., 0], DEEP[..., 0]])
def test_a_tiff_is_turned_as_a_png_is(folder, orientation, exif, compression, pixels):
    tags = Image.Exif()
    tags[ExifTags.Base.Orientation] = orientation
    Image.fromarray(pixels).save(folder / "1.png", exif=tags)
    expected = first(folder, exif=exif)
    assert expected.shape == ((4, 6) if exif and orientation > 4 else (6, 4))
    (folder / "1.png").unlink()
    Image.fromarray(pixels).save(folder / "1.tif", exif=tags, compression=compression)
    np.testing.assert_array_equal(first(folder, exif=exif), expected)


@pytest.mark.parametrize(
    ("tags", "shape"),
    [
        ([(274, 3, 1, b"\6"), (282, 2, 3, b"72")], (4, 6)),
        ([(274, 3, 1, b"\6"), (34665, 2, 3, b"no")], (4, 6)),
        ([(274, 2, 3, b"up")], (6, 4)),
        ([(274, 3, 1, b"\x63")], (6, 4)),
        ([(274, 3, 9999, b"\xff\xff")], (6, 4)),
    ],
)
@pytest.mark.parametrize("suffix", ["jpg", "png", "webp"])
def test_mistyped_tags_do_no_harm(folder, tags, shape, suffix):
    entries = b"".join(struct.pack("<HHI4s", *tag) for tag in tags)
    exif = b"Exif\0\0II*\0\x08\0\0\0" + struct.pack("<H", len(tags)) + entries + bytes(4)
    Image.fromarray(PIXELS).save(folder / f"1.{suffix}", exif=exif)
    assert first(folder).shape == shape


RAMP = np.arange(48, dtype=np.uint8).reshape(6, 8) * 5


@pytest.mark.parametrize("suffix", ["tga", "png"])
def test_an_unused_alpha_channel_hides_nothing(folder, suffix):
    Image.fromarray(np.dstack([RAMP] * 3 + [0 * RAMP])).save(folder / f"0.{suffix}")
    np.testing.assert_array_equal(first(folder), RAMP)


def test_a_16_bit_tiff_whose_zero_is_white(folder):
    tifffile.imwrite(folder / "0.tif", 257 * (255 - RAMP.astype("u2")), photometric="miniswhite")
    np.testing.assert_array_equal(first(folder), RAMP)


def test_a_lab_tiff_becomes_grey(folder):
    Image.fromarray(RAMP).convert("RGB").convert("LAB").save(folder / "0.tif")
    np.testing.assert_allclose(first(folder), RAMP, atol=2)


@pytest.mark.parametrize("n_pages", [1, 2])
def test_a_tiffs_thumbnails_are_not_frames(folder, n_pages):
    with tifffile.TiffWriter(folder / "0.tif") as file:
        for _ in range(n_pages):
            file.write(RAMP)
            file.write(RAMP[::2, ::2], subfiletype=1)
    np.testing.assert_array_equal(first(folder), np.squeeze([RAMP] * n_pages))
