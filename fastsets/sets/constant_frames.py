"""Leaving out frames that show nothing: one that two sets share would put them at distance zero."""

import numpy as np

from fastsets.typing import Bools, Floats

# With fewer features, a row of equal values may well be a true sample, and so may a faint one.
_LEAST_FEATURES, _LEAST_FEATURES_IF_FAINT = 4, 17
_FAINT = 0.04


def shown_frames(images: Floats) -> Bools:
    """Mark the frames that are not of one value, give or take faint noise; all if there is none."""
    ranges, width = np.ptp(images, axis=1), images.shape[1]
    share = _FAINT if width >= _LEAST_FEATURES_IF_FAINT else 0.0
    shown = ranges > share * np.sort(ranges)[-1 - len(images) // 4]
    return shown if width >= _LEAST_FEATURES and shown.any() else np.ones_like(shown)


def without_constant_frames(sets: list[Floats]) -> list[Floats]:
    """Keep each set's :func:`shown_frames`."""
    return [images if (shown := shown_frames(images)).all() else images[shown] for images in sets]
