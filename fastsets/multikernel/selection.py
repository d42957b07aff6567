"""Validation inside the training data, the same for RMKL-RFE and its baselines."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any, TypeAlias

import numpy as np

from fastsets.kernels.runtime import thread_map
from fastsets.multikernel.bank import KernelBank
from fastsets.multikernel.solver import EnsembleSolver, Settings
from fastsets.parameters import POSITIVE, draw_seed, integer, sequence_of
from fastsets.typing import Floats, Ints, Seed

C_GRID = (0.1, 1.0, 10.0, 100.0, 1000.0)
CANDIDATES = POSITIVE | sequence_of(POSITIVE)
N_FOLDS = integer(2)

FeatureMap: TypeAlias = Callable[[Floats], Floats]
# Takes training samples; returns their features, and the map for other samples.
FeatureLearner: TypeAlias = Callable[[Floats], tuple[Floats, FeatureMap]]


def as_given(samples: Floats) -> tuple[Floats, FeatureMap]:
    """The feature learner for samples that are features already."""
    return samples, np.asarray


@dataclass(frozen=True)
class Fold:
    """Features learned from one part of the training data, and the part held out."""

    X: Floats
    codes: Ints
    held_X: Floats
    held_codes: Ints

    def hits(self, scores: Floats) -> int:
        """Count the held-out samples whose best score is their own class's."""
        return int(np.sum(scores.argmax(axis=1) == self.held_codes))


def make_folds(
    samples: Floats,
    codes: Ints,
    learn: FeatureLearner,
    n_folds: int,
    random_state: Seed,
    n_jobs: int | None = None,
) -> list[Fold]:
    """Deal each class's samples out in random order.

    A sample that is alone in its class is never held out, so every fold trains on all classes,
    and there are no folds if all are alone.
    """
    draws = np.random.default_rng(draw_seed(random_state)).random(len(codes))
    places = np.empty(len(codes), np.int64)
    places[np.lexsort((draws, codes))] = np.arange(len(codes)) % min(int(n_folds), len(codes))
    places[np.bincount(codes)[codes] == 1] = -1

    def make(place: int) -> Fold:
        held = places == place
        X, feature_map = learn(samples[~held])
        return Fold(X, codes[~held], feature_map(samples[held]), codes[held])

    return thread_map(make, np.unique(places[places >= 0]), n_jobs)


def ascending(candidates: Any) -> list[float]:
    """Return a value that follows ``CANDIDATES`` as a sorted list."""
    return sorted({float(value) for value in np.atleast_1d(candidates)})


def best_candidates(
    candidates: Sequence[Any], folds: list[Fold], hits: Callable[[Fold], list[int]]
) -> list[Any]:
    """Return the candidates with the most ``hits`` over the folds; without folds, all."""
    if len(candidates) == 1 or not folds:
        return list(candidates)
    totals = np.sum([hits(fold) for fold in folds], axis=0)
    return list(compress(candidates, totals == totals.max()))


def choose(candidates: Sequence[Any], folds: list[Fold], hits: Callable[[Fold], list[int]]) -> Any:
    """Return the middle one of the best candidates, since those at the ends are near to failing."""
    best = best_candidates(candidates, folds, hits)
    return best[len(best) // 2]


def start_solver(
    X: Floats,
    codes: Ints,
    tangent_start: int | None,
    settings: Settings,
    kind: type[EnsembleSolver] = EnsembleSolver,
) -> tuple[KernelBank, EnsembleSolver]:
    """Return the bank of all columns of ``X``, and a solver that is ready to fit its kernels."""
    bank = KernelBank.fit(X, tangent_start)
    solver = kind(codes, bank.n_kernels, settings)
    solver.use(bank.training_kernels(settings.n_jobs))
    return bank, solver


def choose_penalty(
    candidates: list[float],
    folds: list[Fold],
    start: Callable[[Floats, Ints], tuple[KernelBank, EnsembleSolver]],
) -> float:
    """Choose among ascending values of ``C``, each fit starting from the one before."""

    def hits(fold: Fold) -> list[int]:
        bank, solver = start(fold.X, fold.codes)
        counts = []
        for C in candidates:
            solver.fit(C)
            scores = bank.scores(solver.predictor(), fold.held_X, solver.settings.n_jobs)
            counts.append(fold.hits(scores))
        return counts

    return choose(candidates, folds, hits)
