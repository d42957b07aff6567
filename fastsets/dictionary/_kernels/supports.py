"""Linear systems restricted to the non-zero weights of sparse codes."""

import numpy as np

from fastsets._core.compiler import jit
from fastsets._core.linalg.small import backward_solve, cholesky, forward_solve
from fastsets.typing import Floats


@jit
def solve_on_supports(gram: Floats, codes: Floats, vectors: Floats) -> None:
    """Overwrite each row ``v`` by ``gram[S, S]^-1 v[S]`` on its code's support ``S``, else zero."""
    size = len(gram)
    support = np.empty(size, np.int64)
    solution = np.empty(size)
    for sample in range(len(codes)):
        count = 0
        for j in range(size):
            if codes[sample, j] != 0.0:
                support[count] = j
                solution[count] = vectors[sample, j]
                count += 1
            vectors[sample, j] = 0.0
        factor = np.empty((count, count))
        for i in range(count):
            for j in range(i + 1):
                factor[i, j] = gram[support[i], support[j]]
        if cholesky(factor, count):
            forward_solve(factor, solution, count)
            backward_solve(factor, solution, count)
            for i in range(count):
                vectors[sample, support[i]] = solution[i]
