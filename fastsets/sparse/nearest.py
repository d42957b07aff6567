"""The two classical baselines of SRC, on samples scaled to unit length."""

from abc import abstractmethod
from typing import ClassVar

import numpy as np
from sklearn.utils import Tags

from fastsets._core.arrays import best_per_class, offsets_of, unit_rows
from fastsets._core.threads import even_chunks, thread_map
from fastsets.geometry.lowrank import principal_axes
from fastsets.parameters import BOOLEAN, COUNT, NONE, Rule
from fastsets.solvers.directions import DirectionClassifier
from fastsets.solvers.small_classes import class_weights, scores_at_equal_ranks
from fastsets.typing import Floats, Ints

_QUERIES_PER_TASK = 256
# Classes of fewer values are done sooner than threads can hand over the GIL.
_LEAST_SHARED_CLASS = 2**14


class _ProductClassifier(DirectionClassifier):
    """Scores a class from a query's products with that class's directions."""

    n_jobs: int | None
    _directions: Floats

    @abstractmethod
    def _reduce(self, products: Floats) -> Floats:
        """Turn the products with all directions into class scores."""

    def _scores(self, X: Floats) -> Floats:
        def score(rows: slice) -> Floats:
            return self._reduce(unit_rows(X[rows]) @ self._directions.T)

        return np.vstack(thread_map(score, even_chunks(len(X), _QUERIES_PER_TASK), self.n_jobs))


class NearestNeighbor(_ProductClassifier):
    """Give each sample the label of the training sample at the smallest angle.

    Ours: ``lift``. :meth:`as_published` gives the usual form, without it.

    Parameters
    ----------
    lift : bool
        Where directions from the origin hide the classes, centre the samples and append a constant.
    n_jobs : int, optional
        Threads.

    Examples
    --------
    >>> NearestNeighbor().fit([[1, 0], [0, 9]], ["across", "up"]).predict([[1, 2]]).tolist()
    ['up']
    """

    _rules: ClassVar[dict[str, Rule]] = {"lift": BOOLEAN}

    def __init__(self, *, lift: bool = True, n_jobs: int | None = None) -> None:
        self.lift = lift
        self.n_jobs = n_jobs

    def _fit(self, X: Floats, labels: Ints) -> None:
        self._directions = unit_rows(X[np.argsort(labels, kind="stable")])
        self._labels = np.sort(labels)

    def _reduce(self, products: Floats) -> Floats:
        return best_per_class(products, self._labels)


class NearestSubspace(_ProductClassifier):
    """Pick the class whose subspace holds most of a sample.

    Ours: ``lift`` and ``protect_small``. :meth:`as_published` gives the usual form, without them.

    With ``Q_k`` the leading principal directions of class ``k``, not centred, a sample ``z``
    scores ``|Q_k z|^2``.

    Parameters
    ----------
    n_components : int, optional
        The most directions for a class. The default, a quarter of the features, keeps the whole
        span of a few images, and stops a large class from spanning every sample.
    lift : bool
        Where directions from the origin hide the classes, centre the samples and append a constant.
    protect_small : bool
        Where one class is at least twice the size of another, compare pairs at the smaller's rank.
    n_jobs : int, optional
        Threads.

    Examples
    --------
    >>> X = [[1, 0, 0], [0, 1, 0], [1, 1, 1]]
    >>> NearestSubspace(n_components=2).fit(X, [0, 0, 1]).predict([[5, 5, 1]])
    array([0])
    """

    _signed = False
    _rules: ClassVar[dict[str, Rule]] = {
        "n_components": COUNT | NONE,
        "lift": BOOLEAN,
        "protect_small": BOOLEAN,
    }

    def __init__(
        self,
        *,
        n_components: int | None = None,
        lift: bool = True,
        protect_small: bool = True,
        n_jobs: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.lift = lift
        self.protect_small = protect_small
        self.n_jobs = n_jobs

    def _fit(self, X: Floats, labels: Ints) -> None:
        most = self.n_components or max(X.shape[1] // 4, 1)

        def span(rows: Ints) -> Floats:
            directions = principal_axes(unit_rows(X[rows]), most)[1]
            return directions if len(directions) else np.zeros_like(X[:1])

        members = np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels))[:-1])
        n_jobs = self.n_jobs if X.size >= _LEAST_SHARED_CLASS * len(members) else None
        blocks = thread_map(span, members, n_jobs)
        self._directions = np.vstack(blocks)
        self._ranks = np.array([len(block) for block in blocks])
        # One more direction is no advantage worth giving up half of a two-sample class for.
        self._uneven = (
            class_weights(labels, self.protect_small).max() > 1 and np.ptp(self._ranks) > 1
        )

    def _reduce(self, products: Floats) -> Floats:
        if not self._uneven:
            return np.add.reduceat(products * products, offsets_of(self._ranks)[:-1], axis=1)
        used = np.arange(self._ranks.max()) < self._ranks[:, None]
        gains = np.zeros((len(products), *used.shape))
        gains[:, used] = products * products
        return scores_at_equal_ranks(gains, self._ranks)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        # Classes are subspaces here, which clouds of points in a plane are not.
        tags.classifier_tags.poor_score = True
        return tags
