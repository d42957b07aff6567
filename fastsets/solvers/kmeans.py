"""K-means clustering."""

from typing import Any

import numpy as np

from fastsets.kernels.kmeans import cluster_points
from fastsets.parameters import COUNT, check_parameters, draw_seed
from fastsets.solvers.arrays import one_hot
from fastsets.typing import Floats, Ints, Seed
from fastsets.validation import check_matrix


def kmeans(X: Any, n_clusters: int, *, random_state: Seed = 0) -> tuple[Floats, Ints]:
    """Return cluster centres and each row's label; fewer centres if fewer rows are distinct."""
    check_parameters({"n_clusters": COUNT}, n_clusters=n_clusters, random_state=random_state)
    X = check_matrix(X)
    n_clusters = min(int(n_clusters), len(X))
    draws = np.random.default_rng(draw_seed(random_state)).random(n_clusters)
    labels = cluster_points(X.copy(), n_clusters, draws)
    members = one_hot(labels, labels.max() + 1)
    return members.T @ X / members.sum(axis=0)[:, None], labels
