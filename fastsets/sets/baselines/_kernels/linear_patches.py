"""Geodesic distances within an image set, and its division into nearly linear patches."""

import math

import numpy as np

from fastsets._core.compiler import inner, jit
from fastsets._core.linalg.lapack import row_products
from fastsets._core.neighbors import nearest_columns
from fastsets.typing import Floats, Ints

# Repeated frames count as this share of the set's extent apart, so that the ratio of geodesic to
# straight distance is defined.
_LEAST_GAP = 1e-6


@jit
def _neighbour_graph(gram: Floats, n_neighbors: int) -> tuple[Floats, Ints, Floats]:
    """Return the straight distances, each image's nearest others, and starting path lengths.

    A path between parts that the graph does not join starts, and stays, longer than any real one.
    """
    n = len(gram)
    extent = 1e-290
    for i in range(n):
        extent = max(extent, gram[i, i])
    straight, paths = np.empty((n, n)), np.empty((n, n))
    for i in range(n):
        for j in range(n):
            squared = (gram[i, i] + gram[j, j] - 2.0 * gram[i, j]) / extent
            straight[i, j] = math.sqrt(max(squared, _LEAST_GAP**2))
            paths[i, j] = straight[i, j] + 2.0 * n
        paths[i, i], straight[i, i] = 0.0, np.inf
    neighbours = nearest_columns(straight, min(n_neighbors, n - 1))
    for i in range(n):
        straight[i, i] = _LEAST_GAP
    return straight, neighbours, paths


@jit
def _breadth_first(neighbours: Ints) -> Ints:
    """Return an order of the images that follows the graph, in which paths settle quickly."""
    n = len(neighbours)
    order, seen = np.empty(n, np.int64), np.zeros(n, np.bool_)
    count = root = 0
    for head in range(n):
        if head == count:
            while seen[root]:
                root += 1
            order[count], seen[root], count = root, True, count + 1
        for j in neighbours[order[head]]:
            if not seen[j]:
                order[count], seen[j], count = j, True, count + 1
    return order


@inner
def _relax(ours: Floats, theirs: Floats, length: float) -> int:
    changes = 0
    for k in range(len(ours)):
        a, b = ours[k], theirs[k]
        changes += abs(a - b) > length + 1e-9
        ours[k], theirs[k] = min(a, b + length), min(b, a + length)
    return changes


@jit
def _shorten_paths(straight: Floats, neighbours: Ints, order: Ints, paths: Floats) -> bool:
    """Relax every edge for all sources at once, forwards and back; tell whether more is needed."""
    n = len(paths)
    for backwards in range(2):
        changes = 0
        for step in range(n):
            i = order[n - 1 - step if backwards else step]
            for j in neighbours[i]:
                changes += _relax(paths[i], paths[j], straight[i, j])
        if changes == 0:
            return False
    return True


@jit
def geodesics(images: Floats, n_neighbors: int) -> tuple[Floats, Floats]:
    """Return straight and geodesic distances, in units of the farthest image from the first."""
    gaps = np.empty(images.shape)
    for i in range(len(images)):
        for k in range(images.shape[1]):
            gaps[i, k] = images[i, k] - images[0, k]
    gram = np.empty((len(images), len(images)))
    row_products(gaps, gram)
    straight, neighbours, paths = _neighbour_graph(gram, n_neighbors)
    order = _breadth_first(neighbours)
    while _shorten_paths(straight, neighbours, order, paths):
        pass
    return straight, paths


@inner
def _inspect(straight: Floats, paths: Floats, members: Ints) -> tuple[float, int, int]:
    """Return a patch's mean ratio of geodesic to straight distance, and its farthest pair."""
    total, longest, first, second = 0.0, -1.0, members[0], members[0]
    for a in range(len(members)):
        for b in range(a):
            i, j = members[b], members[a]
            total += paths[i, j] / straight[i, j] if straight[i, j] > 2.0 * _LEAST_GAP else 1.0
            if paths[i, j] > longest + 1e-9:
                longest, first, second = paths[i, j], i, j
    return 2.0 * total / (len(members) * (len(members) - 1)), first, second


@jit
def _divide(straight: Floats, paths: Floats, max_ratio: float, least: int) -> tuple[Ints, Ints]:
    """Return an order of the images, and where each patch ends in it."""
    n = len(paths)
    order, leans = np.arange(n), np.empty(n)
    ends, waiting = np.empty(n, np.int64), np.empty(n, np.int64)
    waiting[0], n_waiting, n_patches, start = n, 1, 0, 0
    while n_waiting:
        members = order[start : waiting[n_waiting - 1]]
        size = len(members)
        ratio, first, second = _inspect(straight, paths, members)
        if size < 2 * least or ratio <= max_ratio:
            start += size
            ends[n_patches], n_patches, n_waiting = start, n_patches + 1, n_waiting - 1
            continue
        # Sort by how much sooner the region grown from the first seed reaches each image.
        cut = 0
        for k in range(size):
            image, place = members[k], k
            lean = paths[first, image] - paths[second, image]
            cut += lean <= 1e-9
            while place > 0 and leans[place - 1] > lean + 1e-9:
                members[place], leans[place] = members[place - 1], leans[place - 1]
                place -= 1
            members[place], leans[place] = image, lean
        waiting[n_waiting] = start + min(max(cut, least), size - least)
        n_waiting += 1
    return order, ends[:n_patches]


@jit
def divide_sets(
    rows: Floats, offsets: Ints, n_neighbors: int, max_ratio: float, least: int
) -> tuple[Ints, Ints, Ints]:
    """Return an order of all rows, its patches' offsets, and the offsets of each set's patches."""
    order, patches = np.arange(len(rows)), np.zeros(len(rows) + 1, np.int64)
    firsts = np.zeros(len(offsets), np.int64)
    for i in range(len(offsets) - 1):
        start, stop, count = offsets[i], offsets[i + 1], 1
        patches[firsts[i] + 1] = stop
        if stop - start >= 2 * least:
            straight, paths = geodesics(rows[start:stop], n_neighbors)
            members, ends = _divide(straight, paths, max_ratio, least)
            count = len(ends)
            for k in range(count):
                patches[firsts[i] + 1 + k] = start + ends[k]
            for k in range(stop - start):
                order[start + k] = start + members[k]
        firsts[i + 1] = firsts[i] + count
    return order, patches[: firsts[-1] + 1], firsts
