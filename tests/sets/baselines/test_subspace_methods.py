"""DCC, MMD and MDA against their definitions, written out pair by pair."""

from itertools import combinations, pairwise
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import orth, polar, subspace_angles
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import cdist
from sklearn.neighbors import kneighbors_graph

from fastsets._core.arrays import offsets_of
from fastsets._core.stacks import Ragged
from fastsets.sets import DCC, MDA, MMD
from fastsets.sets.baselines import dcc
from fastsets.sets.baselines._descriptions.linear_patches import linear_patches, match_patches
from fastsets.sets.baselines._descriptions.subspaces import pooled_axes
from fastsets.sets.baselines._kernels.correlations import align_blocks
from fastsets.sets.baselines._kernels.linear_patches import geodesics
from fastsets.sets.baselines.dcc import canonical_scatters
from fastsets.sets.baselines.mda import graph_scatters
from fastsets.validation import readonly

SEEDS = st.integers(0, 2**16)


@given(SEEDS, st.integers(1, 6))
def test_aligned_blocks_are_polar_factors(seed, largest):
    rng = np.random.default_rng(seed)
    rows, columns = (offsets_of(rng.integers(0, largest + 1, 20)) for _ in range(2))
    cross = rng.uniform(-1, 1, (rows[-1], columns[-1]))
    turned = cross.copy()
    sums = align_blocks(turned, rows, columns, True)
    for i, j in np.ndindex(sums.shape):
        block = np.s_[rows[i] : rows[i + 1], columns[j] : columns[j + 1]]
        if cross[block].size:
            assert sums[i, j] == pytest.approx(np.linalg.norm(cross[block], "nuc"))
            assert_allclose(turned[block], polar(cross[block])[0], atol=1e-7)
        else:
            assert sums[i, j] == 0


def test_directions_at_right_angles_are_not_turned():
    cross, offsets = np.full((3, 3), 0.2), np.array([0, 3])
    assert align_blocks(cross, offsets, offsets, True).item() == pytest.approx(0.6)
    assert_allclose(cross, 1 / 3)


@given(SEEDS, st.integers(2, 15))
def test_canonical_scatters_sum_the_differences_of_canonical_vectors(seed, n):
    rng = np.random.default_rng(seed)
    bases = [orth(rng.normal(size=(9, 3))).T for _ in range(n)]
    labels, transform = rng.integers(3, size=n), rng.normal(size=(9, 7))
    expected = np.zeros((2, 9, 9))
    for i, j in combinations(range(n), 2):
        (Qi, Ri), (Qj, Rj) = (np.linalg.qr((bases[k] @ transform).T) for k in (i, j))
        A, _, Bt = np.linalg.svd(Qi.T @ Qj)
        E = bases[i].T @ np.linalg.solve(Ri, A) - bases[j].T @ np.linalg.solve(Rj, Bt.T)
        expected[int(labels[i] == labels[j])] += E @ E.T
    with mock.patch.object(dcc, "_SPAN", 5):
        assert_allclose(canonical_scatters(bases, labels, transform, None), expected, atol=1e-8)


def test_dcc_scores_are_sums_of_cosines_after_the_map():
    sets = np.random.default_rng(0).normal(size=(3, 4, 10))
    model = DCC.as_published(n_components=8).fit(sets, [0, 1, 2])
    mapped = [model.components_ @ X.T for X in sets]
    expected = [np.cos(subspace_angles(mapped[0], other)).sum() for other in mapped]
    assert_allclose(model.decision_function(sets[:1])[0], expected)


def test_dcc_learns_to_ignore_directions_that_vary_within_classes():
    rng = np.random.default_rng(0)
    signals = rng.normal(size=(4, 2, 30)) * (np.arange(30) >= 8)
    y = np.arange(64) % 4
    sets = [
        rng.normal(size=(6, 2)) @ (signals[label] + 6 * rng.normal(size=(2, 8)) @ np.eye(8, 30))
        for label in y
    ]
    plain, learned = (
        DCC.as_published(subspace_dim=2, n_rounds=n).fit(sets[:24], y[:24]).score(sets[24:], y[24:])
        for n in (0, 3)
    )
    assert plain < 0.8 < 0.9 < learned


def divide(images, *rule):
    return linear_patches(Ragged.pack([images]), *rule)[0].blocks()


@given(
    SEEDS,
    st.lists(st.integers(1, 60), min_size=1, max_size=3),
    st.integers(1, 8),
    st.integers(1, 6),
)
def test_patches_partition_each_set(seed, sizes, n_neighbors, least):
    rng = np.random.default_rng(seed)
    sets = [rng.normal(size=(n, 3))[rng.integers(n, size=n)] for n in sizes]
    patches, firsts = linear_patches(Ragged.pack(sets), n_neighbors, 1.05, least)
    for images, (first, last) in zip(sets, pairwise(firsts), strict=True):
        assert sorted(patches[first:last].rows.tolist()) == sorted(images.tolist())
        assert np.diff(patches[first:last].offsets).min() >= min(len(images), least)


@given(SEEDS, st.integers(1, 8))
def test_geodesics_agree_with_scipy(seed, n_neighbors):
    images = np.random.default_rng(seed).normal(size=(50, 2))
    images /= np.linalg.norm(images - images[0], axis=1).max()
    expected = shortest_path(kneighbors_graph(images, n_neighbors, mode="distance"), directed=False)
    _, paths = geodesics(readonly(images), n_neighbors)
    joined = np.isfinite(expected)
    assert_allclose(paths[joined], expected[joined], atol=1e-7)
    assert (paths[~joined] > paths[joined].max()).all()


def test_a_line_is_one_patch_and_a_circle_is_cut_into_arcs():
    angles = np.linspace(0, 2 * np.pi, 80, endpoint=False)
    assert len(divide(np.outer(angles, [1, 2]), 4, 1.01, 3)) == 1
    arcs = divide(np.c_[np.cos(angles), np.sin(angles)], 4, 1.03, 3)
    assert len(arcs) == 4
    steps = [np.round(np.arctan2(y, x) / angles[1]) % 80 for x, y in map(np.transpose, arcs)]
    assert all(len(np.setdiff1d((arc + 1) % 80, arc)) == 1 for arc in steps)


def test_distant_clusters_are_separate_patches():
    line = np.outer(np.arange(10.0), [1, 0])
    patches = divide(np.vstack([line, line[:7] + 100]), 3, 1.1, 2)
    assert sorted(sorted(patch[:, 0]) for patch in patches) == [[*range(10)], [*range(100, 107)]]


def test_matching_rules():
    distances = np.array([[4.0, 2, 7], [6, 8, 1], [3, 5, 9]])
    offsets = np.array([0, 2, 3])
    assert_array_equal(match_patches(distances, offsets, offsets, "closest"), [[2, 1], [3, 9]])
    assert_array_equal(match_patches(distances, offsets, offsets, "mean"), [[4, 4], [3, 9]])


@pytest.mark.parametrize("form", ["projection", "correlation"])
def test_mmd_of_single_patches(form):
    X, Y = (np.random.default_rng(n).normal(1, 1, (n, 15)) for n in (4, 6))
    angles = subspace_angles((X - X.mean(0)).T, (Y - Y.mean(0)).T)
    cosine = 1 - cdist([X.mean(0)], [Y.mean(0)], "cosine").item()
    expected = {
        "projection": [0, np.sqrt(1 - cosine**2 + np.mean(np.sin(angles) ** 2))],
        "correlation": [1, 0.5 / cosine + 0.5 / np.cos(angles).mean()],
    }
    found = MMD.as_published(energy=1.0, form=form).fit([X, Y], [0, 1]).distances([X])
    assert_allclose(found[0], expected[form], atol=1e-6)


@given(SEEDS, st.integers(1, 6))
def test_graph_scatters_sum_over_the_edges_between_images(seed, n_rivals):
    rng = np.random.default_rng(seed)
    patches = [rng.normal(size=(n, 3)) for n in rng.integers(1, 5, 7)]
    labels, means = np.arange(7) % 3, [patch.mean(axis=0) for patch in patches]

    def edges(first, second):
        differences = (first[:, None] - second).reshape(-1, 3)
        return differences.T @ differences

    joined = {
        frozenset((i, j))
        for i, order in enumerate(cdist(means, means).argsort())
        for j in order[labels[order] != labels[i]][:n_rivals]
    }
    separation = sum(edges(patches[i], patches[j]) for i, j in joined)
    compactness = sum(edges(patch, patch) / 2 for patch in patches)
    found = graph_scatters(Ragged.pack(patches), np.array(means), labels, n_rivals)
    assert_allclose(found, [separation, compactness], atol=1e-9)


@pytest.mark.parametrize("rule", [{}, {"metric": "euclidean", "matching": "closest"}], ids=str)
def test_mda_finds_a_quiet_direction_that_separates_classes(rule):
    rng = np.random.default_rng(0)
    y = np.arange(40) % 2
    sets = [rng.normal([label, 0, 0, 0], [0.05, 5, 5, 5], (8, 4)) for label in y]
    assert MDA(**rule).fit(sets[:10], y[:10]).score(sets[10:], y[10:]) == 1


@pytest.mark.parametrize("centre", [True, False])
@pytest.mark.parametrize("width", [4, 60])
def test_pooled_axes_agree_with_the_svd(centre, width):
    sets = [np.random.default_rng(n).normal(5, 1, (n, width)) for n in (1, 30, 7, 12)]
    images = np.vstack(sets)
    expected = np.linalg.svd(images - centre * images.mean(axis=0))[2][:3]
    found = pooled_axes(sets, most=3, centre=centre, n_jobs=2)
    assert_allclose(np.abs(found @ expected.T), np.eye(3), atol=1e-8)
