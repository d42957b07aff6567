import tracemalloc

import numpy as np
import pytest
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError

from fastsets.errors import InputError, TooLargeError
from fastsets.features import PatchFeatures, Resize

grey_and_colour = pytest.mark.parametrize("channels", [(), (3,)], ids=["grey", "colour"])


def draw(*shape, seed=0):
    return np.random.default_rng(seed).integers(0, 256, shape, dtype=np.uint8)


def assert_same_features(actual, expected):
    # The root magnifies the rounding of features near zero.
    assert_allclose(np.square(actual), np.square(expected), atol=1e-4, equal_nan=False)


def cell_members(count, n_cells):
    """The patches of each cell along one axis."""
    if count < n_cells:
        return [[((cell + 1) * count - 1) // n_cells] for cell in range(n_cells)]
    return np.split(np.arange(count), np.arange(1, n_cells) * count // n_cells)


def by_the_formula(model, image):
    height, width = model.patch_shape_[:2]
    tops = range(0, image.shape[0] - height + 1, model.stride)
    lefts = range(0, image.shape[1] - width + 1, model.stride)
    p = np.array([[image[y : y + height, x : x + width].ravel() for x in lefts] for y in tops])
    p = p / model.unit_
    q = (p - p.mean(axis=2, keepdims=True)) / np.sqrt(p.var(axis=2, keepdims=True) + 0.01)
    responses = np.abs((q - model.mean_) @ model.whitening_ @ model.atoms_.T)
    excess = np.maximum(responses - model.threshold, 0)
    rows, columns = map(cell_members, p.shape[:2], np.broadcast_to(model.grid, 2), strict=True)
    return np.sqrt([excess[np.ix_(r, c)].mean(axis=(0, 1)) for r in rows for c in columns]).ravel()


@given(
    size=st.tuples(st.integers(1, 24), st.integers(4, 24)),
    channels=st.sampled_from([(), (3,)]),
    n_atoms=st.integers(1, 35),
    patch_size=st.tuples(st.integers(1, 7), st.integers(1, 7)),
    stride=st.integers(1, 9),
    grid=st.tuples(st.integers(1, 5), st.integers(1, 5)),
    threshold=st.sampled_from([0, 0.5, 2]),
)
def test_features_follow_the_formula(size, channels, **parameters):
    images = draw(3, *size, *channels)
    model = PatchFeatures(**parameters).fit(images)
    assert_same_features(model.transform(images), [by_the_formula(model, i) for i in images])


@grey_and_colour
def test_a_large_image_follows_the_formula(channels):
    tile = draw(4, 4, *channels)
    image = np.tile(tile, (500, 500, 1)[: tile.ndim])
    model = PatchFeatures(8, patch_size=4, stride=4, grid=1).fit(draw(4, 20, 20, *channels))
    assert_allclose(model.transform([image])[0], by_the_formula(model, tile), rtol=2e-4)


def test_the_dictionary_is_of_whitened_patches():
    # Each image is one patch, and 32 are drawn for each atom: so all are drawn once.
    images = Resize(5).transform(draw(32 * 4, 2, 4))
    model = PatchFeatures(4).fit(images)
    p = images.reshape(len(images), -1)
    assert_allclose(model.unit_**2, p.var(axis=1).mean())
    q = (p - p.mean(axis=1)[:, None]) / np.sqrt(p.var(axis=1) + 0.01 * model.unit_**2)[:, None]
    assert_allclose(model.mean_, q.mean(axis=0), atol=1e-12)
    covariance = np.cov(q.T, bias=True) + 0.1 * np.eye(25)
    assert_allclose(model.whitening_ @ covariance @ model.whitening_, np.eye(25), atol=1e-10)
    assert_allclose(np.linalg.norm(model.atoms_, axis=1), 1)


@grey_and_colour
@pytest.mark.parametrize(
    ("gain", "offset"), [(1 / 255, 0), (257, 0), (1e-30, 0), (1e30, 0), (1 / 128, -1), (1, 1e9)]
)
@pytest.mark.parametrize("n_levels", [2, 256])
def test_the_unit_of_brightness_changes_nothing(channels, gain, offset, n_levels):
    images = draw(12, 14, 14, *channels) // (256 // n_levels)
    images[0] = 1
    expected = PatchFeatures(16).fit_transform(images)
    assert_same_features(PatchFeatures(16).fit_transform(images * float(gain) + offset), expected)


@grey_and_colour
def test_threads_and_the_order_of_frames_change_nothing(channels):
    sets = [draw(n, 64, 64, *channels, seed=n) for n in (40, 1, 35)]
    expected = PatchFeatures(16).fit_transform(sets)
    threaded = PatchFeatures(16, n_jobs=2).fit_transform(sets)
    backwards = PatchFeatures(16).fit_transform([frames[::-1] for frames in sets])
    assert_array_equal(np.vstack(threaded), np.vstack(expected))
    assert_array_equal(np.vstack([rows[::-1] for rows in backwards]), np.vstack(expected))


def test_sizes_and_colours_may_be_mixed():
    images = [draw(9, 30), draw(20, 5, 3), draw(12, 12)]
    model = PatchFeatures(8).fit(images)
    assert model.patch_shape_ == (6, 5, 3)
    coloured = [np.dstack([image] * 3) if image.ndim == 2 else image for image in images]
    expected = [by_the_formula(model, image) for image in coloured]
    assert_same_features(model.transform(images), expected)
    assert_same_features(model.transform(images[:1]), expected[:1])
    grey = PatchFeatures(8, patch_size=4).fit(images[:1])
    luma = images[1] @ [0.299, 0.587, 0.114]
    assert_same_features(grey.transform(images[1:2])[0], by_the_formula(grey, luma))


@pytest.mark.parametrize("images", [np.full((3, 9, 9), 0.1), draw(5, 1, 1)], ids=["flat", "dots"])
def test_images_without_texture_give_zeros(images):
    assert_array_equal(PatchFeatures(4).fit_transform(images), np.zeros((len(images), 16)))


def test_the_patches_are_never_all_held():
    images = draw(8, 200, 200)
    model = PatchFeatures(16, patch_size=12, stride=1)
    model.fit_transform(images[:1, :20, :20])
    tracemalloc.start()
    model.fit_transform(images)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 189**2 * 144 * 4 / 2  # Half the patches of one image, as float32.


def test_mistakes_are_named():
    images = draw(3, 9, 9)
    with pytest.raises(NotFittedError):
        PatchFeatures().transform(images)
    with pytest.raises(InputError, match=r"\(5, 9\) are smaller than the patches"):
        PatchFeatures(4).fit(images).transform(images[:, :5])
    with pytest.raises(InputError, match=r"X\[1\] contains NaN"):
        PatchFeatures(4).fit([images, np.full((2, 9, 9), np.nan)])
    with pytest.raises(InputError, match="stride"):
        PatchFeatures(stride=0).fit(images)
    with pytest.raises(TooLargeError):
        PatchFeatures(10**10).fit(images)
    with pytest.raises(TooLargeError, match="grid"):
        PatchFeatures(4, grid=10**6).fit_transform(images)
