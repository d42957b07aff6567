"""The exact search: every distance, a block at a time, keeping only the least."""

from typing import NamedTuple

import numpy as np

from fastsets._core.neighbors import nearest_columns
from fastsets._core.threads import even_chunks
from fastsets.sets.dsrid.admm import PairSolver
from fastsets.sets.dsrid.views import Description
from fastsets.typing import Floats, Ints

_BLOCK_PAIRS = 2**20
# For more neighbours than this, sorting is faster than insertion.
_MOST_INSERTED = 256


class Found(NamedTuple):
    """Neighbours ``(n_queries, count)``, nearest first, and the pairs solved to find them."""

    distances: Floats
    indices: Ints
    n_pairs: int
    n_unconverged: int


def search_all(
    solver: PairSolver, queries: Description, gallery: Description, count: int, n_jobs: int | None
) -> Found:
    """Return each query's ``count`` nearest sets; ties go to the earlier set."""
    distances, indices = np.empty((len(queries), 0)), np.empty((len(queries), 0), np.int64)
    n_unconverged = 0
    for block in even_chunks(len(gallery), max(count, _BLOCK_PAIRS // len(queries))):
        solved = solver.distances(queries, gallery[block], n_jobs)
        n_unconverged += solved.n_unconverged
        new = np.broadcast_to(np.arange(block.start, block.stop), solved.distances[0].shape)
        distances, indices = np.hstack([distances, solved.distances[0]]), np.hstack([indices, new])
        if count > _MOST_INSERTED:
            order = np.argsort(distances, kind="stable")[:, :count]
        else:
            order = nearest_columns(distances, min(count, distances.shape[1]))
        distances = np.take_along_axis(distances, order, 1)
        indices = np.take_along_axis(indices, order, 1)
    return Found(distances, indices, len(queries) * len(gallery), n_unconverged)
