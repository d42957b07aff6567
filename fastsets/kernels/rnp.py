"""Regularised nearest points between image sets."""

import math

import numpy as np

from fastsets.kernels.blocks import Side, copy_block, member
from fastsets.kernels.dense import dot
from fastsets.kernels.lapack import column_products, invert_positive, row_products
from fastsets.kernels.runtime import jit
from fastsets.typing import Floats, Ints

# The authors' program ends its sweeps once the objective is this low.
_LOW_OBJECTIVE = 1e-3


@jit
def _ridge_step(inverse: Floats, pull: Floats, alpha: float, x: Floats) -> tuple[float, float]:
    """Solve ``(G + 1 1' + alpha I) x = pull``; return ``x' G x`` and the penalties on ``x``."""
    n = len(x)
    total = 0.0
    for i in range(n):
        x[i] = dot(inverse[i * n :], pull, n)
        total += x[i]
    ridge = alpha * dot(x, x, n)
    return dot(x, pull, n) - total * total - ridge, (1.0 - total) ** 2 + ridge


@jit
def regularised_residuals(
    cross: Floats, left: Side, right: Side, alpha_left: float, alpha_right: float, n_sweeps: int
) -> Floats:
    """Return ``|X a - Y b|^2`` after alternating ridge solves for ``b`` and ``a``.

    A set's rows are its images; its own numbers are the inverse of ``G + 1 1' + alpha I``.
    """
    residuals = np.empty((len(left[0]) - 1, len(right[0]) - 1))
    for i in range(residuals.shape[0]):
        top, p, ours = member(left, i)
        a, pull_a = np.empty(p), np.empty(p)
        for j in range(residuals.shape[1]):
            start, q, theirs = member(right, j)
            block = copy_block(cross, top, p, start, q)
            b, pull_b = np.empty(q), np.empty(q)
            a.fill(1.0 / p)
            for _ in range(n_sweeps):
                pull_b.fill(1.0)
                for k in range(p):
                    for m in range(q):
                        pull_b[m] += a[k] * block[k, m]
                length_b, penalty_b = _ridge_step(theirs, pull_b, alpha_right, b)
                for k in range(p):
                    pull_a[k] = 1.0 + dot(block[k], b, q)
                length_a, penalty_a = _ridge_step(ours, pull_a, alpha_left, a)
                residual = length_a + length_b
                for k in range(p):
                    residual -= 2.0 * a[k] * (pull_a[k] - 1.0)
                residuals[i, j] = max(residual, 0.0)
                if residual + penalty_a + penalty_b <= _LOW_OBJECTIVE:
                    break
    return residuals


@jit
def ridge_inverses(rows: Floats, offsets: Ints, alpha: float, out: Floats, places: Ints) -> Floats:
    """Write each set's own numbers to ``out[places[i]:]``, and return the sets' nuclear norms."""
    norms = np.zeros(len(offsets) - 1)
    for i in range(len(norms)):
        images = rows[offsets[i] : offsets[i + 1]]
        n, width = images.shape
        system = out[places[i] : places[i + 1]].reshape(n, n)
        row_products(images, system)
        gram = system.copy() if n <= width else np.empty((width, width))
        if n > width:
            column_products(images, images, gram)
        for value in np.linalg.eigvalsh(gram):
            norms[i] += math.sqrt(max(value, 0.0))
        for k in range(n):
            for m in range(n):
                system[k, m] += 1.0
            system[k, k] += alpha
        if not invert_positive(system):
            raise ValueError("alpha_query or alpha_train is too small for double precision.")
    return norms
