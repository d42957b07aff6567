import numpy as np
import pytest
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.cluster import KMeans
from sklearn.datasets import load_digits, make_blobs
from sklearn.metrics import adjusted_rand_score

from fastsets.sets.dsrid._kernels.small_kmeans import cluster_points
from fastsets.solvers.kmeans import kmeans


def small_kmeans(X, n_clusters, random_state=0):
    draws = np.random.default_rng(random_state).random(n_clusters)
    labels = cluster_points(X.copy(), n_clusters, draws)
    return np.array([X[labels == c].mean(axis=0) for c in range(labels.max() + 1)]), labels


@pytest.mark.parametrize("cluster", [kmeans, small_kmeans])
@given(st.integers(1, 30), st.integers(1, 40), st.integers(1, 6), st.integers(0, 99))
def test_every_cluster_is_used_and_centred(cluster, n_distinct, n_clusters, width, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_distinct, width))[rng.integers(n_distinct, size=50)]
    centers, labels = cluster(X, n_clusters, random_state=seed)
    assert_array_equal(np.unique(labels), range(min(n_clusters, len(np.unique(X, axis=0)))))
    assert_allclose(centers, [X[labels == c].mean(axis=0) for c in range(len(centers))], atol=1e-12)


@given(st.integers(0, 99))
def test_small_problems_end_at_a_fixed_point(seed):
    X = np.random.default_rng(seed).normal(size=(40, 4))
    centers, labels = small_kmeans(X, 4, seed)
    assert_array_equal(labels, np.linalg.norm(X[:, None] - centers, axis=2).argmin(axis=1))


@pytest.mark.parametrize("n_clusters", [10, 100])
def test_inertia_is_within_one_percent_of_scikit_learns(n_clusters):
    X = load_digits().data
    results = [kmeans(X, n_clusters, random_state=seed) for seed in range(8)]
    ours = np.mean([np.sum((X - centers[labels]) ** 2) for centers, labels in results])
    theirs = np.mean([KMeans(n_clusters, random_state=seed).fit(X).inertia_ for seed in range(8)])
    assert ours <= 1.01 * theirs


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1, 1e9), (1e100, 0), (1e-100, 0)])
def test_separate_blobs_are_found_at_any_scale(scale, shift):
    X, y = make_blobs(3000, 8, centers=30, cluster_std=0.2, random_state=0)
    assert adjusted_rand_score(y, kmeans(X * scale + shift, 30)[1]) == 1


def test_clusters_too_tight_for_single_precision_are_found():
    X, y = make_blobs(
        600, 3, centers=np.r_[np.eye(3), np.eye(3) + 1e5], cluster_std=0.02, random_state=0
    )
    assert adjusted_rand_score(y, kmeans(X, 6)[1]) == 1


def test_the_seed_decides_the_result():
    X = np.random.default_rng(0).random((200, 5))
    first, again, other = (kmeans(X, 8, random_state=seed)[1] for seed in (1, 1, 2))
    assert_array_equal(first, again)
    assert not np.array_equal(first, other)


def test_bad_input_is_named():
    with pytest.raises(ValueError, match=r"n_clusters .* 0"):
        kmeans([[1.0]], 0)
    with pytest.raises(ValueError, match="NaN"):
        kmeans([[np.nan]], 1)
