"""The weights with which the scores of several decisions are summed."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize, nnls

from fastsets._core.arrays import one_hot
from fastsets.sets.weighing.lengths import Ruler
from fastsets.typing import Floats, Ints

# A decision with a smaller share is dropped, so that prediction need not compute its view.
_LEAST_SHARE = 0.02
_FEW_SETS = 50


def _logistic_weights(scores: Floats, labels: Ints, n_sets: int) -> Floats:
    """Minimise the balanced log loss of ``softmax(w . scores)`` less the log prior.

    The prior is ``exp(-(w^2 + w) / 2)``. Its square spreads weight over views that agree, and its
    linear term keeps weight from those that are right by luck.
    """
    sizes = np.bincount(labels)
    importance = 1.0 / (sizes[labels] * np.count_nonzero(sizes))
    own, flat = (
        scores[:, np.arange(len(labels)), labels] @ importance,
        scores.reshape(len(scores), -1),
    )

    def loss(weights: Floats) -> tuple[float, Floats]:
        logits = (weights @ flat).reshape(len(labels), -1)
        peaks = logits.max(axis=1)
        odds = np.exp(logits - peaks[:, None])
        totals = odds.sum(axis=1)
        value = importance @ (np.log(totals) + peaks) + weights @ (
            (weights + 1) / (2 * n_sets) - own
        )
        expected = flat @ (odds * (importance / totals)[:, None]).ravel()
        return float(value), expected - own + (weights + 0.5) / n_sets

    start, bounds = np.zeros(len(scores)), [(0, None)] * len(scores)
    limits = {"ftol": 1e-12, "gtol": 1e-6, "maxcor": 30}
    return minimize(loss, start, jac=True, bounds=bounds, method="L-BFGS-B", options=limits).x


def _stacked_weights(scores: Floats, labels: Ints, n_sets: int) -> Floats:
    """Average the weights of the log loss with those of the squared error, scaled to their sum.

    On a few dozen sets each is noisy in its own way: the first follows the hardest queries, and the
    second the typical ones. With more sets the log loss alone is better, and takes over.
    """
    logistic = _logistic_weights(scores, labels, n_sets)
    root = 1.0 / np.sqrt(np.bincount(labels)[labels, None])
    targets = one_hot(labels, scores.shape[2]) - 1.0 / scores.shape[2]
    squares = nnls((scores * root).reshape(len(scores), -1).T, (targets * root).ravel())[0]
    if not squares.any():
        return logistic
    share = 0.5 * min(1.0, _FEW_SETS / n_sets) ** 2
    return (1 - share) * logistic + share * squares * (logistic.sum() / squares.sum())


def learn_weights(scores: Floats, labels: Ints, n_sets: int) -> tuple[Floats, Floats]:
    """Fit non-negative weights that turn held-out scores into the logits of their ``labels``.

    ``scores`` is ``(n_decisions, n_queries, n_classes)``, for queries made from ``n_sets`` sets.
    Returns each decision's strength and the size of its scores; its weight is their ratio.
    """
    scores = scores - scores.mean(axis=2, keepdims=True)
    # The floor keeps scores that are mere rounding error from being magnified.
    sizes = np.maximum(np.sqrt(np.mean(scores**2, axis=(1, 2))), 1e-6)
    scores /= sizes[:, None, None]
    # Among many useless decisions, some mend a few held-out errors by luck. So each must favour the
    # true class on its own, by two standard errors, unless none does.
    own, strengths = scores[:, np.arange(len(labels)), labels], np.zeros(len(scores))
    used = own.mean(axis=1) * np.sqrt(n_sets) > 2 * own.std(axis=1)
    used |= not used.any()
    strengths[used] = _stacked_weights(scores[used], labels, n_sets)
    if not strengths.any():
        # Nothing beat chance. The decisions still choose a class, with next to no confidence.
        return np.full(len(scores), 1e-3 / len(scores)), sizes
    used = strengths >= min(_LEAST_SHARE * strengths.sum(), strengths.max())
    if strengths[~used].any():
        strengths[~used] = 0.0
        strengths[used] = _stacked_weights(scores[used], labels, n_sets)
    return strengths, sizes


def lean_on_shorter(
    strengths: Floats, sizes: Floats, scores: Sequence[Floats], labels: Sequence[Ints]
) -> None:
    """Average each length's strengths with the shorter one's, where those make no error on it.

    Queries that are all easy cannot tell sound decisions from lucky ones, and shorter queries can.
    """
    for length in range(1, len(strengths)):
        shorter = strengths[length - 1] / sizes[length - 1]
        if (np.tensordot(shorter, scores[length], 1).argmax(axis=1) == labels[length]).all():
            strengths[length] = (strengths[length] + shorter * sizes[length]) / 2


@dataclass(frozen=True)
class Weights:
    """The decisions' weights for queries of a few effective lengths.

    Attributes
    ----------
    lengths : ndarray of shape (n_lengths,)
        Rising; the last is that of whole training sets.
    strengths, sizes : ndarray of shape (n_lengths, n_decisions)
        See :func:`learn_weights`.
    ruler : Ruler
        With which effective lengths are counted.
    """

    lengths: Floats
    strengths: Floats
    sizes: Floats
    ruler: Ruler

    def at(self, lengths: Floats) -> Floats:
        """Return weights ``(len(lengths), n_decisions)``, interpolated in ``log(length)``."""
        columns = (self.strengths / self.sizes).T
        return np.column_stack(
            [np.interp(np.log(lengths), np.log(self.lengths), c) for c in columns]
        )
