"""The distances of all pairs of described sets, in each of DSRID's views."""

from functools import partial

import numpy as np

from fastsets.base import warn_unconverged
from fastsets.geometry.lowrank import factor_products
from fastsets.geometry.tiles import Collection, inner_products, pair_matrix
from fastsets.kernels.runtime import chunks, thread_map
from fastsets.sets.hulls import PairSolver
from fastsets.sets.views import Description, View
from fastsets.typing import Floats

# Small matrices this long keep a tile of manifold products at 8 MB.
_TILE_ATOMS = 1024


def _euclidean_tile(
    solver: PairSolver, left: Collection, right: Collection, diagonal: bool
) -> Floats:
    products = inner_products(left[0], right[0])
    pairs = zip(left[1:], right[1:], strict=True)
    return np.array([solver.solve(products, *hulls, diagonal)[0] for hulls in pairs])


def _manifold_tile(
    solver: PairSolver, n_jobs: int | None, left: Collection, right: Collection, diagonal: bool
) -> Floats:
    ours, theirs = left[1], right[1]
    products = factor_products(ours.factors, None if diagonal else theirs.factors, n_jobs=n_jobs)
    offsets = ours.hulls.groups.offsets
    solved = np.zeros((2, len(ours.groups), len(theirs.groups)))

    def solve_rows(run: slice) -> None:
        first = run.start if diagonal else 0
        band = products[offsets[run.start] : offsets[run.stop], offsets[first] :].copy()
        solved[:, run, first:] = solver.solve(
            band, ours.hulls[run], theirs.hulls[first:], diagonal
        )[0]

    thread_map(solve_rows, chunks(solved.shape[1], 2**15 // products.shape[1]), n_jobs)
    return solved


def view_distances(
    left: Description, right: Description | None, solver: PairSolver, n_jobs: int | None
) -> Floats:
    """Return distances stacked on signed iteration counts, ``(2, n_views, n_left, n_right)``.

    The views are those of ``left``. Without ``right``, its sets are compared with each other.
    """
    sides = [left] if right is None else [left, right]
    solved: dict[View, Floats] = {}
    collections: list[Collection]
    if flat := [view for view in left.views if view.space == "euclidean"]:
        collections = [(side.images, *(side.views[view].hulls for view in flat)) for side in sides]
        matrices = pair_matrix(partial(_euclidean_tile, solver), *collections, n_jobs=n_jobs)
        solved.update(zip(flat, matrices, strict=True))
    for view in left.views:
        if view not in solved:
            # These tiles are large, so the threads work inside them.
            collections = [(side.views[view].hulls.groups, side.views[view]) for side in sides]
            tile = partial(_manifold_tile, solver, n_jobs)
            solved[view] = pair_matrix(tile, *collections, tile_rows=_TILE_ATOMS)
    return np.stack([solved[view] for view in left.views], axis=1)


def count_unconverged(iterations: Floats) -> None:
    """Warn once of all the distances whose iteration count is negative."""
    warn_unconverged(int(np.count_nonzero(iterations < 0)), iterations.size)
