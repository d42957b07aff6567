"""Leaving out frames that show nothing: one that two sets share would put them at distance zero."""

from collections import defaultdict

import numpy as np

from fastsets.typing import Bools, Floats, Ints

# With fewer features, a row of equal values may well be a true sample, and so may a faint one.
_LEAST_FEATURES, _LEAST_FEATURES_IF_FAINT = 4, 17
_FAINT = 0.04
# Shorter rows, of counts or flags for example, may be equal by chance.
_LEAST_FEATURES_IF_SHARED = 64
_SAMPLED_FEATURES = 16
# A frame in only two sets is likelier to be a sample that was filed twice.
_LEAST_SHARERS = 3


def shown_frames(images: Floats) -> Bools:
    """Mark the frames that are not of one value, give or take faint noise; all if there is none."""
    ranges, width = np.ptp(images, axis=1), images.shape[1]
    share = _FAINT if width >= _LEAST_FEATURES_IF_FAINT else 0.0
    shown = ranges > share * np.sort(ranges)[-1 - len(images) // 4]
    return shown if width >= _LEAST_FEATURES and shown.any() else np.ones_like(shown)


def without_constant_frames(sets: list[Floats]) -> list[Floats]:
    """Keep each set's :func:`shown_frames`."""
    return [images if (shown := shown_frames(images)).all() else images[shown] for images in sets]


def shared_frames(sets: list[Floats], labels: Ints) -> frozenset[bytes]:
    """Return the frames, such as a title card, that several sets, not of one class, hold."""
    if (width := sets[0].shape[1]) < _LEAST_FEATURES_IF_SHARED:
        return frozenset()
    # A few columns rule out nearly all frames, so that only the rest are compared whole.
    step = max(1, width // _SAMPLED_FEATURES) | 1
    columns = np.concatenate([images[:, ::step] for images in sets])
    keys = sum(column * np.sqrt(2 + index) for index, column in enumerate(columns.T))
    _, kinds, counts = np.unique(keys, return_inverse=True, return_counts=True)
    starts = np.cumsum([0, *map(len, sets)])
    repeated = np.flatnonzero(counts[kinds] > 1)
    owners = defaultdict(set)
    for row, owner in zip(repeated, starts.searchsorted(repeated, "right") - 1, strict=True):
        owners[sets[owner][row - starts[owner]].tobytes()].add(owner)
    common = {frame: found for frame, found in owners.items() if len(found) >= _LEAST_SHARERS}
    return frozenset(frame for frame, found in common.items() if np.ptp(labels[list(found)]))


def unshared(images: Floats, shared: frozenset[bytes]) -> Bools:
    """Mark the frames that are not among :func:`shared_frames`; all if there is none."""
    kept = np.array([frame.tobytes() not in shared for frame in images] if shared else [])
    return kept if kept.any() else np.ones(len(images), bool)


def telling_frames(images: Floats, shared: frozenset[bytes]) -> Bools:
    """Mark those :func:`shown_frames` that are :func:`unshared`."""
    kept = shown_frames(images)
    if shared:
        kept[kept.copy()] = unshared(images[kept], shared)
    return kept


def only_telling_frames(sets: list[Floats], shared: frozenset[bytes]) -> list[Floats]:
    """Keep each set's :func:`telling_frames`."""
    return without_shared_frames(without_constant_frames(sets), shared)


def without_shared_frames(sets: list[Floats], shared: frozenset[bytes]) -> list[Floats]:
    """Keep each set's :func:`unshared` frames."""
    return [images[unshared(images, shared)] for images in sets] if shared else sets
