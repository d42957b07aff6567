"""Scores of the target's classes, and how they become probabilities."""

import numpy as np

from fastsets._core.arrays import squared_lengths
from fastsets.typing import Floats

# In units of the scores' standard deviation.
_TEMPERATURE = 0.3


def ridge_scores(codes: Floats, indicators: Floats, first_row: int | None = None) -> Floats:
    """Regress one-hot labels on the unit source codes and a constant.

    Return the scores from ``first_row`` on, which by default is the target's first.
    """
    n_source, n_atoms = len(indicators), codes.shape[1]
    lengths = np.maximum(np.sqrt(squared_lengths(codes)), 1e-100)[:, None]
    source = np.ones((n_source, n_atoms + 1))
    np.multiply(codes[:n_source], 1.0 / lengths[:n_source], out=source[:, :-1])
    if n_source <= n_atoms:  # The same weights, from the smaller system.
        weights = source.T @ np.linalg.solve(source @ source.T + np.eye(n_source), indicators)
    else:
        weights = np.linalg.solve(source.T @ source + np.eye(n_atoms + 1), source.T @ indicators)
    rows = slice(n_source if first_row is None else first_row, None)
    return codes[rows] @ weights[:-1] / lengths[rows] + weights[-1]


def standardized(scores: Floats) -> Floats:
    """Shift and scale all entries alike, to mean 0 and standard deviation 1."""
    centred = scores - scores.mean()
    return centred / max(np.sqrt(np.vdot(centred, centred) / centred.size), 1e-12)


def _odds(scores: Floats) -> Floats:
    # One row for each class, because NumPy is slow along a short last axis.
    logits = standardized(scores.T.copy()) / _TEMPERATURE
    return np.exp(np.maximum(logits - logits.max(axis=0), -50.0))


def sharpened(scores: Floats) -> Floats:
    """Turn scores of any scale into probabilities."""
    odds = _odds(scores)
    return (odds / odds.sum(axis=0)).T


def balanced_beliefs(scores: Floats, shares: Floats, balance: float) -> Floats:
    """Turn scores into probabilities whose class totals lean towards ``shares``.

    This is Sinkhorn's iteration with a soft constraint on the columns: a ``balance`` of 1
    enforces the shares and 0 ignores them.
    """
    odds, weights = _odds(scores), np.ones(len(shares))
    for _ in range(15):
        weights = (shares * len(scores) / (odds @ (1.0 / (weights @ odds)))) ** balance
    return (odds * weights[:, None] / (weights @ odds)).T
