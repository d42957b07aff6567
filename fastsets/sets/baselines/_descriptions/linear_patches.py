"""Division of an image set into nearly linear patches."""

import numpy as np

from fastsets._core.stacks import Ragged
from fastsets.parameters import COUNT, POSITIVE
from fastsets.sets.baselines._kernels.linear_patches import divide_sets
from fastsets.typing import Floats, Ints
from fastsets.validation import readonly, require_memory

PATCH_RULES = {"n_neighbors": COUNT, "max_nonlinearity": POSITIVE, "min_patch_size": COUNT}


def linear_patches(
    sets: Ragged, n_neighbors: int, max_nonlinearity: float, min_patch_size: int
) -> tuple[Ragged, Ints]:
    """Return the patches of all sets and the offsets of each set's, by divisive clustering.

    A patch's nonlinearity is the mean ratio of geodesic to straight distance between its images.
    While that exceeds ``max_nonlinearity``, two regions grow along the neighbour graph from the
    patch's geodesically farthest pair and divide it, each getting at least ``min_patch_size``.
    """
    longest = int(sets.lengths.max())
    if longest >= 2 * min_patch_size:
        require_memory(24 * longest**2, f"The geodesics of a set of {longest} images")
    rule = int(n_neighbors), float(max_nonlinearity), int(min_patch_size)
    order, offsets, firsts = divide_sets(readonly(sets.rows), sets.offsets, *rule)
    return Ragged(sets.rows.take(order, axis=0), offsets), firsts


def match_patches(distances: Floats, rows: Ints, columns: Ints, matching: str) -> Floats:
    """Reduce distances between patches to distances between sets, given the sets' offsets.

    Each query patch finds its nearest patch in a training set. ``"closest"`` keeps the least of
    these distances, and ``"mean"`` their mean.
    """
    nearest = np.minimum.reduceat(distances, columns[:-1], axis=1)
    if matching == "closest":
        return np.minimum.reduceat(nearest, rows[:-1])
    return np.add.reduceat(nearest, rows[:-1]) / np.diff(rows)[:, None]
