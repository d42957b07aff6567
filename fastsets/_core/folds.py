"""Folds for validation inside an estimator's training data."""

import numpy as np

from fastsets._core.arrays import stratified_folds
from fastsets.typing import Bools, Floats, Ints


def _first_copies(samples: Floats, labels: Ints) -> Ints:
    """Return for each sample the first one of its class that is identical to it."""
    rows, firsts = samples.reshape(len(samples), -1), np.arange(len(samples))
    # Only samples of equal sum are compared, and most data has none.
    _, places, counts = np.unique(rows.sum(axis=1), return_inverse=True, return_counts=True)
    seen: dict[tuple[int, bytes], int] = {}
    for index in np.flatnonzero(counts[places] > 1).tolist():
        firsts[index] = seen.setdefault((labels[index], (rows[index] + 0.0).tobytes()), index)
    return firsts


def held_out_masks(samples: Floats, labels: Ints, n_folds: int, seed: int) -> list[Bools]:
    """Return a mask for each random, stratified fold; identical samples are held out together.

    There are none if no class has two distinct samples.
    """
    distinct, copied = np.unique(_first_copies(samples, labels), return_inverse=True)
    draws = np.random.default_rng(seed).random(len(distinct))
    places = stratified_folds(labels[distinct], draws, n_folds)[copied]
    return [places == place for place in np.unique(places[places >= 0])]
