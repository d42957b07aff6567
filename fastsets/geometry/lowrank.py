"""SPD and Grassmann geometry of image sets, without any features-by-features matrix.

Both geometries embed a set as a symmetric matrix ``B'B``, whose factor ``B`` has at most as many
rows as the set has images. The inner product of two embeddings is then ``|B_1 B_2'|_F^2``.
"""

from functools import partial, reduce

import numpy as np

from fastsets.geometry.tiles import Collection, Stack, inner_products, pair_matrix
from fastsets.kernels import lowrank
from fastsets.kernels.runtime import chunks, cluster_map, thread_map
from fastsets.typing import Floats, Ints
from fastsets.validation import readonly

SPD_RIDGE = 1e-3
_PATCH = 48


def principal_axes(
    images: Floats, most: int | None = None, *, centre: bool = False
) -> tuple[Floats, Floats]:
    """Return a set's squared singular values ``(r,)``, largest first, and axes ``(r, d)``.

    ``r`` is the numerical rank of ``images``, ``(n, d)``, but at most ``most``; it can be zero.
    The axes are orthonormal rows, so they are the Grassmann factor of the subspace they span.
    """
    rows = lowrank.centred(readonly(images)) if centre else np.array(images, np.float64, order="C")
    return lowrank.principal_axes(rows, len(images) if most is None else int(most))


def spd_factor(images: Floats, ridge: float = SPD_RIDGE) -> Floats:
    """Return the log-Euclidean factor ``B``, ``(r, d)``, of a set's covariance ``C``.

    ``log(C / trace C + ridge I) = log(ridge) I + B'B``, and the first term cancels from every
    distance. A set with no spread has ``C = 0`` and a factor with no rows.
    """
    return lowrank.log_covariance_factor(readonly(images), float(ridge))


def tile_products(left: Stack, right: Stack) -> Floats:
    """Return ``|B_i B_j'|_F^2`` for two stacks small enough to multiply at once."""
    return lowrank.block_square_sums(inner_products(left, right), left.offsets, right.offsets)


def _factor_tile(left: Collection, right: Collection, diagonal: bool) -> Floats:
    return tile_products(left[0], right[0])


def _panels(stack: Stack, columns: list[slice], n_jobs: int | None) -> list[Floats]:
    return thread_map(lambda run: readonly(stack.rows[:, run]), columns, n_jobs)


def _band_products(sides: list[tuple[list[Floats], Ints]], band: int) -> Floats:
    """Sum the products over one band of patches in the upper triangle of the embeddings."""
    total = np.zeros((len(sides[0][1]) - 1, len(sides[-1][1]) - 1))
    for column in range(band, len(sides[0][0])):
        patches = []
        for panels, offsets in sides:
            down, across = panels[band], panels[column]
            out = np.empty((len(offsets) - 1, down.shape[1], across.shape[1]))
            lowrank.embedding_patches(down, across, offsets, out)
            patches.append(out.reshape(len(out), -1))
        total += (1.0 if column == band else 2.0) * (patches[0] @ patches[-1].T)
    return total


def factor_products(
    left: Stack, right: Stack | None = None, *, n_jobs: int | None = None
) -> Floats:
    """Return the inner products ``|B_i B_j'|_F^2`` of all embeddings, ``(len(left), len(right))``.

    Many sets of high rank are compared more cheaply through the entries of ``B'B`` itself, a
    patch at a time. Operation counts choose between the two ways.
    """
    left, right = left[:], None if right is None else right[:]
    other, share = (left, 0.5) if right is None else (right, 1.0)
    width = left.rows.shape[1]
    by_factors = len(left.rows) * len(other.rows) * width
    by_entries = (len(left) * len(other) + 1.5 * (len(left.rows) + len(other.rows))) * (
        width * (width + _PATCH) / 2
    )
    if by_factors <= by_entries or share * by_factors < 1e7:
        others = None if right is None else (right,)
        return pair_matrix(_factor_tile, (left,), others, n_jobs=n_jobs)
    columns = chunks(width, _PATCH)
    stacks = [left] if right is None else [left, right]
    sides = [(_panels(stack, columns, n_jobs), stack.offsets) for stack in stacks]
    return reduce(np.add, cluster_map(partial(_band_products, sides), range(len(columns)), n_jobs))
