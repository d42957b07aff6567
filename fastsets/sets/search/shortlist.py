"""The fast search: exact distances to sets in the order of their sketches, while that pays.

A query's list of candidates grows until its best few all lie in its first part. Where the
sketches say little, late candidates keep winning, and the search becomes exhaustive.
"""

from dataclasses import replace

import numpy as np

from fastsets._core.threads import chunks, thread_map
from fastsets.sets.dsrid.admm import PairSolver
from fastsets.sets.dsrid.views import Description
from fastsets.sets.search.exhaustive import Found, search_all
from fastsets.sets.search.sketches import LandmarkSketches, Sketches
from fastsets.typing import Array, Ints

# The list starts with _FIRST sets, and ends _MARGIN times as far as the last of its _WATCHED best.
_FIRST, _WATCHED, _MARGIN = 64, 10, 4
# SPD sketches miss the most, so there the list starts with at least this share of the gallery.
_LEAST_SPD_SHARE = 0.005
# Gathering more of the gallery than this for one query is slower than measuring it all in a batch.
_MOST_SHARE = 0.25
_STRIDE = 16
_BLOCK_ESTIMATES = 2**23
_TAKEN = 64  # This many candidates stay in cache between their copy and their product.
_N_PROBES = 12
# In order of preference.
_UNSHARED_PARTS = (0.5, 0.15, 0.04, 0.0)


def suit_to_gallery(
    sketches: Sketches, solver: PairSolver, gallery: Description, seed: int, n_jobs: int | None
) -> Sketches:
    """Choose the ``unshared`` part that lists a few gallery sets' true neighbours soonest.

    With far more classes than landmarks, the rest is nearly everything, and its length is noise
    that would drown the little that the landmarks see.
    """
    if not isinstance(sketches, LandmarkSketches) or _MOST_SHARE * len(gallery) < _FIRST:
        return sketches
    # The landmarks come from the other end of this order.
    probes = gallery.take(np.random.default_rng(seed).permutation(len(gallery))[-_N_PROBES:])
    neighbours = search_all(solver, probes, gallery, _WATCHED, n_jobs).indices

    def list_length(trial: LandmarkSketches) -> float:
        estimates = trial.estimates(probes)
        last = np.take_along_axis(estimates, neighbours, axis=1).max(axis=1, keepdims=True)
        return np.log(np.count_nonzero(estimates <= last, axis=1).clip(_FIRST // _MARGIN)).mean()

    return min((replace(sketches, unshared=part) for part in _UNSHARED_PARTS), key=list_length)


def _least(estimates: Array, count: int) -> Ints:
    """Return the places of the ``count`` least estimates, in order."""
    places = np.empty(0, np.int64)
    sample, rank = estimates[::_STRIDE], 2 * count // _STRIDE + 8
    if rank < len(sample):  # A bar from a sample spares most of the selection.
        places = np.flatnonzero(estimates <= np.partition(sample, rank)[rank])
    if len(places) < count:
        places = np.arange(len(estimates))
    return places[np.argsort(estimates[places], kind="stable")[:count]]


def _search_one(
    solver: PairSolver, query: Description, gallery: Description, count: int, estimates: Array
) -> Found | None:
    """Return a query's neighbours, or None if an exhaustive search would be as fast."""
    watched, distances, n_unconverged = max(count, _WATCHED), np.empty(0), 0
    (view,) = gallery.views
    share = _LEAST_SPD_SHARE if view.space == "spd" else 0
    wanted = max(_FIRST, _MARGIN * watched, int(share * len(gallery)))
    while len(distances) < wanted:
        if wanted > _MOST_SHARE * len(gallery):
            return None
        candidates = _least(estimates, wanted)
        new = candidates[len(distances) :]
        parts = [solver.one_tile(query, gallery.take(new[run])) for run in chunks(len(new), _TAKEN)]
        measured, iterations = np.concatenate(parts, axis=-1)[:, 0]
        distances = np.append(distances, measured)
        n_unconverged += int(np.count_nonzero(iterations < 0))
        best = np.lexsort((candidates, distances))[:watched]
        wanted = _MARGIN * (int(best.max()) + 1)
    best = best[None, :count]
    return Found(distances[best], candidates[best], len(distances), n_unconverged)


def search_shortlists(
    sketches: Sketches,
    solver: PairSolver,
    queries: Description,
    gallery: Description,
    count: int,
    n_jobs: int | None,
) -> Found:
    """Return the ``count`` nearest sets among each query's candidates."""

    def search_run(run: slice) -> list[Found | None]:
        rows = enumerate(sketches.estimates(queries[run]), run.start)
        return [_search_one(solver, queries[i : i + 1], gallery, count, row) for i, row in rows]

    runs = chunks(len(queries), min(64, _BLOCK_ESTIMATES // len(gallery)))
    results = [found for part in thread_map(search_run, runs, n_jobs) for found in part]
    parts = [([i], found) for i, found in enumerate(results) if found is not None]
    if left := [i for i, found in enumerate(results) if found is None]:
        parts.append(
            (left, search_all(solver, queries.take(np.array(left)), gallery, count, n_jobs))
        )
    distances, indices = np.empty((len(queries), count)), np.empty((len(queries), count), np.int64)
    for rows, found in parts:
        distances[rows], indices[rows] = found.distances, found.indices
    return Found(
        distances,
        indices,
        sum(found.n_pairs for _, found in parts),
        sum(found.n_unconverged for _, found in parts),
    )
