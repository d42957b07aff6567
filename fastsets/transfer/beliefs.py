"""Class beliefs of the target rows, which lean on the source's class shares only if those fit."""

import numpy as np
from scipy.sparse import csr_array

from fastsets._core.arrays import one_hot, unit_rows
from fastsets.transfer.pseudo_labels import ridge_scores, sharpened
from fastsets.transfer.walks import BalancedWalk, class_ballots, free_beliefs
from fastsets.typing import Floats, Ints

# The trial of the source's shares leans on them softly, so that the data can resist.
_TRIAL_BALANCE = 0.7
# The total variation from the source's shares that errors alone give to free and balanced labels.
_FREE_TOLERANCE, _BALANCED_TOLERANCE = 0.15, 0.22
# Above this contact a free walk crosses well, and equal shares would add little but their risk.
_SLIGHT_CONTACT = 0.15
# Below this the domains part, and the shares of free labels say less and less.
_PARTING_CONTACT = 0.05
# Errors alone keep the likeness above this; a class split in parts brings it lower.
_LEAST_LIKENESS = 0.83
# Labels that cut more of the target's edges follow no clusters, which the balanced walk needs.
_LARGEST_CUT = 0.2
# The classifier's part in the conclusion, at full contact.
_CLASSIFIER_PART = 0.7


def _departure(beliefs: Floats, shares: Floats) -> float:
    counts = np.bincount(beliefs.argmax(axis=1), minlength=len(shares))
    return 0.5 * float(np.abs(counts / len(beliefs) - shares).sum())


def _likeness(source_means: Floats, target_means: Floats) -> float:
    """Return the cosine between the matrices of angles among each domain's class means."""
    angles = [unit_rows(means) @ unit_rows(means).T for means in (source_means, target_means)]
    first, second = unit_rows(np.reshape(angles, (2, -1)))
    return float(first @ second)


def _linear_beliefs(X: Floats, ballots: Floats, graph: csr_array) -> Floats | None:
    """Return ridge regression's view of the target, unless neighbours know the source better."""
    n_source, labels = len(ballots), ballots.argmax(axis=1)
    own, target = np.split(ridge_scores(X, ballots, first_row=0), [n_source])
    by_neighbors = graph[:n_source, :n_source] @ ballots
    hits, rival = (np.count_nonzero(s.argmax(axis=1) == labels) for s in (own, by_neighbors))
    return sharpened(target) if hits >= rival else None


class Propagation:
    """Holds ``beliefs``, ``(n_target, n_classes)``, for the rows of ``X`` below the source's.

    ``contact`` is the share of the target's edges in the joint ``graph`` that reach the source.
    The more there are, the more a classifier of the source is worth in the target.

    Unless ``assume_shares``, the source's class shares are put on trial. If they fail it,
    ``walk`` is None, the beliefs assume nothing about shares, and ``shares`` is their mean.
    ``is_shifted`` then tells whether their labels depart from the source's shares beyond errors.
    """

    def __init__(
        self,
        X: Floats,
        source_labels: Ints,
        graph: csr_array,
        n_neighbors: int,
        balance: float,
        assume_shares: bool,
    ) -> None:
        n_source, ballots = len(source_labels), class_ballots(source_labels)
        self.indicators = one_hot(source_labels, ballots.shape[1])
        self.shares, self.balance = self.indicators.mean(axis=0), balance
        self.contact = graph[n_source:, :n_source].nnz / graph[n_source:].nnz
        self.walk: BalancedWalk | None = None
        if not assume_shares:
            self.beliefs = self.free = free_beliefs(X, ballots, graph, n_neighbors)
            if (linear := _linear_beliefs(X, ballots, graph)) is not None:
                self.beliefs = self.conclude(linear)
        if assume_shares or self._deserves_trial():
            walk = BalancedWalk(X, self.indicators, n_neighbors, self.contact)
            if assume_shares or self._passes(walk, trial := walk.settle(_TRIAL_BALANCE)):
                is_settled = not assume_shares and balance == _TRIAL_BALANCE
                self.walk, self.beliefs = walk, trial if is_settled else walk.settle(balance)
        self.is_shifted = self.walk is None and self._is_contested()
        if self.walk is None:
            self.shares = self.beliefs.mean(axis=0)

    def _is_contested(self) -> bool:
        return _departure(self.beliefs, self.shares) > _FREE_TOLERANCE

    def _deserves_trial(self) -> bool:
        tolerance = np.interp(self.contact, [0.0, _PARTING_CONTACT], [1.0, _FREE_TOLERANCE])
        departure = _departure(self.beliefs, self.shares)
        return bool(self.contact <= _SLIGHT_CONTACT and departure <= tolerance)

    def _passes(self, walk: BalancedWalk, trial: Floats) -> bool:
        """Tell whether the ``trial`` beliefs look as they would if the shares were the source's.

        Wrong shares are resisted, or are met by splitting a class. Its parts then have much the
        same mean, and the split cuts edges that the free labels leave whole.
        """
        source, target = walk.centred
        rival_cut = walk.cut(self.beliefs) if self._is_contested() else _LARGEST_CUT
        return (
            _departure(trial, self.shares) <= _BALANCED_TOLERANCE
            and _likeness(self.indicators.T @ source, trial.T @ target) >= _LEAST_LIKENESS
            and walk.cut(trial) <= min(rival_cut, _LARGEST_CUT)
        )

    def advance(self, classifier_scores: Floats) -> None:
        """Improve the beliefs by a classifier's scores for the target."""
        if self.walk is None:
            self.beliefs = self.conclude(sharpened(classifier_scores))
        else:
            self.beliefs = self.walk(self.beliefs, classifier_scores, self.balance)

    def conclude(self, probabilities: Floats) -> Floats:
        """Return the mixture of the walk's beliefs and a classifier's ``probabilities``."""
        part = _CLASSIFIER_PART * self.contact**0.25
        return part * probabilities + (1.0 - part) * (self.beliefs if self.walk else self.free)
