"""A set gets the same scores however the work is cut up."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from fastsets.sets import AHISD, CDL, CHISD, DARG, DCC, HERML, MDA, MMD, RNP, RSR, SANP


@pytest.mark.parametrize("width", [12, 70])
@pytest.mark.parametrize("kind", [AHISD, CHISD, SANP, RNP, DCC, MMD, MDA, RSR, CDL, HERML, DARG])
def test_scores_do_not_depend_on_threads_or_on_other_queries(kind, width):
    rng = np.random.default_rng(0)
    # Two sets of one image would be equal atoms to RSR, between which rounding decides.
    sets = [rng.normal(rng.normal(size=width), size=(n, width)) for n in rng.integers(2, 50, 70)]
    train, y, queries = sets[:35], np.arange(35) % 3, sets[35:]
    model = kind().fit(train, y)
    together = model.class_scores(queries)
    assert_array_equal(kind(n_jobs=2).fit(train, y).class_scores(queries), together)
    alone = np.vstack([model.class_scores([query]) for query in queries])
    assert_allclose(alone, together, atol=1e-6 * np.abs(together).max())
