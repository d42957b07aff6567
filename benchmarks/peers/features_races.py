"""Patch features against NumPy, pixel operations against OpenCV, SPD maths against pyRiemann."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from pyriemann.geometry.base import expm, logm
from pyriemann.geometry.mean import mean_riemann
from pyriemann.geometry.tangentspace import tangent_space

from benchmarks.peers.race import Race, Rival
from fastsets.features import Equalize, PatchFeatures, Resize
from fastsets.geometry import spd_exp, spd_log, spd_mean, tangent_vectors
from fastsets.typing import Array, Floats

_PATCHES_PER_BATCH = 1024  # Their responses stay in the cache.


def off_by(expected: Array) -> Callable[[Array], str]:
    """Return a race's ``quality``: the relative difference from ``expected``."""
    return lambda result: f"off by {np.abs(result - expected).sum() / np.abs(expected).sum():.0e}"


def random_images(*shape: int) -> Array:
    """Return 8-bit noise."""
    return np.random.default_rng(0).integers(0, 256, shape, np.uint8)


def describe(images: Array) -> str:
    """Name the number, kind and size of images."""
    kind = "colour" if images.ndim == 4 else "grey"
    return f"{len(images):,} {kind} images of {images.shape[1]}x{images.shape[2]}"


def numpy_patch_features(model: PatchFeatures, images: Array) -> Floats:
    """Transform with a fitted model, by float32 matrix products on batches of images."""
    step, grid = model.stride, model.grid
    windows = sliding_window_view(images, model.patch_shape_[:2], axis=(1, 2))[:, ::step, ::step]
    windows = np.moveaxis(windows, (-2, -1), (3, 4))
    filters = model.whitening_ @ model.atoms_.T
    biases, filters = (model.mean_ @ filters).astype(np.float32), filters.astype(np.float32)
    bands = [(np.arange(1, count + 1) * grid - 1) // count for count in windows.shape[1:3]]
    members = np.add.outer(bands[0] * grid, bands[1]).ravel() == np.arange(grid**2)[:, None]
    pooling = (members / members.sum(axis=1, keepdims=True)).astype(np.float32)
    average = np.full(len(filters), 1 / len(filters), np.float32)
    result = np.empty((len(images), grid**2, model.n_atoms))
    n_images = max(_PATCHES_PER_BATCH // pooling.shape[1], 1)
    for start in range(0, len(images), n_images):
        part = slice(start, start + n_images)
        patches = windows[part].astype(np.float32, order="C").reshape(-1, len(filters))
        patches -= (patches @ average)[:, None]
        variances = np.einsum("ij,ij->i", patches, patches) / len(filters)
        patches /= np.sqrt(variances + 0.01 * model.unit_**2)[:, None]
        responses = patches @ filters
        responses -= biases
        np.abs(responses, out=responses)
        responses -= model.threshold
        np.maximum(responses, 0, out=responses)
        result[part] = pooling @ responses.reshape(-1, pooling.shape[1], model.n_atoms)
    return np.sqrt(result).reshape(len(images), -1)


def patch_races() -> Iterator[Race]:
    """Race ``PatchFeatures.transform``, whose time does not depend on what the images show."""
    for shape in [(2000, 20, 20), (400, 41, 41), (500, 32, 32, 3), (8, 224, 224, 3)]:
        images = random_images(*shape)
        model = PatchFeatures().fit(images)
        peer = partial(numpy_patch_features, model, images)
        yield Race(
            f"PatchFeatures, {describe(images)}",
            partial(model.transform, images),
            {"NumPy, float32": Rival(peer)},
            off_by(peer()),
        )


def opencv_resize(images: Array, size: int, dtype: type) -> Floats:
    """Shrink with ``INTER_AREA``, OpenCV's only anti-aliased filter, computing in ``dtype``."""
    result = np.empty((len(images), size, size, *images.shape[3:]))
    for image, out in zip(images, result, strict=True):
        out[:] = cv2.resize(np.asarray(image, dtype), (size, size), interpolation=cv2.INTER_AREA)
    return result


def opencv_equalize(images: Array) -> Floats:
    """Give the very result of ``Equalize`` by OpenCV's histogram and look-up table."""
    result = np.empty(images.shape)
    for image, out in zip(images, result, strict=True):
        counts = cv2.calcHist([image], [0], None, [256], [0, 256])
        cv2.LUT(image, np.cumsum(counts, dtype=float) / image.size, out)
    return result


def opencv_equalize_rounded(images: Array) -> Floats:
    """Equalise with ``equalizeHist``, which rounds to 8 bits."""
    result = np.empty(images.shape)
    for image, out in zip(images, result, strict=True):
        np.multiply(cv2.equalizeHist(image), 1 / 255, out=out)
    return result


def opencv_races() -> Iterator[Race]:
    """Race from 8-bit images to one float64 array."""
    cv2.setNumThreads(1)
    # Smooth images, on which OpenCV's box filter and our triangle, twice as wide, nearly agree.
    photos = Resize(224).transform(random_images(200, 8, 8, 3)).astype(np.uint8)
    for size in (32, 40, 64, 112):
        ours, theirs = partial(Resize(size).transform, photos), partial(opencv_resize, photos, size)
        rivals = {
            "OpenCV, box filter": Rival(partial(theirs, np.float32)),
            "OpenCV, box filter rounded to 8 bits": Rival(partial(theirs, np.uint8)),
        }
        yield Race(f"Resize, {describe(photos)} to {size}", ours, rivals, off_by(ours()))
    for size in (32, 64, 224, 640):
        images = Resize(size).transform(random_images(2**22 // size**2, 8, 8)).astype(np.uint8)
        rivals = {
            "OpenCV": Rival(partial(opencv_equalize, images)),
            "OpenCV, rounded to 8 bits": Rival(partial(opencv_equalize_rounded, images)),
        }
        ours = partial(Equalize().transform, images)
        yield Race(f"Equalize, {describe(images)}", ours, rivals, off_by(opencv_equalize(images)))


def spd_races(order: int) -> Iterator[Race]:
    """Race the functions of SPD matrices on sample covariances of one order."""
    n_matrices = min(2**19 // order**2, 2000)
    samples = np.random.default_rng(0).normal(size=(n_matrices, order, 2 * order))
    matrices = samples @ samples.mT / (2 * order)
    for ours, theirs, arguments in [
        (spd_log, logm, [matrices]),
        (spd_exp, expm, [logm(matrices)]),
        (spd_mean, mean_riemann, [matrices]),
        (tangent_vectors, tangent_space, [matrices, matrices.mean(axis=0)]),
    ]:
        yield Race(
            f"{ours.__name__}, {n_matrices:,} of {order}x{order}",
            partial(ours, *arguments),
            {"pyRiemann": Rival(partial(theirs, *arguments))},
            off_by(theirs(*arguments)),
        )


def races(data: Path) -> Iterator[Race]:
    """Yield all the races of this family."""
    yield from patch_races()
    yield from opencv_races()
    for order in (8, 10, 12, 16, 24, 32, 48, 64):
        yield from spd_races(order)
