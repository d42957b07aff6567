import itertools
import os
import pickle
import subprocess
import sys

import numpy as np
import pytest
import scipy.linalg
from hypothesis import given, strategies as st
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline

from fastsets.errors import TooLargeError
from fastsets.features import volterra_design
from fastsets.features._kernels.volterra import LANES
from fastsets.features.volterra import VolterraFeatures

LABELS = np.array([2, 0, 1, 0, 2, 2, 3, 0, 2])


def random_images(shape, seed=0):
    return np.random.default_rng(seed).normal(1, 1, (len(LABELS), *shape))


def design_matrices(images, model):
    """Every patch's design matrices, ``(n_patches, n_images, n_pixels, n_columns)``."""
    tones = np.sign(images) * np.abs(images) ** model.gamma
    if model.normalize:
        tones /= np.sqrt(np.mean(tones**2, axis=(1, 2), keepdims=True))
    else:
        tones /= np.abs(tones).max()
    size = model.kernel_size
    padded = np.pad(tones, [(0, 0)] + 2 * [(size // 2, (size - 1) // 2)], mode="edge")
    rows = sliding_window_view(padded, (size, size), axis=(1, 2)).reshape(*images.shape, -1)
    if model.order == 2:
        a, b = np.triu_indices(size**2)
        rows = np.concatenate([rows, rows[..., a] * rows[..., b]], axis=-1)
    height, width = model.patch_shape_
    patches = [rows[:, top : top + height, left : left + width] for top, left in model.corners_]
    return np.reshape(patches, (len(patches), len(images), height * width, -1))


@given(
    shape=st.tuples(st.integers(2, 11), st.integers(2, 11)),
    order=st.sampled_from([1, 2]),
    patch_size=st.sampled_from([1, 3, 5, 8, 20]),
    stride=st.sampled_from([None, 3, 7]),
    kernel_size=st.sampled_from([3, 2, 1, 4]),
    n_kernels=st.integers(1, 5),
    gamma=st.sampled_from([0.5, 0.3, 1]),
    normalize=st.booleans(),
)
def test_kernels_and_features_match_the_sums_over_pairs(shape, **parameters):
    images = random_images(shape)
    model = VolterraFeatures(ridge=1e-3, **parameters).fit(images, LABELS)
    features = model.transform(images).reshape(len(images), len(model.corners_), -1)
    for patch, A in list(enumerate(design_matrices(images, model)))[-5:]:
        between, within = scatters = np.zeros((2, A.shape[2], A.shape[2]))
        for i, j in itertools.combinations(range(len(A)), 2):
            scatters[int(LABELS[i] == LABELS[j])] += (A[i] - A[j]).T @ (A[i] - A[j])
        within += 1e-3 * np.trace(within) / len(within) * np.eye(len(within))
        kernels = model.kernels_[patch]
        ratios = scipy.linalg.eigvalsh(between, within)[::-1][: model.n_kernels]
        assert_allclose(kernels @ within @ kernels.T, np.eye(len(ratios)), atol=1e-7)
        assert_allclose(kernels @ between @ kernels.T, np.diag(ratios), atol=1e-7 * ratios[0])
        responses = (kernels @ A.transpose(0, 2, 1)).reshape(len(A), -1)
        responses /= np.linalg.norm(responses, axis=1, keepdims=True)
        assert_allclose(features[:, patch], responses, atol=1e-9)


def test_the_last_patches_are_flush_with_the_border():
    model = VolterraFeatures().fit(random_images((16, 19)), LABELS)
    assert model.corners_.tolist() == [[r, c] for r in (0, 8) for c in (0, 8, 11)]


@pytest.mark.parametrize("normalize", [True, False])
@pytest.mark.parametrize("unit", [255, 1e-100, 1e100])
def test_the_unit_of_the_pixels_does_not_matter(normalize, unit):
    images, model = random_images((9, 9)), VolterraFeatures(normalize=normalize)
    expected = model.fit_transform(images, LABELS)
    assert_allclose(model.fit_transform(unit * images, LABELS), expected, atol=1e-8)


def test_black_and_constant_images():
    model = VolterraFeatures()
    assert not model.fit_transform(np.zeros((9, 8, 8)), LABELS).any()
    assert_allclose(np.linalg.norm(model.fit_transform(np.ones((9, 8, 8)), LABELS), axis=1), 1)


def test_threads_give_the_same_features():
    images = random_images((112, 92))
    expected = VolterraFeatures().fit_transform(images, LABELS)
    assert_array_equal(VolterraFeatures(n_jobs=2).fit_transform(images, LABELS), expected)


def test_it_serves_in_a_pipeline():
    images = random_images((8, 8))
    pipeline = make_pipeline(VolterraFeatures(), RidgeClassifier(alpha=1e-3))
    assert pipeline.fit(images, LABELS).score(images, LABELS) == 1


def test_mistakes_are_named():
    images = random_images((8, 8))
    with pytest.raises(NotFittedError):
        VolterraFeatures().transform(images)
    with pytest.raises(ValueError, match="class 'a' and all the others have one"):
        VolterraFeatures().fit(images[:2], ["a", "b"])
    with pytest.raises(ValueError, match=r"shape \(7, 8\).*\(8, 8\)"):
        VolterraFeatures().fit(images, LABELS).transform(images[:, 1:])
    with pytest.raises(TooLargeError, match="kernel_size=40"):
        VolterraFeatures(kernel_size=40).fit(images, LABELS)


def test_fit_transform_gives_what_fit_and_transform_do():
    images, y = np.random.default_rng(0).random((9, 19, 21)), np.arange(9) % 3
    expected = VolterraFeatures().fit(images, y).transform(images)
    np.testing.assert_array_equal(VolterraFeatures().fit_transform(images, y), expected)


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize("size", [1, 2, 3])
def test_tiles_read_only_inside_the_channels(order, size):
    design = volterra_design.design((5, 8), size, order)
    n_values = LANES * (4 + size) * (7 + size) * (1 + len(design.displacements))
    for *columns, start, _, stop in [*design.of_image.tiles, *design.of_class.tiles]:
        places = np.add.outer(columns, design.summed_rows[start:stop])
        assert 0 <= places.min() <= places.max() <= n_values - LANES


def test_a_model_moves_to_a_processor_with_other_vectors(tmp_path):
    images = random_images((17, 20))
    model = VolterraFeatures().fit(images, LABELS)
    (tmp_path / "job").write_bytes(pickle.dumps((model, images, LABELS)))
    script = (
        "import pickle, numpy as np; model, images, y = pickle.load(open('job', 'rb'));"
        "np.save('out', [model.transform(images), model.fit_transform(images, y)])"
    )
    generic = os.environ | {"NUMBA_CPU_NAME": "generic"}
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=generic, check=True)
    for features in np.load(tmp_path / "out.npy"):
        assert_allclose(features, model.transform(images), atol=1e-8)
