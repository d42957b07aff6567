import numpy as np
import pytest
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import pdist, squareform
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture
from sklearn.preprocessing import normalize

from fastsets._core.stacks import Ragged
from fastsets.sets.dsrid._kernels.small_kmeans import cluster_points
from fastsets.sets.dsrid._kernels.small_mixture import refine_small_mixture
from fastsets.sets.dsrid.clustering import find_substructures

TRUTH = np.repeat([0, 1, 2], [8, 12, 10])


def split(images, space, count):
    return find_substructures(Ragged.pack([images]), space, count, 0)


@pytest.mark.parametrize("space", ["euclidean", "spd"])
def test_separate_clouds_are_found(space):
    rng = np.random.default_rng(0)
    images = rng.normal(size=(3, 50))[TRUTH] + rng.normal(0, 0.1, (30, 50))
    assert adjusted_rand_score(TRUTH, split(images, space, 3)) == 1


def test_subspaces_through_the_origin_are_found():
    rng = np.random.default_rng(0)
    images = np.einsum("ik,ikd->id", rng.normal(size=(30, 3)), rng.normal(size=(3, 3, 50))[TRUTH])
    assert adjusted_rand_score(TRUTH, split(images, "grassmann", 3)) == 1


@given(
    st.sampled_from(["euclidean", "spd", "grassmann"]),
    st.lists(st.integers(0, 5), min_size=1, max_size=14),
    st.integers(1, 9),
)
def test_labels_have_no_gaps_and_keep_copies_together(space, picks, count):
    frames = np.random.default_rng(0).uniform(size=(6, 7)) * (np.arange(6) > 0)[:, None]
    labels = split(frames[picks], space, count)
    assert set(labels) == set(range(labels.max() + 1))
    assert labels.max() < count
    assert len(set(zip(picks, labels, strict=True))) == len(set(picks))
    if space == "spd" and len(picks) > 1:
        assert np.bincount(labels).min() >= 2


def test_spectral_clustering_follows_its_formula():
    rng = np.random.default_rng(0)
    sets = [rng.normal(size=(n, 9)) for n in (7, 12, 30, 61)]
    expected = []
    for images in sets:
        squared = pdist(images, "sqeuclidean")
        affinity = np.exp(-squareform(squared) / np.sort(squared)[len(squared) // 2])
        scale = affinity.sum(axis=1) ** -0.5
        vectors = np.linalg.eigh(scale[:, None] * affinity * scale)[1][:, -4:]
        points = np.ascontiguousarray(normalize(vectors))
        expected.append(cluster_points(points, 4, np.random.default_rng(5).random(4)))
    found = find_substructures(Ragged.pack(sets), "euclidean", 4, 5)
    assert_array_equal(found, np.concatenate(expected))


def test_the_mixture_reaches_scikit_learns_fixed_point():
    rng = np.random.default_rng(0)
    points = np.vstack(
        [rng.normal(0, [1, 0.2], (60, 2)), rng.normal([1, 1.5], [0.2, 0.6], (40, 2))]
    )
    peer = GaussianMixture(2, reg_covar=0.01, tol=1e-12, max_iter=999, random_state=0).fit(points)
    expected = peer.predict_proba(points).T
    shares = np.array(0.8 * expected + 0.1, order="C")
    refine_small_mixture(points, shares, 0.01)
    assert_allclose(shares, expected, atol=0.05)
