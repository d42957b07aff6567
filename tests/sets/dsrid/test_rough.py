import numpy as np
import pytest
from numpy.testing import assert_allclose

from fastsets import set_distances
from fastsets._core.arrays import unit_rows
from fastsets.sets.dsrid.rough import RoughProducts

RNG = np.random.default_rng(0)
PLAIN = unit_rows(RNG.normal(size=(16, 12, 4)) @ RNG.normal(size=(16, 4, 300)) + RNG.random(300))
FAINT = RNG.normal(size=PLAIN.shape) / 300**0.5
COLLECTIONS = {
    "plain": PLAIN + 0.1 * FAINT,
    "one near duplicate": np.concatenate([PLAIN, PLAIN[:1] + 1e-4 * FAINT[:1]]),
    "near duplicates": PLAIN[np.arange(16) % 2] + 1e-3 * FAINT,
    "two distant crowds": PLAIN + 1e3 * (np.arange(16) % 2)[:, None, None],
    "far from the origin": PLAIN + 1e6,
    "still clips": PLAIN[np.arange(16) % 3, :1] + 1e-3 * FAINT[:, [0] * 12],
    "flat frames": RNG.random((16, 1, 1)) / 17 + 1e-2 * FAINT,
    "one bright frame": PLAIN * np.where(np.arange(12) == 0, 1e3, 1)[:, None],
}


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("name", COLLECTIONS)
@pytest.mark.parametrize(("alpha", "scale"), [(1e-5, 1), (1e-3, 1), (0.1, 1e8), (1e-3, 1e-30)])
def test_float32_products_keep_the_tolerance(name, alpha, scale, monkeypatch):
    sets, options = COLLECTIONS[name] * scale, {"alpha": alpha * scale**2, "n_substructures": 2}
    found = set_distances(sets, **options)
    monkeypatch.setattr("fastsets.sets.dsrid.rough._LEAST_FEATURES", np.inf)
    assert_allclose(found / scale, set_distances(sets, **options) / scale, rtol=2e-4, atol=1e-4)


def test_only_the_near_duplicate_is_refined(monkeypatch):
    refined, refine = [], RoughProducts.refine
    monkeypatch.setattr(
        RoughProducts, "refine", lambda self, *pair: (refined.append(pair), refine(self, *pair))
    )
    sets = FAINT
    set_distances([*sets, sets[3] + 1e-5])
    assert refined == [(3, 16)]
