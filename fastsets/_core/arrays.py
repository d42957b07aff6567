"""Small array operations that most methods need."""

from collections.abc import Sequence

import numpy as np

from fastsets.typing import Array, Floats, Ints


def squared_lengths(X: Array) -> Array:
    """Return the squared length of every row."""
    return np.einsum("...i,...i->...", X, X)


def unit_rows(X: Floats) -> Floats:
    """Return a copy with rows of unit length; a zero row stays zero."""
    lengths = np.sqrt(squared_lengths(X))
    return X * (1.0 / np.where(lengths > 0, lengths, 1.0))[..., None]


def squared_distances(X: Floats, Y: Floats) -> Floats:
    """Return ``|x - y|^2`` for all pairs of rows, ``(len(X), len(Y))``."""
    result = X @ Y.T
    result *= -2.0
    result += squared_lengths(X)[:, None]
    result += squared_lengths(Y)
    return np.maximum(result, 0.0, out=result)


def peak_signs(rows: Floats) -> Floats:
    """Return the sign of each row's largest entry, as a column; it fixes an eigenvector's sign."""
    return np.sign(np.take_along_axis(rows, np.abs(rows).argmax(axis=-1, keepdims=True), axis=-1))


def offsets_of(lengths: Sequence[int] | Ints) -> Ints:
    """Return where blocks of these lengths start when laid end to end, and where the last ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.add.accumulate(lengths, out=offsets[1:])
    return offsets


def one_hot(codes: Ints, n_classes: int) -> Floats:
    """Return the ``(n_samples, n_classes)`` indicator matrix of class codes."""
    return (codes[:, None] == np.arange(n_classes)).astype(np.float64)


def best_per_class(scores: Floats, codes: Ints) -> Floats:
    """Reduce scores against training samples, ``(n, n_train)``, to each class's largest.

    With negated distances this is the nearest-neighbour rule. Every class must occur in ``codes``.
    """
    order = np.argsort(codes, kind="stable")
    starts = np.flatnonzero(np.diff(codes[order], prepend=-1))
    return np.maximum.reduceat(scores[:, order], starts, axis=1)
