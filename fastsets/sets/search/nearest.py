"""The nearest sets of a gallery, with the interface of scikit-learn's ``NearestNeighbors``."""

from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from fastsets._core.blas_limit import single_threaded_blas
from fastsets.base import warn_unconverged
from fastsets.errors import InputError
from fastsets.parameters import BOOLEAN, COUNT, Rule, check_parameters, one_of
from fastsets.sets.dsrid.admm import PairSolver
from fastsets.sets.search.exhaustive import search_all
from fastsets.sets.search.gallery import GalleryEstimator
from fastsets.sets.search.shortlist import search_shortlists, suit_to_gallery
from fastsets.sets.search.sketches import Sketches, sketch_gallery
from fastsets.typing import Floats, Ints, Seed
from fastsets.validation import require_memory


class NearestSets(GalleryEstimator):
    """Find the image sets of a gallery that are nearest to a query.

    The distances returned are always those of :func:`set_distances`.

    Parameters
    ----------
    space, alpha, n_substructures, subspace_dim, tol, max_iter, n_jobs, random_state
        As in :func:`set_distances`.
    n_neighbors : int
        The default of :meth:`kneighbors`.
    algorithm : {"brute", "shortlist"}
        "brute" measures every set, and is exact. "shortlist" measures sets in the order of a
        cheap estimate until they stop improving the answer. That is far quicker among thousands
        of sets, and can miss a neighbour.
    normalize : bool
        Scale every image to unit length first, as ``DSRID`` does.

    Attributes
    ----------
    n_samples_fit_, n_features_in_ : int

    Examples
    --------
    >>> two_segments = [[[0, 0], [2, 0]], [[0, 3], [2, 3]]]
    >>> distances, indices = NearestSets().fit(two_segments).kneighbors([[[1, 2]]], 2)
    >>> distances.round(3), indices
    (array([[1., 2.]]), array([[1, 0]]))
    """

    _rules: ClassVar[dict[str, Rule]] = GalleryEstimator._rules | {
        "n_neighbors": COUNT,
        "algorithm": one_of("brute", "shortlist"),
    }

    def __init__(
        self,
        space: str = "euclidean",
        *,
        n_neighbors: int = 5,
        algorithm: str = "brute",
        alpha: float = 1e-3,
        n_substructures: int = 1,
        subspace_dim: int = 5,
        normalize: bool = False,
        tol: float = PairSolver.tol,
        max_iter: int = PairSolver.max_iter,
        n_jobs: int | None = None,
        random_state: Seed = 0,
    ) -> None:
        self.space = space
        self.n_neighbors = n_neighbors
        self.algorithm = algorithm
        self.alpha = alpha
        self.n_substructures = n_substructures
        self.subspace_dim = subspace_dim
        self.normalize = normalize
        self.tol = tol
        self.max_iter = max_iter
        self.n_jobs = n_jobs
        self.random_state = random_state

    @single_threaded_blas()
    def fit(self, X: Any, y: Any = None) -> Self:
        """Prepare the sets ``X`` as the gallery; ``y`` is unused."""
        super().fit(X)
        self._sketches: Sketches | None = None
        if self.algorithm == "shortlist":
            given = self._gallery, self._describer.seed, self.n_jobs
            self._sketches = suit_to_gallery(sketch_gallery(*given), self._solver, *given)
        return self

    @single_threaded_blas()
    def kneighbors(
        self, X: Any = None, n_neighbors: int | None = None, return_distance: bool = True
    ) -> tuple[Floats, Ints] | Ints:
        """Return the distances and gallery indices of each query's neighbours, nearest first.

        Both have shape ``(n_queries, n_neighbors)``. Without ``X``, the queries are the gallery's
        own sets, and no set is its own neighbour.
        """
        check_is_fitted(self)
        count = self.n_neighbors if n_neighbors is None else n_neighbors
        check_parameters(
            {"n_neighbors": COUNT, "return_distance": BOOLEAN},
            n_neighbors=count, return_distance=return_distance, n_jobs=self.n_jobs,
        )  # fmt: skip
        sets, own = None if X is None else self._check_queries(X), int(X is None)
        if count + own > self.n_samples_fit_:
            raise InputError(
                f"n_neighbors is {count}, but the gallery has only {self.n_samples_fit_ - own} "
                f"{'other ' * own}sets."
            )
        shape = self.n_samples_fit_ if sets is None else len(sets), int(count) + own
        require_memory(32 * shape[0] * shape[1], f"{count} neighbours of {shape[0]} sets")
        distances, indices = np.empty(shape), np.empty(shape, np.int64)
        n_unconverged = n_pairs = 0
        for run, queries in self._batches(sets):
            problem = self._solver, queries, self._gallery, shape[1], self.n_jobs
            if self._sketches is None or self.algorithm == "brute":
                found = search_all(*problem)
            else:
                found = search_shortlists(self._sketches, *problem)
            distances[run], indices[run] = found.distances, found.indices
            n_unconverged, n_pairs = n_unconverged + found.n_unconverged, n_pairs + found.n_pairs
        warn_unconverged(n_unconverged, n_pairs, "raise max_iter or tol")
        if own:
            others = indices != np.arange(len(indices))[:, None]
            others[others.all(axis=1), -1] = False  # Among its duplicates a set may not be listed.
            distances, indices = (a[others].reshape(-1, count) for a in (distances, indices))
        return (distances, indices) if return_distance else indices
