"""Hints that shorten the time to compile a kernel."""

from typing import Any

from numba import types
from numba.extending import intrinsic


@intrinsic
def compile_compactly(typing: Any) -> Any:
    """Have LLVM optimise the calling kernel for size, leaving its loops plain.

    This halves the time to compile a kernel whose own loops are short or rarely run.
    Numba optimises a kernel again inside each of its callers, so an unrolled and vectorised loop
    is paid for many times. Long loops belong in a callee without this hint, or in BLAS.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.function.attributes.add("optsize")

    return types.void(), generate


@intrinsic
def frozen(typing: Any, array: Any) -> Any:
    """Return an array as read-only, so that a callee which also gets such arrays compiles once."""
    result = array.copy(readonly=True)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        if context.enable_nrt:
            context.nrt.incref(builder, result, values[0])
        return values[0]

    return result(array), generate
