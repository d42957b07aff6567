"""Three ways to cut an image set into substructures.

Each takes images ``(n_images, n_features)`` and returns one label per image, numbered from 0
without gaps. The labels depend on the set and the seed alone, and a set with few distinct images
gets fewer than ``count`` substructures.
"""

from functools import lru_cache

import numpy as np

from fastsets.kernels.kmeans import cluster_points
from fastsets.kernels.lowrank import centred, leading_eigenpairs, principal_axes
from fastsets.kernels.mixture import fit_mixture
from fastsets.solvers.arrays import one_hot, squared_distances, unit_rows
from fastsets.typing import Floats, Ints
from fastsets.validation import readonly

_MIXTURE_DIMENSIONS = 4
_MIXTURE_RIDGE = 1e-2  # Of the mean variance in those dimensions.
_SELF_REPRESENTATION_RIDGE = 1e-2  # Of the mean squared length of an image.


@lru_cache(maxsize=32)
def _draws(seed: int, count: int) -> Floats:
    return np.random.default_rng(seed).random(count)


def renumber(labels: Ints) -> Ints:
    """Close the gaps in non-negative labels, keeping their order."""
    return (np.cumsum(np.bincount(labels) > 0) - 1)[labels]


def _separations(gram: Floats) -> tuple[Floats, Ints]:
    """Return squared distances, exactly zero between copies, and each image's first copy."""
    lengths = gram.diagonal()
    squared = lengths[:, None] + lengths - 2.0 * gram
    copies = squared <= 1e-13 * lengths.max()
    squared[copies] = 0.0
    return squared, copies.argmax(axis=1)


def _cut_graph(affinity: Floats, originals: Ints, count: int, seed: int) -> Ints:
    """Cluster the rows of the normalised affinity's leading eigenvectors (Ng, Jordan and Weiss)."""
    count = min(count, len(affinity))
    scale = 1.0 / np.sqrt(affinity.sum(axis=1) + 1e-300)
    # The shift makes the whole spectrum positive and changes no eigenvector.
    shifted = scale[:, None] * affinity * scale + 2.0 * np.eye(len(scale))
    vectors = leading_eigenpairs(shifted, min(count, len(set(originals.tolist()))))[1]
    return cluster_points(unit_rows(vectors.T[originals]).copy(), count, _draws(seed, count))


def spectral_groups(images: Floats, count: int, seed: int) -> Ints:
    """Cluster spectrally, with the affinity ``exp(-d^2 / median d^2)``."""
    rows = centred(readonly(images))
    squared, originals = _separations(rows @ rows.T)
    apart = squared[squared > 0.0]
    width = np.partition(apart, len(apart) // 2)[len(apart) // 2] if len(apart) else 1.0
    return _cut_graph(np.exp(squared / -width), originals, count, seed)


def subspace_groups(images: Floats, count: int, seed: int) -> Ints:
    """Cluster by least-squares self-representation: images that help to rebuild each other."""
    gram = images @ images.T
    ridge = _SELF_REPRESENTATION_RIDGE * (gram.diagonal().mean() or 1.0)
    # Off the diagonal, (G + ridge I)^-1 G equals minus this inverse.
    affinity = np.abs(np.linalg.inv(gram / ridge + np.eye(len(gram))))
    np.fill_diagonal(affinity, 0.0)
    return _cut_graph(affinity, _separations(gram)[1], count, seed)


def mixture_groups(images: Floats, count: int, seed: int) -> Ints:
    """Assign images to the components of a Gaussian mixture.

    With fewer images than features, EM would never leave its start. So it runs in the leading
    principal directions, from k-means. A lone image has no covariance and joins its neighbour.
    """
    rows = centred(readonly(images))
    energies, axes = principal_axes(rows, _MIXTURE_DIMENSIONS)
    count = min(count, len(images) // 2)
    if count < 2 or not len(axes):
        return np.zeros(len(images), np.int64)
    points = rows @ axes.T / np.sqrt(energies.mean() / len(rows))
    labels = cluster_points(points, count, _draws(seed, count))
    shares = one_hot(labels, labels.max() + 1).T.copy()
    fit_mixture(points, shares, _MIXTURE_RIDGE)
    labels = shares.argmax(axis=0)
    alone = np.bincount(labels)[labels] == 1
    if alone.any():
        nearest = squared_distances(points[alone], points[~alone]).argmin(axis=1)
        labels[alone] = labels[~alone][nearest]
    return renumber(labels)
