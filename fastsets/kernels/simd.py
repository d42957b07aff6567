"""A float32 matrix-vector product that keeps its sums in vector registers.

For a few dozen rows this is several times faster than BLAS or a loop left to LLVM, both of
which spend most of their time on starting and finishing.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from fastsets.kernels.runtime import inner
from fastsets.typing import Array

LANES = 16
_REGISTER = 8


def _panel(width: int) -> Any:
    """Make the operation that computes ``width`` entries of the product, from ``column`` on."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        matrix, x, out = (
            context.make_array(kind)(context, builder, value).data
            for kind, value in zip(signature.args[:3], arguments[:3], strict=True)
        )
        n_rows, stride, column = arguments[3:]
        vector, lane = ir.VectorType(ir.FloatType(), _REGISTER), ir.IntType(32)
        zeros, first_lane = vector(None), ir.VectorType(lane, _REGISTER)(None)

        def registers(array: Any, offset: Any) -> list[Any]:
            start = builder.bitcast(builder.gep(array, [offset]), vector.as_pointer())
            return [builder.gep(start, [lane(k)]) for k in range(width // _REGISTER)]

        totals = [cgutils.alloca_once_value(builder, zeros) for _ in range(width // _REGISTER)]
        with cgutils.for_range(builder, n_rows) as loop:
            weight = builder.load(builder.gep(x, [loop.index]))
            weights = builder.insert_element(zeros, weight, lane(0))
            weights = builder.shuffle_vector(weights, weights, first_lane)
            row = registers(matrix, builder.add(builder.mul(loop.index, stride), column))
            for total, part in zip(totals, row, strict=True):
                term = builder.fmul(builder.load(part, align=4), weights, flags=["contract"])
                builder.store(builder.fadd(builder.load(total), term, flags=["contract"]), total)
        for total, part in zip(totals, registers(out, column), strict=True):
            builder.store(builder.load(total), part, align=4)

    def panel(_: Any, matrix: Any, x: Any, out: Any, n_rows: Any, stride: Any, column: Any) -> Any:
        return types.void(matrix, x, out, types.intp, types.intp, types.intp), generate

    return intrinsic(panel)


_wide_panel, _narrow_panel = _panel(3 * LANES), _panel(LANES)


@inner
def padded(n: int) -> int:
    """Round ``n`` up to a whole number of vectors."""
    return (n + LANES - 1) // LANES * LANES


@inner(forceinline=True)
def combine_rows(matrix: Array, x: Array, out: Array, n_rows: int, width: int) -> None:
    """Set ``out[:width] = x[:n_rows] @ matrix``, all contiguous float32.

    ``matrix`` is flat, with rows of a :func:`padded` ``width``.
    """
    column = 0
    while column + 3 * LANES <= width:
        _wide_panel(matrix, x, out, n_rows, width, column)
        column += 3 * LANES
    while column < width:
        _narrow_panel(matrix, x, out, n_rows, width, column)
        column += LANES
