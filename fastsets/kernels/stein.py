"""Stein divergences between matrices of the form ``floor I + F'F``, with ``F`` of low rank."""

import math

import numpy as np

from fastsets.kernels.blocks import Side, copy_block, member
from fastsets.kernels.dense import cholesky
from fastsets.kernels.runtime import jit
from fastsets.typing import Floats


@jit
def stein_divergences(cross: Floats, left: Side, right: Side, width: int, upper: bool) -> Floats:
    """Return ``logdet((A + B) / 2) - (logdet A + logdet B) / 2``, for ``j > i`` only if ``upper``.

    A set's rows are those of ``F``, which are orthogonal. Its own numbers are the floor, the
    log-determinant and the rows' squared lengths. The determinant lemma reduces ``A + B`` from
    ``width`` to the sum of the ranks, and a Schur complement to one rank.
    """
    divergences = np.zeros((len(left[0]) - 1, len(right[0]) - 1))
    for i in range(divergences.shape[0]):
        top, p, ours = member(left, i)
        for j in range(i + 1 if upper else 0, divergences.shape[1]):
            start, q, theirs = member(right, j)
            floor = ours[0] + theirs[0]
            total = width * math.log(floor / 2.0) - (ours[1] + theirs[1]) / 2.0
            block = copy_block(cross, top, p, start, q)
            for k in range(p):
                growth = 1.0 + ours[2 + k] / floor
                total += math.log(growth)
                scale = 1.0 / (floor * math.sqrt(growth))
                for m in range(q):
                    block[k, m] *= scale
            schur = block.T @ block
            for m in range(q):
                for k in range(m + 1):
                    schur[m, k] = -schur[m, k]
                schur[m, m] += 1.0 + theirs[2 + m] / floor
            if not cholesky(schur, q):
                raise ValueError("ridge is too small for double precision; raise it.")
            for m in range(q):
                total += 2.0 * math.log(schur[m, m])
            divergences[i, j] = max(total, 0.0)
    return divergences
