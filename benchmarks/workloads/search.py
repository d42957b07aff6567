"""Workloads of the search for nearest sets."""

from collections.abc import Callable
from functools import partial

import numpy as np

from fastsets._core.arrays import unit_rows
from fastsets.sets.search import NearestSets
from fastsets.typing import Array


def clustered_sets(count: int, per_class: int = 50) -> Array:
    """Return float32 sets of 20 x 128; a class has its own centre and six ways of varying."""
    rng = np.random.default_rng(0)
    normal = partial(rng.standard_normal, dtype=np.float32)
    centres, axes = normal((count // per_class, 1, 128)), normal((count // per_class, 6, 128))
    sets = normal((count, 20, 128))
    for images, label in zip(sets, rng.integers(len(centres), size=count), strict=True):
        images += 2 * centres[label] + normal(128) + normal((20, 6)) @ axes[label] / 2
        images[:] = unit_rows(images)
    return sets


def _search(space: str, algorithm: str, size: str) -> Callable[[], object]:
    sets = clustered_sets(2000 if size == "large" else 600, 20)
    n_queries = 40 if algorithm == "shortlist" else 4
    model = NearestSets(space, algorithm=algorithm).fit(sets[n_queries:])
    return partial(model.kneighbors, sets[:n_queries])


def _preparation(size: str) -> Callable[[], object]:
    sets = clustered_sets(1000 if size == "large" else 300)
    return partial(NearestSets("grassmann", algorithm="shortlist").fit, sets)


WORKLOADS = {
    "exhaustive": partial(_search, "euclidean", "brute"),
    "euclidean_shortlist": partial(_search, "euclidean", "shortlist"),
    "spd_shortlist": partial(_search, "spd", "shortlist"),
    "grassmann_shortlist": partial(_search, "grassmann", "shortlist"),
    "preparation": _preparation,
}
