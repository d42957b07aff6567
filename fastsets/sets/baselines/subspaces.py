"""Principal subspaces of sets, and their canonical correlations."""

import numpy as np

from fastsets.geometry.lowrank import principal_axes
from fastsets.geometry.tiles import Collection, Stack, inner_products, pair_matrix
from fastsets.kernels.correlations import align_blocks
from fastsets.typing import Floats
from fastsets.validation import require_memory


def leading_axes(
    images: Floats, energy: float = 1.0, most: int | None = None, *, centre: bool = True
) -> Floats:
    """Return the fewest principal axes that hold a share ``energy``, but at most ``most``."""
    energies, axes = principal_axes(images, most=None, centre=centre)
    held_before = np.cumsum(energies) - energies
    return axes[held_before < energy * energies.sum()][:most]


def pooled_axes(
    sets: list[Floats], energy: float = 1.0, most: int | None = None, *, centre: bool = True
) -> Floats:
    """Return :func:`leading_axes` of all the sets' images together; always at least one."""
    n, width = sum(map(len, sets)), sets[0].shape[1]
    require_memory(24 * n * width + 32 * min(n, width) ** 2, f"A PCA of {n} images")
    axes = leading_axes(np.concatenate(sets), energy, most, centre=centre)
    return axes if len(axes) else np.eye(1, width)


def flat_rows(images: Floats, energy: float) -> Floats:
    """Return the mean image, followed by the axes of the truncated affine hull.

    Two flats whose dimensions add up to that of the space always meet, so a flat gets fewer than
    half of them.
    """
    axes = leading_axes(images, energy, (images.shape[1] - 1) // 2)
    return np.vstack([images.mean(axis=0), axes])


def _correlation_tile(left: Collection, right: Collection, diagonal: bool) -> Floats:
    return align_blocks(inner_products(left[0], right[0]), left[0].offsets, right[0].offsets)


def correlation_sums(left: Stack, right: Stack, n_jobs: int | None) -> Floats:
    """Return the sums of the cosines of the principal angles between orthonormal bases."""
    return pair_matrix(_correlation_tile, (left,), (right,), n_jobs=n_jobs)
