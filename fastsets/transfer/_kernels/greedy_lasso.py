"""Greedy coordinate descent for one code whose problem has a strong diagonal."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from fastsets._core.compiler import inner
from fastsets._core.lanes import (
    add_product,
    load,
    magnitude,
    store,
    where_less,
)
from fastsets.typing import Array, Floats, Ints

CODE_PADDING = 32
_MAX_STEPS_PER_ATOM = 200
_INFINITY_BITS = 0x7F800000


@intrinsic
def _keep_worst(typing: Any, worst: Any, errors: Any, first: Any, mask: Any) -> Any:
    """Number float32 lanes from ``first`` in the bits of ``mask``; keep the larger in each lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits = ir.VectorType(ir.IntType(32), CODE_PADDING)

        def spread(number: Any) -> Any:
            low = builder.trunc(number, bits.element)
            single = builder.insert_element(bits(ir.Undefined), low, bits.element(0))
            return builder.shuffle_vector(single, single, bits([0] * CODE_PADDING))

        old, new = (builder.bitcast(vector, bits) for vector in arguments[:2])
        numbers = builder.add(spread(arguments[2]), bits(list(range(CODE_PADDING))))
        keys = builder.or_(builder.and_(new, builder.not_(spread(arguments[3]))), numbers)
        # Positive floats sort like their bits, and integers compare in a quarter of the time.
        larger = builder.select(builder.icmp_signed(">", old, keys), old, keys)
        return builder.bitcast(larger, arguments[0].type)

    return worst(worst, errors, first, mask), generate


@intrinsic
def _worst_bits(typing: Any, worst: Any) -> Any:
    """Return the bits of the largest lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits = ir.VectorType(ir.IntType(32), CODE_PADDING)
        kind, name = (
            ir.FunctionType(bits.element, [bits]),
            f"llvm.vector.reduce.smax.v{CODE_PADDING}i32",
        )
        function = builder.module.declare_intrinsic(name, fnty=kind)
        return builder.call(function, [builder.bitcast(arguments[0], bits)])

    return types.int32(worst), generate


@inner
def list_used(code: Floats, used: Ints) -> int:
    """List and count the non-zero weights, without a branch that could be mispredicted."""
    n_used = 0
    for atom in range(len(code)):
        used[n_used] = atom
        n_used += code[atom] != 0.0
    return n_used


@inner
def descend(
    gram: Array,
    shift: float,
    linear: Floats,
    code: Floats,
    alpha: float,
    tol: float,
    work: Array,
    used: Ints,
) -> bool:
    """Minimise ``c (G + shift I) c' / 2 - linear c' + alpha |c|_1`` in place, from ``code``.

    Each step soft-thresholds the weight that is furthest from optimal, which takes a fraction of
    the steps of a cyclic order. ``gram`` is ``G`` with its diagonal moved to a further row. It and
    the four rows of ``work`` are float32, and padded with zeros to a multiple of ``CODE_PADDING``.
    """
    n_atoms, width = len(code), gram.shape[1]
    # A weight is optimal when its thresholded pull equals `held`, the weight times its curvature.
    pull, held, softness, zeros = work[0], work[1], work[2], work[3]
    for j in range(n_atoms):
        curvature = gram[n_atoms, j] + np.float32(shift)
        pull[j], held[j] = linear[j], curvature * code[j]
        softness[j] = np.float32(1.0) / curvature if curvature != 0.0 else np.float32(0.0)
    n_used = list_used(code, used)
    for at in range(0, width, CODE_PADDING):
        values = load(pull, at, CODE_PADDING)
        for p in range(n_used):
            values = add_product(
                values, load(gram, used[p] * width + at, CODE_PADDING), -code[used[p]]
            )
        store(pull, at, values)
    index_bits = CODE_PADDING - 1
    while index_bits < width - 1:
        index_bits = 2 * index_bits + 1
    bound, enough = np.float32(alpha), np.float32(tol).view(np.int32) | index_bits
    atom, step, converged = 0, np.float32(0.0), False
    for _ in range(_MAX_STEPS_PER_ATOM * n_atoms):
        # With the index in its low bits, the search for the worst error is a plain maximum.
        worst = load(zeros, 0, CODE_PADDING)
        for at in range(0, width, CODE_PADDING):
            values = add_product(
                load(pull, at, CODE_PADDING), load(gram, atom * width + at, CODE_PADDING), step
            )
            store(pull, at, values)
            clipped = where_less(values, bound, values, bound)
            clipped = where_less(-bound, clipped, clipped, -bound)
            errors = add_product(
                add_product(values, load(held, at, CODE_PADDING), -1.0), clipped, -1.0
            )
            worst = _keep_worst(worst, magnitude(errors), at, index_bits)
        key = _worst_bits(worst)
        converged = bool(key <= enough)
        if not enough < key < _INFINITY_BITS:
            break
        atom = int(key & index_bits)
        wanted = pull[atom] - min(max(pull[atom], -bound), bound)
        step = (held[atom] - wanted) * softness[atom]
        held[atom] = wanted
    for j in range(n_atoms):
        code[j] = held[j] * softness[j]
    return converged
