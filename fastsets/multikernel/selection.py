"""Validation inside the training data, the same for RMKL-RFE and its baselines."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress
from typing import Any

import numpy as np

from fastsets._core.folds import held_out_masks
from fastsets._core.threads import thread_map
from fastsets.multikernel.bank import KernelBank
from fastsets.multikernel.solver import EnsembleSettings, EnsembleSolver
from fastsets.parameters import POSITIVE, draw_seed, integer, sequence_of
from fastsets.solvers.small_classes import class_weights
from fastsets.typing import Bools, Floats, Ints, Seed

C_GRID = (0.1, 1.0, 10.0, 100.0, 1000.0)
CANDIDATES = POSITIVE | sequence_of(POSITIVE)
N_FOLDS = integer(2)
# Folds run side by side while one kernel of each has this many entries in all: half a gigabyte of
# work space. The steps of larger folds are long enough to be shared out themselves.
_MOST_SIDE_BY_SIDE = 2**23
# With fewer samples the time goes to Python, and threads would only fight over the GIL.
_FEWEST_SHARED = 192

type FeatureMap = Callable[[Floats], Floats]
# Takes training samples; returns their features, and the map for other samples.
type FeatureLearner = Callable[[Floats], tuple[Floats, FeatureMap]]


def as_given(samples: Floats) -> tuple[Floats, FeatureMap]:
    """The feature learner for samples that are features already."""
    return samples, np.asarray


@dataclass(frozen=True)
class Fold:
    """Features learned from one part of the training data, and the part held out."""

    X: Floats
    labels: Ints
    held_X: Floats
    held_labels: Ints

    def hits(self, scores: Floats) -> int:
        """Count the held-out samples whose best score is their own class's.

        Those of a small class count for more, or ignoring it would be the best choice.
        """
        right = self.held_labels[scores.argmax(axis=1) == self.held_labels]
        return int(class_weights(np.r_[self.labels, self.held_labels])[right].sum())


# Takes a fold and the threads that it may use; yields the hits of one candidate after another.
type Trial = Callable[[Fold, int | None], Iterator[int]]


def make_folds(
    samples: Floats,
    labels: Ints,
    learn: FeatureLearner,
    n_folds: int,
    random_state: Seed,
    n_jobs: int | None = None,
) -> tuple[list[Fold], Floats, FeatureMap]:
    """Return up to ``n_folds`` folds, and then what ``learn`` makes of all the samples."""

    def fold(held: Bools) -> Fold:
        X, feature_map = learn(samples[~held])
        return Fold(X, labels[~held], feature_map(samples[held]), labels[held])

    n_jobs = n_jobs if len(samples) >= _FEWEST_SHARED else None
    parts = (
        held_out_masks(samples, labels, int(n_folds), draw_seed(random_state)) if n_folds else []
    )
    tasks: list[Callable[[], Any]] = [partial(fold, held) for held in parts]
    tasks.append(partial(learn, samples))
    *folds, (X, feature_map) = thread_map(lambda task: task(), tasks, n_jobs)
    return folds, X, feature_map


def ascending(candidates: Any) -> list[float]:
    """Return a value that follows ``CANDIDATES`` as a sorted list."""
    return sorted({float(value) for value in np.atleast_1d(candidates)})


def best_candidates(
    candidates: Sequence[Any], folds: list[Fold], trial: Trial, n_jobs: int | None
) -> list[Any]:
    """Return the candidates with the most hits over the folds; without folds, all."""
    if len(candidates) == 1 or not folds:
        return list(candidates)
    n_jobs = n_jobs if len(folds[0].X) >= _FEWEST_SHARED else None
    if sum(len(fold.X) ** 2 for fold in folds) > _MOST_SIDE_BY_SIDE:
        hits = [list(trial(fold, n_jobs)) for fold in folds]
    else:
        hits = thread_map(lambda fold: list(trial(fold, None)), folds, n_jobs)
    totals = np.array([sum(counts) for counts in zip(*hits, strict=False)] or [0])
    return list(compress(candidates, totals == totals.max()))


def choose(candidates: Sequence[Any], folds: list[Fold], trial: Trial, n_jobs: int | None) -> Any:
    """Return the middle one of the best candidates, since those at the ends are near to failing."""
    best = best_candidates(candidates, folds, trial, n_jobs)
    return best[len(best) // 2]


def start_solver(
    X: Floats,
    labels: Ints,
    tangent_start: int | None,
    settings: EnsembleSettings,
    kind: type[EnsembleSolver] = EnsembleSolver,
) -> tuple[KernelBank, EnsembleSolver]:
    """Return the bank of all columns of ``X``, and a solver that is ready to fit its kernels."""
    bank = KernelBank.fit(X, tangent_start, settings.joint)
    solver = kind(labels, bank.n_kernels, settings)
    solver.use(bank.training_kernels(settings.n_jobs))
    return bank, solver


def choose_penalty(
    candidates: list[float],
    folds: list[Fold],
    tangent_start: int | None,
    settings: EnsembleSettings,
    kind: type[EnsembleSolver] = EnsembleSolver,
) -> float:
    """Choose among ascending values of ``C``, each fit starting from the one before."""

    def trial(fold: Fold, n_jobs: int | None) -> Iterator[int]:
        own = replace(settings, n_jobs=n_jobs)
        bank, solver = start_solver(fold.X, fold.labels, tangent_start, own, kind)
        for C in candidates:
            solver.fit(C)
            yield fold.hits(bank.scores(solver.predictor(), fold.held_X, n_jobs))

    return choose(candidates, folds, trial, settings.n_jobs)
