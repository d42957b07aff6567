"""Canonical correlations of subspaces, from the inner products of their orthonormal bases."""

import numpy as np

from fastsets.kernels.blocks import copy_block
from fastsets.kernels.runtime import jit
from fastsets.typing import Floats, Ints


@jit
def align_blocks(cross: Floats, rows: Ints, columns: Ints) -> Floats:
    """Return each block's sum of singular values, and overwrite it with its polar factor.

    The singular values are the cosines of the principal angles. The polar factor ``A B'`` of a
    block ``A S B'`` turns the second basis to face the first.
    """
    sums = np.zeros((len(rows) - 1, len(columns) - 1))
    for i in range(sums.shape[0]):
        top, p = rows[i], rows[i + 1] - rows[i]
        for j in range(sums.shape[1]):
            start, q = columns[j], columns[j + 1] - columns[j]
            if p == 0 or q == 0:
                continue
            first, cosines, second = np.linalg.svd(copy_block(cross, top, p, start, q), False)
            for cosine in cosines:
                sums[i, j] += cosine
            for k in range(p):
                for m in range(q):
                    total = 0.0
                    for r in range(len(cosines)):
                        total += first[k, r] * second[r, m]
                    cross[top + k, start + m] = total
    return sums
