import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from scipy.special import softmax
from sklearn.linear_model import Ridge

from fastsets.sets.weighing.decisions import Decision, _bags, fit_decisions
from fastsets.sets.weighing.folds import make_folds
from fastsets.sets.weighing.frames import sample_images
from fastsets.sets.weighing.lengths import Ruler
from fastsets.sets.weighing.weights import learn_weights

LABELS = np.array([0, 1, 1, 1, 1, 1, 2, 2, 1, 2])


def test_the_linear_decision_is_a_balanced_ridge_of_the_points():
    points, queries = np.split(np.random.default_rng(0).normal(3, 2, (14, 5)), [10])
    (scorer,) = fit_decisions([Decision(0, "linear")], cdist(points, points), LABELS)
    ridge = Ridge(1.0).fit(points, np.eye(3)[LABELS], 1 / (3 * np.bincount(LABELS)[LABELS]))
    assert_allclose(scorer.scores(cdist(queries, points), LABELS), ridge.predict(queries) - 1 / 3)


def test_bags_are_balanced_and_cover_every_set():
    bags = _bags(LABELS, np.bincount(LABELS).min())
    assert all(sorted(LABELS[bag]) == [0, 1, 2] for bag in bags)
    assert set(np.concatenate(bags)) == set(range(10))


@pytest.mark.parametrize("n_groups", [2, 4, 12])
def test_folds_keep_groups_together(n_groups):
    rng = np.random.default_rng(n_groups)
    labels, groups = np.arange(120) % 5, np.arange(120) // 5 % n_groups
    folds = make_folds(labels, groups, rng.permutation(120), 0)
    assert sorted(np.concatenate([fold.held for fold in folds])) == list(range(120))
    for held, kept in folds:
        assert not set(groups[held]) & set(groups[kept])
        assert set(labels[kept]) == set(labels)


def test_a_class_of_one_set_stays_in_every_gallery():
    folds = make_folds(LABELS, None, np.arange(10), 0)
    assert len(folds) == 5
    assert all(0 in kept and not set(held) & set(kept) for held, kept in folds)
    assert make_folds(np.arange(4), None, np.arange(4), 0) == []


def test_weights_recover_the_logits_from_which_labels_were_drawn():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(3, 4000, 4)) * np.array([1, 100, 1])[:, None, None]
    chances = softmax(2 * scores[0] + 0.01 * scores[1] - scores[2] / 10, axis=1)
    labels = rng.multinomial(1, chances).argmax(axis=1)
    assert_allclose(np.divide(*learn_weights(scores, labels, 4000)), [2, 0.01, 0], rtol=0.08)


def test_repeats_count_once():
    rng = np.random.default_rng(0)
    sets = rng.normal(size=(4, 12, 200))
    ruler = Ruler.fit(sets, False, rng)
    repeated = sets[0][np.arange(30) % 3] + rng.normal(0, 0.01, (30, 200))
    assert ruler.length(repeated) == pytest.approx(3, rel=0.02)
    assert ruler.length(sets[0]) == pytest.approx(12, rel=0.05)


def test_noise_as_strong_as_the_usual_variation_is_not_counted():
    rng = np.random.default_rng(0)
    sets = rng.normal(size=(9, 12, 4)) @ rng.normal(size=(4, 500))
    ruler = Ruler.fit(sets[:8], False, rng)
    assert ruler.length(sets[8]) > 6
    assert ruler.length(rng.normal(0, sets.std(), (12, 500))) < 1.5


def test_a_sample_is_even_and_ignores_the_order_of_images():
    sets = np.split(np.random.default_rng(0).normal(size=(42, 3)), [2, 22])
    forward, backward = (
        sample_images([s[::step] for s in sets], 12, np.random.default_rng(1)) for step in (1, -1)
    )
    assert list(map(len, forward)) == [2, 5, 5]
    for images, first, second in zip(sets, forward, backward, strict=True):
        assert_array_equal(images[first], images[::-1][second])
