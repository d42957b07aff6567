"""The shortlist search of ``NearestSets`` against its exhaustive search."""

import copy
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from benchmarks.peers.race import Race, Rival
from benchmarks.workloads.search import clustered_sets
from fastsets import NearestSets, read_dataset
from fastsets._core.arrays import unit_rows
from fastsets.typing import Array, Floats, Ints

N_SETS, N_QUERIES = 100_000, 20


def patch_sets(data: Path, count: int) -> Array:
    """Return real float32 sets of 20 x 128: an 8 x 16 window through 20 views of an object."""
    objects = np.stack(list(read_dataset(data / "sets" / "eth80_32.npz").X), dtype=np.float32)
    windows = sliding_window_view(objects, (20, 8, 16), axis=(1, 2, 3))[:, ::10]
    chosen = np.random.default_rng(0).permutation(np.prod(windows.shape[:4]))[:count]
    return unit_rows(windows[np.unravel_index(chosen, windows.shape[:4])].reshape(count, 20, 128))


def _search_races(name: str, sets: Array, space: str) -> Iterator[Race]:
    queries, gallery = sets[:N_QUERIES], sets[N_QUERIES:]
    models: dict[str, NearestSets] = {}
    exact: list[Floats] = []

    def search(algorithm: str) -> tuple[Floats, Ints]:
        if not models:  # In the untimed first call, so that a skipped race costs nothing.
            models["shortlist"] = NearestSets(space, algorithm="shortlist").fit(gallery)
            models["brute"] = copy.copy(models["shortlist"]).set_params(algorithm="brute")
            exact.append(models["brute"].kneighbors(queries)[0])
        return models[algorithm].kneighbors(queries)

    yield Race(
        f"Five nearest of {len(gallery):,} {name} sets of 20 x 128, {space}",
        partial(search, "shortlist"),
        {"exhaustive search": Rival(partial(search, "brute"))},
        lambda found: f"recall {np.mean(found[0] <= exact[0][:, -1:] * 1.0002):.2f}",
        repeats=1,
    )
    models.clear()


def races(data: Path) -> Iterator[Race]:
    """Yield a race for each kind of set and each space."""
    for name, draw in ("clustered", clustered_sets), ("patch", partial(patch_sets, data)):
        sets = draw(N_SETS + N_QUERIES)
        for space in ("euclidean", "spd", "grassmann"):
            yield from _search_races(name, sets, space)
