"""Guesses of the target's classes, from source labels and unlabelled samples alone."""

import numpy as np
from scipy.sparse import csr_array

from fastsets.solvers.arrays import one_hot, squared_lengths, unit_rows
from fastsets.transfer.graph import NeighborIndex, SparseOperator, directed_edges, padded
from fastsets.typing import Floats, Ints

_ROUNDS = 3
_STEPS = 15
# The chance that a walk on the target's graph takes one more step.
_PERSISTENCE = 0.9
# In units of the scores' standard deviation.
_TEMPERATURE = 0.3
_CODE_WEIGHT = 1.5


def ridge_scores(codes: Floats, indicators: Floats) -> Floats:
    """Regress one-hot labels on the unit source codes and a constant; score the target rows."""
    n_source, n_atoms = len(indicators), codes.shape[1]
    lengths = np.maximum(np.sqrt(squared_lengths(codes)), 1e-100)[:, None]
    source = np.ones((n_source, n_atoms + 1))
    np.multiply(codes[:n_source], 1.0 / lengths[:n_source], out=source[:, :-1])
    weights = np.linalg.solve(source.T @ source + np.eye(n_atoms + 1), source.T @ indicators)
    return codes[n_source:] @ weights[:-1] / lengths[n_source:] + weights[-1]


def _standardized(scores: Floats) -> Floats:
    centred = scores - scores.mean()
    return centred / max(np.sqrt(np.vdot(centred, centred) / centred.size), 1e-12)


def neighbor_votes(source: Floats, target: Floats, indicators: Floats, n_neighbors: int) -> Floats:
    """Let source rows vote for the target rows that they are near to, in either direction.

    Each domain is centred on its own mean first. A source row that many target rows choose says
    little about any of them, so its votes are divided by the root of their total.
    """
    source, target = (unit_rows(domain - domain.mean(axis=0)) for domain in (source, target))
    chosen = directed_edges(NeighborIndex(source).search(target, n_neighbors), len(source))
    choosing = directed_edges(NeighborIndex(target).search(source, n_neighbors), len(target))
    votes = chosen + choosing.T * (len(target) / len(source))
    return votes @ (indicators / np.sqrt(votes.sum(axis=0))[:, None])


def balanced_beliefs(scores: Floats, shares: Floats, balance: float) -> Floats:
    """Turn scores into probabilities whose class totals lean towards ``shares``.

    This is Sinkhorn's iteration with a soft constraint on the columns: a ``balance`` of 1
    enforces the shares and 0 ignores them.
    """
    logits = _standardized(scores) / _TEMPERATURE
    odds = np.exp(np.maximum(logits - logits.max(axis=1, keepdims=True), -50.0))
    weights = np.ones(len(shares))
    for _ in range(15):
        weights = (shares * len(odds) / (1.0 / (odds @ weights) @ odds)) ** balance
    return odds * weights / (odds @ weights)[:, None]


class Propagation:
    """Class beliefs of the target rows, spread over their neighbour graph and sharpened in turn.

    A classifier of the codes takes over in proportion to ``contact``, the share of the target's
    edges in the joint ``graph`` that reach the source. Those edges make codes mean the same in
    both domains, and where they abound the target has too few close neighbours of its own.
    """

    def __init__(
        self, X: Floats, source_groups: Ints, graph: csr_array, n_neighbors: int, balance: float
    ) -> None:
        n_source = len(source_groups)
        source, target = X[:n_source], X[n_source:]
        indicators = one_hot(source_groups, int(source_groups.max()) + 1)
        self.beliefs = neighbor_votes(source, target, indicators, n_neighbors)
        self.contact = graph[n_source:, :n_source].nnz / graph[n_source:].nnz
        edges = directed_edges(NeighborIndex(target).search(None, n_neighbors), len(target))
        edges = edges + edges.T
        chances = _PERSISTENCE / np.maximum(edges.sum(axis=1), 1)
        self.walk = SparseOperator(csr_array(edges * chances[:, None]))
        self.shares, self.balance = indicators.mean(axis=0), balance

    def advance(self, code_scores: Floats | None) -> Floats:
        """Update and return the beliefs, ``(n_target, n_classes)``."""
        evidence = 0.0 if code_scores is None else _CODE_WEIGHT * _standardized(code_scores)
        for _ in range(_ROUNDS):
            spread = padded(_standardized(self.beliefs))
            restart = (1.0 - _PERSISTENCE) * spread
            for _ in range(_STEPS):
                spread = self.walk(spread, restart)
            scores = spread[:, : len(self.shares)]
            if code_scores is not None:
                scores = (1.0 - self.contact) * scores + self.contact * evidence
            self.beliefs = balanced_beliefs(scores, self.shares, self.balance)
        return self.beliefs
