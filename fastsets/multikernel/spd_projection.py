"""A nearest-neighbour baseline on region covariances, after a learned projection."""

from collections.abc import Iterator, Sequence
from typing import ClassVar

import numpy as np

from fastsets._core.arrays import best_per_class, squared_lengths
from fastsets._core.neighbors import nearest_columns
from fastsets._core.threads import thread_map
from fastsets.features.image_input import ImageInput
from fastsets.geometry.spd import upper_triangles
from fastsets.multikernel.descriptors import SIZE, TextureClassifier
from fastsets.multikernel.matrices import row_chunks
from fastsets.multikernel.selection import N_FOLDS, Fold, as_given, ascending, choose, make_folds
from fastsets.parameters import COUNT, Rule, integer, sequence_of
from fastsets.typing import Floats, Ints, Seed

_N_UPDATES = 10


class _Points:
    """Symmetric matrices among which the nearest are sought."""

    def __init__(self, matrices: Floats) -> None:
        self.vectors = upper_triangles(matrices)
        self.squares = squared_lengths(self.vectors)

    def closeness(self, queries: Floats) -> Floats:
        """Return each query's squared length less its squared distance from every point."""
        result = (2.0 * queries) @ self.vectors.T
        result -= self.squares
        return result


class _NearestRule:
    """Scores a class by its nearest projected logarithm."""

    def __init__(self, U: Floats, logs: Floats, labels: Ints) -> None:
        self.U, self.points = U, _Points(U.T @ logs @ U)
        self.labels = labels

    def scores(self, logs: Floats, n_jobs: int | None) -> Floats:
        def task(rows: slice) -> Floats:
            queries = upper_triangles(self.U.T @ logs[rows] @ self.U)
            best = best_per_class(self.points.closeness(queries), self.labels)
            return best - squared_lengths(queries)[:, None]

        return np.vstack(thread_map(task, row_chunks(len(logs), len(self.points.vectors)), n_jobs))


def neighbour_moments(
    logs: Floats, labels: Ints, n_neighbors: int, n_jobs: int | None = None
) -> Floats:
    """Return ``sum +-D_ab D_cd`` as ``(d, d, d, d)``, over differences ``D`` between neighbours.

    Each matrix is joined to its nearest of the same class (+) and of other classes (-).
    """
    n, size, _ = logs.shape
    flat, points = logs.reshape(n, -1), _Points(logs)

    def moments(rows: slice) -> Floats:
        gaps = -points.closeness(points.vectors[rows])
        np.fill_diagonal(gaps[:, rows], np.inf)
        same = labels[rows, None] == labels
        total = np.zeros((size**2, size**2))
        for sign, allowed in [(1.0, same), (-1.0, ~same)]:
            table = np.where(allowed, gaps, np.inf)
            for nearest in nearest_columns(table, min(int(n_neighbors), n - 1)).T:
                differences = (flat[rows] - flat[nearest])[nearest >= 0]
                total += sign * (differences.T @ differences)
        return total

    return np.sum(thread_map(moments, row_chunks(n, n), n_jobs), axis=0).reshape((size,) * 4)


def learn_projection(moments: Floats, n_components: int) -> Floats:
    """Return orthonormal ``U`` that lowers ``sum +-|U' D U|^2``, by eigenvector updates."""
    U = np.eye(len(moments))
    for _ in range(_N_UPDATES):
        U = np.linalg.eigh(np.einsum("abcd,bc->ad", moments, U @ U.T))[1][:, :n_components]
    return U


class SPDProjection(TextureClassifier):
    """The nearest region covariance, after a discriminant projection of the logarithms.

    An orthonormal ``U`` is learned that makes ``|U' (log S - log S') U|`` small between neighbours
    of one class and large between neighbours of different classes, in the style of Harandi's
    SPDML. It stands in for the paper's SPDMPL, which could not be identified.

    Parameters
    ----------
    n_dropped : int or sequence of int, default=(0, 1, 2, 3, 4)
        How many of the 8 or 10 dimensions ``U`` removes, at most 7. Among several values,
        cross-validation inside ``fit`` chooses.
    n_neighbors : int, default=3
        Neighbours of each kind.
    size, n_folds, random_state
        As for :class:`RMKLRFE`.
    n_jobs : int, optional
        Threads; -1 uses all cores.

    Attributes
    ----------
    components_ : array of shape (d, n_components)
        ``U``.

    Examples
    --------
    >>> noise = np.random.default_rng(0).normal(size=(20, 40, 40))
    >>> images, y = np.concatenate([noise, noise.cumsum(axis=2)]), np.repeat([0, 1], 20)
    >>> SPDProjection().fit(images[::2], y[::2]).score(images[1::2], y[1::2])
    1.0
    """

    _DROPPED = Rule("an integer from 0 to 7", lambda v: integer(0).accepts(v) and v <= 7)
    _rules: ClassVar[dict[str, Rule]] = {
        "n_dropped": _DROPPED | sequence_of(_DROPPED),
        "n_neighbors": COUNT,
        "size": SIZE,
        "n_folds": N_FOLDS,
    }

    def __init__(
        self,
        *,
        n_dropped: int | Sequence[int] = (0, 1, 2, 3, 4),
        n_neighbors: int = 3,
        size: int | tuple[int, int] = 40,
        n_folds: int = 3,
        n_jobs: int | None = None,
        random_state: Seed = 0,
    ) -> None:
        self.n_dropped = n_dropped
        self.n_neighbors = n_neighbors
        self.size = size
        self.n_folds = n_folds
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _fit(self, X: ImageInput, labels: Ints, /) -> None:
        order = np.argsort(labels, kind="stable")
        logs, labels = self._describe_training(X, "logarithm")[order], labels[order]
        sizes = [logs.shape[1] - int(n) for n in ascending(self.n_dropped)]

        def trial(fold: Fold, n_jobs: int | None) -> Iterator[int]:
            moments = neighbour_moments(fold.X, fold.labels, self.n_neighbors, n_jobs)
            for size in sizes:
                rule = _NearestRule(learn_projection(moments, size), fold.X, fold.labels)
                yield fold.hits(rule.scores(fold.held_X, n_jobs))

        folds, _, _ = make_folds(logs, labels, as_given, self.n_folds, self.random_state)
        moments = neighbour_moments(logs, labels, self.n_neighbors, self.n_jobs)
        self.components_ = learn_projection(moments, choose(sizes, folds, trial, self.n_jobs))
        self._rule = _NearestRule(self.components_, logs, labels)

    def _scores(self, X: ImageInput, /) -> Floats:
        return self._rule.scores(self._describe(X), self.n_jobs)
