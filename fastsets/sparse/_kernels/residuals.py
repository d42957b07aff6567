"""How well each class's share of a sparse code rebuilds a sample."""

import math

import numpy as np

from fastsets._core.compiler import jit
from fastsets._core.linalg.small import dot
from fastsets.typing import Floats, Ints


@jit
def class_residuals(X: Floats, atoms: Floats, bounds: Ints, codes: Floats, out: Floats) -> None:
    """Set ``out[i, k] = |X[i] - codes[i, a:b] @ atoms[a:b]|`` for ``a, b = bounds[k:k + 2]``."""
    n_features = X.shape[1]
    residual = np.empty(n_features)
    for row in range(len(X)):
        sample = X[row]
        whole = math.sqrt(dot(sample, sample, n_features))
        for k in range(len(bounds) - 1):
            used = False
            for atom in range(bounds[k], bounds[k + 1]):
                weight = codes[row, atom]
                if weight != 0.0:
                    if not used:
                        for i in range(n_features):
                            residual[i] = sample[i]
                    used = True
                    for i in range(n_features):
                        residual[i] -= weight * atoms[atom, i]
            out[row, k] = math.sqrt(dot(residual, residual, n_features)) if used else whole
