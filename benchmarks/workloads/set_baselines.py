"""Workloads for the pair kernels of the image-set baselines."""

from collections.abc import Callable
from functools import partial

import numpy as np

from fastsets._core.stacks import Ragged
from fastsets.sets import AHISD, CHISD, DARG, RNP, RSR, SANP
from fastsets.sets.baselines._descriptions.gaussians import Gaussians
from fastsets.sets.baselines._descriptions.linear_patches import linear_patches
from fastsets.sets.baselines._descriptions.logarithms import embedding_logarithms
from fastsets.sets.baselines._descriptions.subspaces import correlation_sums
from fastsets.sets.baselines._kernels.bregman import project_pairs
from fastsets.typing import Floats


def _sets(n_sets: int, length: int = 24) -> Floats:
    """Few features, so that the pair loop outweighs the inner products."""
    rng = np.random.default_rng(0)
    scales = 1 / np.arange(1, 49) ** 0.5
    return scales * (rng.normal(size=(n_sets, length, 48)) + rng.normal(size=(n_sets, 1, 48))) + 1


def _pair_loop(kind: type, n_training: int, size: str, length: int = 24) -> Callable[[], object]:
    sets = _sets(n_training + 40, length)
    model = kind().fit(sets[:n_training], np.arange(n_training) % 4)
    return partial(model.decision_function, sets[-{"small": 4, "large": 40}[size] :])


def _fit(kind: type, size: str) -> Callable[[], object]:
    sets = _sets({"small": 40, "large": 200}[size])
    return partial(kind().fit, sets, np.arange(len(sets)) % 4)


def _embeddings(size: str) -> Callable[[], object]:
    sets = Ragged.pack(list(_sets({"small": 100, "large": 1000}[size])))
    return partial(embedding_logarithms, Gaussians.of_sets(sets, 1.0, 1e-3))


def _correlations(size: str) -> Callable[[], object]:
    sets = _sets({"small": 20, "large": 60}[size])
    bases = Ragged.pack([np.linalg.qr(images[:10].T)[0].T for images in sets])
    return partial(correlation_sums, bases, bases, None)


def _projections(size: str) -> Callable[[], object]:
    n = {"small": 50, "large": 90}[size]
    points = np.random.default_rng(0).normal(size=(n, 3, n)) / np.sqrt(6 * n)
    pairs = np.ascontiguousarray(np.column_stack(np.triu_indices(n, 1)))
    signs = np.where(pairs[:, 0] % 5 == pairs[:, 1] % 5, 1.0, -1.0)

    def sweep() -> float:
        metrics, duals = np.array([np.eye(n)] * 3), np.zeros(len(pairs))
        return project_pairs(points, pairs, signs, 1.0, metrics, 1 - 0.5 * signs, duals)

    return sweep


def _patches(size: str) -> Callable[[], object]:
    images = np.random.default_rng(0).normal(size=({"small": 300, "large": 800}[size], 4))
    return partial(linear_patches, Ragged.pack([images]), 12, 1.1, 5)


WORKLOADS: dict[str, Callable[[str], Callable[[], object]]] = {
    "affine_distances": partial(_pair_loop, AHISD, 300),
    "convex_distances": partial(_pair_loop, CHISD, 100),
    "sparse_energies": partial(_pair_loop, SANP, 100),
    "regularised_residuals": partial(_pair_loop, RNP, 300),
    "stein_divergences": partial(_pair_loop, RSR, 150),
    "residuals_by_points": partial(_pair_loop, RNP, 300, length=100),
    "midpoint_log_determinants": partial(_pair_loop, RSR, 150, length=60),
    "block_axes": partial(_fit, AHISD),
    "fit_mixture": partial(_fit, DARG),
    "embedding_logarithms": _embeddings,
    "align_blocks": _correlations,
    "linear_patches": _patches,
    "project_pairs": _projections,
}
