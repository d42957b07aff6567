"""Guesses of the target's classes, from source labels and unlabelled samples alone."""

import numpy as np
from scipy.sparse import csr_array

from fastsets._core.alignment import aligned_zeros
from fastsets._core.arrays import one_hot, squared_lengths, unit_rows
from fastsets.transfer.graph import NeighborIndex, SparseOperator, directed_edges, pad_columns
from fastsets.typing import Floats, Ints

_ROUNDS = 3
_STEPS = 15
# The chance that a walk on the target's graph takes one more step.
_PERSISTENCE = 0.9
# In units of the scores' standard deviation.
_TEMPERATURE = 0.3
_CODE_WEIGHT = 1.5
# Total variation between the source's class shares and those estimated for the target. A change
# of domain alone gives up to about the first value; from the second on, the estimate is believed.
_DOUBTED_SHIFT, _BELIEVED_SHIFT = 0.22, 0.32
# Once more than this share of the target's edges reach the source, the codes are reliable, and the
# pull towards the estimated class shares fades out.
_SLIGHT_CONTACT = 0.15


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


def _choices(source: Floats, target: Floats, n_neighbors: int) -> tuple[csr_array, csr_array]:
    """Return whom target rows choose, and by whom they are chosen, as ``(n_target, n_source)``."""
    by_target, by_source = NeighborIndex(source).search_both_ways(target, n_neighbors)
    return directed_edges(by_target, len(source)), directed_edges(by_source, len(target)).T


def _centred(rows: Floats, weights: Floats) -> Floats:
    return unit_rows(rows - weights @ rows / len(rows))


def _tally(votes: csr_array, indicators: Floats) -> Floats:
    """Sum votes by class. A source row that votes for many says little about any of them."""
    return votes @ (indicators / np.sqrt(votes.sum(axis=0) + 1e-12)[:, None])


def balanced_beliefs(scores: Floats, shares: Floats, balance: float) -> Floats:
    """Turn scores into probabilities whose class totals lean towards ``shares``.

    This is Sinkhorn's iteration with a soft constraint on the columns: a ``balance`` of 1
    enforces the shares and 0 ignores them.
    """
    # One row for each class, because NumPy is slow along a short last axis.
    logits = _standardized(scores.T.copy()) / _TEMPERATURE
    odds = np.exp(np.maximum(logits - logits.max(axis=0), -50.0))
    weights = np.ones(len(shares))
    for _ in range(15):
        weights = (shares * len(scores) / (odds @ (1.0 / (weights @ odds)))) ** balance
    return (odds * weights[:, None] / (weights @ odds)).T


class Propagation:
    """Class beliefs of the target rows, spread over their neighbour graph and sharpened in turn.

    A classifier of the codes takes over in proportion to ``contact``, the share of the target's
    edges in the joint ``graph`` that reach the source. Those edges make codes mean the same in
    both domains, and where they abound the target has too few close neighbours of its own.
    """

    def __init__(
        self,
        X: Floats,
        source_labels: Ints,
        graph: csr_array,
        n_neighbors: int,
        balance: float,
        estimate_shares: bool,
    ) -> None:
        n_source, self.n_classes = len(source_labels), int(source_labels.max()) + 1
        source, target = X[:n_source], X[n_source:]
        indicators = one_hot(source_labels, self.n_classes)
        crossing = graph[n_source:, :n_source]
        self.contact = crossing.nnz / graph[n_source:].nnz
        edges = directed_edges(NeighborIndex(target).search_own(n_neighbors), len(target))
        edges = edges + edges.T
        chances = _PERSISTENCE / np.maximum(edges.sum(axis=1), 1)
        self.walk = SparseOperator(csr_array(edges * chances[:, None]))
        self.shares, self.balance = indicators.mean(axis=0), balance

        # Neighbours are sought between centred domains, first as if their shares were equal.
        self.ratios = np.ones(self.n_classes)
        target = _centred(target, np.ones(len(target)))
        chosen, choosing = _choices(_centred(source, np.ones(n_source)), target, n_neighbors)
        direct = _tally(crossing, indicators)
        estimate = self.shares
        if estimate_shares:
            self.balance *= float(np.interp(self.contact, [_SLIGHT_CONTACT, 1.0], [1.0, 0.0]))
            estimate = self._estimate(direct, _tally(chosen, indicators))
        shift = 0.5 * np.abs(estimate - self.shares).sum()
        trust = float(np.interp(shift, [_DOUBTED_SHIFT, _BELIEVED_SHIFT], [0.0, 1.0]))
        for _ in range(2 if trust else 0):
            self.ratios = 1.0 + trust * (estimate / self.shares - 1.0)
            centred = _centred(source, self.ratios[source_labels])
            chosen, choosing = _choices(centred, target, n_neighbors)
            estimate = self._estimate(direct, _tally(chosen, indicators))
        self.shares = self.shares * self.ratios
        # Source rows vote too, as far as their class is thought to be in the target.
        weights = self.ratios[source_labels] * (len(target) / n_source)
        self.beliefs = _tally(chosen + choosing * weights, indicators)

    def _spread(self, beliefs: Floats) -> Floats:
        spread = pad_columns(_standardized(beliefs))
        restart, spare = pad_columns((1.0 - _PERSISTENCE) * spread), aligned_zeros(spread.shape)
        for _ in range(_STEPS):
            spread, spare = self.walk(spread, restart, spare), spread
        return spread[:, : self.n_classes]

    def _estimate(self, direct: Floats, centred: Floats) -> Floats:
        """Return the class shares that the votes give when nothing balances them.

        Centring hides a change of shares, so it serves only rows with no ``direct`` votes.
        """
        votes = np.where(direct.any(axis=1, keepdims=True), direct, centred)
        scores = (1.0 - self.contact) * self._spread(votes) + self.contact * _standardized(votes)
        return balanced_beliefs(scores, self.shares, 0.0).mean(axis=0)

    def advance(self, code_scores: Floats | None) -> Floats:
        """Update and return the beliefs, ``(n_target, n_classes)``."""
        evidence = 0.0 if code_scores is None else _CODE_WEIGHT * _standardized(code_scores)
        for _ in range(_ROUNDS):
            scores = self._spread(self.beliefs)
            if code_scores is not None:
                scores = (1.0 - self.contact) * scores + self.contact * evidence
            self.beliefs = balanced_beliefs(scores, self.shares, self.balance)
        return self.beliefs
