"""Recursive feature elimination with the kernel ensemble."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import ClassVar

import numpy as np

from fastsets.base import MatrixClassifier
from fastsets.errors import InputError
from fastsets.multikernel.bank import KernelBank
from fastsets.multikernel.ensemble import EnsembleClassifier
from fastsets.multikernel.matrices import require_kernel_memory
from fastsets.multikernel.selection import (
    CANDIDATES,
    N_FOLDS,
    FeatureLearner,
    Fold,
    as_given,
    ascending,
    best_candidates,
    choose_penalty,
    make_folds,
    start_solver,
)
from fastsets.multikernel.solver import EnsembleSolver
from fastsets.parameters import BOOLEAN, FRACTION, NONE, Rule, integer, one_of, sequence_of
from fastsets.typing import Floats, Ints, Seed

ROUNDS = (0, 1, 2, 3, 4, 5, 6)


def elimination_path(
    bank: KernelBank, solver: EnsembleSolver, C: float, step: float, ranking: str
) -> Iterator[KernelBank]:
    """Fit, yield the bank and drop its weakest columns, until no more can go.

    Every kernel keeps its best column, so the number of kernels never changes.
    """
    while True:
        solver.fit(C)
        yield bank
        n_columns = len(bank.columns)
        if n_columns == bank.fewest_columns:
            return
        rank = bank.deletion_costs if ranking == "deletion" else bank.importances
        importances = rank(solver)
        if not bank.joint:
            importances[np.argmax(importances[: bank.n_plain])] = np.inf
        if bank.n_tangent:
            importances[bank.tangent.start + np.argmax(importances[bank.tangent])] = np.inf
        n_dropped = min(max(1, int(step * n_columns)), n_columns - bank.fewest_columns)
        kept = np.ones(n_columns, np.bool_)
        kept[np.argsort(importances, kind="stable")[:n_dropped]] = False
        bank = bank.keep(kept)
        solver.use(bank.training_kernels(solver.settings.n_jobs, out=solver.kernels.base))


class EliminationClassifier(EnsembleClassifier):
    """A classifier that chooses ``C`` and the number of rounds, and then eliminates."""

    C: float | Sequence[float]
    n_rounds: int | Sequence[int]
    step: float
    ranking: str
    joint: bool
    n_folds: int
    random_state: Seed

    _published = EnsembleClassifier._published | {"ranking": "deletion", "joint": False}
    _rules: ClassVar[dict[str, Rule]] = EnsembleClassifier._rules | {
        "C": CANDIDATES,
        "n_rounds": integer(0) | sequence_of(integer(0)),
        "step": FRACTION,
        "ranking": one_of("derivative", "deletion"),
        "joint": BOOLEAN,
        "n_folds": N_FOLDS,
    }

    def _eliminate(
        self, samples: Floats, labels: Ints, learn: FeatureLearner, tangent_start: int | None
    ) -> None:
        order = np.argsort(labels, kind="stable")
        samples, labels = samples[order], labels[order]
        penalties, rounds = ascending(self.C), [int(n) for n in ascending(self.n_rounds)]
        n_folds = self.n_folds if len(penalties) > 1 or len(rounds) > 1 else 0
        folds, X, self._feature_map = make_folds(
            samples, labels, learn, n_folds, self.random_state, self.n_jobs
        )
        settings = replace(self._settings(), joint=bool(self.joint))
        self.C_ = choose_penalty(penalties, folds, tangent_start, settings)

        def trial(fold: Fold, n_jobs: int | None) -> Iterator[int]:
            own = replace(settings, n_jobs=n_jobs)
            bank, solver = start_solver(fold.X, fold.labels, tangent_start, own)
            path = elimination_path(bank, solver, self.C_, self.step, self.ranking)
            for n_rounds, stage in enumerate(islice(path, rounds[-1] + 1)):
                if n_rounds in rounds or len(stage.columns) == stage.fewest_columns:
                    yield fold.hits(stage.scores(solver.predictor(), fold.held_X, n_jobs))

        fewest_rounds = best_candidates(rounds, folds, trial, self.n_jobs)[0]
        bank, solver = start_solver(X, labels, tangent_start, settings)
        path = elimination_path(bank, solver, self.C_, self.step, self.ranking)
        kept = []
        for stage in islice(path, fewest_rounds + 1):
            self._bank = stage
            kept.append(stage.columns)
        self.n_rounds_ = len(kept) - 1
        self.ranking_ = len(kept) - np.bincount(np.concatenate(kept)) + 1
        self.support_ = self.ranking_ == 1
        self._keep(solver)

    def _sample_scores(self, samples: Floats) -> Floats:
        def kernels(rows: slice) -> Floats:
            return self._bank.kernels(self._feature_map(samples[rows]))

        return self._predictor.scores(kernels, len(samples), self.n_jobs)


class KernelRFE(EliminationClassifier, MatrixClassifier):
    """Recursive feature elimination (Guyon et al.) with a :class:`KernelEnsembleSVM`.

    Ours, not the RMKL-RFE paper's: the ranking by a derivative, ``joint``, and what the ensemble
    adds. :meth:`as_published` has none of them.

    The ensemble is fitted to a linear, a Gaussian and a cubic kernel of the standardised
    features. Each round drops the features whose fading would least change its margin term, and
    refits from the last solution.

    Parameters
    ----------
    C : float or sequence of float, default=10
        Weight of the loss. Among several, cross-validation inside ``fit`` chooses.
    n_rounds : int or sequence of int, default=(0, 1, 2, 3, 4, 5, 6)
        Rounds of elimination. Among several, cross-validation chooses after ``C``; ties go to
        the fewest.
    step : float, default=0.2
        Share of the remaining features that a round drops; at least one goes, and one stays.
    tangent_start : int, optional
        Marks the columns from this one on as coordinates with a common unit, such as
        :func:`~fastsets.geometry.tangent_vectors`. Their plain inner product is a fourth kernel.
    joint : bool, default=True
        Whether the first three kernels see the tangent coordinates too.
    ranking : {"derivative", "deletion"}, default="derivative"
        "deletion" really deletes each feature, which costs a set of kernels for each.
    n_folds : int, default=3
    sharing, evenness, max_solves, tol, max_iter, protect_small, n_jobs
        As for :class:`KernelEnsembleSVM`.
    random_state : int, RandomState or None, default=0
        Seeds the folds.

    Attributes
    ----------
    support_ : bool array of shape (n_features,)
        The features kept.
    ranking_ : int array of shape (n_features,)
        1 for those, 2 for the ones dropped last, and so on.
    C_ : float
    n_rounds_ : int
    weights_, objective_, n_solves_, n_iter_, converged_
        As for :class:`KernelEnsembleSVM`; the last two cover the folds and rounds too.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(200, 8))
    >>> y = X[:, 2] * X[:, 5] > 0
    >>> np.flatnonzero(KernelRFE(n_rounds=6).fit(X, y).support_)
    array([2, 5])
    """

    _rules: ClassVar[dict[str, Rule]] = EliminationClassifier._rules | {
        "tangent_start": integer(0) | NONE
    }

    def __init__(
        self,
        *,
        C: float | Sequence[float] = 10.0,
        n_rounds: int | Sequence[int] = ROUNDS,
        step: float = 0.2,
        tangent_start: int | None = None,
        joint: bool = True,
        ranking: str = "derivative",
        n_folds: int = 3,
        sharing: float | str = 1.0,
        evenness: float = 4.0,
        max_solves: int = 10,
        tol: float = 1e-3,
        max_iter: int = 1_000_000,
        protect_small: bool = True,
        n_jobs: int | None = None,
        random_state: Seed = 0,
    ) -> None:
        self.C = C
        self.n_rounds = n_rounds
        self.step = step
        self.tangent_start = tangent_start
        self.joint = joint
        self.ranking = ranking
        self.n_folds = n_folds
        self.sharing = sharing
        self.evenness = evenness
        self.max_solves = max_solves
        self.tol = tol
        self.max_iter = max_iter
        self.protect_small = protect_small
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _fit(self, X: Floats, labels: Ints, /) -> None:
        start = self.tangent_start
        if start is not None and start >= X.shape[1]:
            raise InputError(f"tangent_start must be below the {X.shape[1]} features, got {start}.")
        require_kernel_memory(labels, 3 + (start is not None), self.n_jobs, "samples")
        self._eliminate(X, labels, as_given, start)

    def _scores(self, X: Floats, /) -> Floats:
        return self._sample_scores(X)
