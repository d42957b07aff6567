"""Access to one pair of sets within a tile.

Compiled functions on pairs take ``cross``, the inner products of two stacks of rows, and a ``Side``
for each: the offsets of its sets' rows, numbers that belong to each set alone, and their offsets.
"""

import numpy as np

from fastsets._core.compiler import jit
from fastsets.typing import Floats, Ints

type Side = tuple[Ints, Floats, Ints]


@jit
def member(side: Side, index: int) -> tuple[int, int, Floats]:
    """Return a set's first row, its number of rows and its own numbers."""
    offsets, own, own_offsets = side
    start = offsets[index]
    return start, offsets[index + 1] - start, own[own_offsets[index] : own_offsets[index + 1]]


@jit
def copy_block(cross: Floats, top: int, height: int, left: int, width: int) -> Floats:
    """Return a contiguous copy of a block, as BLAS needs."""
    block = np.empty((height, width))
    for i in range(height):
        source, target = cross[top + i, left:], block[i]
        for j in range(width):
            target[j] = source[j]
    return block
