"""A model of many sets forgets what it can derive, and answers as if it had not."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose

from fastsets import DSRID
from fastsets.sets.dsrid import comparer, views

RNG, Y = np.random.default_rng(0), np.arange(24) % 3
SETS = [RNG.normal(np.eye(60)[label] + 0.3, 0.4, (5 + i % 7, 60)) for i, label in enumerate(Y)]
# The last two have no mixers: one is too long, and one has nearly equal images.
QUERIES = [SETS[0][:1], *SETS[20:], np.vstack(SETS[:6]), SETS[1][0] + 1e-6 * SETS[2]]


@pytest.mark.parametrize("options", [{}, {"unit_trace": False}, {"query_alpha": 0.1}])
def test_a_lean_model_answers_alike(monkeypatch, options):
    full = DSRID(**options).fit(SETS[:20], Y[:20])
    monkeypatch.setattr(views, "_LEAST_LEAN", 1)
    monkeypatch.setattr(comparer, "_LEAST_PACKED", 1)
    lean = pickle.loads(pickle.dumps(DSRID(**options).fit(SETS[:20], Y[:20])))
    assert isinstance(lean._galleries[0].description.views["spd", 1].factors, views.Implied)
    for batch in [QUERIES, *([query] for query in QUERIES)]:
        assert_allclose(lean.view_distances(batch), full.view_distances(batch), 2e-4, 1e-4)
    for view in full.views_:
        ours, theirs = (model.match(SETS[21], view=view) for model in (lean, full))
        assert ours.index == theirs.index
        assert_allclose(ours.weights, theirs.weights, atol=1e-4)
    assert_allclose(lean.distances_, full.distances_, rtol=1e-6)
    for sets in QUERIES[1:3], QUERIES[-2:]:
        ours, theirs = (model.enrol(sets, [0, 1]).distances_ for model in (lean, full))
        assert_allclose(ours, theirs, 2e-4, 1e-4)
