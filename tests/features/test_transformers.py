import numpy as np
import pytest
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from skimage.exposure import equalize_hist
from skimage.feature import hog, local_binary_pattern
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

from fastsets.datasets import digit_sets
from fastsets.errors import InputError, TooLargeError
from fastsets.features import HOG, LBP, Equalize, Resize
from fastsets.features.lbp import pattern_bins
from fastsets.validation import readonly

pytestmark = pytest.mark.filterwarnings("ignore:Applying `local_binary_pattern`")
every_transformer = pytest.mark.parametrize(
    "transformer", [Resize((9, 11)), Equalize(), LBP(), HOG()], ids=lambda t: type(t).__name__
)


def draw(*shape, seed=0):
    return np.random.default_rng(seed).integers(0, 256, shape, dtype=np.uint8)


@given(*[st.integers(5, 50)] * 2, *[st.integers(1, 50)] * 2)
def test_resize_agrees_with_pillow(height, width, rows, columns):
    image = draw(height, width, 3)
    planes = [Image.fromarray(image[..., k].astype(np.float32)) for k in range(3)]
    expected = np.dstack([p.resize((columns, rows), Image.Resampling.BILINEAR) for p in planes])
    assert_allclose(Resize((rows, columns)).transform([image])[0], expected, atol=1e-3)
    grey = Resize((rows, columns)).transform([image[..., 0]])[0]
    assert_allclose(grey, expected[..., 0], atol=1e-3)


def test_resize_joins_sizes_and_grey_with_colour():
    images = [draw(30, 20), draw(12, 40, 3), np.full((17, 17), 0.1)]
    result = Resize(8).transform(images)
    assert result.shape == (3, 8, 8, 3)
    assert_allclose(result[0, ..., 2], Resize(8).transform(images[:1])[0])
    assert_array_equal(result[2], 0.1)
    luma = Resize((12, 40), grey=True).transform(images[1:2])[0]
    assert_allclose(luma, Image.fromarray(images[1]).convert("L"), atol=0.51)


@given(*[st.integers(1, 40)] * 3, st.sampled_from([(), (3,)]))
def test_bytes_and_floats_resize_alike(height, rows, columns, channels):
    images = draw(2, height, 19, *channels)
    images[1] = 255
    result = Resize((rows, columns)).transform(images)
    assert_array_equal(result, Resize((rows, columns)).transform(images.astype(float)))
    assert_array_equal(result[1], 255)


@pytest.mark.parametrize("last", [7, 7.5, -1, 256])
def test_equalize_ranks_any_values(last):
    images = draw(2, 5, 7).astype(float)
    images[-1, -1, -1] = last
    expected = [(image[..., None] >= image.ravel()).mean(axis=2) for image in images]
    assert_allclose(Equalize().transform(images), expected)


def test_equalize_agrees_with_scikit_image_at_any_brightness():
    images = draw(4, 15, 18) // 3
    expected = [equalize_hist(image) for image in images]
    assert_allclose(Equalize().transform(images), expected)
    assert_allclose(Equalize().transform(np.sqrt(images / 7.0) - 2), expected)


@pytest.mark.parametrize(("n_points", "radius"), [(8, 1), (24, 3), (12, 1.5), (32, 2), (3, 1)])
@pytest.mark.parametrize("method", ["uniform", "nri_uniform"])
def test_patterns_agree_with_scikit_image(n_points, radius, method):
    rng = np.random.default_rng(0)
    smooth = Resize((40, 33)).transform(rng.random((3, 6, 6)))
    images = smooth + 0.01 * rng.random(smooth.shape)  # Noise leaves no ties.
    margin = int(np.ceil(radius))
    expected = np.array([local_binary_pattern(i, n_points, radius, method) for i in images])
    bins = pattern_bins(readonly(images), n_points, radius, method == "uniform")
    assert_array_equal(bins, expected[:, margin:-margin, margin:-margin])


def test_lbp_is_the_root_of_block_histograms():
    image = np.random.default_rng(0).random((22, 26))
    bins = local_binary_pattern(image, 8, 1, "nri_uniform")[1:-1, 1:-1].astype(int)
    blocks = [block for band in np.split(bins, 4) for block in np.split(band, 4, axis=1)]
    expected = np.concatenate([np.bincount(b.ravel(), minlength=59) / b.size for b in blocks])
    assert_allclose(LBP().transform([image])[0], np.sqrt(expected))


@pytest.mark.parametrize(("gain", "offset"), [(1 / 255, 0), (1e-20, 0), (1, 1e9)])
def test_lbp_ties_survive_a_change_of_units(gain, offset):
    images = draw(3, 20, 20) // 100
    images[0] = 1
    assert_array_equal(LBP().transform(images * gain + offset), LBP().transform(images))


@pytest.mark.parametrize(("n_bins", "cell", "block"), [(9, 4, 2), (8, 5, 3), (1, 7, 1)])
def test_hog_agrees_with_scikit_image(n_bins, cell, block):
    images = draw(3, 23, 30) // 8
    images[0] = 5
    expected = [hog(image, n_bins, (cell, cell), (block, block)) for image in images]
    ours = HOG(n_orientations=n_bins, cell_size=cell, block_size=block).transform(images)
    assert_allclose(ours, expected, atol=1e-6)


@every_transformer
@pytest.mark.parametrize("channels", [(), (3,)], ids=["grey", "colour"])
def test_the_result_has_the_form_of_the_input(transformer, channels):
    images = draw(6, 16, 14, *channels)
    expected = transformer.fit_transform(images)
    assert len(expected) == 6
    for same in [list(images), images.tolist(), np.asfortranarray(images), images.astype(">f4")]:
        assert_allclose(transformer.transform(same), expected)
    ragged = [images[:1], images[1:4], images[4:]]
    regular = images.reshape(2, 3, *images.shape[1:])
    for sets in [ragged, np.array(ragged, dtype=object), regular, [images]]:
        result = transformer.transform(sets)
        assert isinstance(result, list)
        assert [len(s) for s in result] == [len(s) for s in sets]
        assert_allclose(np.concatenate(result), expected)


@every_transformer
def test_batches_and_threads_change_nothing(transformer):
    images = draw(70, 64, 64)
    threaded = clone(transformer).set_params(n_jobs=2).transform(images)
    assert_allclose(threaded, transformer.transform(list(images)))


def test_a_pipeline_of_sets():
    pipeline = make_pipeline(Resize(20), Equalize(), LBP())
    result = pipeline.fit([draw(2, 9, 9)]).transform([draw(4, 30, 31), draw(1, 25, 40, 3)])
    assert [s.shape for s in result] == [(4, 944), (1, 944)]


@every_transformer
@pytest.mark.parametrize(
    ("X", "message"),
    [
        ([], "empty"),
        ("photos", "sequence of images"),
        (np.ones((16, 16)), r"shape \(16, 16\)"),
        (np.ones((2, 16, 16, 4)), r"shape \(16, 16, 4\)"),
        ([np.ones((16, 16)), np.ones((2, 16, 16))], "mixes images and sets"),
        ([np.ones((2, 16, 16)), np.ones((0, 16, 16))], r"X\[1\] is empty"),
        ([np.ones((2, 16, 16)), np.full((2, 16, 16), np.nan)], r"X\[1\] contains NaN"),
    ],
)
def test_bad_input_is_named(transformer, X, message):
    with pytest.raises(ValueError, match=message):
        transformer.transform(X)


@pytest.mark.parametrize(
    ("transformer", "message"),
    [
        (LBP(33), "n_points .*33"),
        (LBP(radius=4), "too small for radius=4"),
        (LBP(blocks=7), "blocks="),
        (HOG(cell_size=5), "cell_size=5"),
        (Resize((1, 2, 3)), "shape must be"),
    ],
)
def test_unfit_parameters_are_named(transformer, message):
    with pytest.raises(ValueError, match=message):
        transformer.transform(draw(2, 8, 8))


def test_flattened_ragged_sets_are_refused():
    with pytest.raises(ValueError, match="do not flatten"):
        LBP().transform([draw(20, 400), draw(30, 400)])


def test_a_result_too_large_is_refused():
    with pytest.raises(TooLargeError, match="GB"):
        Resize(10**6).transform(draw(1, 8, 8))


@pytest.mark.parametrize("shape", [(20, 20), (20, 20, 3)])
def test_a_single_image_is_not_taken_for_a_stack_of_its_rows(shape):
    with pytest.raises(ValueError, match=r"single image; pass \[X\]"):
        Resize(8).transform(np.ones(shape))


@pytest.mark.parametrize("value", [np.nan, 1j, "a"])
def test_a_bad_image_in_a_list_is_named(value):
    with pytest.raises(ValueError, match=r"X\[1\]"):
        Resize(8).transform([np.ones((9, 9)), np.full((9, 9), value), np.ones((9, 9))])


@every_transformer
def test_flattened_sets_are_refused_and_a_bare_set_gives_its_own_rows(transformer):
    sets = [images.repeat(2, axis=1).repeat(2, axis=2) for images in digit_sets(n_classes=2).X]
    flat = [images.reshape(len(images), -1) for images in sets]
    for X in (flat, flat[:1], np.stack([rows[:14] for rows in flat])):
        with pytest.raises(InputError, match="flattened image"):
            transformer.transform(X)
    assert_array_equal(transformer.transform(sets[0]), transformer.transform(sets)[0])


def test_wide_pictures_and_patterns_are_not_taken_for_flattened_sets():
    rng = np.random.default_rng(0)
    strips = [np.hstack(images[:12]) for images in digit_sets(n_classes=2).X]
    stripes = np.sin(np.arange(400) * np.pi / 10) + rng.normal(0, 0.1, (5, 20, 400))
    for images in (strips, stripes, rng.normal(size=(5, 20, 400)).cumsum(axis=2)):
        assert Resize(8).transform(images).shape == (len(images), 8, 8)
