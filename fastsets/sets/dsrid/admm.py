"""The distances of all pairs of described sets, by ADMM on the inner products of their atoms.

BLAS forms the products a tile at a time. ``_kernels.pair_problem`` states the problem,
``_kernels.admm`` iterates, and ``_kernels.barrier`` finishes the pairs on which ADMM is slow.
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from fastsets._core.alignment import aligned_zeros
from fastsets._core.stacks import Ragged, inner_products
from fastsets._core.threads import chunks, thread_map
from fastsets._core.tiles import pair_matrix
from fastsets.base import warn_unconverged
from fastsets.geometry.lowrank import factor_products, product_costs, tile_products
from fastsets.sets.dsrid._kernels.admm import run_admm, workspace_shape
from fastsets.sets.dsrid._kernels.barrier import joint_problem, solve_by_barrier
from fastsets.sets.dsrid._kernels.embedding import mix_products
from fastsets.sets.dsrid._kernels.pair_problem import Hulls
from fastsets.sets.dsrid.rough import RoughProducts, suits_float32
from fastsets.sets.dsrid.views import Atoms, Description, Implied, View
from fastsets.typing import Floats
from fastsets.validation import require_memory

# With this many atoms a side, a tile of manifold products takes 8 MB.
_TILE_ATOMS = 1024
# A multiplication in mixing products costs about this many in a large BLAS product.
_MIX_COST = 1.5
# And one in making implied factors again, this many.
_UNMIX_COST = 3.0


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


def _direct_cost(*sides: Atoms) -> float:
    """Count the multiplications of comparing two sides by their own factors."""
    stacks, cost = [], 0.0
    for atoms in sides:
        assert atoms.factors and atoms.mixers  # noqa: PT018
        stacks.append(stack := atoms.factors)
        if isinstance(stack, Implied):
            shape = len(stack.rows), len(stack.centre)
            stacks[-1] = Ragged(np.broadcast_to(0.0, shape), stack.offsets)
            cost += _UNMIX_COST * atoms.mixers.rows.size * shape[1]
    return cost + min(product_costs(*stacks))


def _shared_views(left: Description, right: Description) -> list[View]:
    """Return the views that are best computed from one product of the two sides' images."""
    savings = {}
    for view, ours in left.views.items():
        theirs = right.views[view]
        if view.space == "euclidean":
            savings[view] = np.inf
        elif ours.mixers and theirs.mixers and ours.factors and theirs.factors:
            n_mixed = ours.mixers.rows.size * len(theirs.image_clusters.rows)
            n_mixed += len(ours.factors.rows) * theirs.mixers.rows.size
            savings[view] = _direct_cost(ours, theirs) - _MIX_COST * n_mixed
    shared = [view for view, saving in savings.items() if saving > 0]
    if not (shared and left.images and right.images):
        return []
    cost = len(left.images.rows) * right.images.rows.size
    return shared if sum(savings[view] for view in shared) > cost else []


@dataclass(frozen=True)
class PairSolver:
    """Solves the pair problems to a relative accuracy ``tol``, in at most ``max_iter`` iterations.

    With ``left_alpha``, :meth:`distances` gives the left sets that penalty in place of their own.
    """

    tol: float = 1e-4
    max_iter: int = 2000
    left_alpha: float | None = None

    def distances(self, left: Description, right: Description | None, n_jobs: int | None) -> Solved:
        """Solve all pairs in the views of ``left``; without ``right``, those of its own sets."""
        if self.left_alpha is not None:
            left, right = left.with_alpha(self.left_alpha), right or left
        sides = [left] if right is None else [left, right]
        n_left, n_right = len(left), len(sides[-1])
        require_memory(
            24 * len(left.views) * n_left * n_right, f"The distances of {n_left} by {n_right} sets"
        )
        solved: dict[View, Floats] = {}
        if shared := _shared_views(left, sides[-1]):
            chosen = [replace(s, views={view: s.views[view] for view in shared}) for s in sides]
            matrices = pair_matrix(self._shared_tile, *chosen, n_jobs=n_jobs)
            solved.update(zip(shared, matrices, strict=True))
        for view in left.views:
            if view not in solved:
                # These tiles are large, so the threads work inside them.
                tile, atoms = partial(self._manifold_tile, n_jobs), [s.atoms(view) for s in sides]
                solved[view] = pair_matrix(tile, *atoms, tile_rows=_TILE_ATOMS)
        distances, counts = zip(*(solved[view] for view in left.views), strict=True)
        return Solved(
            np.array(distances),
            int(max(max(signed.max(), -signed.min()) for signed in counts)),
            sum(int(np.count_nonzero(signed < 0)) for signed in counts),
        )

    def one_tile(self, left: Description, right: Description) -> Floats:
        """Return distances stacked on iteration counts, for a few sets that have one view."""
        (ours,), (theirs,) = left.views.values(), right.views.values()
        if ours.factors and theirs.factors:
            products = ours.with_traces(theirs, tile_products(ours.factors, theirs.factors))
            return self.solve(products, ours.hulls(), theirs.hulls())[0]
        return self._shared_tile(left, right, False)[0]

    def _shared_tile(self, left: Description, right: Description, diagonal: bool) -> Floats:
        """Solve a tile in all its views, from one product of the images."""
        assert left.images and right.images and left.lifts and right.lifts  # noqa: PT018
        # Mixers would magnify float32's rounding, and another solver would not watch it.
        if type(self) is PairSolver and not any(atoms.factors for atoms in left.views.values()):
            hulls = [(a.hulls(), right.views[view].hulls()) for view, a in left.views.items()]
            if all(map(suits_float32, (left.images, right.images), hulls[0], strict=True)):
                rough = RoughProducts(left.images, right.images, diagonal)
                return np.array([self._run(rough.products, *h, diagonal, rough)[0] for h in hulls])
        image_products = inner_products(left.images, right.images)
        solved = []
        for ours, theirs in zip(left.views.values(), right.views.values(), strict=True):
            products = image_products
            if ours.factors and theirs.factors:
                products = np.zeros((len(ours.factors), len(theirs.factors)))
                sides = ours.mixing(), left.lifts.rows, theirs.mixing(), right.lifts.rows
                mix_products(image_products, *sides, products)
                products = ours.with_traces(theirs, products)
            solved.append(self.solve(products, ours.hulls(), theirs.hulls(), diagonal)[0])
        return np.array(solved)

    def _manifold_tile(
        self, n_jobs: int | None, left: Atoms, right: Atoms, diagonal: bool
    ) -> Floats:
        """Solve a tile in one view, from the products of its own factors."""
        assert left.factors is not None
        products = factor_products(left.factors, None if diagonal else right.factors, n_jobs=n_jobs)
        products = left.with_traces(right, products)
        offsets, solved = left.offsets, np.zeros((2, len(left), len(right)))

        def solve_rows(run: slice) -> None:
            first = run.start if diagonal else 0
            band = products[offsets[run.start] : offsets[run.stop], offsets[first] :].copy()
            hulls = left.hulls(run), right.hulls(slice(first, None))
            solved[:, run, first:] = self.solve(band, *hulls, diagonal)[0]

        thread_map(solve_rows, chunks(len(left), 2**15 // products.shape[1]), n_jobs)
        return solved

    def solve(
        self, products: Floats, left: Hulls, right: Hulls, diagonal: bool = False
    ) -> tuple[Floats, Floats]:
        """Run ADMM on all pairs, given the inner products of their atoms.

        Returns distances stacked on iteration counts, ``(2, n_left, n_right)``, where a negative
        count marks a pair that did not converge; and, for a single pair, its weights ``(a, b)``.
        """
        return self._run(products, left, right, diagonal, None)

    def _run(
        self,
        products: Floats,
        left: Hulls,
        right: Hulls,
        diagonal: bool,
        rough: RoughProducts | None,
    ) -> tuple[Floats, Floats]:
        out = np.zeros((2, len(left.constants), len(right.constants)))
        noise = rough.noise if rough else np.zeros(out.shape[1:])
        weights, limits = np.empty(sum(products.shape)), (float(self.tol), int(self.max_iter))
        longest = int(max((s.offsets[1:] - s.offsets[:-1]).max() for s in (left, right)))
        work, pair = aligned_zeros(workspace_shape(longest), np.float32), -1
        admm_from = partial(run_admm, products, noise, left, right)
        # ADMM stops at each pair on which it is slow; the barrier solver finishes that one.
        while (pair := admm_from(pair + 1, diagonal, *limits, work, weights, out)) >= 0:
            i, j = divmod(pair, out.shape[2])
            if rough and noise[i, j]:  # First try again, on exact products.
                rough.refine(i, j)
                pair -= 1
                continue
            H, p, c, split, clusters, tau, scale = joint_problem(products, left, i, right, j)
            distance, steps, converged = solve_by_barrier(
                H, p, c, split, clusters, tau, weights, *limits
            )
            steps += out[1, i, j]
            out[:, i, j] = distance * scale**0.5, steps if converged else -steps
        return out, weights
