"""BLAS and LAPACK routines as calls inside compiled code.

Numba's ``np.linalg`` offers few routines, copies their arguments and is slow to compile. These
are SciPy's own, reached by a symbol's name so that their callers can still be cached.

Fortran reads a C-ordered matrix as its transpose: its upper triangle is our lower one.
"""

from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import get_cython_function_address, intrinsic

from fastsets._core.compiler import inner, jit
from fastsets.typing import Floats

# The routines' one-letter options.
_I, _L, _N, _T, _U, _V = np.frombuffer(b"ILNTUV", np.uint8)


def _routine(library: str, name: str) -> Any:
    """Return an intrinsic that takes a routine's arguments as a tuple and returns its ``info``.

    The tuple holds arrays, integers, floats and letters (as ``uint8``). Nothing is checked.
    """
    symbol = f"fastsets_{name}"
    binding.add_symbol(symbol, get_cython_function_address(f"scipy.linalg.cython_{library}", name))

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def address(kind: Any, value: Any) -> Any:
            if isinstance(kind, types.Array):
                return context.make_array(kind)(context, builder, value).data
            if isinstance(kind, types.Integer) and kind.bitwidth > 8:
                value = context.cast(builder, value, kind, types.int32)
            return cgutils.alloca_once_value(builder, value)

        pointers = list(
            map(address, signature.args[0], cgutils.unpack_tuple(builder, values[0]), strict=True)
        )
        info = cgutils.alloca_once_value(builder, cgutils.int32_t(0))
        pointers += [info] if library == "lapack" else []
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t] * len(pointers))
        function = cgutils.get_or_insert_function(builder.module, kind, symbol)
        builder.call(function, [builder.bitcast(each, cgutils.voidptr_t) for each in pointers])
        return builder.load(info)

    return intrinsic(lambda typing, arguments: (types.int32(arguments), generate))


_copy, _gemm, _trsm, _trsv = (
    _routine("blas", name) for name in ("dcopy", "dgemm", "dtrsm", "dtrsv")
)
_potrf, _potri, _syevd, _syevr, _sygvx = (
    _routine("lapack", name) for name in ("dpotrf", "dpotri", "dsyevd", "dsyevr", "dsygvx")
)


@inner
def row_products(rows: Floats, out: Floats) -> None:
    """Write ``rows @ rows.T`` to the start of ``out``."""
    n, d = rows.shape
    _gemm((_T, _N, n, n, d, 1.0, rows, d, rows, d, 0.0, out, max(n, 1)))


@inner
def partial_products(left: Floats, right: Floats, start: int, stop: int, out: Floats) -> None:
    """Write ``left[:, start:stop] @ right[:, start:stop].T`` to the start of ``out``."""
    (height, d), width = left.shape, len(right)
    a, b = right[0, start:], left[0, start:]
    _gemm((_T, _N, width, height, stop - start, 1.0, a, d, b, d, 0.0, out, width))


@inner
def update_products(left: Floats, right: Floats, weight: float, kept: float, out: Floats) -> None:
    """Replace the start of ``out`` by ``kept`` times itself plus ``weight * left.T @ right``."""
    (n, height), width = left.shape, right.shape[1]
    if height and width:
        _gemm((_N, _T, width, height, n, weight, right, width, left, height, kept, out, width))


@inner
def column_products(left: Floats, right: Floats, out: Floats) -> None:
    """Write ``left.T @ right`` to the start of ``out``."""
    update_products(left, right, 1.0, 0.0, out)


@inner
def product(left: Floats, right: Floats, out: Floats) -> None:
    """Write ``left @ right`` to the start of ``out``."""
    (height, n), width = left.shape, right.shape[1]
    _gemm((_N, _N, width, height, n, 1.0, right, width, left, n, 0.0, out, width))


@inner
def factor_positive(matrix: Floats, lower: bool = True) -> bool:
    """Overwrite a triangle with its Cholesky factor; tell whether there is one.

    The upper factor, ``R`` with ``matrix = R'R``, is the quicker to find.
    """
    return _potrf((_U if lower else _L, len(matrix), matrix, len(matrix))) == 0


@inner
def divide_rows(rows: Floats, factor: Floats, transposed: bool) -> None:
    """Overwrite ``rows`` with ``rows @ inv(R)`` or ``rows @ inv(R')``, for an upper factor."""
    (count, n), form = rows.shape, _T if transposed else _N
    # dtrsm starts by copying the factor, which a few rows do not repay.
    if count > 3:
        _trsm((_L, _L, form, _N, n, count, 1.0, factor, n, rows, n))
    else:
        for i in range(count):
            _trsv((_L, form, _N, n, factor, n, rows[i], 1))


@jit
def solve_positive(matrix: Floats, rows: Floats) -> bool:
    """Overwrite ``rows`` with ``rows @ inv(matrix)``, if ``matrix`` can be factorised in place."""
    if not factor_positive(matrix, False):
        return False
    for step in range(2):
        divide_rows(rows, matrix, step == 1)
    return True


@inner
def invert_positive(matrix: Floats) -> bool:
    """Overwrite a symmetric matrix with its inverse; tell whether it was positive definite."""
    n = len(matrix)
    positive = factor_positive(matrix, False)
    _potri((_L, n, matrix, n))
    for i in range(n):
        for j in range(i):
            matrix[i, j] = matrix[j, i]
    return positive


@jit(no_cpython_wrapper=True, cache=False)
def eigenpairs(matrix: Floats, count: int, values: Floats, vectors: Floats) -> int:
    """Find at least the ``count`` largest eigenpairs of a symmetric matrix; return how many.

    They start ``values`` and the rows of ``vectors``, in rising order. Both have room for all.
    """
    n, found = len(matrix), np.empty(1, np.int32)
    size, n_integers = 1 + 70 * n + 2 * n * n, 3 + 10 * n
    work = np.empty(size + 2 * n_integers)
    integers, support = work[size:], work[size + n_integers :]
    # Bisection repays its cost only for a few pairs of a large matrix, and can fail on ties.
    if n >= 32 and 0 < 8 * count <= n:
        spare = np.empty((n, n))
        _copy((n * n, matrix, 1, spare, 1))
        failed = _syevr((
            _V, _I, _U, n, spare, n, 0.0, 0.0, n - count + 1, n, 0.0, found, values, vectors, n,
            support, work, size, integers, n_integers,
        ))  # fmt: skip
        if not failed and found[0] == count:
            return count
    _copy((n * n, matrix, 1, vectors, 1))
    if _syevd((_V, _U, n, vectors, max(n, 1), values, work, size, integers, n_integers)):
        raise np.linalg.LinAlgError("Eigenvalues did not converge.")
    return n


@jit
def generalized_eigenvectors(matrix: Floats, metric: Floats, out: Floats) -> bool:
    """Fill the rows of ``out`` with the last solutions of ``matrix v = value metric v``.

    Values rise, and both inputs are overwritten. Returns False on failure, which ties can cause.
    """
    count, n = out.shape
    found, integers = np.empty(1, np.int32), np.empty(6 * n, np.int32)
    values, work = np.empty(n), np.empty(8 * n)
    failed = _sygvx((
        1, _V, _I, _U, n, matrix, n, metric, n, 0.0, 0.0, n - count + 1, n, 0.0, found, values,
        out, n, work, 8 * n, integers[n:], integers,
    ))  # fmt: skip
    return not failed and found[0] == count
