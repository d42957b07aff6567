import numpy as np
import pytest
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture

from fastsets.kernels.mixture import fit_mixture
from fastsets.sets.substructures import mixture_groups, spectral_groups, subspace_groups

TRUTH = np.repeat([0, 1, 2], [8, 12, 10])


@pytest.mark.parametrize("split", [spectral_groups, mixture_groups])
def test_separate_clouds_are_found(split):
    rng = np.random.default_rng(0)
    images = rng.normal(size=(3, 50))[TRUTH] + rng.normal(0, 0.1, (30, 50))
    assert adjusted_rand_score(TRUTH, split(images, 3, 0)) == 1


def test_subspaces_through_the_origin_are_found():
    rng = np.random.default_rng(0)
    images = np.einsum("ik,ikd->id", rng.normal(size=(30, 3)), rng.normal(size=(3, 3, 50))[TRUTH])
    assert adjusted_rand_score(TRUTH, subspace_groups(images, 3, 0)) == 1


@given(
    st.sampled_from([spectral_groups, mixture_groups, subspace_groups]),
    st.lists(st.integers(0, 5), min_size=1, max_size=14),
    st.integers(1, 9),
)
def test_labels_have_no_gaps_and_keep_copies_together(split, picks, count):
    frames = np.random.default_rng(0).uniform(size=(6, 7)) * (np.arange(6) > 0)[:, None]
    labels = split(frames[picks], count, 0)
    assert set(labels) == set(range(labels.max() + 1))
    assert labels.max() < count
    assert len(set(zip(picks, labels, strict=True))) == len(set(picks))
    if split is mixture_groups and len(picks) > 1:
        assert np.bincount(labels).min() >= 2


def test_the_mixture_reaches_scikit_learns_fixed_point():
    rng = np.random.default_rng(0)
    points = np.vstack(
        [rng.normal(0, [1, 0.2], (60, 2)), rng.normal([1, 1.5], [0.2, 0.6], (40, 2))]
    )
    peer = GaussianMixture(2, reg_covar=0.01, tol=1e-12, max_iter=999, random_state=0).fit(points)
    expected = peer.predict_proba(points).T
    shares = np.array(0.8 * expected + 0.1, order="C")
    fit_mixture(points, shares, 0.01)
    assert_allclose(shares, expected, atol=0.05)
