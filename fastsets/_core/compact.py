"""A hint that halves the time to compile a kernel whose own loops are short or rarely run."""

from typing import Any

from numba import types
from numba.extending import intrinsic


@intrinsic
def compile_compactly(typing: Any) -> Any:
    """Have LLVM optimise the calling kernel for size, leaving its loops plain.

    Numba optimises a kernel again inside each of its callers, so an unrolled and vectorised loop
    is paid for many times. Long loops belong in a callee without this hint, or in BLAS.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.function.attributes.add("optsize")

    return types.void(), generate
