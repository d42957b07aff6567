"""Matrix logarithms of Gaussians, and their distances, in low-rank form.

A collection of logarithms ``shift I + P'P - N'N`` is a table with a row for each, then the stack
of ``P`` and, unless all are empty, that of ``N``. A row holds the shift, and the trace and the
squared norm of the rest.
"""

from itertools import product

import numpy as np

from fastsets._core.stacks import Stack
from fastsets._core.tiles import Collection
from fastsets.geometry.lowrank import factor_products, with_patches
from fastsets.sets.baselines._descriptions.gaussians import Gaussians
from fastsets.sets.baselines._descriptions.runs import block_sums, singles
from fastsets.sets.baselines._kernels import gaussians as kernels
from fastsets.typing import Floats


def covariance_logarithms(gaussians: Gaussians) -> Collection:
    """Return ``log C`` for each Gaussian."""
    gains, axes = gaussians.log_gains(), gaussians.axes
    table = [np.log(gaussians.floors), block_sums(gains, axes), block_sums(gains**2, axes)]
    return np.column_stack(table), gaussians.factors(gains)


def embedding_logarithms(gaussians: Gaussians) -> Collection:
    """Return the logarithm of ``det(C)^(-1/(d+1)) [[C + m m', m], [m', 1]]`` for each Gaussian."""
    axes, size = gaussians.axes, gaussians.means.shape[1] + 1
    positive, negative, squares = kernels.embedding_logarithms(
        gaussians.means, gaussians.floors, gaussians.variances, axes.rows, axes.offsets
    )
    # The determinant is one, so the whole logarithm has no trace.
    traces = block_sums(gaussians.log_gains(), axes) - np.log(gaussians.floors)
    table = np.column_stack([-traces / size, traces, squares])
    return table, Stack(positive, axes.offsets + np.arange(len(axes) + 1)), singles(negative)


def as_gallery(logarithms: Collection, n_jobs: int | None) -> Collection:
    """Return logarithms in the form in which queries are compared with them soonest."""
    table, *factors = logarithms
    return table, *(with_patches(stack, n_jobs) for stack in factors)


def logarithm_distances(left: Collection, right: Collection | None, n_jobs: int | None) -> Floats:
    """Return the squared Frobenius distances; without ``right``, those within ``left``."""
    (ours, *factors), (theirs, *others) = left, right or left
    gaps = ours[:, :1] - theirs[:, 0]
    result = gaps * (factors[0].rows.shape[1] * gaps + 2 * (ours[:, 1:2] - theirs[:, 1]))
    result += ours[:, 2:] + theirs[:, 2]
    for i, j in product(range(len(factors)), repeat=2):
        if i == j:
            result -= 2 * factor_products(factors[i], others[j] if right else None, n_jobs=n_jobs)
        elif right or i < j:
            mixed = factor_products(factors[i], others[j], n_jobs=n_jobs)
            result += 2 * (mixed if right else mixed + mixed.T)
    return np.maximum(result, 0.0, out=result)
