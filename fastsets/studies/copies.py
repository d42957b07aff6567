"""Identical samples, which must not be both trained on and tested on."""

import hashlib

import numpy as np

from fastsets.datasets import Dataset
from fastsets.typing import Array, Ints


def _digest(values: Array) -> bytes:
    if values.dtype.kind in "fO":
        values = values.astype(np.float64) + 0.0  # The sum turns -0.0 into 0.0.
    return hashlib.sha256(values.tobytes()).digest()


def first_copies(data: Dataset) -> Ints:
    """Return, for each sample, the index of the first sample that is identical to it.

    Sets are identical if they hold the same images, in any order. Where all samples are the same,
    ``X`` is a placeholder from which nothing can leak, and each sample stands for itself.

    >>> first_copies(Dataset("", "vectors", [[1], [2], [1]], [0, 1, 0])).tolist()
    [0, 1, 0]
    """
    if data.kind == "sets":
        keys: list[object] = [frozenset(map(_digest, np.asarray(s, float))) for s in data.X]
    else:
        keys = list(map(_digest, data.X))
    seen: dict[object, int] = {}
    firsts = np.array([seen.setdefault(key, index) for index, key in enumerate(keys)], np.intp)
    return firsts if len(seen) > 1 else np.arange(len(data))


def with_copies(firsts: Ints, rows: Ints) -> Ints:
    """Return, in order, the samples whose entry in :func:`first_copies` is one of ``rows``."""
    return np.flatnonzero(np.isin(firsts, rows))
