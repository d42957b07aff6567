"""Division of an image set into nearly linear patches."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from fastsets.parameters import COUNT, POSITIVE
from fastsets.solvers.arrays import squared_distances
from fastsets.typing import Floats, Ints
from fastsets.validation import require_memory

PATCH_RULES = {"n_neighbors": COUNT, "max_nonlinearity": POSITIVE, "min_patch_size": COUNT}


def _geodesics(straight: Floats, n_neighbors: int) -> Floats:
    """Return path lengths in the neighbour graph; a gap between its parts outweighs any path."""
    n = len(straight)
    k = min(n_neighbors + 1, n)  # An image is its own nearest neighbour.
    neighbours = np.argpartition(straight, k - 1, axis=1)[:, :k]
    lengths = np.take_along_axis(straight, neighbours, axis=1)
    graph = csr_array((lengths.ravel(), neighbours.ravel(), k * np.arange(n + 1)), shape=(n, n))
    paths = dijkstra(graph, directed=False)
    return np.where(np.isfinite(paths), paths, straight + n * straight.max())


def linear_patches(
    images: Floats, n_neighbors: int, max_nonlinearity: float, min_patch_size: int
) -> list[Ints]:
    """Return the indices of each patch's images, by hierarchical divisive clustering.

    A patch's nonlinearity is the mean ratio of geodesic to straight distance between its images.
    While that exceeds ``max_nonlinearity``, two regions grow along the neighbour graph from the
    patch's geodesically farthest pair and divide it, each getting at least ``min_patch_size``.
    """
    n = len(images)
    if n < 2 * min_patch_size:
        return [np.arange(n)]
    require_memory(48 * n**2, f"The geodesics of a set of {n} images")
    offsets = images - images[0]
    straight = np.sqrt(squared_distances(offsets, offsets))
    # Repeated frames are kept slightly apart, so that they have an edge and a ratio.
    straight = np.maximum(straight, 1e-6 * straight.max() or 1.0)
    geodesic = _geodesics(straight, n_neighbors)
    ratios = geodesic / straight
    ratios[straight == straight.min()] = 1.0
    patches, waiting = [], [np.arange(n)]
    while waiting:
        members = waiting.pop()
        size, block = len(members), (members[:, None], members)
        if size < 2 * min_patch_size or ratios[block].mean() <= max_nonlinearity:
            patches.append(members)
            continue
        paths = geodesic[block]
        first, second = sorted(divmod(int(paths.argmax()), size))
        lean = paths[first] - paths[second]
        cut = min(max(np.count_nonzero(lean <= 0), min_patch_size), size - min_patch_size)
        ordered = members[np.argsort(lean, kind="stable")]
        waiting += [ordered[cut:], ordered[:cut]]
    return patches


def match_patches(distances: Floats, rows: Ints, columns: Ints, matching: str) -> Floats:
    """Reduce distances between patches to distances between sets, given the sets' offsets.

    Each query patch finds its nearest patch in a training set. ``"closest"`` keeps the least of
    these distances, and ``"mean"`` their mean.
    """
    nearest = np.minimum.reduceat(distances, columns[:-1], axis=1)
    if matching == "closest":
        return np.minimum.reduceat(nearest, rows[:-1])
    return np.add.reduceat(nearest, rows[:-1]) / np.diff(rows)[:, None]
