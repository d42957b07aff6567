"""Workloads for patch features, large images, and SPD geometry at several orders."""

from collections.abc import Callable
from functools import partial

import numpy as np

from benchmarks.workloads.multikernel import GROWTH, Call, geometry, transform
from fastsets.features import Equalize, PatchFeatures, Resize
from fastsets.geometry import spd_exp, spd_log, spd_mean, tangent_vectors
from fastsets.typing import Floats


def fit_patches(size: str) -> Call:
    """Learn the dictionary of patches from random grey images."""
    images = np.random.default_rng(0).integers(0, 256, (2000 * GROWTH[size], 20, 20), np.uint8)
    return partial(PatchFeatures().fit, images)


def tangents(matrices: Floats) -> Floats:
    """Return tangent vectors at a given reference, which leaves out the mean's iteration."""
    return tangent_vectors(matrices, matrices[0])


WORKLOADS: dict[str, Callable[[str], Call]] = {
    "patches_fit": fit_patches,
    "patches_grey": partial(transform, PatchFeatures(), 200),
    "patches_colour": partial(transform, PatchFeatures(), 100, shape=(32, 32, 3)),
    "resize_colour_32": partial(transform, Resize(32), 50, shape=(224, 224, 3)),
    "resize_colour_112": partial(transform, Resize(112), 40, shape=(224, 224, 3)),
    "equalize_224": partial(transform, Equalize(), 50, shape=(224, 224)),
    **{
        f"{function.__name__}_{order}": partial(geometry, function, 2**16 // order**2, order=order)
        for function in (spd_log, spd_exp, spd_mean, tangents)
        for order in (8, 16, 32, 64)
    },
}
