"""The clustering that cuts image sets into substructures, in each of DSRID's spaces."""

from functools import lru_cache

import numpy as np

from fastsets._core.stacks import Stack
from fastsets.sets.dsrid._kernels.substructures import cut_graphs, fit_mixtures
from fastsets.typing import Floats, Ints


@lru_cache(maxsize=32)
def _draws(seed: int, count: int) -> Floats:
    return np.random.default_rng(seed).random(count)


def find_substructures(sets: Stack, space: str, count: int, seed: int) -> Ints:
    """Label each image of ``sets`` with one of at most ``count`` substructures of its set.

    Euclidean sets are clustered spectrally, SPD ones by a Gaussian mixture and Grassmann ones by
    self-representation. A set's labels run from 0 without gaps, and no other set affects them.
    """
    labels = np.zeros(len(sets.rows), np.int64)
    if count > 1:
        arguments = sets.rows, sets.offsets, _draws(seed, min(count, len(labels))), labels
        if space == "spd":
            fit_mixtures(*arguments)
        else:
            cut_graphs(*arguments, space == "grassmann")
    return labels
