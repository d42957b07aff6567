"""The inverse Cholesky factor ``W`` of the active atoms' Gram matrix: ``inv(G) = W' W``.

Solving with it takes two products instead of two chains of dependent substitutions. Its rows
are packed in groups of four of equal length, padded with zeros, so no loop needs a remainder.
Vectors passed here have ``PADDING`` spare items, all finite.
"""

import math

from fastsets._core.compiler import inner
from fastsets._core.lanes import (
    add_product,
    lane_numbers,
    load,
    multiply,
    store,
    total,
    where_less,
    zeros,
)
from fastsets.typing import Floats

PADDING = 8


def factor_size(n_rows: int) -> int:
    """Return the number of items that a factor of ``n_rows`` rows may touch."""
    return (n_rows + 20) ** 2 // 2


@inner
def _locate(row: int) -> tuple[int, int]:
    """Return where a row starts and its padded length."""
    group = row >> 2
    length = 4 * group + 8
    return 8 * group * (group + 3) + (row & 3) * length, length


@inner
def solve(factor: Floats, size: int, right: Floats, out: Floats) -> float:
    """Write ``inv(G) right`` to ``out`` and return its product with ``right``."""
    energy = 0.0
    for group in range((size + 3) >> 2):
        first, length = _locate(4 * group)
        second, third, fourth = first + length, first + 2 * length, first + 3 * length
        a = b = c = d = zeros(4)
        for block in range(group + 1):
            i = 4 * block
            values = load(right, i, 4)
            a = add_product(a, load(factor, first + i, 4), values)
            b = add_product(b, load(factor, second + i, 4), values)
            c = add_product(c, load(factor, third + i, 4), values)
            d = add_product(d, load(factor, fourth + i, 4), values)
        p, q, r, s = total(a), total(b), total(c), total(d)
        energy += p * p + q * q + r * r + s * s
        store(out, 4 * group, zeros(4))
        for block in range(group + 1):
            i = 4 * block
            values = add_product(load(out, i, 4), load(factor, first + i, 4), p)
            values = add_product(values, load(factor, second + i, 4), q)
            values = add_product(values, load(factor, third + i, 4), r)
            store(out, i, add_product(values, load(factor, fourth + i, 4), s))
    return energy


@inner
def append_row(factor: Floats, size: int, projection: Floats, pivot: float) -> None:
    """Add an atom given its ``projection`` on the others and its squared distance from them."""
    start, length = _locate(size)
    scale = 1.0 / math.sqrt(pivot)
    if size & 3 == 0:
        for block in range(length):
            store(factor, start + 4 * block, zeros(4))
    for block in range((size + 3) >> 2):
        store(factor, start + 4 * block, multiply(load(projection, 4 * block, 4), -scale))
    factor[start + size] = scale


@inner
def delete_row(factor: Floats, size: int, position: int, carried: Floats) -> None:
    """Remove an atom: rotate its column into one ``carried`` row, and discard both."""
    start, _ = _locate(position)
    gathered = factor[start + position]
    squares = gathered * gathered
    for block in range((size + 3) >> 2):
        store(carried, 4 * block, zeros(4))
    for i in range(position):
        carried[i] = factor[start + i]
    for row in range(position + 1, size):
        source, _ = _locate(row)
        entry = factor[source + position]
        squares += entry * entry
        length = math.sqrt(squares)
        cosine, sine = gathered / length, entry / length
        columns = lane_numbers(4)
        for block in range((row + 3) >> 2):
            i = 4 * block
            kept, shifted = load(factor, source + i, 4), load(factor, source + i + 1, 4)
            values = where_less(columns, position - i, kept, shifted)
            old = load(carried, i, 4)
            store(factor, start + i, add_product(multiply(values, cosine), old, -sine))
            store(carried, i, add_product(multiply(old, cosine), values, sine))
        start, gathered = source, length
    for block in range((size + 3) >> 2):
        store(factor, start + 4 * block, zeros(4))
