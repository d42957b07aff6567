"""Expectation maximisation for a Gaussian mixture of a few points in a few dimensions."""

import math

import numpy as np

from fastsets._core.compact import compile_compactly
from fastsets._core.compiler import jit
from fastsets._core.linalg.small import cholesky, dot, forward_solve
from fastsets.typing import Floats

_MOST_ROUNDS = 100
_TOLERANCE = 1e-3


@jit
def refine_small_mixture(points: Floats, shares: Floats, ridge: float) -> None:
    """Refine ``shares``, each component's share of each point ``(k, n)``, in place.

    Components have full covariances, with ``ridge`` > 0 added to the diagonal.
    """
    compile_compactly()
    n, d = points.shape
    mean, offset, factor = np.empty(d), np.empty(d), np.empty((d, d))
    previous = -math.inf
    for _ in range(_MOST_ROUNDS):
        for k in range(len(shares)):
            share, size = shares[k], 1e-12
            for i in range(n):
                size += share[i]
            for a in range(d):
                total = 0.0
                for i in range(n):
                    total += share[i] * points[i, a]
                mean[a] = total / size
                for b in range(a + 1):
                    total = 0.0
                    for i in range(n):
                        total += share[i] * points[i, a] * points[i, b]
                    factor[a, b] = total / size - mean[a] * mean[b]
                factor[a, a] += ridge
            cholesky(factor, d)
            log_weight = math.log(size)
            for a in range(d):
                log_weight -= math.log(factor[a, a])
            for i in range(n):
                for a in range(d):
                    offset[a] = points[i, a] - mean[a]
                forward_solve(factor, offset, d)
                share[i] = log_weight - 0.5 * dot(offset, offset, d)
        likelihood = 0.0
        for i in range(n):
            largest, total = -math.inf, 0.0
            for k in range(len(shares)):
                largest = max(largest, shares[k, i])
            for k in range(len(shares)):
                shares[k, i] = math.exp(shares[k, i] - largest)
                total += shares[k, i]
            for k in range(len(shares)):
                shares[k, i] /= total
            likelihood += (largest + math.log(total)) / n
        if likelihood - previous < _TOLERANCE:
            break
        previous = likelihood
