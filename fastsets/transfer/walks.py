"""Two ways to spread the source's labels over the target: with its class shares, and without."""

import numpy as np
from scipy.sparse import csr_array

from fastsets._core.alignment import aligned_zeros
from fastsets._core.arrays import one_hot, unit_rows
from fastsets.transfer.graph import NeighborIndex, SparseOperator, directed_edges, pad_columns
from fastsets.transfer.pseudo_labels import balanced_beliefs, ridge_scores, standardized
from fastsets.typing import Floats, Ints

_ROUNDS, _SETTLING = 3, 4
_STEPS = 15
# The chance that a walk takes one more step.
_PERSISTENCE = 0.9
# The same for a walk among finished beliefs, which a long one would blur.
_SMOOTHING = 0.7
_CLASSIFIER_WEIGHT = 1.5
# The nearest source row keeps a voice of its own, for graphs that join rows of different classes.
_NEAREST_PART = 0.15


def _step_chances(edges: csr_array, persistence: float = _PERSISTENCE) -> csr_array:
    return csr_array(edges * (persistence / np.maximum(edges.sum(axis=1), 1))[:, None])


def _walk(step: SparseOperator, start: Floats, restart: Floats) -> Floats:
    """Repeat ``values = restart + step @ values``."""
    values, constant = pad_columns(start), pad_columns(restart)
    spare = aligned_zeros(values.shape)
    for _ in range(_STEPS):
        values, spare = step(values, constant, spare), values
    return values[:, : start.shape[1]]


def class_ballots(labels: Ints) -> Floats:
    """Return one-hot rows, weighted halfway between expecting these shares and equal ones."""
    weights = np.bincount(labels) ** -0.5
    return one_hot(labels, len(weights)) * weights / weights[labels].mean()


def ranked_votes(neighbors: Ints, ballots: Floats) -> Floats:
    """Average the ``ballots`` of each row's ``neighbors``, the r-th nearest with weight 1 / r."""
    weights = 1.0 / np.arange(1, neighbors.shape[1] + 1)
    return directed_edges(neighbors, len(ballots), weights / weights.sum()) @ ballots


def vote_shares(neighbors: Ints, ballots: Floats) -> Floats:
    """Return :func:`ranked_votes` as probabilities."""
    votes = ranked_votes(neighbors, ballots)
    return votes / votes.sum(axis=1, keepdims=True)


def free_beliefs(X: Floats, ballots: Floats, graph: csr_array, n_neighbors: int) -> Floats:
    """Return probabilities ``(n_target, n_classes)`` that assume nothing about class shares.

    A walk on the joint ``graph`` ends at a source row with its ballot, or stops at a target row
    and takes the vote of that row's nearest source rows.
    """
    n_source = len(ballots)
    nearest = NeighborIndex(X[:n_source]).search(X[n_source:], n_neighbors)
    votes = ranked_votes(nearest, ballots)
    chances = _step_chances(graph[n_source:])
    endings = (1.0 - _PERSISTENCE) * votes + chances[:, :n_source] @ ballots
    reached = _walk(SparseOperator(chances[:, n_source:]), votes, endings)
    reached *= (1.0 - _NEAREST_PART) / reached.sum(axis=1, keepdims=True)
    return reached + _NEAREST_PART * (ballots[nearest[:, 0]] > 0)


def smoothed(beliefs: Floats, graph: csr_array) -> Floats:
    """Average the target's ``beliefs`` over short walks on the joint ``graph``.

    A walk stops rather than enter the source, so a row among source rows keeps its own belief.
    """
    n_source = graph.shape[0] - len(beliefs)
    chances = _step_chances(graph[n_source:], _SMOOTHING)[:, n_source:]
    return _walk(SparseOperator(chances), beliefs, (1.0 - chances.sum(axis=1))[:, None] * beliefs)


class BalancedWalk:
    """Beliefs for a target with the source's class shares, spread and sharpened in turn.

    Equal shares allow three things that undo a wide gap between the domains: centring each, votes
    of source rows for their nearest target rows, and leaning towards the shares by ``balance``.
    """

    def __init__(self, X: Floats, indicators: Floats, n_neighbors: int, contact: float) -> None:
        source, target = np.split(X, [len(indicators)])
        edges = directed_edges(NeighborIndex(target).search_own(n_neighbors), len(target))
        self.edges = edges.nonzero()
        self.step = SparseOperator(_step_chances(edges + edges.T))
        self.shares, self.contact = indicators.mean(axis=0), contact

        self.centred = source, target = [unit_rows(d - d.mean(axis=0)) for d in (source, target)]
        by_target, by_source = NeighborIndex(source).search_both_ways(target, n_neighbors)
        votes = directed_edges(by_target, len(source))
        votes += directed_edges(by_source, len(target)).T * (len(target) / len(source))
        # A source row that votes for many says little about any of them.
        self.votes = votes @ (indicators / np.sqrt(votes.sum(axis=0) + 1e-12)[:, None])
        self.linear_scores = ridge_scores(np.vstack(self.centred), indicators)

    def settle(self, balance: float) -> Floats:
        """Return the beliefs that the votes lead to."""
        beliefs = self.votes
        for _ in range(_SETTLING):
            beliefs = self(beliefs, self.linear_scores, balance)
        return beliefs

    def __call__(self, beliefs: Floats, classifier_scores: Floats, balance: float) -> Floats:
        """Return improved ``beliefs``; the classifier counts in proportion to ``contact``."""
        evidence = self.contact * _CLASSIFIER_WEIGHT * standardized(classifier_scores)
        for _ in range(_ROUNDS):
            start = standardized(beliefs)
            spread = _walk(self.step, start, (1.0 - _PERSISTENCE) * start)
            scores = (1.0 - self.contact) * spread + evidence
            beliefs = balanced_beliefs(scores, self.shares, balance)
        return beliefs

    def cut(self, beliefs: Floats) -> float:
        """Return the share of the target's edges between two labels, over that left to chance."""
        labels = beliefs.argmax(axis=1)
        chance = 1.0 - np.sum((np.bincount(labels) / len(labels)) ** 2)
        first, second = self.edges
        return float(np.mean(labels[first] != labels[second]) / chance) if chance else 1.0
