"""The DSRID classifier."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils.multiclass import unique_labels
from sklearn.utils.validation import check_is_fitted

from fastsets._core.arrays import one_hot, unit_rows
from fastsets._core.blas_limit import single_threaded_blas
from fastsets._core.stacks import join
from fastsets._core.threads import chunks, thread_map
from fastsets.errors import InputError
from fastsets.parameters import (
    BOOLEAN,
    COUNT,
    NON_NEGATIVE,
    NONE,
    POSITIVE,
    Rule,
    draw_seed,
    one_of,
    sequence_of,
)
from fastsets.sets.base import GalleryClassifier
from fastsets.sets.dsrid.admm import PairSolver, warn_once
from fastsets.sets.dsrid.describer import Describer
from fastsets.sets.dsrid.distances import SetMatch, match_described
from fastsets.sets.dsrid.fusion import fit_ridge, learn_weights
from fastsets.sets.dsrid.views import SPACES, Description, View
from fastsets.typing import Floats, Ints, Seed
from fastsets.validation import check_labels, encode_labels

_DEFAULT_ALPHAS = {"euclidean": 1e-3, "spd": 1e-2, "grassmann": 1e-2}
# Queries are described about this many values at a time, which bounds the memory of prediction.
_BATCH_VALUES = 2**23
# With fewer training sets a ridge problem is mostly Python, which threads only slow down.
_LEAST_THREADED = 150


class DSRID(GalleryClassifier):
    """Image-set classification by distances with double sparse regularisation.

    In each view, a space with a number of substructures, a set's features are its distances to
    the training sets (see :func:`set_distances`), scaled to unit length. Ridge regression maps
    them to one-hot labels, and the views' scores are summed with weights. From "Double sparse
    regularizations for image set distance learning".

    Parameters
    ----------
    space : {"fusion", "euclidean", "spd", "grassmann"}
        All three spaces, or the paper's DSRID-E, -S or -G.
    alpha : float, optional
        The penalty on the training set of a pair: by default 1e-3 in Euclidean space and 1e-2 on
        the manifolds.
    query_alpha : float, optional
        The penalty on the query set, if it differs.
    n_substructures : int or sequence of int, optional
        Each number gives a view in each space: by default 1 and 4 for the fusion, otherwise 1.
    subspace_dim : int
        The most dimensions of a Grassmann subspace.
    fusion : {"learned", "mean"}
        Weigh views by their cross-validated accuracy, or equally as in the paper.
    ridge : float
        The classifier's penalty; the paper has 1e-4.
    squared : bool
        Square the manifold distances, which makes the features linear in a set's embedding. The
        paper does not.
    normalize : bool
        Scale every image to unit length, so that ``alpha`` has a fixed meaning.
    tol, max_iter, n_jobs, random_state
        As in :func:`set_distances`.

    Attributes
    ----------
    views_ : list of (space, n_substructures)
    view_weights_ : ndarray of shape (n_views,)
        They sum to 1. Prediction skips a view of weight 0.
    distances_ : ndarray of shape (n_views, n_sets, n_sets)
        Between the training sets, with rows as queries.
    coef_ : ndarray of shape (n_views, n_sets, n_classes)
    n_iter_ : int
        The most iterations that a pair of training sets took.
    converged_ : bool

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> sets = [rng.normal(np.eye(20)[label], 0.1, (9, 20)) for label in [0, 0, 1, 1, 1]]
    >>> DSRID().fit(sets[:4], ["cat", "cat", "dog", "dog"]).predict(sets[4:]).tolist()
    ['dog']
    """

    _rules: ClassVar[dict[str, Rule]] = {
        "space": one_of("fusion", *SPACES),
        "alpha": NON_NEGATIVE | NONE,
        "query_alpha": NON_NEGATIVE | NONE,
        "n_substructures": COUNT | sequence_of(COUNT) | NONE,
        "subspace_dim": COUNT,
        "fusion": one_of("learned", "mean"),
        "ridge": POSITIVE,
        "squared": BOOLEAN,
        "normalize": BOOLEAN,
        "tol": POSITIVE,
        "max_iter": COUNT,
    }

    def __init__(
        self,
        space: str = "fusion",
        *,
        alpha: float | None = None,
        query_alpha: float | None = None,
        n_substructures: int | Sequence[int] | None = None,
        subspace_dim: int = 5,
        fusion: str = "learned",
        ridge: float = 1e-3,
        squared: bool = True,
        normalize: bool = True,
        tol: float = PairSolver.tol,
        max_iter: int = PairSolver.max_iter,
        n_jobs: int | None = None,
        random_state: Seed = 0,
    ) -> None:
        self.space = space
        self.alpha = alpha
        self.query_alpha = query_alpha
        self.n_substructures = n_substructures
        self.subspace_dim = subspace_dim
        self.fusion = fusion
        self.ridge = ridge
        self.squared = squared
        self.normalize = normalize
        self.tol = tol
        self.max_iter = max_iter
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _fit(self, sets: list[Floats], labels: Ints, /) -> None:
        spaces, counts = (list(SPACES), [1, 4]) if self.space == "fusion" else ([self.space], [1])
        if self.n_substructures is not None:
            counts = np.unique(self.n_substructures).tolist()
        self.views_ = [View(space, count) for space in spaces for count in counts]
        self._alphas = {
            view: _DEFAULT_ALPHAS[view.space] if self.alpha is None else self.alpha
            for view in self.views_
        }
        self._query_alphas = self._alphas
        if self.query_alpha is not None:
            self._query_alphas = dict.fromkeys(self.views_, self.query_alpha)
        left_alpha = None if self._query_alphas == self._alphas else self.query_alpha
        self._solver = PairSolver(self.tol, self.max_iter, left_alpha)
        self._describer = Describer.around(
            sets, self.subspace_dim, draw_seed(self.random_state), self.normalize
        )
        gallery = self._describer.describe(sets, self._alphas, self.n_jobs)
        solved = self._solver.distances(gallery, None, self.n_jobs)
        warn_once(solved)
        self._learn(gallery, solved.distances, labels)
        self.n_iter_, self.converged_ = solved.most_iterations, not solved.n_unconverged

    def _features(self, distances: Floats, views: Sequence[View]) -> Floats:
        features = distances.copy()
        for matrix, view in zip(features, views, strict=True):
            if self.squared and view.space != "euclidean":
                matrix *= matrix
        return features

    def _learn(self, gallery: Description, distances: Floats, labels: Ints) -> None:
        features = self._features(distances, self.views_)
        targets = one_hot(labels, int(labels.max()) + 1)
        weights = np.full(len(features), 1.0 / len(features))
        n_jobs = self.n_jobs if len(labels) >= _LEAST_THREADED else None
        if self.fusion == "learned" and len(features) > 1:
            weights = learn_weights(features, labels, self.ridge, n_jobs)
        fit = partial(fit_ridge, targets=targets, ridge=self.ridge)
        self.coef_ = np.array(thread_map(fit, features, n_jobs))
        self._gallery, self._labels = gallery, labels
        self.distances_, self.view_weights_ = distances, weights

    def _query_distances(self, sets: list[Floats], views: Sequence[View]) -> Floats:
        alphas = {view: self._query_alphas[view] for view in views}
        longest = max(len(images) for images in sets)
        batches = chunks(len(sets), _BATCH_VALUES // (longest * (longest + self.n_features_in_)))
        described = (
            self._describer.describe(sets[batch], alphas, self.n_jobs) for batch in batches
        )
        parts = [self._solver.distances(part, self._gallery, self.n_jobs) for part in described]
        warn_once(*parts)
        return np.concatenate([part.distances for part in parts], axis=1)

    def _scores(self, sets: list[Floats], /) -> Floats:
        used = np.flatnonzero(self.view_weights_)
        views = [self.views_[index] for index in used]
        features = unit_rows(self._features(self._query_distances(sets, views), views))
        scores = [rows @ self.coef_[index] for rows, index in zip(features, used, strict=True)]
        return np.tensordot(self.view_weights_[used], scores, axes=1)

    @single_threaded_blas()
    def view_distances(self, X: Any) -> Floats:
        """Return the distances to the training sets, ``(n_views, len(X), n_sets)``."""
        check_is_fitted(self)
        return self._query_distances(self._convert(X, fitting=False), self.views_)

    @single_threaded_blas()
    def enrol(self, X: Any, y: Any) -> Self:
        """Add training sets, of known or new classes, computing only the new distances.

        The model becomes the one that ``fit`` gives on the old sets followed by the new.
        """
        check_is_fitted(self)
        sets = self._convert(X, fitting=False)
        names = [self.classes_[self._labels], check_labels(y, len(sets))]
        unique_labels(self.classes_.repeat(3), names[1].repeat(3))  # Refuses text among numbers.
        classes, labels = encode_labels(np.concatenate(names), len(self._labels) + len(sets))
        old, new = self._gallery, self._describer.describe(sets, self._alphas, self.n_jobs)
        parts = [self._solver.distances(new, other, self.n_jobs) for other in (None, old)]
        corner, below = (part.distances for part in parts)
        beside = below.swapaxes(1, 2)
        if self._solver.left_alpha is not None:
            parts.append(self._solver.distances(old, new, self.n_jobs))
            beside = parts[-1].distances
        warn_once(*parts)
        distances = np.block([[self.distances_, beside], [below, corner]])
        self._learn(join([old, new], self.n_jobs).with_patches(self.n_jobs), distances, labels)
        self.n_iter_ = max(self.n_iter_, *(part.most_iterations for part in parts))
        self.converged_ &= not any(part.n_unconverged for part in parts)
        self.classes_ = classes
        return self

    @single_threaded_blas()
    def match(
        self,
        query: Any,
        index: int | None = None,
        *,
        label: Any = None,
        view: tuple[str, int] | None = None,
    ) -> SetMatch:
        """Return the coefficients with which one query set matches a training set.

        Parameters
        ----------
        query : array of shape (n_images, n_features) or (n_images, height, width)
        index : int, optional
            The training set; by default the nearest, among those of class ``label`` if given.
        view : (space, n_substructures), optional
            One of ``views_``; by default the first space with the most substructures.
        """
        check_is_fitted(self)
        if view is None:
            view = max(known for known in self.views_ if known.space == self.views_[0].space)
        if view not in self.views_:
            raise InputError(
                f"view must be one of {[tuple(v) for v in self.views_]}, got {view!r}."
            )
        view = View(*view)
        candidates = np.arange(len(self._labels))
        if label is not None:
            if label not in self.classes_.tolist():
                raise InputError(f"label must be one of the training classes, got {label!r}.")
            candidates = candidates[self.classes_[self._labels] == label]
        if index is not None and not (isinstance(index, int | np.integer) and index in candidates):
            raise InputError(f"index must be one of the training sets {candidates}, got {index!r}.")
        alphas = {view: self._query_alphas[view]}
        described = self._describer.describe(self._convert([query], fitting=False), alphas, None)
        if index is None:
            distances = self._solver.distances(described, self._gallery, self.n_jobs).distances[
                0, 0
            ]
            index = int(candidates[distances[candidates].argmin()])
        found = match_described(described, self._gallery[index : index + 1], view, self._solver)
        return replace(found, index=index)
