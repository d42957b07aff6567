"""Small array operations that most methods need."""

from collections.abc import Sequence

import numpy as np

from fastsets._core.compiler import jit
from fastsets.typing import Array, Floats, Ints
from fastsets.validation import readonly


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


def one_hot(labels: Ints, n_classes: int) -> Floats:
    """Return the ``(n_samples, n_classes)`` indicator matrix of class indices."""
    return (labels[:, None] == np.arange(n_classes)).astype(np.float64)


def best_per_class(scores: Floats, labels: Ints) -> Floats:
    """Reduce scores against training samples, ``(n, n_train)``, to each class's largest.

    With negated distances this is the nearest-neighbour rule. Every class must occur in ``labels``.
    """
    if (labels[1:] < labels[:-1]).any():
        scores = scores[:, np.argsort(labels, kind="stable")]
    return np.maximum.reduceat(scores, offsets_of(np.bincount(labels))[:-1], axis=1)


@jit
def _add_rows(rows: Floats, labels: Ints, sums: Floats) -> None:
    for i in range(len(rows)):
        label = labels[i]
        for f in range(rows.shape[1]):
            sums[label, f] += rows[i, f]


def group_sums(rows: Floats, labels: Ints, n_labels: int) -> Floats:
    """Return the sum of the rows that have each label, ``(n_labels, n_features)``."""
    sums = np.zeros((n_labels, rows.shape[1]))
    _add_rows(readonly(rows), labels, sums)
    return sums


def stratified_folds(labels: Ints, keys: Floats, n_folds: int, *, restart: bool = False) -> Ints:
    """Deal each class's samples to the folds in the order of ``keys``; return each sample's fold.

    A class starts where the last one stopped, which evens out the folds' sizes. With ``restart``
    each starts at fold 0, so that a fold takes equally from all classes. A sample that is alone in
    its class is in no fold (-1), so every fold trains on all classes.
    """
    sizes = np.bincount(labels)
    places = np.empty(len(labels), np.int64)
    places[np.lexsort((keys, labels))] = np.arange(len(labels))
    if restart:
        places -= offsets_of(sizes)[labels]
    return np.where(sizes[labels] > 1, places % min(n_folds, len(labels)), -1)
