"""A float32 matrix-vector product that keeps its sums in vector registers.

For a few dozen rows this is several times faster than BLAS or a loop left to LLVM, both of
which spend most of their time on starting and finishing.
"""

from fastsets._core.compiler import inner
from fastsets._core.lanes import add_product, load, multiply, store
from fastsets.typing import Array

ADMM_LANES = 16


@inner
def padded(n: int) -> int:
    """Round ``n`` up to a whole number of vectors."""
    return (n + ADMM_LANES - 1) // ADMM_LANES * ADMM_LANES


@inner(forceinline=True)
def combine_rows(matrix: Array, x: Array, out: Array, n_rows: int, width: int) -> None:
    """Set ``out[:width] = x[:n_rows] @ matrix``, all contiguous float32.

    ``matrix`` is flat, with rows of a :func:`padded` ``width``.
    """
    column = 0
    while column + 3 * ADMM_LANES <= width:
        first = multiply(load(matrix, column, ADMM_LANES), x[0])
        second = multiply(load(matrix, column + ADMM_LANES, ADMM_LANES), x[0])
        third = multiply(load(matrix, column + 2 * ADMM_LANES, ADMM_LANES), x[0])
        for row in range(1, n_rows):
            start, weight = row * width + column, x[row]
            first = add_product(first, load(matrix, start, ADMM_LANES), weight)
            second = add_product(second, load(matrix, start + ADMM_LANES, ADMM_LANES), weight)
            third = add_product(third, load(matrix, start + 2 * ADMM_LANES, ADMM_LANES), weight)
        store(out, column, first)
        store(out, column + ADMM_LANES, second)
        store(out, column + 2 * ADMM_LANES, third)
        column += 3 * ADMM_LANES
    while column < width:
        first = multiply(load(matrix, column, ADMM_LANES), x[0])
        for row in range(1, n_rows):
            first = add_product(first, load(matrix, row * width + column, ADMM_LANES), x[row])
        store(out, column, first)
        column += ADMM_LANES
