import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from fastsets import CDL, DSRID, MDA, RSR

SETS, LABELS = np.random.default_rng(0).normal(size=(6, 12, 5)), np.arange(6) % 3


@pytest.mark.parametrize(
    ("model", "name", "value"),
    [
        (DSRID(n_substructures=np.array([1, 2])), "squared", False),
        (CDL(), "form", "pls"),
        (RSR(), "unit_trace", False),
        (MDA(), "metric", "euclidean"),
    ],
)
def test_only_the_threads_may_change_after_fitting(model, name, value):
    expected = model.fit(SETS, LABELS).decision_function(SETS)
    model = pickle.loads(pickle.dumps(model)).set_params(n_jobs=2)
    assert_array_equal(model.decision_function(SETS), expected)
    with pytest.raises(ValueError, match=f"{name} was .* call fit again"):
        model.set_params(**{name: value}).predict(SETS)
    assert len(model.fit(SETS, LABELS).predict(SETS)) == len(SETS)
