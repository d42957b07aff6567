"""Our additions: each can be switched off, and leaves alone the data that does not need it."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from fastsets.sets import AHISD, CDL, CHISD, DARG, DCC, HERML, MDA, MMD, RNP, RSR, SANP

ALL = [AHISD, CHISD, SANP, RNP, DCC, MMD, MDA, RSR, CDL, HERML, DARG]
SWITCHES = {"drop_constant", "by_images", "lift", "limit_rank", "protect_small", "break_ties"}
Y = np.arange(24) % 3


def ordinary(seed=0, width=60):
    """Sets whose classes differ in both mean and covariance."""
    means, axes = np.split(np.random.default_rng(9).normal(size=(3, 4, width)), [1], axis=1)
    rng = np.random.default_rng(seed)
    return means[Y] + rng.normal(size=(24, 12, 3)) @ axes[Y] + rng.normal(1, 0.3, (24, 12, width))


@pytest.mark.parametrize("kind", ALL)
def test_the_usual_form_has_no_safeguard_and_runs(kind):
    model = kind.as_published(n_jobs=2)
    assert model.n_jobs == 2
    assert not any(value for name, value in model.get_params().items() if name in SWITCHES)
    assert kind.as_published(drop_constant=True).drop_constant
    assert model.fit(ordinary(), Y).score(ordinary(1), Y) == 1


@pytest.mark.parametrize("kind", ALL)
def test_safeguards_leave_ordinary_data_alone(kind):
    off = dict.fromkeys(SWITCHES & set(kind().get_params()), False)
    found, expected = (
        m.fit(ordinary(), Y).class_scores(ordinary(1)) for m in (kind(), kind(**off))
    )
    assert_array_equal(found, expected)


@pytest.mark.parametrize("kind", [SANP, RSR, CDL, HERML, DARG])
def test_a_short_query_is_scored_by_its_nearest_images(kind):
    sets, query = ordinary(), ordinary(1)[0, :2]
    distances = np.array([cdist(query, X, "sqeuclidean").min(axis=1).mean() for X in sets])
    unit = sets.mean(axis=1).var(axis=0).sum() + np.median(sets.var(axis=1, ddof=1).sum(axis=1))
    expected = -distances.reshape(-1, 3).min(axis=0) / unit
    assert_allclose(kind().fit(sets, Y).class_scores([query])[0], expected)


@pytest.mark.parametrize("kind", [SANP, RNP, DCC, MMD])
def test_lifted_scores_do_not_depend_on_how_far_the_origin_is(kind):
    near, far = (kind().fit(ordinary() + t, Y).class_scores(ordinary(1) + t) for t in (1e2, -1e7))
    assert_allclose(far, near, atol=1e-5 * np.abs(near).max())


@pytest.mark.parametrize("kind", [CDL, RSR])
@pytest.mark.parametrize("drift", [0, 100])
def test_covariances_still_decide_where_means_say_nothing(kind, drift):
    rng, y = np.random.default_rng(0), np.arange(90) % 3
    scales = np.array([[1, 0.2, 0.2], [0.2, 1, 0.2], [1, 3, 6]])
    sets = rng.normal(size=(90, 30, 3)) * scales[y, None] + rng.normal(0, drift, (90, 1, 3))
    assert kind().fit(sets[:45], y[:45]).score(sets[45:], y[45:]) == 1


def test_hulls_that_meet_are_ranked_by_their_means():
    sets, query = [[[0], [10]], [[6], [12]]], [[[8], [11]]]
    assert_allclose(CHISD(break_ties=False).fit(sets, [0, 1]).distances(query), 0, atol=1e-6)
    assert CHISD().fit(sets, [0, 1]).predict(query) == 1


@pytest.mark.parametrize("kind", ALL)
def test_a_black_frame_with_faint_noise_is_left_out(kind):
    black = np.random.default_rng(0).normal(0, 0.01, (24, 1, 60))
    train, queries = (np.hstack([ordinary(seed), black]) for seed in (0, 1))
    expected = kind().fit(ordinary(), Y).class_scores(ordinary(1))
    assert_allclose(kind().fit(train, Y).class_scores(queries), expected, atol=1e-9)
