"""The product of a sparse matrix with a few columns, for which SciPy does not vectorise."""

from fastsets.kernels.lanes import add_product, load, store
from fastsets.kernels.runtime import jit
from fastsets.typing import Floats, Ints

LANES = 4


@jit(_nrt=False)
def add_sparse_product(
    starts: Ints, columns: Ints, weights: Floats, values: Floats, constant: Floats, out: Floats
) -> None:
    """Set ``out = constant + matrix @ values``; the width is a multiple of ``LANES``."""
    width = values.shape[1]
    for row in range(len(out)):
        first, last = starts[row], starts[row + 1]
        for block in range(width // LANES):
            offset = LANES * block
            total = load(constant, row * width + offset, LANES)
            for edge in range(first, last):
                term = load(values, columns[edge] * width + offset, LANES)
                total = add_product(total, term, weights[edge])
            store(out, row * width + offset, total)
