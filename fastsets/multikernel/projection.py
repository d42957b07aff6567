"""A nearest-neighbour baseline on region covariances, after a learned projection."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from fastsets.features.transformer import Stacks
from fastsets.geometry.spd import spd_log, upper_triangles
from fastsets.multikernel.descriptors import SIZE, TextureClassifier, covariances
from fastsets.multikernel.matrices import row_chunks
from fastsets.multikernel.selection import N_FOLDS, Fold, as_given, ascending, choose, make_folds
from fastsets.parameters import COUNT, Rule, integer, sequence_of
from fastsets.solvers.arrays import best_per_class, squared_distances
from fastsets.typing import Floats, Ints, Seed

_N_UPDATES = 10


def neighbour_moments(logs: Floats, codes: Ints, n_neighbors: int) -> Floats:
    """Return ``sum +-D_ab D_cd`` as ``(d, d, d, d)``, over differences ``D`` between neighbours.

    Each matrix is joined to its nearest of the same class (+) and of other classes (-).
    """
    n, size, _ = logs.shape
    flat = logs.reshape(n, -1)
    moments = np.zeros((size**2, size**2))
    for rows in row_chunks(n, n):
        distances = squared_distances(flat[rows], flat)
        np.fill_diagonal(distances[:, rows], np.inf)
        same = codes[rows, None] == codes
        for sign, allowed in [(1.0, same), (-1.0, ~same)]:
            masked = np.where(allowed, distances, np.inf)
            count = min(n_neighbors, n - 1)
            nearest = np.argpartition(masked, count - 1, axis=1)[:, :count]
            exists = np.isfinite(np.take_along_axis(masked, nearest, axis=1))
            differences = (flat[rows, None] - flat[nearest])[exists]
            moments += sign * (differences.T @ differences)
    return moments.reshape((size,) * 4)


def learn_projection(moments: Floats, n_components: int) -> Floats:
    """Return orthonormal ``U`` that lowers ``sum +-|U' D U|^2``, by eigenvector updates."""
    U = np.eye(len(moments))
    for _ in range(_N_UPDATES):
        U = np.linalg.eigh(np.einsum("abcd,bc->ad", moments, U @ U.T))[1][:, :n_components]
    return U


def _nearest_scores(queries: Floats, train: Floats, codes: Ints) -> Floats:
    parts = row_chunks(len(queries), len(train))
    return np.vstack([best_per_class(-squared_distances(queries[p], train), codes) for p in parts])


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
        Threads that describe the images.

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

    def _fit(self, X: Stacks, codes: Ints, /) -> None:
        logs = spd_log(covariances(self._describe_training(X)))
        sizes = [logs.shape[1] - int(n) for n in ascending(self.n_dropped)]

        def hits(fold: Fold) -> list[int]:
            moments = neighbour_moments(fold.X, fold.codes, self.n_neighbors)
            counts = []
            for size in sizes:
                U = learn_projection(moments, size)
                held, train = (upper_triangles(U.T @ L @ U) for L in (fold.held_X, fold.X))
                counts.append(fold.hits(_nearest_scores(held, train, fold.codes)))
            return counts

        folds = make_folds(logs, codes, as_given, self.n_folds, self.random_state)
        moments = neighbour_moments(logs, codes, self.n_neighbors)
        self.components_ = U = learn_projection(moments, choose(sizes, folds, hits))
        self._train, self._codes = upper_triangles(U.T @ logs @ U), codes

    def _scores(self, X: Stacks, /) -> Floats:
        logs, U = spd_log(covariances(self._describe(X))), self.components_
        return _nearest_scores(upper_triangles(U.T @ logs @ U), self._train, self._codes)
