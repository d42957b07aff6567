"""Choosing evenly spaced frames."""

import numpy as np

from fastsets.typing import Array, Ints


def evenly_timed(times: Array, n_frames: int) -> Ints:
    """Return the frames on show at the middles of ``n_frames`` equal spans, or all if too few.

    ``times`` are the frames' rising start times. No frame is taken twice: where one is on show
    for several spans, its neighbours are taken too.
    """
    if len(times) <= n_frames:
        return np.arange(len(times))
    ranks = np.arange(n_frames)
    duration = times[-1] - times[0] + np.median(np.diff(times))
    shown = np.searchsorted(times, times[0] + (ranks + 0.5) * duration / n_frames, "right") - 1
    return np.minimum(np.maximum.accumulate(shown - ranks), len(times) - n_frames) + ranks


def evenly_spaced(length: int, n_frames: int | None) -> Ints:
    """Return ``n_frames`` positions among ``length`` frames that have no times, or all."""
    return evenly_timed(np.arange(length), n_frames or length)
