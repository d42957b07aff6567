"""Short vectors of floats as Numba values.

The compiler's own vectoriser pays off on long loops only, and keeps no running sums in registers
across an outer loop. Loops that last only a few dozen cycles use these operations instead.
LLVM maps a vector of any length onto the registers of the machine at hand.

The number of lanes is a constant power of two. An index counts items of the flattened C-ordered
array and is not checked. A loaded vector has its array's precision.
Wherever two or more values meet, a number stands for a vector of it.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model


class Vector(types.Type):
    """The Numba type of ``lanes`` floats."""

    def __init__(self, lanes: int, item: Any = types.float64) -> None:
        self.lanes, self.item = lanes, item
        super().__init__(f"Vector({lanes}, {item})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Vector) -> None:
        item = manager.lookup(kind.item).get_value_type()
        super().__init__(manager, kind, ir.VectorType(item, kind.lanes))


def _pick(builder: Any, vector: Any, lanes: list[int]) -> Any:
    mask = ir.Constant(ir.VectorType(ir.IntType(32), len(lanes)), lanes)
    return builder.shuffle_vector(vector, vector, mask)


def _address(context: Any, builder: Any, kind: Any, array: Any, index: Any, lanes: int) -> Any:
    first = builder.gep(context.make_array(kind)(context, builder, array).data, [index])
    return builder.bitcast(first, context.get_value_type(Vector(lanes, kind.dtype)).as_pointer())


def _larger(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", b, a), b, a)


def _lanewise(kinds: tuple[Any, ...], operation: Callable[..., Any]) -> Any:
    """Type and generate ``operation(builder, *vectors)``, repeating numbers over the lanes."""
    result = next(kind for kind in kinds if isinstance(kind, Vector))

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def widen(kind: Any, value: Any) -> Any:
            if kind == result:
                return value
            single = ir.Constant(ir.VectorType(value.type, 1), ir.Undefined)
            single = builder.insert_element(single, value, ir.IntType(32)(0))
            return _pick(builder, single, [0] * result.lanes)

        return operation(builder, *map(widen, signature.args, values, strict=True))

    return result(*(kind if kind == result else result.item for kind in kinds)), generate


def _reduction(kind: Vector, operation: Callable[..., Any]) -> Any:
    """Type and generate the folding of a vector's halves by ``operation`` down to one number."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        (vector,) = values
        while (half := vector.type.count // 2) > 0:
            low = _pick(builder, vector, list(range(half)))
            vector = operation(builder, low, _pick(builder, vector, list(range(half, 2 * half))))
        return builder.extract_element(vector, ir.IntType(32)(0))

    return kind.item(kind), generate


def _constant(lanes: Any, value: Callable[[int], float]) -> Any:
    result = Vector(lanes.literal_value)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return ir.Constant(context.get_value_type(result), list(map(value, range(result.lanes))))

    return result(lanes), generate


@intrinsic(prefer_literal=True)
def zeros(typing: Any, lanes: Any) -> Any:
    """Return a vector of zeros."""
    return _constant(lanes, lambda lane: 0.0)


@intrinsic(prefer_literal=True)
def lane_numbers(typing: Any, lanes: Any) -> Any:
    """Return the vector 0, 1, 2, ..."""
    return _constant(lanes, float)


@intrinsic(prefer_literal=True)
def load(typing: Any, array: Any, index: Any, lanes: Any) -> Any:
    """Return ``array.flat[index:index + lanes]``."""
    result = Vector(lanes.literal_value, array.dtype)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _address(context, builder, array, values[0], values[1], result.lanes)
        return builder.load(address, align=4)

    return result(array, types.intp, lanes), generate


@intrinsic
def store(typing: Any, array: Any, index: Any, vector: Any) -> Any:
    """Write ``vector`` to ``array.flat[index:]``."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _address(context, builder, array, values[0], values[1], vector.lanes)
        builder.store(values[2], address, align=4)

    return types.void(array, types.intp, vector), generate


@intrinsic(prefer_literal=True)
def repeat(typing: Any, vector: Any, times: Any) -> Any:
    """Return ``vector`` laid end to end a constant number of ``times``."""
    lanes = list(range(vector.lanes)) * times.literal_value

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _pick(builder, values[0], lanes)

    return Vector(len(lanes), vector.item)(vector, times), generate


@intrinsic
def add(typing: Any, a: Any, b: Any) -> Any:
    """Return ``a + b``."""
    return _lanewise((a, b), ir.IRBuilder.fadd)


@intrinsic
def multiply(typing: Any, a: Any, b: Any) -> Any:
    """Return ``a * b``."""
    return _lanewise((a, b), ir.IRBuilder.fmul)


@intrinsic
def add_product(typing: Any, start: Any, a: Any, b: Any) -> Any:
    """Return ``start + a * b``, in one instruction where the machine has it."""

    def operation(builder: Any, start: Any, a: Any, b: Any) -> Any:
        return builder.fadd(start, builder.fmul(a, b, flags=["contract"]), flags=["contract"])

    return _lanewise((start, a, b), operation)


@intrinsic
def magnitude(typing: Any, a: Any) -> Any:
    """Return ``abs(a)``."""

    def operation(builder: Any, vector: Any) -> Any:
        bits = ir.VectorType(ir.IntType(a.item.bitwidth), a.lanes)
        unsigned = builder.and_(
            builder.bitcast(vector, bits), bits([2 ** (a.item.bitwidth - 1) - 1] * a.lanes)
        )
        return builder.bitcast(unsigned, vector.type)

    return _lanewise((a,), operation)


@intrinsic
def where_less(typing: Any, a: Any, b: Any, chosen: Any, other: Any) -> Any:
    """Return ``chosen`` in the lanes where ``a < b`` and ``other`` in the rest."""

    def operation(builder: Any, a: Any, b: Any, chosen: Any, other: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", a, b), chosen, other)

    return _lanewise((a, b, chosen, other), operation)


@intrinsic
def total(typing: Any, a: Any) -> Any:
    """Return the sum of the lanes."""
    return _reduction(a, ir.IRBuilder.fadd)


@intrinsic
def largest(typing: Any, a: Any) -> Any:
    """Return the largest lane."""
    return _reduction(a, _larger)
