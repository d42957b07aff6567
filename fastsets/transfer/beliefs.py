"""Class beliefs of the target rows, which lean on the source's class shares only if those fit."""

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial.distance import pdist

from fastsets._core.arrays import one_hot
from fastsets.transfer.pseudo_labels import ridge_scores, sharpened
from fastsets.transfer.walks import BalancedWalk, class_ballots, free_beliefs, smoothed
from fastsets.typing import Floats, Ints

# The trial of the source's shares leans on them softly, so that the data can resist.
_TRIAL_BALANCE = 0.7
# The total variation from the source's shares that errors alone give to free and balanced labels.
_FREE_TOLERANCE, _BALANCED_TOLERANCE = 0.15, 0.22
# Above this contact a free walk crosses well, and equal shares would add little but their risk.
_SLIGHT_CONTACT = 0.15
# Below this the domains part, and the shares of free labels say little.
_PARTING_CONTACT = 0.05
# Two parts of one class stay below both: in total variation of free beliefs, and in cosine.
_LEAST_CONTRAST, _LEAST_COSINE = 0.2, 0.7
# Labels that cut more of the target's edges follow no clusters, which the balanced walk needs.
_LARGEST_CUT = 0.2
# The classifier's part in the conclusion, at full contact.
_CLASSIFIER_PART = 0.7


def _departure(beliefs: Floats, shares: Floats) -> float:
    counts = np.bincount(beliefs.argmax(axis=1), minlength=len(shares))
    return 0.5 * float(np.abs(counts / len(beliefs) - shares).sum())


def _class_means(indicators: Floats, rows: Floats) -> Floats:
    return indicators.T @ rows / np.maximum(indicators.sum(axis=0), 1.0)[:, None]


def _pair_cosines(first: Floats, second: Floats) -> Floats:
    """Return the cosine of ``first[i] - first[j]`` and ``second[i] - second[j]``, for i < j."""
    own, other, apart = (pdist(rows, "sqeuclidean") for rows in (first, second, first - second))
    return (own + other - apart) / np.maximum(2.0 * np.sqrt(own * other), 1e-12)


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
        self.graph = graph
        self.walk: BalancedWalk | None = None
        if not assume_shares:
            self.beliefs = self.free = free_beliefs(X, ballots, graph, n_neighbors)
            if (linear := _linear_beliefs(X, ballots, graph)) is not None:
                self.beliefs = self._mixed(linear)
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
        return bool(self.contact <= (_PARTING_CONTACT if self._is_contested() else _SLIGHT_CONTACT))

    def _passes(self, walk: BalancedWalk, trial: Floats) -> bool:
        """Tell whether the ``trial`` beliefs look as they would if the shares were the source's.

        Wrong shares are resisted, or are met by splitting a class. That cuts edges, and leaves
        parts that the free walk confuses and that differ otherwise than their source classes do.
        """
        source, target = walk.centred
        parts = one_hot(trial.argmax(axis=1), len(self.shares))
        contrasts = pdist(_class_means(parts, self.free), "cityblock") / 2.0
        cosines = _pair_cosines(_class_means(self.indicators, source), _class_means(parts, target))
        return (
            _departure(trial, self.shares) <= _BALANCED_TOLERANCE
            and walk.cut(trial) <= min(walk.cut(self.free) / 2.0, _LARGEST_CUT)
            and bool(np.all((contrasts >= _LEAST_CONTRAST) | (cosines >= _LEAST_COSINE)))
        )

    def advance(self, classifier_scores: Floats) -> None:
        """Improve the beliefs by a classifier's scores for the target."""
        if self.walk is None:
            self.beliefs = self._mixed(sharpened(classifier_scores))
        else:
            self.beliefs = self.walk(self.beliefs, classifier_scores, self.balance)

    def _mixed(self, probabilities: Floats) -> Floats:
        part = _CLASSIFIER_PART * self.contact**0.25
        return part * probabilities + (1.0 - part) * (self.beliefs if self.walk else self.free)

    def conclude(self, probabilities: Floats | None = None) -> Floats:
        """Return the final beliefs, with a classifier's ``probabilities`` mixed in if given.

        Free beliefs are smoothed, and Bayes' rule then gives them their own mean as the prior.
        That is tempered by ``contact``, since across a gap the mean shows errors more than shares.
        """
        beliefs = self.beliefs if probabilities is None else self._mixed(probabilities)
        if self.walk is not None:
            return beliefs
        beliefs = smoothed(beliefs, self.graph)
        beliefs = beliefs * beliefs.mean(axis=0) ** self.contact
        return beliefs / beliefs.sum(axis=1, keepdims=True)
