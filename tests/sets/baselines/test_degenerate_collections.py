"""Collections in which every set is degenerate, beyond the shared hard inputs."""

import numpy as np
import pytest

from fastsets.sets import AHISD, CDL, CHISD, DARG, DCC, HERML, MDA, MMD, RNP, RSR, SANP

SETS = np.random.default_rng(0).normal(size=(4, 12, 5))
COLLECTIONS = {
    "black": 0 * SETS,
    "equal": SETS[[0, 0, 0, 0]],
    "single images": SETS[:, :1],
    "one feature": SETS[..., :1],
    "centred": SETS - SETS.mean(axis=1, keepdims=True),
    "tiny": 1e-100 * SETS,
    "huge": 1e100 * SETS,
    "mixed scales": SETS * np.array([1e-8, 1, 1e8, 0])[:, None, None],
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", COLLECTIONS)
@pytest.mark.parametrize("kind", [AHISD, CHISD, SANP, RNP, DCC, MMD, MDA, RSR, CDL, HERML, DARG])
@pytest.mark.parametrize("padding", [0, 25], ids=["long sets", "short sets"])
def test_scores_are_finite(kind, name, padding):
    sets = np.pad(COLLECTIONS[name], ((0, 0), (0, 0), (0, padding)))
    for y in ([0, 0, 1, 1], [0, 1, 2, 3]):
        assert np.isfinite(kind().fit(sets, y).decision_function([*sets, 0 * sets[0]])).all()


@pytest.mark.parametrize("width", [5, 30], ids=["long sets", "short sets"])
def test_rsr_scores_do_not_depend_on_how_equal_training_sets_are_ordered(width):
    sets = np.random.default_rng(1).normal(size=(6, 12, width))
    train, y, queries = sets[[0, 1, 2, 0, 3, 4]], np.array([0, 0, 1, 1, 2, 2]), sets[[0, 5]]
    scores = RSR().fit(train, y).decision_function(queries)
    backwards = RSR().fit(train[::-1], y[::-1])
    one_by_one = [backwards.decision_function([query])[0] for query in queries]
    np.testing.assert_allclose(one_by_one, scores, atol=1e-6)
    # Half of the shared set leaves a residual of (1 - 1/2)^2 in both of its classes.
    np.testing.assert_allclose(scores[0], [-0.25, -0.25, -1.0], atol=5e-3)
