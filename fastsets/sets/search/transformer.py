"""Distances to the training sets as features, which a pipeline can cache."""

from typing import Any

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin

from fastsets._core.blas_limit import single_threaded_blas
from fastsets.sets.dsrid.admm import PairSolver, warn_once
from fastsets.sets.search.gallery import GalleryEstimator
from fastsets.typing import Floats, Seed
from fastsets.validation import require_memory


class SetDistances(ClassNamePrefixFeaturesOutMixin, TransformerMixin, GalleryEstimator):
    """Turn each image set into its row of distances to the training sets.

    ``fit(train).transform(sets)`` equals ``set_distances(sets, train)``, but the training sets are
    prepared only once. ``fit_transform`` solves each pair once, and is exactly symmetric.

    Parameters
    ----------
    space, alpha, n_substructures, subspace_dim, tol, max_iter, n_jobs, random_state
        As in :func:`set_distances`.
    normalize : bool
        Scale every image to unit length first, as ``DSRID`` does.

    Attributes
    ----------
    n_samples_fit_, n_features_in_ : int

    Examples
    --------
    >>> two_segments = [[[0, 0], [2, 0]], [[0, 3], [2, 3]]]
    >>> SetDistances().fit(two_segments).transform([[[1, 1]]]).round(3)
    array([[1., 2.]])
    """

    def __init__(
        self,
        space: str = "euclidean",
        *,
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
        self.alpha = alpha
        self.n_substructures = n_substructures
        self.subspace_dim = subspace_dim
        self.normalize = normalize
        self.tol = tol
        self.max_iter = max_iter
        self.n_jobs = n_jobs
        self.random_state = random_state

    @property
    def _n_features_out(self) -> int:
        return self.n_samples_fit_

    @single_threaded_blas()
    def fit_transform(self, X: Any, y: Any = None) -> Floats:
        """Fit, and return the distances among the sets, ``(len(X), len(X))``."""
        self.fit(X)
        solved = self._solver.distances(self._gallery, None, self.n_jobs)
        warn_once(solved)
        return solved.distances[0]

    @single_threaded_blas()
    def transform(self, X: Any) -> Floats:
        """Return the distances from the sets to the training sets, ``(len(X), n_samples_fit_)``."""
        sets = self._check_queries(X)
        require_memory(16 * len(sets) * self.n_samples_fit_, f"The distances of {len(sets)} sets")
        parts = [
            self._solver.distances(queries, self._gallery, self.n_jobs)
            for _, queries in self._batches(sets)
        ]
        warn_once(*parts)
        return np.vstack([part.distances[0] for part in parts])
