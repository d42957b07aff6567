from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline

from fastsets import HOG, InputError, SetFusion, set_distances
from fastsets.datasets import digit_sets
from fastsets.sets.fusion.inputs import Whitener
from fastsets.sets.fusion.measures import Vote

DATA = digit_sets()
DATA = DATA.subset(np.isin(DATA.y, np.unique(DATA.y)[:4]))
RANKS = np.array([np.count_nonzero(DATA.y[:i] == label) for i, label in enumerate(DATA.y)])
TRAIN, TEST = DATA.subset(RANKS < 3), DATA.subset((RANKS >= 3) & (RANKS < 6))


def between_means(queries, sets):
    return cdist([q.mean(axis=0) for q in queries], [s.mean(axis=0) for s in sets])


@pytest.fixture(scope="module")
def reference():
    return SetFusion().fit(TRAIN.X, TRAIN.y).predict_proba(TEST.X)


@pytest.mark.parametrize(
    "change",
    [lambda s: s[::-1], lambda s: s * 1e-9, lambda s: s * 257.0],
    ids=["reversed", "tiny unit", "16 bits"],
)
def test_order_and_unit_do_not_matter(change, reference):
    model = SetFusion().fit([change(s) for s in TRAIN.X], TRAIN.y)
    assert_allclose(model.predict_proba([change(s) for s in TEST.X]), reference, atol=2e-3)


@pytest.mark.parametrize("shape", [(1, 1), (2, 2), (9, 3), (4, 4), (2, 2, 3)], ids=str)
def test_images_smaller_than_a_patch(shape):
    rng, y = np.random.default_rng(0), np.arange(18) % 3
    sets = rng.random((3, 1, *shape))[y] + rng.normal(0, 0.02, (18, 6, *shape))
    assert SetFusion().fit(list(sets[:9]), y[:9]).score(list(sets[9:]), y[9:]) == 1


def test_colours_of_equal_brightness_are_told_apart():
    rng, y = np.random.default_rng(0), np.arange(18) % 3
    sets = [rng.random((5, 10, 10, 3)) + 0.3 * np.eye(3)[label] for label in y]
    model = SetFusion().fit(sets[:9], y[:9])
    assert ("patches", "spd") in model.views_
    assert model.score(sets[9:], y[9:]) == 1


@pytest.mark.parametrize("units", [[1.0], [1e-3, 1e4], [1e-3, *[1e4] * 11]], ids=len)
def test_vectors_that_differ_in_the_size_of_one_small_feature(units):
    rng, y = np.random.default_rng(0), np.arange(30) % 3
    sets = [rng.normal(20, 1, (15, len(units))) + 4 * label * np.eye(len(units))[0] for label in y]
    sets = [images * units for images in sets]
    assert SetFusion().fit(sets[:12], y[:12]).score(sets[12:], y[12:]) == 1


def test_classes_that_all_vary_along_the_same_strong_directions():
    rng, y = np.random.default_rng(0), np.arange(80) % 20
    identities, directions = rng.normal(size=(20, 100)), rng.normal(size=(10, 100))
    poses = rng.normal(0, 2, (80, 1, 10)) + rng.normal(0, 1, (80, 8, 10))
    sets = identities[y, None] + poses @ directions + rng.normal(0, 0.3, (80, 8, 100))
    assert SetFusion().fit(sets[:40], y[:40]).score(sets[40:], y[40:]) >= 0.95


@pytest.mark.parametrize(
    "view",
    [
        (PCA(10), "vote"),
        (make_pipeline(HOG(), PCA(10)), "kernel"),
        ("raw", between_means),
        ("whitened", partial(set_distances, space="grassmann", n_substructures=2)),
    ],
)
def test_a_users_view(view):
    model = clone(SetFusion([view])).fit(TRAIN.X, TRAIN.y)
    assert model.score(TEST.X, TEST.y) >= 0.7  # Chance is 0.25.


def test_prediction_skips_a_useless_view():
    calls = []

    def constant(queries, sets):
        calls.append(len(queries))
        return np.ones((len(queries), len(sets)))

    model = SetFusion([("raw", constant), ("raw", between_means)]).fit(TRAIN.X, TRAIN.y)
    calls.clear()
    assert model.score(TEST.X, TEST.y) >= 0.9
    assert model.view_weights_.tolist() == [0, 1]
    assert not calls


@pytest.mark.parametrize(
    ("views", "message"),
    [
        ([("raw", "cosine")], "views must be .* pairs"),
        (("raw", "spd"), "views must be .* pairs"),
        ([(PCA, "spd")], "views must be .* pairs"),
        ([("patches", "spd")], "need sets of grey or colour images"),
        ([("raw", lambda a, b: np.ones((2, 2)))], r"must have shape \(12, 12\)"),
        ([("raw", lambda a, b: -between_means(a, b))], "must be distances"),
    ],
)
def test_a_bad_view_is_named(views, message):
    with pytest.raises(InputError, match=message):
        SetFusion(views).fit([s.reshape(len(s), -1) for s in TRAIN.X], TRAIN.y)


def test_groups_expose_a_view_that_only_knows_repeats():
    rng, y = np.random.default_rng(0), np.arange(48) // 3 % 4
    groups = np.arange(48) // 12
    takes = rng.normal(size=(16, 6)).repeat(3, axis=0)
    points = np.hstack([takes, np.eye(4)[y] + rng.normal(0, 0.3, (48, 4))])
    sets = points[:, None] + rng.normal(0, 0.01, (48, 3, 10))

    def on(columns):
        return lambda *sides: between_means(*([s[:, columns] for s in side] for side in sides))

    model = SetFusion([("standardised", on(slice(6))), ("standardised", on(slice(6, None)))])
    assert model.fit(sets, y).view_weights_[0] > 0.3
    assert model.fit(sets, y, groups=groups).view_weights_[0] < 0.15
    with pytest.raises(InputError, match="a group for each of 48 sets"):
        model.fit(sets, y, groups=groups[1:])


def test_enrolling_a_new_class_equals_refitting():
    old, new = (TRAIN.subset(rows) for rows in (TRAIN.y != TRAIN.y[0], TRAIN.y == TRAIN.y[0]))
    whole = SetFusion().fit([*old.X, *new.X], [*old.y, *new.y])
    model = SetFusion().fit(old.X, old.y).enrol(new.X, new.y)
    assert_array_equal(model.classes_, whole.classes_)
    assert_allclose(model.predict_proba(TEST.X), whole.predict_proba(TEST.X))


@pytest.mark.parametrize(("length", "width"), [(40, 30), (8, 600)], ids=["full", "low rank"])
def test_whitening_inverts_the_shrunk_covariance_within_sets(length, width):
    rng = np.random.default_rng(0)
    sets = rng.normal(size=(5, length, width)) * rng.random(width) + rng.normal(size=(5, 1, width))
    residuals = np.concatenate(sets - sets.mean(axis=1, keepdims=True))
    scatter = residuals.T @ residuals
    rows = sets[:, 0] - sets.mean(axis=(0, 1))
    shrunk = scatter + 0.3 * np.trace(scatter) / width * np.eye(width)
    products = rows @ np.linalg.solve(shrunk, rows.T)
    lengths = np.sqrt(np.diag(products))
    whitened = Whitener.fit(list(sets), rng).transform(sets[:, 0])
    assert_allclose(whitened @ whitened.T, products / np.outer(lengths, lengths), atol=1e-4)


def test_the_vote_measures_each_images_nearest_image():
    rng = np.random.default_rng(0)
    sets = [rng.normal(1e4, 1, (n, 7)) for n in (1, 5, 9, 2, 4)]
    expected = [
        [np.sqrt(cdist(q, s, "sqeuclidean").min(axis=1).mean()) for s in sets[:3]] for q in sets[3:]
    ]
    assert_allclose(Vote.fit(sets[:3], rng).distances(sets[3:], False, None), expected, rtol=1e-5)
