"""Leaving out frames that show nothing."""

import numpy as np

from fastsets.sets.baselines._safeguards.few_features import FEW_FEATURES
from fastsets.typing import Floats

_LEAST_FEATURES = 4
_FAINT = 0.04


def without_constant_frames(sets: list[Floats]) -> list[Floats]:
    """Drop each set's frames of one value, give or take faint noise, unless it has no others."""
    width = sets[0].shape[1]
    if width < _LEAST_FEATURES:
        return sets
    share, kept = _FAINT if width > FEW_FEATURES else 0.0, []
    for images in sets:
        ranges = np.ptp(images, axis=1)
        shown = ranges > share * np.sort(ranges)[-1 - len(images) // 4]
        kept.append(images if shown.all() or not shown.any() else images[shown])
    return kept
