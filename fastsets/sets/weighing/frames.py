"""Choosing and counting the images of a set, whatever their order."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from fastsets._core.arrays import squared_distances, unit_rows
from fastsets.typing import Floats, Ints

# Images count as one within this share of the variance of a training set that varies little.
_RESOLUTION = 0.3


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


def _deviations(images: Floats, normalize: bool) -> Floats:
    rows = unit_rows(images) if normalize else images
    rows = rows - rows[0]  # Equal images now differ by exactly nothing.
    return rows - rows.mean(axis=0)


def resolution_of(sets: Sequence[Floats], normalize: bool) -> float:
    """Return the squared distance within which two images of such sets count as one."""
    spreads = np.array([np.sum(_deviations(s, normalize) ** 2) / max(len(s) - 1, 1) for s in sets])
    spreads = spreads[spreads > (1e-24 if normalize else 0)]
    return _RESOLUTION * float(np.quantile(spreads, 0.25)) if len(spreads) else 0.0


def effective_length(images: Floats, resolution: float, normalize: bool) -> float:
    """Count a set's distinct images: ``sum_i 1 / sum_j exp(-|x_i - x_j|^2 / resolution)``."""
    if not resolution:
        return len(images)
    rows = _deviations(images, normalize)
    squares = squared_distances(rows, rows)
    np.fill_diagonal(squares, 0.0)
    return float(np.sum(1 / np.exp(-np.minimum(squares / resolution, 50)).sum(axis=1)))
