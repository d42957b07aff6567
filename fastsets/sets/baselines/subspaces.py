"""Principal subspaces of sets, and their canonical correlations."""

from functools import reduce

import numpy as np

from fastsets.geometry.lowrank import principal_axes
from fastsets.geometry.tiles import Collection, Stack, inner_products, pair_matrix
from fastsets.kernels.correlations import align_blocks
from fastsets.kernels.lowrank import leading_eigenpairs
from fastsets.kernels.runtime import thread_map
from fastsets.typing import Floats
from fastsets.validation import require_memory

_MOST_PARTS = 16


def _leading(energies: Floats, axes: Floats, energy: float, most: int | None) -> Floats:
    """Return the fewest axes that hold a share ``energy``, but at most ``most``."""
    held_before = np.cumsum(energies) - energies
    return axes[held_before < energy * energies.sum()][:most]


def _pooled_scatter(sets: list[Floats], centre: bool, n_parts: int, n_jobs: int | None) -> Floats:
    """Sum the scatter of all images over parts, without copying them all at once."""
    origin = sets[0][0] if centre else 0.0  # Equal images then give exact zeros.

    def moments(part: int) -> tuple[Floats, Floats]:
        rows = np.concatenate(sets[part::n_parts])
        rows -= origin
        return rows.T @ rows, rows.sum(axis=0)

    parts = thread_map(moments, range(n_parts), n_jobs)
    scatter, total = (reduce(np.add, terms) for terms in zip(*parts, strict=True))
    return scatter - np.outer(total, total / sum(map(len, sets))) if centre else scatter


def pooled_axes(
    sets: list[Floats],
    energy: float = 1.0,
    most: int | None = None,
    *,
    centre: bool = True,
    n_jobs: int | None = None,
) -> Floats:
    """Return the leading principal axes of all the sets' images together; always at least one."""
    n, width = sum(map(len, sets)), sets[0].shape[1]
    require_memory(24 * n * width + 32 * min(n, width) ** 2, f"A PCA of {n} images")
    if (n_parts := min(n // width, len(sets), _MOST_PARTS)) > 1:
        spectrum = leading_eigenpairs(_pooled_scatter(sets, centre, n_parts, n_jobs), width)
    else:
        spectrum = principal_axes(np.concatenate(sets), centre=centre)
    axes = _leading(*spectrum, energy, most)
    return axes if len(axes) else np.eye(1, width)


def flat_rows(images: Floats, energy: float) -> Floats:
    """Return the mean image, followed by the axes of the truncated affine hull.

    Two flats whose dimensions add up to that of the space always meet, so a flat gets fewer than
    half of them.
    """
    axes = _leading(*principal_axes(images, centre=True), energy, (images.shape[1] - 1) // 2)
    return np.vstack([images.mean(axis=0), axes])


def tile_correlations(left: Stack, right: Stack) -> Floats:
    """Return :func:`correlation_sums` for two stacks small enough to multiply at once."""
    return align_blocks(inner_products(left, right), left.offsets, right.offsets)


def _correlation_tile(left: Collection, right: Collection, diagonal: bool) -> Floats:
    return tile_correlations(left[0], right[0])


def correlation_sums(left: Stack, right: Stack, n_jobs: int | None) -> Floats:
    """Return the sums of the cosines of the principal angles between orthonormal bases."""
    return pair_matrix(_correlation_tile, (left,), (right,), n_jobs=n_jobs)
