"""Division of an image set into nearly linear patches."""

from itertools import pairwise

import numpy as np

from fastsets.kernels.patches import breadth_first, divide, neighbour_graph, shorten_paths
from fastsets.parameters import COUNT, POSITIVE
from fastsets.typing import Floats, Ints
from fastsets.validation import require_memory

PATCH_RULES = {"n_neighbors": COUNT, "max_nonlinearity": POSITIVE, "min_patch_size": COUNT}


def neighbour_distances(images: Floats, n_neighbors: int) -> tuple[Floats, Floats]:
    """Return straight and geodesic distances, in units of the farthest image from the first."""
    require_memory(24 * len(images) ** 2, f"The geodesics of a set of {len(images)} images")
    offsets = images - images[0]
    straight, neighbours, paths = neighbour_graph(offsets @ offsets.T, int(n_neighbors))
    order = breadth_first(neighbours)
    while shorten_paths(straight, neighbours, order, paths):
        pass
    return straight, paths


def linear_patches(
    images: Floats, n_neighbors: int, max_nonlinearity: float, min_patch_size: int
) -> list[Ints]:
    """Return the indices of each patch's images, by hierarchical divisive clustering.

    A patch's nonlinearity is the mean ratio of geodesic to straight distance between its images.
    While that exceeds ``max_nonlinearity``, two regions grow along the neighbour graph from the
    patch's geodesically farthest pair and divide it, each getting at least ``min_patch_size``.
    """
    if len(images) < 2 * min_patch_size:
        return [np.arange(len(images))]
    straight, paths = neighbour_distances(images, n_neighbors)
    order, ends = divide(straight, paths, float(max_nonlinearity), int(min_patch_size))
    return [order[start:stop] for start, stop in pairwise([0, *ends.tolist()])]


def match_patches(distances: Floats, rows: Ints, columns: Ints, matching: str) -> Floats:
    """Reduce distances between patches to distances between sets, given the sets' offsets.

    Each query patch finds its nearest patch in a training set. ``"closest"`` keeps the least of
    these distances, and ``"mean"`` their mean.
    """
    nearest = np.minimum.reduceat(distances, columns[:-1], axis=1)
    if matching == "closest":
        return np.minimum.reduceat(nearest, rows[:-1])
    return np.add.reduceat(nearest, rows[:-1]) / np.diff(rows)[:, None]
