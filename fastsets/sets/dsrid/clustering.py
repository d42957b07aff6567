"""The clustering that cuts image sets into substructures, in each of DSRID's spaces."""

from functools import lru_cache

import numpy as np

from fastsets._core.stacks import Ragged
from fastsets.sets.dsrid._kernels.clustering import cluster_by_mixture, cluster_spectrally
from fastsets.typing import Floats, Ints


@lru_cache(maxsize=32)
def _draws(seed: int, count: int) -> Floats:
    return np.random.default_rng(seed).random(count)


def find_substructures(sets: Ragged, space: str, count: int, seed: int) -> Ints:
    """Return each image's cluster: which of at most ``count`` substructures of its set it is in.

    Euclidean sets are clustered spectrally, SPD ones by a Gaussian mixture and Grassmann ones by
    self-representation. A set's clusters count from 0 without gaps; no other set affects them.
    """
    clusters = np.zeros(len(sets.rows), np.int64)
    if count > 1:
        arguments = sets.rows, sets.offsets, _draws(seed, min(count, len(clusters))), clusters
        if space == "spd":
            cluster_by_mixture(*arguments)
        else:
            cluster_spectrally(*arguments, space == "grassmann")
    return clusters
