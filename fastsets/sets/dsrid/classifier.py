"""The DSRID classifier."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from fastsets._core.arrays import unit_rows
from fastsets._core.blas_limit import single_threaded_blas
from fastsets._core.stacks import Ragged, join
from fastsets._core.threads import chunks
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
from fastsets.sets.baselines._safeguards.lift import Lift
from fastsets.sets.constant_frames import shown_frames
from fastsets.sets.dsrid.admm import PairSolver, Solved, warn_once
from fastsets.sets.dsrid.describer import Describer
from fastsets.sets.dsrid.distances import SetMatch, match_described, restore_blanks
from fastsets.sets.dsrid.schedule import ScheduleSolver
from fastsets.sets.dsrid.traces import median_trace
from fastsets.sets.dsrid.views import DEFAULT_ALPHAS, SPACES, Description, View
from fastsets.sets.weighing.classifier import Measured, WeighingClassifier
from fastsets.sets.weighing.decisions import Decision, usual_decisions
from fastsets.typing import Bools, Floats, Ints, Seed

# Queries are described about this many values at a time, which bounds the memory of prediction.
_BATCH_VALUES = 2**23
# What the call in progress has solved. Threads may predict with one model at the same time.
_solved: ContextVar[list[Solved]] = ContextVar("solved")


class DSRID(WeighingClassifier):
    """Image-set classification by distances with double sparse regularisation.

    Ours, not the paper's: the learned fusion of two numbers of substructures, ``unit_trace``,
    ``squared``, the larger ``ridge``, ``drop_constant`` and ``lift``. See :meth:`as_published`.

    In each view, a space with a number of substructures, a set's features are its distances to
    the training sets (see :func:`set_distances`), scaled to unit length. Ridge regression maps
    them to one-hot labels, and the views' scores are summed with weights. From "Double sparse
    regularizations for image set distance learning".

    Parameters
    ----------
    space : {"fusion", "euclidean", "spd", "grassmann"} or sequence of spaces
        All three spaces, the paper's DSRID-E, -S or -G, or the fusion of some.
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
        Learn weights on held-out sets, for each length of query, as :class:`SetFusion` does; or
        average the views' ridge scores as in the paper. A single view has the paper's rule.
    ridge : float
        The classifier's penalty; the paper has 1e-4.
    squared : bool
        Square the manifold distances, which makes the features linear in a set's embedding. The
        paper does not.
    unit_trace : bool
        Divide each covariance by its trace, which otherwise swamps the SPD distance.
    normalize : bool
        Scale every image to unit length, so that ``alpha`` has a fixed meaning.
    drop_constant : bool
        Leave out frames of one value, which would join the hulls of all sets that have one.
    lift : bool
        Before scaling images of few features, or far from the origin, centre them and append a
        constant, so that their length is not lost. ``enrol`` keeps the centre that ``fit`` chose.
    solver : {"exact", "paper"}
        Solve each pair to ``tol``, or by the paper's ADMM schedule, which stops short of it.
    tol, max_iter, n_jobs, random_state
        As in :func:`set_distances`.

    Attributes
    ----------
    views_ : list of (space, n_substructures)
    view_weights_ : ndarray of shape (n_views,)
        Shares for queries like the training sets. Prediction skips a view of weight 0.
    query_lengths_, length_weights_ : ndarray
        Numbers of distinct images in a query, and the shares at each, ``(n_lengths, n_views)``.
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

    _lift: Lift | None
    _rules: ClassVar[dict[str, Rule]] = {
        "space": one_of("fusion", *SPACES) | sequence_of(one_of(*SPACES)),
        "alpha": NON_NEGATIVE | NONE,
        "query_alpha": NON_NEGATIVE | NONE,
        "n_substructures": COUNT | sequence_of(COUNT) | NONE,
        "subspace_dim": COUNT,
        "fusion": one_of("learned", "mean"),
        "ridge": POSITIVE,
        "squared": BOOLEAN,
        "unit_trace": BOOLEAN,
        "normalize": BOOLEAN,
        "drop_constant": BOOLEAN,
        "lift": BOOLEAN,
        "solver": one_of("exact", "paper"),
        "tol": POSITIVE,
        "max_iter": COUNT,
    }

    def __init__(
        self,
        space: str | Sequence[str] = "fusion",
        *,
        alpha: float | None = None,
        query_alpha: float | None = None,
        n_substructures: int | Sequence[int] | None = None,
        subspace_dim: int = 5,
        fusion: str = "learned",
        ridge: float = 1e-3,
        squared: bool = True,
        unit_trace: bool = True,
        normalize: bool = True,
        drop_constant: bool = True,
        lift: bool = True,
        solver: str = "exact",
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
        self.unit_trace = unit_trace
        self.normalize = normalize
        self.drop_constant = drop_constant
        self.lift = lift
        self.solver = solver
        self.tol = tol
        self.max_iter = max_iter
        self.n_jobs = n_jobs
        self.random_state = random_state

    @classmethod
    def as_published(cls, **parameters: Any) -> Self:
        """Return the paper's classifier, with four substructures; ``parameters`` override it."""
        paper: dict[str, Any] = {"n_substructures": 4, "fusion": "mean", "ridge": 1e-4}
        ours: dict[str, Any] = dict.fromkeys(
            ["squared", "unit_trace", "drop_constant", "lift"], False
        )
        return cls(**paper | ours | parameters)

    def _shown(self, sets: list[Floats]) -> tuple[list[Floats], list[Bools]]:
        """Return the frames that are used, lifted if need be, and their masks."""
        masks = [shown_frames(images) | (not self.drop_constant) for images in sets]
        sets = [s if m.all() else s[m] for s, m in zip(sets, masks, strict=True)]
        return self._lift(sets) if self._lift else sets, masks

    def _describe(self, sets: list[Floats], lift: Lift | None = None) -> Description:
        """Settle the views and describe the training sets, with ``lift`` if one is given."""
        wanted = set(np.atleast_1d(self.space))
        spaces = [space for space in SPACES if wanted & {space, "fusion"}]
        counts = [1, 4] if len(spaces) > 1 else [1]
        if self.n_substructures is not None:
            counts = np.unique(self.n_substructures).tolist()
        self.views_ = [View(space, count) for space in spaces for count in counts]
        self._alphas = {
            view: DEFAULT_ALPHAS[view.space] if self.alpha is None else self.alpha
            for view in self.views_
        }
        self._query_alphas = self._alphas
        if self.query_alpha is not None:
            self._query_alphas = dict.fromkeys(self.views_, self.query_alpha)
        left_alpha = None if self._query_alphas == self._alphas else self.query_alpha
        solver = ScheduleSolver if self.solver == "paper" else PairSolver
        self._solver = solver(self.tol, self.max_iter, left_alpha)
        self._seed, self._lift = draw_seed(self.random_state), None
        sets, self._kept = self._shown(sets)
        if self.normalize and self.lift and (lift := lift or Lift.if_needed(sets)):
            self._lift, sets = lift, lift(sets)
        self._describer = Describer.around(sets, self.subspace_dim, self._seed, self.normalize)
        if not self.unit_trace:
            still_trace = median_trace(map(unit_rows, sets) if self.normalize else sets)
            self._describer = replace(self._describer, still_trace=still_trace)
        if self.solver == "paper":  # Its steps depend on the origin, though the optimum does not.
            self._describer = replace(self._describer, centre=0.0 * self._describer.centre)
        return self._describer.describe(sets, self._alphas, self.n_jobs)

    def _fit(self, sets: list[Floats], labels: Ints, /) -> None:
        gallery = self._describe(sets)
        solved = self._solver.distances(gallery, None, self.n_jobs)
        with self._one_warning(solved):
            self._train(gallery, solved.distances, labels, self._groups)
        self.n_iter_, self.converged_ = solved.most_iterations, not solved.n_unconverged

    def _learned(self) -> dict[str, Any]:
        own = [self.coef_, self.n_iter_, self.converged_]
        return super()._learned() | {"own": own, "lift": self._lift and vars(self._lift)}

    def _restore_gallery(self, sets: list[Floats], learned: dict[str, Any]) -> None:
        self._gallery = self._describe(sets, learned["lift"] and Lift(**learned["lift"]))
        self.coef_, self.n_iter_, self.converged_ = learned["own"]

    @cached_property
    def distances_(self) -> Floats:
        """The training sets' distances, which a loaded model measures when they are first used."""
        with single_threaded_blas():
            return self._solver.distances(self._gallery, None, self.n_jobs).distances

    @staticmethod
    @contextmanager
    def _one_warning(*solved: Solved) -> Iterator[None]:
        """Warn once about ``solved`` and the distances that are measured inside the block."""
        token = _solved.set(list(solved))
        try:
            yield
            warn_once(*_solved.get())
        finally:
            _solved.reset(token)

    @property
    def _weighs_views(self) -> bool:
        return self.fusion == "learned" and len(self.views_) > 1

    def _decisions(self, labels: Ints) -> list[Decision]:
        powers = [2 if self.squared and view.space != "euclidean" else 1 for view in self.views_]
        if not self._weighs_views:
            return [Decision(view, "ridge", power, self.ridge) for view, power in enumerate(powers)]
        runs = [usual_decisions(view, labels, p, self.ridge) for view, p in enumerate(powers)]
        return [decision for run in runs for decision in run]

    def _covariance_views(self) -> list[int]:
        return [index for index, view in enumerate(self.views_) if view.space == "spd"][:1]

    def _train(
        self, gallery: Description, distances: Floats, labels: Ints, groups: list[Any]
    ) -> None:
        if self._weighs_views:
            assert gallery.images is not None
            images = Ragged(gallery.images.rows + self._describer.centre, gallery.images.offsets)
            self._learn(images.blocks(), labels, groups, self._measured(gallery, distances))
        else:
            self._learn_mean(distances, labels, groups)
        ridges = [scorer for scorer in self._scorers if not scorer.decision.balance]
        self.coef_ = np.array([scorer.coef for scorer in ridges if scorer.coef is not None])
        self._gallery, self.distances_ = gallery, distances

    def _measure(self, sets: list[Floats]) -> Measured:
        gallery = self._describer.describe(sets, self._alphas, self.n_jobs)
        _solved.get().append(solved := self._solver.distances(gallery, None, self.n_jobs))
        return self._measured(gallery, solved.distances)

    def _measured(self, gallery: Description, distances: Floats) -> Measured:
        measure = partial(self._distances_to, gallery, self.views_)
        return Measured(distances, measure, self.normalize)

    def _distances_to(
        self, gallery: Description, views: Sequence[View], sets: list[Floats]
    ) -> Floats:
        alphas = {view: self._query_alphas[view] for view in views}
        longest = max(len(images) for images in sets)
        batches = chunks(len(sets), _BATCH_VALUES // (longest * (longest + self.n_features_in_)))
        described = (
            self._describer.describe(sets[batch], alphas, self.n_jobs) for batch in batches
        )
        parts = [self._solver.distances(part, gallery, self.n_jobs) for part in described]
        _solved.get().extend(parts)
        return np.concatenate([part.distances for part in parts], axis=1)

    def _query_distances(self, sets: list[Floats], views: Sequence[int]) -> Floats:
        return self._distances_to(self._gallery, [self.views_[view] for view in views], sets)

    def _scores(self, sets: list[Floats], /) -> Floats:
        sets = self._shown(sets)[0]
        with self._one_warning():
            if self._weighs_views:
                return super()._scores(sets)
            weights = np.tile(self.view_weights_, (len(sets), 1))
            return self._weighted_scores(sets, weights)

    @single_threaded_blas()
    def view_distances(self, X: Any) -> Floats:
        """Return the distances to the training sets, ``(n_views, len(X), n_sets)``."""
        check_is_fitted(self)
        sets = self._shown(self._convert(X, fitting=False))[0]
        with self._one_warning():
            return self._distances_to(self._gallery, self.views_, sets)

    @single_threaded_blas()
    def enrol(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Add training sets, of known or new classes, keeping the distances between the old ones.

        The model becomes the one that ``fit`` gives on the old sets followed by the new.
        """
        check_is_fitted(self)
        sets, kept = self._shown(self._convert(X, fitting=False))
        classes, labels, groups = self._with_enrolled(y, groups, len(sets))
        old = self._gallery
        new = self._describer.describe(sets, self._alphas, self.n_jobs)
        parts = [self._solver.distances(new, other, self.n_jobs) for other in (None, old)]
        corner, below = (part.distances for part in parts)
        beside = below.swapaxes(1, 2)
        if self._solver.left_alpha is not None:
            parts.append(self._solver.distances(old, new, self.n_jobs))
            beside = parts[-1].distances
        distances = np.block([[self.distances_, beside], [below, corner]])
        gallery = join([old, new], self.n_jobs).with_patches(self.n_jobs)
        with self._one_warning(*parts):
            self._train(gallery, distances, labels, groups)
            self.classes_, self._kept = classes, self._kept + kept
            self._remember(X, sets, labels)
        self.n_iter_ = max(self.n_iter_, *(part.most_iterations for part in parts))
        self.converged_ &= not any(part.n_unconverged for part in parts)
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
        candidates = self._candidates(index, label)
        sets, kept = self._shown(self._convert([query], fitting=False))
        alphas = {view: self._query_alphas[view]}
        described = self._describer.describe(sets, alphas, None)
        if index is None:
            solved = self._solver.distances(described, self._gallery, self.n_jobs)
            index = int(candidates[solved.distances[0, 0, candidates].argmin()])
        found = match_described(described, self._gallery[index : index + 1], view, self._solver)
        return restore_blanks(found, kept[0], self._kept[index], index)
