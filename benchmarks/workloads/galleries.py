"""Workloads of DSRID and SetFusion on many sets: blocks, grid searches and lean models."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from sklearn.model_selection import GridSearchCV

from fastsets._core.arrays import unit_rows
from fastsets.sets import DSRID, SetFusion, reuse_distances
from fastsets.typing import Array, Ints

RIDGES = np.logspace(-5, 2, 8).tolist()


def hard_sets(
    count: int, n_classes: int, shape: tuple[int, int] = (13, 128), signal: float = 1.0
) -> tuple[Array, Ints]:
    """Return float32 sets whose classes, which take turns, differ in centre and in how they vary.

    Classes come in families of five. Every set has its own offset, mostly along 16 directions that
    all share, so that neither the nearest set nor one view is enough.
    """
    normal = partial(np.random.default_rng(0).standard_normal, dtype=np.float32)
    (length, width), labels = shape, np.arange(count) % n_classes
    traits = normal((n_classes, 4, width)) + normal((n_classes, 4, width))[labels[:n_classes] // 5]
    shared, sets = normal((16, width)) / 4, normal((count, *shape))
    for images, (centre, *axes) in zip(sets, (signal * traits[k] for k in labels), strict=True):
        images += centre / 4 + normal((length, 3)) @ np.array(axes) / 5 + normal(width)
        images += (normal(16) + normal((length, 16))) @ shared
        images[:] = unit_rows(images)
    return sets, labels


def search_ridge(sets: Any, labels: Any, values: Sequence[float]) -> GridSearchCV:
    """Search as the manual shows, with three folds."""
    with reuse_distances():
        return GridSearchCV(DSRID(), {"ridge": values}, cv=3).fit(sets, labels)


def _search(size: str) -> Callable[[], object]:
    return partial(search_ridge, *hard_sets(60 if size == "large" else 18, 3), RIDGES[2:5])


def _blocks(kind: type, size: str) -> Callable[[], object]:
    return partial(kind(block_size=50).fit, *hard_sets(400 if size == "large" else 100, 5))


def _lean_queries(size: str) -> Callable[[], object]:
    """Single queries to a model that keeps no factors; the last is too long to do without them."""
    sets, labels = hard_sets(300, 5)
    model = DSRID(("spd", "grassmann"), n_substructures=1, fusion="mean").fit(sets, labels)
    queries = [*sets[: 40 if size == "large" else 4], np.vstack(sets[:6])]
    return lambda: [model.predict([query]) for query in queries]


WORKLOADS = {
    "ridge_search": _search,
    "dsrid_blocks": partial(_blocks, DSRID),
    "set_fusion_blocks": partial(_blocks, SetFusion),
    "lean_queries": _lean_queries,
}
