import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import GridSearchCV

from fastsets import DSRID, InputError, reuse_distances
from fastsets.sets.dsrid.admm import PairSolver

Y = np.arange(18) % 3
SETS = np.random.default_rng(0).normal(np.eye(20)[Y, None], 0.7, (18, 9, 20))
TRAIN, QUERIES = SETS[:12], SETS[12:]


@pytest.fixture
def solved(monkeypatch):
    """The number of distances in each call of the solver."""
    counts, distances = [], PairSolver.distances

    def counting(*arguments):
        found = distances(*arguments)
        counts.append(found.distances.size)
        return found

    monkeypatch.setattr(PairSolver, "distances", counting)
    return counts


def scores(sets=TRAIN, y=Y[:12], **parameters):
    return DSRID(**parameters).fit(sets, y).class_scores(QUERIES)


def test_a_search_over_ridge_solves_no_more_than_one_value(solved):
    with reuse_distances():
        GridSearchCV(DSRID("spd"), {"ridge": [1e-3]}, cv=3).fit(SETS, Y)
    once = sum(solved)
    solved.clear()
    with reuse_distances():
        GridSearchCV(DSRID("spd"), {"ridge": [1e-3, 1e-2, 1]}, cv=3).fit(SETS, Y)
    assert sum(solved) == once


@pytest.mark.parametrize(
    "change",
    [
        {"ridge": 1.0}, {"squared": False}, {"fusion": "mean"}, {"alpha": 0.3},
        {"query_alpha": 0.3}, {"subspace_dim": 2}, {"unit_trace": False}, {"normalize": False},
        {"random_state": 1}, {"solver": "paper"}, {"n_substructures": 2}, {"y": Y[:12] // 2},
        {"sets": TRAIN[::-1]}, {"sets": TRAIN[:, 1:]},
    ],
    ids=lambda change: next(iter(change)),
)  # fmt: skip
def test_an_earlier_fit_changes_no_result(change):
    expected = scores(**change)
    with reuse_distances():
        scores()
        assert_allclose(scores(**change), expected, atol=1e-6)


def test_arrays_changed_in_place_are_measured_again():
    sets = TRAIN.copy()
    with reuse_distances():
        model = DSRID().fit(sets, Y[:12])
        model.distances_[:] = model.view_distances(QUERIES)[:] = 0
        again = scores(sets)
        sets[0, 0] += 1
        changed = scores(sets)
    assert_allclose(again, scores(), atol=1e-6)
    assert_array_equal(changed, scores(sets))


def test_nothing_is_kept_past_the_limit_or_the_block(solved):
    with reuse_distances():
        scores(space="spd")
    once = sum(solved)
    scores(space="spd")
    with reuse_distances(max_bytes=100):
        scores(space="spd")
        scores(space="spd")
    assert sum(solved) == 4 * once
    with pytest.raises(InputError, match="max_bytes"), reuse_distances(-1):
        pass
