"""Workloads of the kernels behind DSRID."""

from collections.abc import Callable
from functools import partial

import numpy as np

from fastsets._core.arrays import unit_rows
from fastsets._core.stacks import Ragged
from fastsets.sets.dsrid.classifier import DSRID
from fastsets.sets.dsrid.clustering import find_substructures
from fastsets.sets.dsrid.distances import set_distances
from fastsets.typing import Floats


def _sets(count: int) -> list[Floats]:
    """Sets of 40 images near low-dimensional flats, narrow so that BLAS is not all of the time."""
    rng = np.random.default_rng(0)
    images = rng.normal(size=(count, 40, 6)) @ rng.normal(size=(count, 6, 96))
    return list(
        unit_rows(images + rng.normal(size=images.shape) + 6 * rng.normal(size=(count, 1, 96)))
    )


def _distances(counts: tuple[int, int], size: str, **options: object) -> Callable[[], object]:
    sets = _sets(counts[size == "large"])
    return partial(set_distances, sets, groups=[np.arange(40) % 4] * len(sets), **options)


def _clustering(space: str, size: str) -> Callable[[], object]:
    sets = Ragged.pack(_sets(150 if size == "large" else 15))
    return partial(find_substructures, sets, space, 4, 0)


def _mixing(size: str) -> Callable[[], object]:
    """Short, wide sets, whose manifold products come from those of the images."""
    sets = np.random.default_rng(0).normal(size=(200 if size == "large" else 50, 12, 200))
    return partial(DSRID(n_substructures=1, fusion="mean").fit, sets, np.arange(len(sets)) % 2)


WORKLOADS = {
    "pair_admm": partial(_distances, (16, 60)),
    # Under this penalty ADMM hands every pair over.
    "pair_barrier": partial(_distances, (5, 14), alpha=1e3),
    "spd_factors": partial(_distances, (12, 70), space="spd"),
    "grassmann_factors": partial(_distances, (14, 90), space="grassmann"),
    "spectral_clustering": partial(_clustering, "euclidean"),
    "gaussian_mixture": partial(_clustering, "spd"),
    "subspace_clustering": partial(_clustering, "grassmann"),
    "mixed_products": _mixing,
}
