import pickle
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.neighbors import NearestNeighbors

from fastsets import InputError, NearestSets, set_distances
from fastsets._core.arrays import unit_rows
from fastsets.sets.search.shortlist import search_shortlists, suit_to_gallery

SPACES = ["euclidean", "spd", "grassmann"]
PROMISED = {"rtol": 2e-4, "atol": 1e-4}
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def noise(count, seed=0, width=24):
    rng = np.random.default_rng(seed)
    return [unit_rows(rng.normal(size=(n, width))) for n in rng.integers(2, 9, count)]


def clustered(count):
    rng = np.random.default_rng(0)
    axes = rng.normal(size=(count // 15, 4, 24))
    return [
        unit_rows(own[0] * 2 + rng.normal(size=(n, 3)) @ own[1:] + rng.normal(size=(n, 24)) / 4)
        for own, n in zip(rng.choice(axes, count), rng.integers(6, 10, count), strict=True)
    ]


@given(st.sampled_from(SPACES), st.integers(1, 3), st.integers(1, 12), st.integers(0, 99))
def test_neighbours_are_the_least_set_distances(space, n_substructures, count, seed):
    sets, options = noise(16, seed), {"space": space, "n_substructures": n_substructures}
    table = set_distances(sets[:4], sets[4:], **options)
    distances, indices = NearestSets(**options).fit(sets[4:]).kneighbors(sets[:4], count)
    assert_allclose(distances, np.sort(table)[:, :count], **PROMISED)
    assert_allclose(np.take_along_axis(table, indices, 1), distances, **PROMISED)


@pytest.mark.parametrize("algorithm", ["brute", "shortlist"])
@pytest.mark.parametrize("count", [3, 299])
def test_sets_of_one_image_give_scikit_learns_answer(algorithm, count, monkeypatch):
    monkeypatch.setattr("fastsets.sets.search.exhaustive._BLOCK_PAIRS", 5000)
    monkeypatch.setattr("fastsets.sets.search.gallery._BATCH_IMAGES", 200)
    points = np.random.default_rng(0).normal(size=(310, 4))
    ours = NearestSets(n_neighbors=count, algorithm=algorithm).fit(points[10:, None])
    theirs = NearestNeighbors(n_neighbors=count).fit(points[10:])
    for sets, rows in (None, None), (points[:10, None], points[:10]):
        distances, indices = theirs.kneighbors(rows)
        assert_allclose(ours.kneighbors(sets)[0], distances)
        assert_array_equal(ours.kneighbors(sets, return_distance=False), indices)


@pytest.mark.parametrize("space", SPACES)
@pytest.mark.parametrize("algorithm", ["brute", "shortlist"])
@pytest.mark.parametrize("value", [0.0, 1.0])
def test_among_duplicates_no_set_is_its_own_neighbour(space, algorithm, value):
    model = NearestSets(space, algorithm=algorithm).fit(np.full((300, 2, 3), value))
    distances, indices = model.kneighbors(n_neighbors=2)
    assert_allclose(distances, 0, atol=1e-7)
    assert not (indices == np.arange(300)[:, None]).any()


@pytest.mark.parametrize("space", SPACES)
@pytest.mark.parametrize("n_substructures", [1, 2])
@pytest.mark.parametrize("draw", [clustered, noise])
def test_shortlists_find_the_neighbours_and_give_true_distances(space, n_substructures, draw):
    sets, options = draw(1230), {"space": space, "n_substructures": n_substructures}
    table = set_distances(sets[:30], sets[30:], **options)
    model = NearestSets(algorithm="shortlist", **options).fit(sets[30:])
    distances, indices = model.kneighbors(sets[:30])
    assert_allclose(np.take_along_axis(table, indices, 1), distances, **PROMISED)
    assert (np.diff(distances) >= 0).all()
    assert all(len(set(row)) == 5 for row in indices)
    assert np.mean(distances <= np.sort(table)[:, 4:5] * 1.0002) >= 0.95
    copy = pickle.loads(pickle.dumps(model)).set_params(n_jobs=2)
    assert_array_equal(copy.kneighbors(sets[:30]), (distances, indices))


def test_a_wide_set_is_found_although_its_mean_is_far():
    rng = np.random.default_rng(0)
    sets = rng.normal(size=(2010, 1, 16)) + 0.01 * rng.normal(size=(2010, 3, 16))
    queries, gallery = sets[:10], sets[10:]
    # A long segment that ends at each query.
    gallery[:10] = queries[:, :1] + np.arange(3)[:, None] * 2 * rng.normal(size=(10, 1, 16))
    model = NearestSets(algorithm="shortlist").fit(gallery)
    assert_array_equal(model.kneighbors(queries, 1)[1].ravel(), np.arange(10))


@pytest.mark.parametrize("space", ["spd", "grassmann"])
def test_sets_that_the_landmarks_miss_do_not_seem_near(space, monkeypatch):
    monkeypatch.setattr("fastsets.sets.search.sketches._MOST_COORDINATES", 32)
    rng = np.random.default_rng(0)
    sets = rng.normal(size=(400, 6, 40)) * rng.uniform(0.1, 1, (400, 6, 1)) ** 2
    sets[::2, 2:] = sets[::2, 1:2]  # Half of the sets have a low rank, and so short embeddings.
    model = NearestSets(space, algorithm="shortlist").fit(sets)
    estimates = model._sketches.estimates(model._gallery[:10])
    squares = set_distances(sets[:10], sets, space=space) ** 2
    # The projections alone correlate by 0.2.
    assert np.corrcoef(estimates, squares).diagonal(10).mean() > 0.7


def test_the_rest_counts_for_less_where_its_length_would_hide_the_neighbours():
    sets = clustered(900)
    model = NearestSets("spd", algorithm="shortlist").fit(sets)
    table = model._sketches.table.copy()
    table[:, -2] = np.random.default_rng(0).normal(0, 100, len(sets))
    noisy = replace(model._sketches, table=table, unshared=0.5)
    assert suit_to_gallery(noisy, model._solver, model._gallery, 0, None).unshared == 0


def test_an_spd_shortlist_grows_with_the_gallery(monkeypatch):
    monkeypatch.setattr("fastsets.sets.search.shortlist._LEAST_SPD_SHARE", 0.2)
    sets = clustered(600)
    model = NearestSets("spd", algorithm="shortlist").fit(sets)
    found = search_shortlists(
        model._sketches, model._solver, model._gallery[:1], model._gallery, 5, None
    )
    assert 120 <= found.n_pairs < 600


@pytest.mark.parametrize("scale", [1e-40, 1e40])
def test_shortlists_follow_shifts_and_scales(scale):
    sets = clustered(610)
    moved = [(images + 1e4) * scale for images in sets]
    model = NearestSets(algorithm="shortlist", alpha=1e-3 * scale**2).fit(moved[10:])
    expected = np.sort(set_distances(sets[:10], sets[10:]))[:, :5]
    assert_allclose(model.kneighbors(moved[:10])[0] / scale, expected, **PROMISED)


def test_by_default_one_shared_frame_is_found_in_a_large_gallery():
    sets = np.random.default_rng(0).normal(size=(6010, 12, 40))
    queries, gallery = sets[:10], sets[10:]
    gallery[:10, 0] = queries[:, 0] = 4 * queries[:, 0]
    distances, indices = NearestSets(alpha=1e-5).fit(gallery).kneighbors(queries, 1)
    assert_array_equal(indices.ravel(), np.arange(10))
    assert distances.max() < 0.01


def test_the_iteration_cap_gives_one_warning():
    with pytest.warns(ConvergenceWarning, match="of 12 problems") as caught:
        NearestSets(max_iter=1).fit(noise(6)).kneighbors(noise(2, 1))
    assert len(caught) == 1


def test_mistakes_are_named():
    with pytest.raises(NotFittedError):
        NearestSets().kneighbors(noise(1))
    with pytest.raises(InputError, match=r"algorithm .*'kd_tree'"):
        NearestSets(algorithm="kd_tree").fit(noise(5))
    model = NearestSets().fit(noise(5))
    for arguments, message in [
        ((), "n_neighbors is 5, but the gallery has only 4 other sets"),
        ((noise(1), 6), "only 5 sets"),
        ((noise(1), 0), "n_neighbors must be an integer"),
        ((noise(1, width=3),), "3 features, expected 24"),
        (([np.full((2, 24), np.nan, np.float32)],), "Set 0 of X contains NaN"),
        ((noise(1)[0],), "Set 0 of X must have shape"),
    ]:
        with pytest.raises(InputError, match=message):
            model.kneighbors(*arguments)
