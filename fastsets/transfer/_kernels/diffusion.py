"""Products of a sparse matrix with a few columns, for which SciPy does not vectorise.

The columns are padded to a multiple of ``COLUMN_PADDING``.
"""

from fastsets._core.compiler import inner, jit
from fastsets._core.lanes import add_product, load, store
from fastsets.typing import Floats, Ints

#: The row starts, column numbers and weights of a CSR matrix.
type Sparse = tuple[Ints, Ints, Floats]
COLUMN_PADDING = 8
_BAND = 2 * COLUMN_PADDING


@inner
def _add_band(
    matrix: Sparse, values: Floats, constant: Floats, out: Floats, offset: int, lanes: int
) -> None:
    starts, columns, weights = matrix
    width = values.shape[1]
    for row in range(len(out)):
        total = load(constant, row * width + offset, lanes)
        for edge in range(starts[row], starts[row + 1]):
            term = load(values, columns[edge] * width + offset, lanes)
            total = add_product(total, term, weights[edge])
        store(out, row * width + offset, total)


@jit(_nrt=False)
def add_sparse_product(matrix: Sparse, values: Floats, constant: Floats, out: Floats) -> None:
    """Set ``out = constant + matrix @ values``."""
    # Wide bands, because the end of each row costs a mispredicted branch.
    width = values.shape[1]
    for offset in range(0, width - COLUMN_PADDING, _BAND):
        _add_band(matrix, values, constant, out, offset, _BAND)
    if width % _BAND:
        _add_band(matrix, values, constant, out, width - COLUMN_PADDING, COLUMN_PADDING)


@jit
def conjugate_step(
    product: Floats, solution: Floats, residual: Floats, direction: Floats, error: float
) -> float:
    """Take a step of conjugate gradients, given the matrix times ``direction``.

    ``error`` is the residual's squared length; the new one is returned.
    """
    product, solution = product.ravel(), solution.ravel()
    residual, direction = residual.ravel(), direction.ravel()
    curvature = 0.0
    for i in range(len(product)):
        curvature += direction[i] * product[i]
    step, remaining = error / curvature, 0.0
    for i in range(len(product)):
        residual[i] -= step * product[i]
        remaining += residual[i] * residual[i]
    kept = remaining / error
    for i in range(len(product)):
        solution[i] += step * direction[i]
        direction[i] = residual[i] + kept * direction[i]
    return remaining
