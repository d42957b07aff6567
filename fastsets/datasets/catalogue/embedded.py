"""Small data sets made from the digits and the two photographs that scikit-learn bundles.

They exercise every method without a download. They say nothing about any published figure.
SciPy and scikit-learn are imported on use, so that the catalogue loads quickly.
"""

from dataclasses import replace
from functools import cache

import numpy as np
from PIL import Image

from fastsets.datasets.dataset import Dataset, as_collection, transfer_pair
from fastsets.errors import InputError
from fastsets.typing import Array, Floats, Ints

_DIGITS = "Digits by E. Alpaydin (UCI repository), as bundled with scikit-learn"
_PHOTOGRAPHS = "Photographs by danielbuechele and vultilion (CC BY 2.0), bundled with scikit-learn"
_PER_DIGIT = 174  # The rarest digit has this many images.


@cache
def _digits() -> tuple[Floats, Ints]:
    """Return the 8x8 images on a scale of 0 to 255, and a row of their indices for each digit."""
    from sklearn.datasets import load_digits

    digits = load_digits()
    rng = np.random.default_rng(0)
    rows = [rng.permutation(np.flatnonzero(digits.target == k))[:_PER_DIGIT] for k in range(10)]
    return digits.images * (255 / 16), np.array(rows)


def _first_digits(per_class: int) -> Ints:
    if not 1 <= per_class <= _PER_DIGIT:
        raise InputError(f"There are {_PER_DIGIT} images of each digit; asked for {per_class}.")
    return _digits()[1][:, :per_class]


def _render(indices: Ints, size: int, angle: Floats | float = 0.0, zoom: float = 1.0) -> Floats:
    """Draw digits at ``size`` pixels a side, each turned by its ``angle`` in radians."""
    from scipy.ndimage import map_coordinates

    offsets = ((np.arange(size) + 0.5) * 8 / size - 4) / zoom
    down, across = offsets[:, None], offsets[None, :]
    cosine, sine = (turn(np.reshape(angle, (-1, 1, 1))) for turn in (np.cos, np.sin))
    points = np.broadcast_arrays(
        np.arange(len(indices))[:, None, None],
        3.5 + cosine * down - sine * across,
        3.5 + sine * down + cosine * across,
    )
    return map_coordinates(_digits()[0][indices], points, order=1, mode="grid-constant")


def _pixels(values: Floats) -> Array:
    return np.clip(np.rint(values), 0, 255).astype(np.uint8)


def digit_sets(sets_per_class: int = 10, size: int = 12, n_classes: int = 10) -> Dataset:
    """Return image sets of handwritten digits. No image occurs in two sets.

    Clean sets of digits are too easy to tell methods apart. So each is like a badly tracked
    video: it has its own tilt, scale and contrast, and some frames show other digits.
    ``groups`` numbers the sets of each class, and ``frame_names`` holds each image's row in
    ``sklearn.datasets.load_digits``.

    >>> digit_sets()
    <Dataset digit-sets: 100 sets of 14 to 17 images of 12x12 pixels, 10 classes>
    """
    rng = np.random.default_rng(0)
    length = max(_PER_DIGIT // sets_per_class, 1)
    members = _first_digits(sets_per_class * length)[:n_classes].reshape(-1, length).copy()
    strays = members[:, : length // 4]
    strays[:] = rng.permutation(strays.ravel()).reshape(strays.shape)
    sets, frame_names = [], []
    for indices in members:
        indices = rng.permutation(indices)[: length - rng.integers(length // 5 + 1)]
        angles = rng.normal(0, 0.2) + np.linspace(-0.25, 0.25, len(indices))
        frames = _render(indices, size, angles, zoom=rng.uniform(0.85, 1.1))
        sets.append(_pixels(rng.uniform(0.6, 1) * frames + rng.normal(20, 8, frames.shape)))
        frame_names.append(indices.astype(str))
    labels, groups = np.divmod(np.arange(len(sets)), sets_per_class)
    return Dataset(
        "digit-sets",
        "sets",
        as_collection(sets),
        labels,
        groups=groups,
        frame_names=as_collection(frame_names),
        credit=_DIGITS,
    )


def digit_images(per_class: int = 20, size: int = 32) -> Dataset:
    """Return grey images of the ten digits."""
    images = _pixels(_render(_first_digits(per_class).ravel(), size))
    return Dataset(
        "digit-images", "images", images, np.arange(10).repeat(per_class), credit=_DIGITS
    )


def digit_vectors(per_class: int = 40, size: int = 12) -> Dataset:
    """Return the ten digits as vectors of ``size ** 2`` non-negative features."""
    images = digit_images(per_class, size)
    vectors = images.X.reshape(len(images), -1).astype(np.float64)
    return Dataset("digit-vectors", "vectors", vectors, images.y, credit=_DIGITS)


def digit_domains(per_class: int = 20, size: int = 16, seed: int = 0) -> Dataset:
    """Return a transfer task: upright digits as the source, other ones tilted as the target."""
    rng = np.random.default_rng(seed)
    _first_digits(2 * per_class)
    indices = rng.permuted(_digits()[1], axis=1)[:, : 2 * per_class]
    labels = np.arange(10).repeat(per_class)
    source = _render(indices[:, :per_class].ravel(), size)
    target = _render(
        indices[:, per_class:].ravel(), size, float(rng.choice([-0.25, 0.25])), zoom=0.9
    )
    upright, tilted = (
        Dataset(name, "vectors", images.reshape(len(labels), -1), labels)
        for name, images in (("upright", source), ("tilted", target))
    )
    return replace(transfer_pair(upright, tilted), credit=_DIGITS)


def photo_textures(
    n_classes: int = 8, per_class: int = 20, size: int = 40, *, colour: bool = False
) -> Dataset:
    """Return tiles of two photographs, without overlap. A class is one region of a photograph."""
    from sklearn.datasets import load_sample_images

    side, band = 20, 4
    photographs = np.concatenate([photo[:400] for photo in load_sample_images().images])
    # Bands of four rows of tiles, read column by column, keep a run of tiles close together.
    tiles = photographs.reshape(-1, band, side, 640 // side, side, 3).transpose(0, 3, 1, 2, 4, 5)
    tiles = tiles.reshape(-1, side, side, 3)
    if n_classes * per_class > len(tiles):
        raise InputError(f"There are {len(tiles)} tiles; asked for {n_classes} x {per_class}.")
    starts = np.arange(n_classes) * (len(tiles) // n_classes)
    images = [
        Image.fromarray(tile).convert("RGB" if colour else "L").resize((size, size))
        for tile in tiles[np.add.outer(starts, np.arange(per_class)).ravel()]
    ]
    labels = np.arange(n_classes).repeat(per_class)
    return Dataset("photo-textures", "images", np.array(images), labels, credit=_PHOTOGRAPHS)
