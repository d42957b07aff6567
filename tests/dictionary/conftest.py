import numpy as np
import pytest

from fastsets._core.arrays import unit_rows


@pytest.fixture(scope="session", params=[8, 30, 70], ids=["narrow", "tall", "wide"])
def samples(request):
    """Unit rows in unequal classes, with fewer features than a class, than all rows, and more."""
    rng = np.random.default_rng(0)
    y = rng.permutation(np.repeat([0, 1, 2, 3], [9, 12, 14, 15]))
    centres = rng.normal(size=(4, request.param))
    return unit_rows(0.6 * centres[y] + rng.normal(size=(len(y), request.param))), y
