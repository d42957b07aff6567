"""The order-2 Volterra stage in vectorised NumPy, one patch's design matrices at a time."""

import itertools

import numpy as np
import scipy.linalg
from numpy.lib.stride_tricks import sliding_window_view

from fastsets.typing import Floats, Ints


def volterra_stage(images: Floats, codes: Ints, ridge: float, n_kernels: int = 3) -> Floats:
    """Return what ``VolterraFeatures().fit_transform`` does, up to the sign of each kernel."""
    n_images, height, width = images.shape
    order = np.argsort(codes, kind="stable")
    counts = np.bincount(codes)
    bounds = np.r_[0, np.cumsum(counts)]
    images = np.sqrt(images[order] / images[order].mean(axis=(1, 2), keepdims=True))
    padded = np.pad(images, [(0, 0), (1, 1), (1, 1)], mode="edge")
    windows = sliding_window_view(padded, (8, 8), axis=(1, 2))
    corners = list(itertools.product(range(0, height, 8), range(0, width, 8)))
    design = np.empty((54, n_images, 64))
    features = np.empty((n_images, len(corners), n_kernels, 64))
    for patch, (top, left) in enumerate(corners):
        neighbours = np.moveaxis(windows[:, top : top + 3, left : left + 3], 0, 2)
        design[:9].reshape(neighbours.shape)[...] = neighbours
        for column, (a, b) in enumerate(zip(*np.triu_indices(9), strict=True), start=9):
            np.multiply(design[a], design[b], out=design[column])
        blocks = [design[:, a:b] for a, b in itertools.pairwise(bounds)]
        squares = np.array([(flat := block.reshape(54, -1)) @ flat.T for block in blocks])
        sums = np.stack([block.sum(axis=1) for block in blocks], axis=1)
        by_class, overall = sums.reshape(54, -1), sums.sum(axis=1)
        within = np.tensordot(counts, squares, 1) - by_class @ by_class.T
        between = n_images * squares.sum(axis=0) - overall @ overall.T - within
        within += ridge * np.trace(within) / 54 * np.eye(54)
        kernels = scipy.linalg.eigh(between, within, subset_by_index=(54 - n_kernels, 53))[1]
        filtered = (kernels[:, ::-1].T @ design.reshape(54, -1)).reshape(n_kernels, n_images, 64)
        squared_lengths = np.einsum("kip,kip->i", filtered, filtered)
        filtered *= np.maximum(squared_lengths, 1e-300)[:, None] ** -0.5
        features[order, patch] = filtered.transpose(1, 0, 2)
    return features.reshape(n_images, -1)
