"""The coefficients of one pair of sets."""

from dataclasses import dataclass, replace

import numpy as np

from fastsets._core.stacks import inner_products
from fastsets.base import warn_unconverged
from fastsets.geometry.lowrank import tile_products
from fastsets.sets.dsrid.hulls import PairSolver
from fastsets.sets.dsrid.views import Description, View
from fastsets.typing import Floats, Ints

# A substructure whose weights are this short is at zero, to the accuracy of a match.
_UNUSED = 1e-5


@dataclass(frozen=True)
class SetMatch:
    """The solution of one pair problem: which images and substructures came closest.

    Attributes
    ----------
    distance : float
    weights, other_weights : ndarray of shape (n_images,)
        Each image's coefficient; they sum to 1. On a manifold, the images of a substructure
        share its coefficient equally.
    groups, other_groups : ndarray of shape (n_images,)
        Each image's substructure, numbered from 0.
    view : View
        The space and the number of substructures.
    index : int or None
        The other set's place among the training sets, if it is one.
    """

    distance: float
    weights: Floats
    other_weights: Floats
    groups: Ints
    other_groups: Ints
    view: View
    index: int | None = None

    @property
    def group_weights(self) -> Floats:
        """The total weight of each substructure of the first set."""
        return np.bincount(self.groups, self.weights).astype(np.float64)

    @property
    def other_group_weights(self) -> Floats:
        """The total weight of each substructure of the other set."""
        return np.bincount(self.other_groups, self.other_weights).astype(np.float64)


def match_described(
    left: Description, right: Description, view: View, solver: PairSolver
) -> SetMatch:
    """Match two described sets. Weights need a finer solve than the distance does."""
    solver = replace(solver, tol=min(solver.tol, 1e-6))
    ours, theirs = left.views[view][:], right.views[view][:]
    if ours.factors and theirs.factors:
        products = tile_products(ours.factors, theirs.factors)
    else:
        assert left.images is not None
        assert right.images is not None
        products = inner_products(left.images, right.images)
    (distance, iterations), both = solver.solve(products, ours.hulls, theirs.hulls)
    warn_unconverged(int(iterations.item() < 0), 1)
    groups = [ours.groups.rows.copy(), theirs.groups.rows.copy()]
    weights = np.split(both, [len(products)])
    for side, labels in enumerate(groups):
        if view.space != "euclidean":
            weights[side] = (weights[side] / np.bincount(labels))[labels]
        weights[side] *= (np.bincount(labels, weights[side] ** 2) > _UNUSED**2)[labels]
        weights[side] /= weights[side].sum()
    return SetMatch(distance.item(), weights[0], weights[1], groups[0], groups[1], view)
