"""The first-order expansion of ``g(x) = log(x) / x`` at nearly diagonal matrices."""

from fastsets._core.compiler import jit
from fastsets.typing import Floats

# Eigenvalues closer than this share get the derivative of g, as their difference has few digits.
_CLOSE = 1e-8


@jit
def expand_weights(products: Floats, values: Floats, logs: Floats, obliqueness: Floats) -> None:
    """Replace each ``F F'`` by ``g(F F')``, given its diagonal ``values`` and their ``logs``.

    An entry off the diagonal is multiplied by the divided difference of ``g``. ``obliqueness``
    gets the sum of the squared cosines between rows of ``F``, the order of what is neglected.
    """
    n_matrices, size = values.shape
    for m in range(n_matrices):
        inverses = 1.0 / values[m]
        total = 0.0
        for i in range(size):
            row, value, log, inverse = products[m, i], values[m, i], logs[m, i], inverses[i]
            row[i] = 0.0
            for j in range(size):
                total += row[j] * inverse * (row[j] * inverses[j])
                gap = value - values[m, j]
                slope = (log * inverse - logs[m, j] * inverses[j]) / gap
                row[j] *= slope if abs(gap) > _CLOSE * value else (1.0 - log) * inverse * inverse
            row[i] = log * inverse
        obliqueness[m] = total
