"""The paper's covariances and its ADMM schedule, against dense algebra and Clarabel."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import logm
from sklearn.exceptions import ConvergenceWarning

from fastsets import DSRID
from fastsets._core.arrays import unit_rows
from tests.sets.dsrid.test_distances import SPACES, clarabel_distance, digit_sets

SETS, LABELS = digit_sets([24, 17, 30, 12, 20, 26]), [0, 1, 0, 1, 0, 1]
pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")


def logarithms(images, groups):
    covariances = [np.cov(images[groups == g].T, bias=True) for g in np.unique(groups)]
    return np.array([logm(C + 1e-3 * np.trace(C) * np.eye(len(C))).ravel() for C in covariances])


@pytest.mark.parametrize("space", ["spd", "fusion"])
@pytest.mark.parametrize("count", [1, 3])
def test_the_published_covariances_keep_their_trace(space, count):
    model = DSRID.as_published(space=space, n_substructures=count).fit(SETS[:4], LABELS[:4])
    model.enrol(SETS[4:5], LABELS[4:5])
    view = model.views_.index(("spd", count))
    for index in (0, 4):
        match = model.match(SETS[5], index, view=("spd", count))
        X, Y = logarithms(SETS[5], match.groups), logarithms(SETS[index], match.other_groups)
        expected = clarabel_distance(X, Y, np.arange(len(X)), np.arange(len(Y)), 1e-2)
        found = match.distance, model.view_distances(SETS[5:])[view, 0, index]
        assert_allclose(found, expected, rtol=3e-4)
    assert_allclose(model.distances_, model.view_distances(SETS[:5]), rtol=1e-3, atol=1e-2)


def test_a_set_without_spread_takes_the_median_trace():
    model = DSRID.as_published(space="spd", n_substructures=1).fit(SETS, LABELS)
    trace = np.median([np.trace(np.cov(images.T, bias=True)) for images in SETS])
    own = logarithms(SETS[0], np.zeros(len(SETS[0])))[0]
    expected = np.linalg.norm(own - np.log(1e-3 * trace) * np.eye(64).ravel())
    assert_allclose(model.view_distances([SETS[1][:1], SETS[1][[2] * 7]])[0, :, 0], expected)


def penalty(weights, groups):
    return np.bincount(groups) @ np.sqrt(np.bincount(groups, weights**2))


def printed_side(X, target, groups, alpha, a):
    """Algorithm 1, a line for each equation."""
    n, mu, sum_tau = len(X), 0.9, 0.0
    m, tau = np.zeros((2, n))
    while True:
        before = np.array([a, m])
        a = np.linalg.solve(X @ X.T + mu + mu * np.eye(n), X @ target + mu * m + tau + mu - sum_tau)
        t = a - tau / mu
        norms = np.sqrt(np.bincount(groups, t**2))
        m = t * np.maximum(1 - alpha * np.bincount(groups) / mu / norms, 0)[groups]
        tau, sum_tau, mu = tau + mu * (m - a), sum_tau + mu * (a.sum() - 1), min(1.1 * mu, 1e4)
        if max(np.abs(a - m).max(), np.abs([a, m] - before).max(), abs(a.sum() - 1)) < 1e-3:
            return a


@pytest.mark.parametrize(("alpha", "query_alpha"), [(1e-3, 1e-3), (1e-1, 1e-2)])
def test_the_schedule_takes_the_printed_steps_towards_the_optimum(alpha, query_alpha):
    options = {"alpha": alpha, "query_alpha": query_alpha, "solver": "paper"}
    model = DSRID.as_published(space="euclidean", **options).fit(SETS[:4], LABELS[:4])
    X, found = SETS[5], model.view_distances(SETS[5:])[0, 0]
    for index, Y in enumerate(SETS[:4]):
        match = model.match(X, index)
        a, b, previous = np.full(len(X), 1 / len(X)), np.full(len(Y), 1 / len(Y)), np.inf
        objectives = [np.finfo(float).max, 1e9]
        while np.abs(b - previous).max() >= 1e-3 and objectives[-1] < objectives[-2]:
            a = printed_side(X, b @ Y, match.groups, query_alpha, a)
            previous, b = b, printed_side(Y, a @ X, match.other_groups, alpha, b)
            penalties = query_alpha * penalty(a, match.groups)
            penalties += alpha * penalty(b, match.other_groups)
            objectives.append(np.sum((a @ X - b @ Y) ** 2) / 2 + penalties)
        assert_allclose([found[index], match.distance], np.linalg.norm(a @ X - b @ Y), rtol=1e-8)
        exact = clarabel_distance(X, Y, match.groups, match.other_groups, query_alpha, alpha)
        # Under a weak penalty, the schedule stops well before these hulls have come close.
        assert found[index] > exact if alpha < 0.1 else abs(found[index] / exact - 1) < 0.05


@pytest.mark.parametrize("space", SPACES)
def test_the_schedule_is_near_the_exact_solver_with_any_threads(space):
    sets = [*SETS[:5], unit_rows(SETS[5][:1])]
    exact, one, two = (
        DSRID.as_published(space=space, alpha=0.1, **options).fit(sets, LABELS).distances_
        for options in ({}, {"solver": "paper"}, {"solver": "paper", "n_jobs": 2})
    )
    assert_allclose(one, exact, rtol=0.05)
    assert_array_equal(one, two)


def test_two_spaces_give_the_mean_of_their_scores():
    both, *alone = (
        DSRID.as_published(space=space).fit(SETS[:4], LABELS[:4]).decision_function(SETS[4:])
        for space in (("spd", "euclidean"), "spd", "euclidean")
    )
    assert_allclose(both, np.mean(alone, axis=0), atol=1e-3)


def test_a_schedule_that_is_cut_short_warns():
    with pytest.warns(ConvergenceWarning):
        assert not DSRID("euclidean", solver="paper", max_iter=1).fit(SETS, LABELS).converged_
