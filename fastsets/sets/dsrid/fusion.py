"""DSRID's classifier on distance features, and the weights that fuse its views."""

from itertools import product

import numpy as np
from scipy.special import expit, softmax

from fastsets._core.arrays import one_hot, stratified_folds, unit_rows
from fastsets._core.linalg.lapack import solve_positive
from fastsets._core.threads import thread_map
from fastsets.errors import InputError
from fastsets.typing import Floats, Ints

_MOST_FOLDS = 5
# A held-out set counts as half right at margin 0, and as fully right a few of these beyond it.
_MARGIN_WIDTH = 0.15
# A view that is this much less accurate than another gets 1/e of its share.
_TEMPERATURE = 0.03
# A view with a smaller share is dropped, so that prediction need not compute it.
_LEAST_SHARE = 0.02


def fit_ridge(features: Floats, targets: Floats, ridge: float) -> Floats:
    """Return ``W`` minimising ``|F W - targets|^2 + ridge |W|^2``, ``F`` having unit rows."""
    rows = unit_rows(features)
    normal, solution = rows.T @ rows, targets.T @ rows
    normal.flat[:: len(normal) + 1] += ridge
    if not solve_positive(normal, solution):
        raise InputError(f"ridge={ridge!r} is too small for these distances; raise it.")
    return solution.T


def learn_weights(
    features: Floats, labels: Ints, ridge: float, n_jobs: int | None = None
) -> Floats:
    """Weigh views by how well they classify held-out training sets; the weights sum to 1.

    ``features`` is ``(n_views, n_sets, n_sets)``; a held-out set loses its row and its column.
    A view's share is the softmax of its smoothed accuracy. Its weight is that share over the size
    of its margins, which puts all views' scores on one scale. With nothing to hold out, as with
    one set per class, the weights are equal.
    """
    targets = one_hot(labels, int(labels.max()) + 1)
    # Folds take equally from all classes. Leaving out a single set would make its class the
    # smallest, and ridge is biased against that class by very different amounts in each space.
    folds = stratified_folds(labels, features.sum(axis=(0, 2)), _MOST_FOLDS, restart=True)
    if folds.max() < 0:
        return np.full(len(features), 1.0 / len(features))

    def margins(task: tuple[Floats, int]) -> Floats:
        view, fold = task
        held, kept = folds == fold, folds != fold
        columns = view.compress(kept, axis=1)
        scores = unit_rows(columns[held]) @ fit_ridge(columns[kept], targets[kept], ridge)
        own = targets[held] > 0
        return scores[own] - np.where(own, -np.inf, scores).max(axis=1)

    tasks = product(features, range(folds.max() + 1))
    margin = np.concatenate(thread_map(margins, tasks, n_jobs)).reshape(len(features), -1)
    # The floor keeps a view whose margins are mere rounding error from being magnified.
    size = np.maximum(np.sqrt(np.mean(margin**2, axis=1)), 1e-6)
    shares = softmax(expit(margin / (_MARGIN_WIDTH * size[:, None])).mean(axis=1) / _TEMPERATURE)
    weights = np.where(shares >= min(_LEAST_SHARE, shares.max()), shares / size, 0.0)
    return weights / weights.sum()
