"""What keeps a small class from being outweighed by large ones."""

import numpy as np

from fastsets.typing import Floats, Ints


def class_weights(labels: Ints, protect: bool = True) -> Floats:
    """Return how many times each class fits into the largest; 1 if not twice, or not ``protect``.

    Being whole numbers, they leave classes of similar sizes alone, and add up without rounding.
    """
    sizes = np.bincount(labels)
    return (sizes.max() // sizes).astype(np.float64) if protect else np.ones(len(sizes))


def scores_at_equal_ranks(gains: Floats, ranks: Ints) -> Floats:
    """Score subspaces, comparing each pair on as many directions as the smaller one has.

    ``gains[i, k, j]`` is what direction ``j`` of class ``k`` explains of query ``i``, leading
    directions first, and zero from ``ranks[k]`` on. A class scores the best total less its worst
    deficit against any rival, which is its own total when all ranks are equal.
    """
    totals = gains.cumsum(axis=2)
    deficits = np.zeros(totals.shape[:2])
    for rank in np.unique(ranks):
        level, exact, able = totals[:, :, rank - 1], ranks == rank, ranks >= rank
        best_exact, best_able = (level[:, m].max(axis=1, keepdims=True) for m in (exact, able))
        deficit = np.where(exact, best_able, best_exact) - level
        np.maximum(deficits, deficit, out=deficits, where=able)
    return totals[:, :, -1].max(axis=1, keepdims=True) - deficits
