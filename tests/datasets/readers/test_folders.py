import unicodedata

import numpy as np
import pytest
from hypothesis import given, strategies as st
from PIL import ExifTags, Image
from sklearn.neighbors import KNeighborsClassifier

from fastsets import load_model, save_model
from fastsets.datasets import load_dataset, read_dataset
from fastsets.datasets.readers.names import natural_key
from fastsets.errors import TooLargeError
from fastsets.models import train_model


def save(path, pixels=0, format="PNG", **options):
    """Write an image; a number stands for a flat 6x4 grey one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if np.isscalar(pixels):
        pixels = np.full((6, 4), pixels, np.uint8)
    image = pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)
    image.save(path, format, **options)


def test_sets_are_read_in_natural_order_without_masks_or_strays(tmp_path):
    for folder in ("cat/clip10", "cat/clip2", "dog/clip1"):
        for number in (10, 2, 1):
            save(tmp_path / folder / f"frame{number}.png", number)
        save(tmp_path / folder / "Masks" / "frame1.png", 255)
        (tmp_path / folder / "._frame1.png").write_text("resource fork")
        (tmp_path / folder / "Thumbs.db").write_text("stray")
    (tmp_path / "README").write_text("stray")
    save(tmp_path / "__MACOSX" / "cat" / "x.png")
    data = read_dataset(tmp_path)
    assert data.sample_names.tolist() == ["cat/clip2", "cat/clip10", "dog/clip1"]
    assert data.y.tolist() == ["cat", "cat", "dog"]
    assert [images[:, 0, 0].tolist() for images in data.X] == [[1, 2, 10]] * 3
    assert data.frame_names[1][2] == "cat/clip10/frame10.png"


def test_masks_are_skipped_in_a_class_but_maps_may_be_a_class(tmp_path):
    for name in ("maps/1.png", "maps/masks/1.png", "photos/1.png"):
        save(tmp_path / name)
    assert read_dataset(tmp_path).sample_names.tolist() == ["maps/1.png", "photos/1.png"]


@given(st.lists(st.integers(0, 10**6), unique=True))
def test_natural_order_is_numeric(numbers):
    names = sorted((f"F{number}.png" for number in numbers), key=natural_key)
    assert names == [f"F{number}.png" for number in sorted(numbers)]


def test_formats_sizes_and_modes_give_the_same_grey(tmp_path):
    save(tmp_path / "a/1.JPG", 100, "GIF")
    save(tmp_path / "a/2", 100, "PPM")
    save(tmp_path / "a/3.png", np.full((9, 9, 3), 100, np.uint8))
    save(tmp_path / "a/4.png", np.full((6, 4), 100 * 257, np.uint16))
    save(tmp_path / "a/5.pgm", np.full((6, 4), 100 * 257, np.uint16), "PPM")
    save(tmp_path / "a/6.tif", Image.new("CMYK", (4, 6), (155, 155, 155, 0)), "TIFF")
    save(tmp_path / "a/7.png", Image.new("RGBA", (4, 6), (100, 100, 100, 255)))
    np.testing.assert_allclose(read_dataset(tmp_path).X, np.full((7, 6, 4), 100))
    colour = read_dataset(tmp_path, colour=True, size=(2, 3))
    np.testing.assert_allclose(colour.X, np.full((7, 2, 3, 3), 100))


def test_a_dim_16_bit_image_keeps_its_detail(tmp_path):
    pixels = np.arange(24, dtype=np.uint16).reshape(6, 4)
    save(tmp_path / "a/1.png", pixels)
    np.testing.assert_allclose(257 * read_dataset(tmp_path).X[0], pixels, atol=1e-4)


def test_transparent_pixels_are_white(tmp_path):
    save(tmp_path / "a/1.png", Image.new("RGBA", (2, 2), (9, 9, 9, 0)))
    assert (read_dataset(tmp_path).X == 255).all()


def test_exif_rotation_is_honoured_unless_refused(tmp_path):
    upright = np.arange(24, dtype=np.uint8).reshape(6, 4)
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    save(tmp_path / "a/1.png", np.rot90(upright), exif=exif)
    np.testing.assert_array_equal(read_dataset(tmp_path).X[0], upright)
    np.testing.assert_array_equal(read_dataset(tmp_path, exif=False).X[0], np.rot90(upright))


def test_names_have_one_spelling(tmp_path):
    save(tmp_path / unicodedata.normalize("NFD", "Müller") / "脸.png")
    assert read_dataset(tmp_path).sample_names.tolist() == ["Müller/脸.png"]


def test_large_images_shrink_by_default(tmp_path):
    save(tmp_path / "a/1.jpg", np.zeros((1200, 600), np.uint8), "JPEG")
    assert read_dataset(tmp_path).item_shape == (64, 32)


@pytest.mark.parametrize("kept", [0, 10, 200])
def test_a_damaged_image_is_named(tmp_path, kept):
    save(tmp_path / "a/good.png")
    bad = tmp_path / "a/bad.png"
    save(bad, np.random.default_rng(0).integers(0, 255, (30, 30), np.uint8))
    bad.write_bytes(bad.read_bytes()[:kept])
    with pytest.raises(ValueError, match=r"bad\.png"):
        read_dataset(tmp_path)


def test_a_stack_of_pages_is_not_cut_to_its_first(tmp_path):
    save(tmp_path / "a/1.tif", 0, "TIFF", save_all=True, append_images=[Image.new("L", (4, 6))])
    assert read_dataset(tmp_path).X[0].shape == (2, 6, 4)
    with pytest.raises(ValueError, match="several pages"):
        read_dataset(tmp_path, kind="images")


@pytest.mark.parametrize("side", [9000, 100_000])
def test_too_many_pixels_are_refused_from_the_header(tmp_path, side):
    (tmp_path / "a").mkdir()
    (tmp_path / "a/huge.pgm").write_text(f"P5 {side} {side} 255 ")
    with pytest.raises(ValueError, match=r"huge\.pgm has over 80,000,000 pixels"):
        read_dataset(tmp_path)


def test_a_job_past_the_memory_is_refused(tmp_path):
    save(tmp_path / "a/1.png")
    with pytest.raises(TooLargeError, match="--size"):
        read_dataset(tmp_path, size=10**6)


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ([], "holds no images"),
        (["1.png"], "no folder for each class"),
        (["a/1.png", "b/s/1.png"], "different depths.*--ignore"),
        (["a/b/c/1.png"], "too deep"),
        (["a/b/1.png", "a/b/more/1.png"], "too deep.*--ignore"),
    ],
)
def test_other_layouts_are_explained(tmp_path, names, message):
    for name in names:
        save(tmp_path / name)
    with pytest.raises(ValueError, match=message):
        read_dataset(tmp_path)


def test_queries_need_no_class_folders(tmp_path):
    for name in ("train/a/s/1.png", "train/b/s/1.png", "query/x/1.png", "query/y/1.png"):
        save(tmp_path / name)
    sets = read_dataset(tmp_path / "train", size=3)
    queries = read_dataset(tmp_path / "query", like=sets)
    assert (queries.sample_names.tolist(), queries.item_shape) == (["x", "y"], (3, 3))
    assert not queries.is_labelled
    assert read_dataset(tmp_path / "query/x", like=sets).sample_names.tolist() == ["x"]
    images = read_dataset(tmp_path / "query")
    assert read_dataset(tmp_path / "query/x/1.png", like=images).X.shape == (1, 6, 4)


def test_original_folders(data_dir, unfetched):
    assert read_dataset(unfetched("samples/orl_faces")).describe().startswith("50 images")
    weather = read_dataset(data_dir / "samples/weather", colour=True)
    assert len(weather) == len(list(data_dir.glob("samples/weather/*/*")))
    objects = read_dataset(data_dir / "samples/ETH-80", size=32)
    assert objects.sample_names.tolist() == ["1/1", "1/2", "1/10", "2/1", "2/2", "2/10"]
    np.testing.assert_array_equal(objects.X[0][0], load_dataset("eth80", data_dir).X[0][0])


@pytest.mark.parametrize(
    ("image", "other", "message"),
    [
        ("a/1.png", "b/", "b holds no images.*--ignore b"),
        ("a/1.png", "b/1.xyz", "b holds no images that can be read, only 1.xyz"),
        ("a/s/1.png", "a/t/.DS_Store", "t holds no images"),
        ("a/s/1.png", "a/t.mp4", r"t\.mp4 cannot be read"),
        ("a/1.png", "a/t.mp4", r"t\.mp4 is a clip.*1\.png.*--ignore"),
        ("a/s/1.png", "a/s/t.mp4", r"t\.mp4 is a clip"),
        ("a/1.png", "a/2.HEIC", r"2\.HEIC looks like a sample.*--ignore '\*\.HEIC'"),
        ("a/1.png", "a/2.nii.gz", r"2\.nii\.gz looks like a sample"),
        ("a/1.png", "a/2.HIF", r"2\.HIF looks like a sample"),
        ("a/s/1.png", "a/s/2.dcm", r"2\.dcm looks like a sample"),
    ],
)
def test_no_sample_vanishes(tmp_path, image, other, message):
    save(tmp_path / image)
    (tmp_path / other).parent.mkdir(exist_ok=True)
    (tmp_path / other).mkdir() if other.endswith("/") else (tmp_path / other).touch()
    with pytest.raises(ValueError, match=message):
        read_dataset(tmp_path)


def test_no_query_vanishes(tmp_path):
    for name in ("train/a/s/1.png", "query/x/1.png"):
        save(tmp_path / name)
    (tmp_path / "query/y").mkdir()
    with pytest.raises(ValueError, match="y holds no images"):
        read_dataset(tmp_path / "query", like=read_dataset(tmp_path / "train"))


def test_sources_and_notes_beside_the_images_are_no_samples(tmp_path):
    save(tmp_path / "a/s/1.png")
    save(tmp_path / "a/s/2.png")
    (tmp_path / "a/s/boxes").mkdir()
    for name in ("demo.mp4", "a/s.avi", "a/s/video.mp4", "a/s/1.nef", "a/s/boxes/1.xml"):
        (tmp_path / name).touch()
    assert read_dataset(tmp_path).frame_names[0].tolist() == ["a/s/1.png", "a/s/2.png"]


def test_a_class_on_a_missing_drive_does_not_vanish(tmp_path):
    save(tmp_path / "a/1.png")
    (tmp_path / "b").symlink_to(tmp_path / "unmounted")
    with pytest.raises(ValueError, match="b leads nowhere"):
        read_dataset(tmp_path)


@pytest.mark.parametrize("name", ["1.ppm.bz2", "1.PGM.Z", ".1.jpg.icloud", "1.mxf"])
def test_a_wrapped_sample_does_not_vanish_unless_it_was_unpacked(tmp_path, name):
    save(tmp_path / "a/0.png")
    (tmp_path / "a" / name).write_bytes(b"\0")
    (tmp_path / "a/notes.txt.gz").write_bytes(b"\0")
    with pytest.raises(ValueError, match=f"{name} looks like a sample"):
        read_dataset(tmp_path)
    save(tmp_path / "a/1.png")
    assert len(read_dataset(tmp_path)) == 2


def test_a_dead_link_with_a_dot_in_its_name_does_not_vanish(tmp_path):
    save(tmp_path / "pug/0.png")
    (tmp_path / "st.bernard").symlink_to(tmp_path / "gone")
    with pytest.raises(ValueError, match="bernard leads nowhere"):
        read_dataset(tmp_path)


@pytest.mark.parametrize("name", ["c.zip", "c.tar.gz", "a/more.7z", "a/2.npy"])
def test_archives_and_arrays_are_not_passed_over(tmp_path, name):
    save(tmp_path / "a/1.png")
    save(tmp_path / "b/1.png")
    for harmless in ("a.zip", f"{tmp_path.name}.zip", "mean.npy", "a/1.npy"):
        (tmp_path / harmless).write_bytes(b"\0")
    assert len(read_dataset(tmp_path)) == 2
    (tmp_path / name).write_bytes(b"\0")
    with pytest.raises(ValueError, match=f"{name} .*--ignore"):
        read_dataset(tmp_path)


@pytest.mark.parametrize("level", ["", "set/"])
def test_floats_up_to_one_are_never_compared_with_bytes(tmp_path, level):
    for label in "ab":
        save(tmp_path / f"bytes/{label}/{level}1.png", 51)
        save(tmp_path / f"floats/{label}/{level}1.tif", np.full((6, 4), 0.2, "f4"), "TIFF")
    for train, query in ("bytes", "floats"), ("floats", "bytes"):
        like = read_dataset(tmp_path / train)
        np.testing.assert_allclose(read_dataset(tmp_path / query, like=like).X[0], like.X[0])
    save(tmp_path / f"floats/b/{level}2.png", 51)
    with pytest.raises(ValueError, match="one scale"):
        read_dataset(tmp_path / "floats")


@pytest.mark.parametrize("level", ["", "set/"])
def test_16_bit_images_and_floats_up_to_one_take_the_models_scale(tmp_path, level):
    for label, value in ("a", 100), ("b", 30000):  # The first is darker than 1 in 255.
        save(tmp_path / f"deep/{label}/{level}1.png", np.full((6, 4), value, "u2"))
        save(
            tmp_path / f"floats/{label}/{level}1.tif", np.full((6, 4), value / 65535, "f4"), "TIFF"
        )
    for train, query in ("deep", "floats"), ("floats", "deep"), ("deep", "deep"):
        like = read_dataset(tmp_path / train)
        save_model(train_model(like, KNeighborsClassifier(1)), tmp_path / "model")
        dark = load_model(tmp_path / "model").read(tmp_path / query / "a")
        np.testing.assert_allclose(dark.X[0], like.X[0], rtol=1e-5)


def test_one_image_as_a_set_has_its_own_name(tmp_path):
    for name in ("a/set/1.png", "b/set/1.png"):
        save(tmp_path / name)
    query = read_dataset(tmp_path / "a/set/1.png", like=read_dataset(tmp_path))
    assert query.sample_names.tolist() == ["1.png"]
