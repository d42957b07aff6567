"""Choosing among the images of a set, whatever their order."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from fastsets._core.arrays import unit_rows
from fastsets.typing import Floats, Ints


@lru_cache(maxsize=8)
def _direction(n_features: int) -> Floats:
    return np.random.default_rng(0).standard_normal(n_features)


def shuffled(images: Floats, rng: np.random.Generator) -> Ints:
    """Return a random order of the rows, which picks the same images however they are stored."""
    keys = np.einsum("ij,j->i", images, _direction(images.shape[1]))
    return rng.permutation(keys.argsort())


def sample_images(sets: Sequence[Floats], count: int, rng: np.random.Generator) -> list[Ints]:
    """Choose at most ``count`` images, as equally from all sets as their lengths allow."""
    orders = [shuffled(images, rng) for images in sets]
    turns = np.concatenate([np.arange(len(order)) + rng.random() for order in orders])
    owners = np.repeat(np.arange(len(sets)), [len(order) for order in orders])
    counts = np.bincount(owners[turns.argsort()[:count]], minlength=len(sets))
    return [order[:n] for order, n in zip(orders, counts, strict=True)]


def halves(images: Floats) -> list[Floats]:
    """Cut a set across the direction in which it varies most; one image stays alone."""
    if len(images) == 1:
        return [images]
    rows = unit_rows(images)
    rows -= rows.mean(axis=0)
    along = np.linalg.eigh(rows @ rows.T)[1][:, -1]
    order = np.argsort(along * np.sign(np.sum(along**3)), kind="stable")
    return [images[part] for part in np.array_split(order, 2)]
