"""One-against-rest linear SVMs on dense features, all classes sharing each matrix product.

This is the problem of scikit-learn's ``LinearSVC``, whose solver treats features as sparse and
takes the classes one at a time. Every array here has one row for each class.
"""

import numpy as np

from fastsets._core.arrays import one_hot
from fastsets.base import warn_unconverged
from fastsets.typing import Floats, Ints

_MAX_NEWTON_STEPS = 200
# The weights end within this share of their length from the best ones.
_TOLERANCE = 1e-2
_TINY = 1e-300


def _dots(first: Floats, second: Floats) -> Floats:
    return np.einsum("ij,ij->i", first, second)[:, None]


def _newton_steps(X: Floats, curvatures: Floats, descent: Floats, goal: Floats) -> Floats:
    """Solve ``step (I + X' diag(curvatures) X) = descent`` roughly, by conjugate gradients."""
    step, residual, direction = np.zeros(descent.shape), descent.copy(), descent
    error = _dots(residual, residual)
    enough = np.maximum(0.03 * error, 0.25 * goal)
    for _ in range(10 * X.shape[1]):
        product = direction + (curvatures * (direction @ X.T)) @ X
        length = error / (_dots(direction, product) + _TINY)
        step += length * direction
        residual -= length * product
        previous, error = error, _dots(residual, residual)
        if (error <= enough).all():
            break
        direction = residual + error / (previous + _TINY) * direction
    return step


def _step_lengths(
    weights: Floats, step: Floats, gaps: Floats, gains: Floats, C: Floats | float
) -> Floats:
    """Minimise along each step, by Newton's iteration inside a shrinking bracket."""
    start, square = _dots(weights, step), _dots(step, step) + _TINY
    length, low, high = (np.full(start.shape, value) for value in (1.0, 0.0, np.inf))
    for _ in range(50):
        left = gaps - length * gains
        active = 2.0 * C * gains * (left > 0)
        slope = start + length * square - _dots(active, left)
        move = slope / (square + _dots(active, gains))
        if (settled := np.abs(move) <= 1e-3 * length).all():
            break
        low, high = np.where(slope < 0, length, low), np.where(slope > 0, length, high)
        trial = length - move
        length = np.where(settled | ((low < trial) & (trial < high)), trial, 0.5 * (low + high))
    return length


def fit_svm(X: Floats, labels: Ints, C: Floats | float) -> tuple[Floats, Floats]:
    """Return weights ``(n_classes, n_features)`` and intercepts ``(n_classes,)``.

    With ``y`` at 1 for a class and -1 for the rest, they minimise
    ``(|w|^2 + b^2) / 2 + sum_i C_i max(0, 1 - y_i (w . x_i + b))^2``, where ``C`` is one number
    or one for each sample.
    """
    X = np.c_[X, np.ones(len(X))]
    signs = 2.0 * one_hot(labels, int(labels.max()) + 1).T.copy() - 1.0
    weights, gaps = np.zeros((len(signs), X.shape[1])), np.ones(signs.shape)
    rounding = 1e-15 * np.mean(C) * len(X)
    for _ in range(_MAX_NEWTON_STEPS):
        descent = (2.0 * C * signs * np.maximum(gaps, 0.0)) @ X - weights
        # The curvature is at least 1, so the gradient's length bounds the weights' error.
        goal = _TOLERANCE**2 * _dots(weights, weights) + rounding**2
        rows = np.flatnonzero(_dots(descent, descent) > goal)
        if len(rows) == 0:
            break
        step = _newton_steps(X, np.where(gaps[rows] > 0, 2.0 * C, 0.0), descent[rows], goal[rows])
        gains = signs[rows] * (step @ X.T)
        lengths = _step_lengths(weights[rows], step, gaps[rows], gains, C)
        weights[rows] += lengths * step
        gaps[rows] -= lengths * gains
    warn_unconverged(len(rows), len(signs), "lower C")
    return weights[:, :-1].copy(), weights[:, -1].copy()
