"""DSRID's distances between image sets, and the coefficients of one pair, as functions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fastsets._core.blas_limit import single_threaded_blas
from fastsets._core.stacks import inner_products
from fastsets.base import warn_unconverged
from fastsets.errors import InputError
from fastsets.geometry.lowrank import tile_products
from fastsets.parameters import (
    COUNT,
    NON_NEGATIVE,
    NONE,
    POSITIVE,
    check_parameters,
    draw_seed,
    one_of,
)
from fastsets.sets.dsrid.admm import PairSolver, warn_once
from fastsets.sets.dsrid.describer import Describer
from fastsets.sets.dsrid.views import SPACES, Description, View
from fastsets.typing import Bools, Floats, Ints, Seed
from fastsets.validation import SetLayout, check_sets

DISTANCE_RULES = {
    "space": one_of(*SPACES),
    "alpha": NON_NEGATIVE,
    "other_alpha": NON_NEGATIVE | NONE,
    "n_substructures": COUNT,
    "subspace_dim": COUNT,
    "tol": POSITIVE,
    "max_iter": COUNT,
}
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
    ours, theirs = left.atoms(view)[:], right.atoms(view)[:]
    if ours.factors and theirs.factors:
        products = ours.with_traces(theirs, tile_products(ours.factors, theirs.factors))
    else:
        assert left.images is not None
        assert right.images is not None
        products = inner_products(left.images, right.images)
    (distance, iterations), both = solver.solve(products, ours.hulls(), theirs.hulls())
    warn_unconverged(int(iterations.item() < 0), 1)
    clusters = [ours.image_clusters.rows.copy(), theirs.image_clusters.rows.copy()]
    weights = np.split(both, [len(products)])
    for side, own in enumerate(clusters):
        if view.space != "euclidean":
            weights[side] = (weights[side] / np.bincount(own))[own]
        weights[side] *= (np.bincount(own, weights[side] ** 2) > _UNUSED**2)[own]
        weights[side] /= weights[side].sum()
    return SetMatch(distance.item(), weights[0], weights[1], clusters[0], clusters[1], view)


def restore_blanks(match: SetMatch, kept: Bools, other_kept: Bools, index: int) -> SetMatch:
    """Name the training set of a match, and give the frames that were not kept a weight of zero."""
    fields: dict[str, Any] = {}
    for side, mask in ("", kept), ("other_", other_kept):
        for name in f"{side}weights", f"{side}groups":
            fields[name] = np.zeros(len(mask), getattr(match, name).dtype)
            fields[name][mask] = getattr(match, name)
    return replace(match, index=index, **fields)


def _check_clusters(arrays: Any, sets: Sequence[Floats], name: str) -> list[Ints] | None:
    if arrays is None:
        return None
    if not hasattr(arrays, "__len__") or len(arrays) != len(sets):
        raise InputError(f"{name} must hold one array of labels for each of the {len(sets)} sets.")
    checked = []
    for index, (given, images) in enumerate(zip(arrays, sets, strict=True)):
        clusters = np.asarray(given)
        if clusters.shape != (len(images),) or clusters.dtype.kind not in "iub":
            raise InputError(
                f"{name}[{index}] must be {len(images)} integers, one per image; got "
                f"{clusters.dtype} of shape {clusters.shape}."
            )
        checked.append(np.unique(clusters, return_inverse=True)[1])
    return checked


def _describe_sides(
    sets: Any, others: Any, groups: Any, other_groups: Any, **parameters: Any
) -> tuple[Description, Description | None]:
    """Validate the arguments; the second description is None for a symmetric problem."""
    check_parameters(DISTANCE_RULES, **parameters)
    layout = SetLayout()
    sets = check_sets(sets, "sets", layout)
    right = sets if others is None else check_sets(others, "others", layout)
    groups = _check_clusters(groups, sets, "groups")
    other_groups = _check_clusters(other_groups, right, "other_groups")
    view = View(parameters["space"], int(parameters["n_substructures"]))
    alpha, other_alpha, n_jobs = (parameters[name] for name in ("alpha", "other_alpha", "n_jobs"))
    other_alpha = alpha if other_alpha is None else other_alpha
    describer = Describer.around(
        right, parameters["subspace_dim"], draw_seed(parameters["random_state"])
    )
    left = describer.describe(sets, {view: alpha}, n_jobs, groups)
    if others is not None or other_groups is not None:
        return left, describer.describe(right, {view: other_alpha}, n_jobs, other_groups)
    return left, None if other_alpha == alpha else left.with_alpha(other_alpha)


@single_threaded_blas()
def set_distances(
    sets: Any,
    others: Any = None,
    *,
    space: str = "euclidean",
    alpha: float = 1e-3,
    other_alpha: float | None = None,
    n_substructures: int = 1,
    groups: Any = None,
    other_groups: Any = None,
    subspace_dim: int = 5,
    tol: float = PairSolver.tol,
    max_iter: int = PairSolver.max_iter,
    n_jobs: int | None = None,
    random_state: Seed = 0,
) -> Floats:
    """Return the DSRID distance of every pair of image sets, on the data as given.

    With the atoms of two sets in the rows of ``X`` and ``Y``, the distance is ``|a X - b Y|`` at::

        min  |a X - b Y|^2 / 2 + alpha sum_g n_g |a_g| + other_alpha sum_h n_h |b_h|
        with sum(a) = sum(b) = 1

    From "Double sparse regularizations for image set distance learning" (DSRID).

    Parameters
    ----------
    sets, others : sequences of arrays, (n_images, n_features) or (n_images, height, width)
        Lengths may differ. Without ``others``, the sets are compared with each other.
    space : {"euclidean", "spd", "grassmann"}
        Euclidean atoms are the images, and ``g`` runs over substructures of ``n_g`` images.
        Otherwise each substructure is an atom with ``n_g = 1``: ``log(C / trace C + 1e-3 I)`` for
        its covariance ``C``, or the projector on its leading singular vectors. With one
        substructure these give the log-Euclidean distance and ``|U U' - V V'|_F``.
    alpha, other_alpha : float
        The penalties on ``sets`` and on ``others``; the second defaults to the first.
    n_substructures : int
        The most substructures that clustering finds in a set.
    groups, other_groups : sequences of integer arrays, optional
        Each image's substructure, in place of clustering.
    subspace_dim : int
        The most dimensions of a Grassmann subspace.
    tol : float
        The relative accuracy sought in a distance.
    max_iter : int
        The cap on each solver's iterations for one pair.
    n_jobs : int, optional
        Threads: None is one and -1 is all. The result does not depend on it.
    random_state : int, RandomState or None
        Seeds the clustering.

    Returns
    -------
    ndarray of shape (len(sets), len(others))

    Examples
    --------
    >>> two_segments = [[[0, 0], [2, 0]], [[0, 3], [2, 3]]]
    >>> set_distances(two_segments).round(3)
    array([[0., 3.],
           [3., 0.]])
    """
    left, right = _describe_sides(
        sets, others, groups, other_groups, space=space, alpha=alpha, other_alpha=other_alpha,
        n_substructures=n_substructures, subspace_dim=subspace_dim, tol=tol, max_iter=max_iter,
        n_jobs=n_jobs, random_state=random_state,
    )  # fmt: skip
    solved = PairSolver(tol, max_iter).distances(left, right, n_jobs)
    warn_once(solved)
    return solved.distances[0]


@single_threaded_blas()
def match_sets(
    images: Any,
    other_images: Any,
    *,
    space: str = "euclidean",
    alpha: float = 1e-3,
    other_alpha: float | None = None,
    n_substructures: int = 1,
    groups: Any = None,
    other_groups: Any = None,
    subspace_dim: int = 5,
    random_state: Seed = 0,
) -> SetMatch:
    """Solve the problem of :func:`set_distances` for two sets and return its coefficients.

    ``groups`` and ``other_groups`` are single arrays here. The distance is unique, but where the
    sets overlap the weights need not be.

    Examples
    --------
    >>> match_sets([[0, 0], [4, 0]], [[1, 2]], alpha=0).weights.round(2)
    array([0.75, 0.25])
    """
    left, right = _describe_sides(
        [images], [other_images], *(None if g is None else [g] for g in (groups, other_groups)),
        space=space, alpha=alpha, other_alpha=other_alpha, n_substructures=n_substructures,
        subspace_dim=subspace_dim, n_jobs=None, random_state=random_state,
    )  # fmt: skip
    assert right is not None
    return match_described(left, right, View(space, n_substructures), PairSolver())
