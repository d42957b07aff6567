import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from fastsets import DSRID, SetFusion, read_dataset
from fastsets.datasets import digit_sets
from fastsets.datasets.conditions import STANDARD_CONDITIONS, SetSplit

pytestmark = pytest.mark.parametrize("kind", [DSRID, SetFusion])


def draw(counts, seed=0):
    """Classes differ in their mean, and far more clearly in the directions of their variation."""
    shared, rng = np.random.default_rng(0), np.random.default_rng(seed + 1)
    means, axes = shared.normal(2, 1, (len(counts), 40)), shared.normal(size=(len(counts), 3, 40))
    y = np.repeat(np.arange(len(counts)), counts)
    noise = rng.normal(0, 0.1, (len(y), 12, 40)) + rng.normal(0, 0.4, (len(y), 1, 40))
    return list(means[y, None] + rng.normal(0, 0.3, (len(y), 12, 3)) @ axes[y] + noise), y


@pytest.mark.parametrize("name", [*STANDARD_CONDITIONS])
def test_no_condition_makes_easy_data_hard(kind, name):
    (train, y), (queries, truth) = draw([5] * 6), draw([5] * 6, seed=1)
    split = STANDARD_CONDITIONS[name](SetSplit(train, y, None, queries))
    model = kind().fit(split.train, split.labels)
    assert model.score(split.queries, truth) >= 0.95
    chances = model.predict_proba(split.queries)
    assert_allclose(chances.sum(axis=1), 1)
    assert_array_equal(chances.argmax(axis=1), model.predict(split.queries))


def test_constant_frames_change_nothing_and_get_no_weight(kind):
    (train, y), (queries, _) = draw([3] * 3), draw([1] * 3, seed=1)
    padded, padded_queries = (
        [np.insert(s, [0, 4], [[0], [9]], axis=0) for s in sets] for sets in (train, queries)
    )
    clean, model = kind().fit(train, y), kind().fit(padded, y)
    assert_allclose(model.class_scores(padded_queries), clean.class_scores(queries), atol=1e-6)
    match, expected = model.match(padded_queries[2]), clean.match(queries[2])
    assert y[match.index] == 2
    assert_allclose(match.weights, np.insert(expected.weights, [0, 4], 0))
    assert_allclose(match.other_weights, np.insert(expected.other_weights, [0, 4], 0))


def test_with_one_set_a_class_confidence_is_close_to_accuracy(kind):
    data, excess = digit_sets(), []
    for group in range(4):
        train, test = data.subset(data.groups == group), data.subset(data.groups >= 6)
        chances = kind().fit(train.X, train.y).predict_proba(test.X)
        is_right = np.unique(data.y)[chances.argmax(axis=1)] == test.y
        excess.append(chances.max(axis=1).mean() - is_right.mean())
    assert abs(np.mean(excess)) < 0.1


def test_sets_of_single_images_one_a_class(kind):
    (train, y), (queries, truth) = draw([1] * 4), draw([3] * 4, seed=1)
    assert kind().fit([s[:1] for s in train], y).score(queries, truth) == 1


@pytest.mark.parametrize("counts", [(1, 1), (1, 9)], ids=str)
@pytest.mark.parametrize("seed", range(3))
def test_covariances_of_mere_noise_do_not_decide_for_a_lone_set(kind, counts, seed):
    rng = np.random.default_rng(seed)
    y = np.r_[np.repeat([0, 1], counts), np.arange(12) % 2]
    centres = rng.random((2, 1, 100))[y] + rng.normal(0, 0.1, (len(y), 1, 100))
    sets = centres + rng.normal(0, 0.3, (len(y), 8, 100))
    assert kind().fit(sets[:-12], y[:-12]).score(sets[-12:], y[-12:]) == 1


def test_labels_that_mean_nothing_give_no_confidence(kind):
    sets = np.random.default_rng(0).normal(size=(120, 6, 20))
    model = kind().fit(sets[:80], np.arange(80) % 4)
    assert model.predict_proba(sets[80:]).max(axis=1).mean() < 0.45


def test_eth80_whole_and_from_one_image(kind, unfetched):
    data = read_dataset(unfetched("sets/eth80_20.npz"))
    train, test = data.subset(slice(0, None, 2)), data.subset(slice(1, None, 2))
    model = kind().fit(train.X, train.y)
    assert model.score(test.X, test.y) >= 0.9
    singles = [s[i : i + 1] for i in (3, 17, 31) for s in test.X]
    accuracy = model.score(singles, np.tile(test.y, 3))
    assert accuracy >= 0.68
    assert model.predict_proba(singles).max(axis=1).mean() == pytest.approx(accuracy, abs=0.12)
