"""The shortlist search of ``NearestSets`` against its exhaustive search."""

from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from fastsets import read_dataset
from fastsets._core.arrays import unit_rows
from fastsets.typing import Array


def patch_sets(data: Path, count: int) -> Array:
    """Return real float32 sets of 20 x 128: an 8 x 16 window through 20 views of an object."""
    objects = np.stack(list(read_dataset(data / "sets" / "eth80_32.npz").X), dtype=np.float32)
    windows = sliding_window_view(objects, (20, 8, 16), axis=(1, 2, 3))[:, ::10]
    chosen = np.random.default_rng(0).permutation(np.prod(windows.shape[:4]))[:count]
    return unit_rows(windows[np.unravel_index(chosen, windows.shape[:4])].reshape(count, 20, 128))
