"""Workloads for patch features."""

from collections.abc import Callable
from functools import partial

import numpy as np

from benchmarks.workloads.multikernel import GROWTH, Call, transform
from fastsets.features import PatchFeatures


def fit_patches(size: str) -> Call:
    """Learn the dictionary of patches from random grey images."""
    images = np.random.default_rng(0).integers(0, 256, (2000 * GROWTH[size], 20, 20), np.uint8)
    return partial(PatchFeatures().fit, images)


WORKLOADS: dict[str, Callable[[str], Call]] = {
    "patches_fit": fit_patches,
    "patches_grey": partial(transform, PatchFeatures(), 200),
    "patches_colour": partial(transform, PatchFeatures(), 100, shape=(32, 32, 3)),
}
