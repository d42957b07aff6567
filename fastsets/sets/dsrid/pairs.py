"""The distances of all pairs of described sets, in each of DSRID's views."""

from functools import partial
from typing import NamedTuple

import numpy as np

from fastsets._core.stacks import inner_products
from fastsets._core.threads import chunks, thread_map
from fastsets._core.tiles import Collection, pair_matrix
from fastsets.base import warn_unconverged
from fastsets.geometry.lowrank import factor_products, product_costs
from fastsets.sets.dsrid._kernels.embedding import mix_products
from fastsets.sets.dsrid.hulls import PairSolver
from fastsets.sets.dsrid.views import Description, View
from fastsets.typing import Floats
from fastsets.validation import require_memory

# Small matrices this long keep a tile of manifold products at 8 MB.
_TILE_ATOMS = 1024
# A multiplication in mixing products costs about this many in a large BLAS product.
_MIX_COST = 1.5


class Solved(NamedTuple):
    """Distances ``(n_views, n_left, n_right)``, and how the solvers fared on them."""

    distances: Floats
    most_iterations: int
    n_unconverged: int


def warn_once(*parts: Solved) -> None:
    """Give one warning for all the distances that did not converge."""
    n_unconverged = sum(part.n_unconverged for part in parts)
    # A pair also stops short where rounding keeps it from reaching ``tol``.
    n_pairs = sum(part.distances.size for part in parts)
    warn_unconverged(n_unconverged, n_pairs, "raise max_iter or tol")


def _shared_views(left: Description, right: Description) -> list[View]:
    """Return the views that are best computed from one product of the two sides' images."""
    savings = {}
    for view, ours in left.views.items():
        theirs = right.views[view]
        if view.space == "euclidean":
            savings[view] = np.inf
        elif ours.mixers and theirs.mixers and ours.factors and theirs.factors:
            n_mixed = ours.mixers.rows.size * len(theirs.groups.rows)
            n_mixed += len(ours.factors.rows) * theirs.mixers.rows.size
            savings[view] = min(product_costs(ours.factors, theirs.factors)) - _MIX_COST * n_mixed
    shared = [view for view, saving in savings.items() if saving > 0]
    if not (shared and left.images and right.images):
        return []
    cost = len(left.images.rows) * right.images.rows.size
    return shared if sum(savings[view] for view in shared) > cost else []


def _shared_tile(solver: PairSolver, left: Collection, right: Collection, diagonal: bool) -> Floats:
    (images, lifts, *views), (other_images, other_lifts, *other_views) = left, right
    image_products = inner_products(images, other_images)
    solved = []
    for ours, theirs in zip(views, other_views, strict=True):
        products = image_products
        if ours.factors:
            products = np.zeros((len(ours.factors), len(theirs.factors)))
            mix_products(
                image_products,
                ours.arrays(),
                lifts.rows,
                theirs.arrays(),
                other_lifts.rows,
                products,
            )
        solved.append(solver.solve(products, ours.hulls, theirs.hulls, diagonal)[0])
    return np.array(solved)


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
) -> Solved:
    """Solve all pairs in the views of ``left``; without ``right``, those of its own sets."""
    sides = [left] if right is None else [left, right]
    n_left, n_right = len(left), len(sides[-1])
    require_memory(
        24 * len(left.views) * n_left * n_right, f"The distances of {n_left} by {n_right} sets"
    )
    solved: dict[View, Floats] = {}
    collections: list[Collection]
    if shared := _shared_views(left, sides[-1]):
        collections = [(s.images, s.lifts, *(s.views[view] for view in shared)) for s in sides]
        matrices = pair_matrix(partial(_shared_tile, solver), *collections, n_jobs=n_jobs)
        solved.update(zip(shared, matrices, strict=True))
    for view in left.views:
        if view not in solved:
            # These tiles are large, so the threads work inside them.
            collections = [(side.views[view].hulls.groups, side.views[view]) for side in sides]
            tile = partial(_manifold_tile, solver, n_jobs)
            solved[view] = pair_matrix(tile, *collections, tile_rows=_TILE_ATOMS)
    distances, counts = zip(*(solved[view] for view in left.views), strict=True)
    return Solved(
        np.array(distances),
        int(max(max(signed.max(), -signed.min()) for signed in counts)),
        sum(int(np.count_nonzero(signed < 0)) for signed in counts),
    )
