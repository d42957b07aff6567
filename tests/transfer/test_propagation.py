import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_moons
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import check_estimator

from fastsets import GSC, KATSC, SC, TSC, DomainPropagation
from fastsets.errors import InputError
from fastsets.transfer.graph import NeighborIndex, adjacency
from fastsets.transfer.walks import free_beliefs, smoothed

NAMES = np.array(list("dcbafe"))


def domain(sizes, seed, towards_first=0.0, aside=0.0):
    """Six classes, moved towards the first and along an axis that no class uses."""
    y = np.repeat(np.arange(6), sizes)
    X = np.eye(10)[y] + np.random.default_rng(seed).normal(0, 0.12, (len(y), 10))
    return X + towards_first * np.eye(10)[0] + aside * np.eye(10)[9], NAMES[y]


X, Y = domain(40, 0)


def test_scikit_learn_conventions():
    check_estimator(DomainPropagation(), on_skip=None)


def test_the_free_walk_solves_its_linear_system():
    rows = np.random.default_rng(0).normal(size=(90, 4))
    ballots = np.eye(3)[np.arange(60) % 3]
    graph = adjacency(NeighborIndex(rows).search_own(3))
    step = 0.9 * graph.toarray()[60:] / graph.sum(axis=1)[60:, None]
    nearest = np.linalg.norm(rows[60:, None] - rows[:60], axis=2).argsort()[:, :3]
    votes = np.average(ballots[nearest], axis=1, weights=[1, 1 / 2, 1 / 3])
    expected = np.linalg.solve(np.eye(30) - step[:, 60:], 0.1 * votes + step[:, :60] @ ballots)
    expected = 0.85 * expected + 0.15 * ballots[nearest[:, 0]]
    assert_allclose(free_beliefs(rows, ballots, graph, 3), expected, atol=1e-3)


def test_smoothing_solves_its_linear_system():
    rng = np.random.default_rng(0)
    graph = adjacency(NeighborIndex(rng.normal(size=(90, 4))).search_own(3))
    beliefs = rng.dirichlet(np.ones(3), 30)
    step = 0.7 * graph.toarray()[60:, 60:] / graph.sum(axis=1)[60:, None]
    expected = np.linalg.solve(np.eye(30) - step, (1 - step.sum(axis=1))[:, None] * beliefs)
    assert_allclose(smoothed(beliefs, graph), expected, atol=1e-3)


@pytest.mark.parametrize(
    "estimator", [None, SC(), GSC(), TSC(), LogisticRegression(), SVC()], ids=repr
)
def test_a_gap_that_defeats_the_nearest_neighbour_is_crossed(estimator):
    target, truth = domain(30, 1, towards_first=1.3, aside=1.0)
    assert KNeighborsClassifier(1).fit(X, Y).score(target, truth) < 0.6
    model = DomainPropagation(estimator).fit(X, Y, X_target=target)
    assert np.mean(model.transduction_ == truth) > 0.9
    assert model.score(*domain(10, 2, towards_first=1.3, aside=1.0)) > 0.9
    assert_allclose(model.label_distributions_.sum(axis=1), 1)


@pytest.mark.parametrize("aside", [0.0, 2.0])
@pytest.mark.parametrize(
    ("source_sizes", "sizes"),
    [
        (40, [120, 8, 8, 8, 8, 8]),
        (40, [0, 40, 0, 40, 0, 40]),
        (40, [0, 0, 60, 0, 0, 0]),
        (40, [6, 10, 16, 26, 42, 68]),
        ([100, 50, 25, 12, 8, 6], 30),
    ],
    ids=["dominant", "missing", "single", "long tail", "skewed source"],
)
def test_other_class_shares_are_followed(source_sizes, sizes, aside):
    target, truth = domain(sizes, 1, aside=aside)
    model = DomainPropagation().fit(*domain(source_sizes, 0), X_target=target)
    assert np.mean(model.transduction_ == truth) > 0.97
    assert_allclose(
        model.class_shares_, np.mean(truth[:, None] == model.classes_, axis=0), atol=0.1
    )


@pytest.mark.parametrize("kind", [DomainPropagation, KATSC])
def test_a_class_of_two_clusters_is_not_split_to_fill_a_missing_one(kind):
    rng, axes, y = np.random.default_rng(0), np.eye(10), np.arange(120) % 2
    source, target = rng.normal(0, 0.1, (2, 120, 10))
    target += axes[0] + 2.0 * axes[9] + np.outer(y, axes[5] + 0.2 * axes[1])
    assert not kind().fit(source + axes[y], y, X_target=target).transduction_.any()


@pytest.mark.parametrize("sizes", [[45, 6, 6, 6, 6, 6], [20, 20, 0, 0, 0, 0]], ids=str)
def test_other_shares_of_overlapping_classes_are_turned_to_profit(sizes):
    accuracies = []
    for seed in range(5):
        rng = np.random.default_rng(seed)
        y, truth = (np.repeat(np.arange(6), n) for n in (40, sizes))
        source, target = (np.eye(10)[c] + rng.normal(0, 0.45, (len(c), 10)) for c in (y, truth))
        found = [kind().fit(source, y, target).transduction_ for kind in (KATSC, GSC)]
        found.append(KNeighborsClassifier(1).fit(source, y).predict(target))
        accuracies.append(np.mean(np.equal(found, truth), axis=1))
    ours, *rivals = np.mean(accuracies, axis=0)
    assert ours > max(rivals) + 0.05


def test_classes_that_no_line_parts():
    (X, y), (target, truth) = (make_moons(n, noise=0.08, random_state=n) for n in (400, 60))
    assert_array_equal(DomainPropagation().fit(X, y, X_target=target).transduction_, truth)


@pytest.mark.parametrize("seed", range(3))
def test_order_and_unit_do_not_matter(seed):
    target, _ = domain(20, seed + 1, towards_first=0.6)
    first, second = (np.random.default_rng(seed).permutation(len(d)) for d in (X, target))
    plain = DomainPropagation().fit(X, Y, target)
    mixed = DomainPropagation().fit(X[first] * 2.0**80, Y[first], target[second] * 2.0**80)
    assert_allclose(mixed.label_distributions_, plain.label_distributions_[second], atol=1e-6)


def test_a_class_is_no_estimator():
    with pytest.raises(InputError, match="estimator must be"):
        DomainPropagation(GSC).fit(X, Y, X)
