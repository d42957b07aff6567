"""The DSRID classifier."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from fastsets._core.arrays import unit_rows
from fastsets._core.blas_limit import single_threaded_blas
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
from fastsets.sets.constant_frames import shared_frames, telling_frames
from fastsets.sets.dsrid.admm import PairSolver, Solved
from fastsets.sets.dsrid.comparer import Comparer, Gallery, Packed, one_warning
from fastsets.sets.dsrid.describer import Describer
from fastsets.sets.dsrid.distances import SetMatch, match_described, restore_blanks
from fastsets.sets.dsrid.schedule import ScheduleSolver
from fastsets.sets.dsrid.traces import median_trace
from fastsets.sets.dsrid.views import DEFAULT_ALPHAS, SPACES, View
from fastsets.sets.weighing.blocks import BLOCK_SIZE, BLOCK_SIZES, Block, side_by_side
from fastsets.sets.weighing.classifier import WeighingClassifier
from fastsets.sets.weighing.decisions import Decision, usual_decisions
from fastsets.sets.weighing.rehearsal import Measured
from fastsets.typing import Bools, Floats, Ints, Seed


class DSRID(WeighingClassifier):
    """Image-set classification by distances with double sparse regularisation.

    Ours, not the paper's: the learned fusion of two numbers of substructures, ``unit_trace``,
    ``squared``, the larger ``ridge``, ``drop_constant`` and ``lift``. See :meth:`as_published`.

    In each view, a space with a number of substructures, a set's features are its distances to
    the training sets (see :func:`set_distances`), scaled to unit length. Ridge regression maps
    them to one-hot labels, and the views' scores are summed with weights. DSRID stands for double
    sparse regularizations for image set distance learning.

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
        Leave out frames of one value, and those that training sets of different classes share,
        which would join the hulls of all sets that have one.
    lift : bool
        Before scaling images of few features, or far from the origin, centre them and append a
        constant, so that their length is not lost. ``enrol`` keeps the centre that ``fit`` chose.
    solver : {"exact", "paper"}
        Solve each pair to ``tol``, or by the paper's ADMM schedule, which stops short of it.
    block_size : int or None
        A gallery of 1.5 times this size or more is dealt to blocks of about this many sets. Only
        the pairs inside a block are measured, so fitting takes linear time, at some cost in
        accuracy. None measures all pairs. So do
        ``fusion="mean"`` and a single view.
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
        Between the training sets, with rows as queries. Several blocks are measured on demand.
    coef_ : ndarray of shape (n_views, n_sets, n_classes)
        With several blocks, the sum of theirs; these skip a ridge that has no weight.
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
    _packed: Packed | None
    _covariance_share = 0.2  # Only its Euclidean views compare images.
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
        "block_size": BLOCK_SIZES,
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
        block_size: int | None = BLOCK_SIZE,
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
        self.block_size = block_size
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
        masks = [telling_frames(images, self._shared) | (not self.drop_constant) for images in sets]
        sets = [s if m.all() else s[m] for s, m in zip(sets, masks, strict=True)]
        return self._lift(sets) if self._lift else sets, masks

    def _settle(self, sets: list[Floats], labels: Ints, lift: Lift | None = None) -> list[Floats]:
        """Settle how sets are compared, with ``lift`` if one is given; return the shown sets."""
        wanted = set(np.atleast_1d(self.space))
        spaces = [space for space in SPACES if wanted & {space, "fusion"}]
        counts = [1, 4] if len(spaces) > 1 else [1]
        if self.n_substructures is not None:
            counts = np.unique(self.n_substructures).tolist()
        self.views_ = [View(space, count) for space in spaces for count in counts]
        alphas = query_alphas = {
            view: DEFAULT_ALPHAS[view.space] if self.alpha is None else self.alpha
            for view in self.views_
        }
        if self.query_alpha is not None:
            query_alphas = dict.fromkeys(self.views_, self.query_alpha)
        left_alpha = None if query_alphas == alphas else self.query_alpha
        kind = ScheduleSolver if self.solver == "paper" else PairSolver
        solver = kind(self.tol, self.max_iter, left_alpha)
        self._seed, self._lift = draw_seed(self.random_state), None
        self._shared = shared_frames(sets, labels) if self.drop_constant else frozenset()
        sets, self._kept = self._shown(sets)
        if self.normalize and self.lift and (lift := lift or Lift.if_needed(sets)):
            self._lift, sets = lift, lift(sets)
        describer = Describer.around(sets, self.subspace_dim, self._seed, self.normalize)
        if not self.unit_trace:
            still_trace = median_trace(map(unit_rows, sets) if self.normalize else sets)
            describer = replace(describer, still_trace=still_trace)
        if self.solver == "paper":  # Its steps depend on the origin, though the optimum does not.
            describer = replace(describer, centre=0.0 * describer.centre)
        self._comparer = Comparer(describer, solver, alphas, query_alphas)
        return sets

    def _fit(self, sets: list[Floats], labels: Ints, /) -> None:
        sets = self._settle(sets, labels)
        with one_warning():
            self.n_iter_, self.converged_ = self._train(sets, labels, self._groups)

    def _learned(self) -> dict[str, Any]:
        own = [self.n_iter_, self.converged_]
        return super()._learned() | {"own": own, "lift": self._lift and vars(self._lift)}

    def _restore_gallery(self, sets: list[Floats], learned: dict[str, Any]) -> None:
        sets = self._settle(sets, self._labels, learned["lift"] and Lift(**learned["lift"]))
        parts = (self._comparer.describe(block.pick(sets), self.n_jobs) for block in self._blocks)
        self._galleries, self._packed = list(map(self._comparer.keep, parts)), None
        self.n_iter_, self.converged_ = learned["own"]

    @property
    @single_threaded_blas()
    def distances_(self) -> Floats:
        """The training sets' distances, which a loaded model measures when they are first used."""
        if self._packed is not None:
            return self._packed.unpack()
        with one_warning():
            if len(self._blocks) > 1:
                return self._comparer.compare(self._images(), self.views_, self.n_jobs)[1].distances
            solved = self._comparer.solve(self._galleries[0].description, None, self.n_jobs)
        self._packed = Packed.of(solved.distances)
        return self._packed.unpack()

    @property
    def coef_(self) -> Floats:
        """The coefficients of each view's ridge classifier."""
        coef = np.zeros((len(self.views_), len(self._labels), len(self.classes_)))
        for block, scorers in zip(self._blocks, self._scorers, strict=True):
            for scorer in scorers:
                if scorer.coef is not None and not scorer.decision.balance:
                    coef[scorer.decision.view][np.ix_(block.members, block.classes)] += scorer.coef
        return coef

    def _images(self) -> list[Floats]:
        """Return the training sets as they were compared."""
        found: dict[int, Floats] = {}
        for block, gallery in zip(self._blocks, self._galleries, strict=True):
            found.update(zip(block.members.tolist(), self._comparer.images(gallery), strict=True))
        return [found[index] for index in range(len(found))]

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

    def _deal(self, labels: Ints) -> list[Block]:
        whole = Block.of(np.arange(len(labels)), labels)
        return super()._deal(labels) if self._weighs_views else [whole]

    def _train(
        self,
        sets: list[Floats],
        labels: Ints,
        groups: list[Any],
        known: tuple[Gallery, Solved] | None = None,
    ) -> tuple[int, bool]:
        """Learn from shown sets, or from one block that is ``known``; tell how the solver fared."""
        blocks, comparer = self._deal(labels), self._comparer
        first, solved = known or comparer.compare(blocks[0].pick(sets), self.views_, self.n_jobs)
        galleries, fared = [first], [(solved.most_iterations, solved.n_unconverged)]

        def compare(block: Block, views: list[int]) -> Floats:
            chosen = [self.views_[view] for view in views]
            gallery, part = comparer.compare(block.pick(sets), chosen, self.n_jobs)
            galleries.append(gallery)
            fared.append((part.most_iterations, part.n_unconverged))
            return part.distances

        if self._weighs_views:
            measured = self._measured(first, solved)
            self._learn(blocks, labels, groups, comparer.images(first), measured, compare)
        else:
            self._learn_mean(solved.distances, labels, groups)
        self._galleries = galleries
        self._packed = Packed.of(solved.distances) if len(blocks) == 1 else None
        iterations, unconverged = zip(*fared, strict=True)
        return max(iterations), not any(unconverged)

    def _measure(self, sets: list[Floats]) -> Measured:
        return self._measured(*self._comparer.compare(sets, self.views_, self.n_jobs))

    def _measured(self, gallery: Gallery, solved: Solved) -> Measured:
        measure = partial(self._comparer.distances, gallery, self.views_, n_jobs=self.n_jobs)
        return Measured(solved.distances, measure, self.normalize, gallery.key)

    def _query_distances(self, sets: list[Floats], views: Sequence[int]) -> list[Floats]:
        chosen = [self.views_[view] for view in views]
        return [self._comparer.distances(g, chosen, sets, self.n_jobs) for g in self._galleries]

    def _scores(self, sets: list[Floats], /) -> Floats:
        sets = self._shown(sets)[0]
        with one_warning():
            if self._weighs_views:
                return super()._scores(sets)
            weights = np.tile(self.view_weights_, (len(sets), 1))
            return self._weighted_scores(sets, weights)

    @single_threaded_blas()
    def view_distances(self, X: Any) -> Floats:
        """Return the distances to the training sets, ``(n_views, len(X), n_sets)``."""
        check_is_fitted(self)
        sets = self._shown(self._convert(X, fitting=False))[0]
        with one_warning():
            return self._view_distances(sets, range(len(self.views_)))

    @single_threaded_blas()
    def enrol(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Add training sets, of known or new classes, keeping the distances between the old ones.

        The model becomes the one that ``fit`` gives on the old sets followed by the new. With
        several blocks, it costs that fit.
        """
        check_is_fitted(self)
        sets, kept = self._shown(self._convert(X, fitting=False))
        classes, labels, groups = self._with_enrolled(y, groups, len(sets))
        with one_warning():
            if len(self._deal(labels)) > 1:
                n_iter, converged = self._train(self._images() + sets, labels, groups)
            else:
                old = self._galleries[0], self.distances_
                known = self._comparer.extend(*old, sets, self.n_jobs)
                n_iter, converged = self._train([], labels, groups, known)
            self.classes_, self._kept = classes, self._kept + kept
            self._remember(X, sets, labels)
            self.n_iter_, self.converged_ = max(self.n_iter_, n_iter), self.converged_ and converged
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
        comparer, galleries = self._comparer, [g.description for g in self._galleries]
        described = comparer.describer.describe(sets, {view: comparer.query_alphas[view]}, None)
        if index is None:
            parts = [comparer.solver.distances(described, g, self.n_jobs) for g in galleries]
            distances = side_by_side([part.distances[0, 0] for part in parts], self._blocks)
            index = int(candidates[distances[candidates].argmin()])
        owner = next(i for i, block in enumerate(self._blocks) if index in block.members)
        place = int(self._blocks[owner].members.searchsorted(index))
        found = match_described(
            described, galleries[owner][place : place + 1], view, comparer.solver
        )
        return restore_blanks(found, kept[0], self._kept[index], index)
