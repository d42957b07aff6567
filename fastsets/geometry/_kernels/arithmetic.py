"""The operations on short vectors that the eigensolver needs beyond those of ``lanes``."""

from typing import Any

from llvmlite import ir
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic


@intrinsic
def subtract_product(typing: Any, start: Any, a: Any, b: Any) -> Any:
    """Return ``start - a * b`` for three vectors, in one instruction where the machine has it."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        product = builder.fmul(values[1], values[2], flags=["contract"])
        return builder.fsub(values[0], product, flags=["contract"])

    return start(start, start, start), generate


@intrinsic
def divide(typing: Any, a: Any, b: Any) -> Any:
    """Return ``a / b`` for two vectors."""
    return a(a, a), lambda context, builder, signature, values: builder.fdiv(*values)


@intrinsic
def root(typing: Any, a: Any) -> Any:
    """Return the square root of a vector."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = ir.FunctionType(values[0].type, [values[0].type])
        name = f"llvm.sqrt.v{a.lanes}f{a.item.bitwidth}"
        return builder.call(get_or_insert_function(builder.module, kind, name), values)

    return a(a), generate
