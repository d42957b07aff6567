"""Seeded inputs of any size. No default was tuned on them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import isqrt
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter

from fastsets.typing import Floats, Ints

AXES = ("samples", "length", "features", "classes")


@dataclass(frozen=True)
class Shape:
    """The size of a problem. ``length`` is the number of images in a set."""

    samples: int
    features: int
    classes: int
    length: int = 1

    def tenfold(self, axis: str) -> Shape:
        """Return this shape with one of ``AXES`` ten times as large."""
        return replace(self, **{axis: 10 * getattr(self, axis)})


class Problem(NamedTuple):
    """Training samples, their labels, and a quarter as many queries."""

    X: Floats
    y: Ints
    queries: Floats


@dataclass(frozen=True)
class Kind:
    """A kind of sample, its sizes, and the axes along which it can grow."""

    sample: Callable[[np.random.Generator, Ints, Shape], Floats]
    tiny: Shape
    usual: Shape
    axes: tuple[str, ...] = ("samples", "features", "classes")

    def draw(self, shape: Shape) -> Problem:
        """Return a problem whose classes take turns."""
        labels = np.arange(shape.samples + shape.samples // 4) % shape.classes
        samples = self.sample(np.random.default_rng(2027), labels, shape)
        return Problem(samples[: shape.samples], labels[: shape.samples], samples[shape.samples :])


def _sets(rng: np.random.Generator, labels: Ints, shape: Shape) -> Floats:
    """Noisy points near a flat of the class, shifted for each set, and positive like pixels."""
    flats = rng.normal(size=(shape.classes, 8, shape.features))
    places = rng.normal(0.3, 1, (len(labels), shape.length, 8))
    shared = rng.normal(size=(len(labels), shape.length, 12)) @ rng.normal(
        size=(12, shape.features)
    )
    shifts = rng.normal(8, 1.5, (len(labels), 1, shape.features))
    return 0.4 * places @ flats[labels] + shared + shifts + rng.normal(size=shared.shape)


def _vectors(rng: np.random.Generator, labels: Ints, shape: Shape) -> Floats:
    centres = rng.normal(size=(shape.classes, 24)) * 0.6
    places = centres[labels] + rng.normal(size=(len(labels), 24))
    rows = places @ rng.normal(size=(24, shape.features))
    rows += rng.normal(5, 2, rows.shape)
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def _images(rng: np.random.Generator, labels: Ints, shape: Shape) -> Floats:
    """A faint pattern of the class, under a texture whose grain also depends on the class."""
    side = isqrt(shape.features)
    images = rng.normal(size=(len(labels), side, side))
    for label, grain in enumerate(rng.uniform(0.5, 1.5, (shape.classes, 2))):
        members = labels == label
        pattern = 0.3 * rng.normal(size=(side, side))
        images[members] = gaussian_filter(images[members] + pattern, (0, *grain))
    return np.clip(0.5 + 0.4 * images, 0, 1)


def _matrices(rng: np.random.Generator, labels: Ints, shape: Shape) -> Floats:
    side = isqrt(shape.features)
    factors = rng.normal(size=(len(labels), side, 2 * side))
    return factors @ factors.mT / side


SETS = Kind(_sets, Shape(8, 16, 2, 6), Shape(60, 256, 3, 20), AXES)
VECTORS = Kind(_vectors, Shape(20, 16, 2), Shape(500, 300, 10))
IMAGES = Kind(_images, Shape(20, 144, 2), Shape(200, 1024, 5))
MATRICES = Kind(_matrices, Shape(20, 9, 2), Shape(1000, 100, 2), ("samples", "features"))
