"""The search for the atom that most breaks the lasso's optimality conditions."""

from fastsets._core.compiler import inner
from fastsets._core.lanes import (
    add,
    add_product,
    lane_numbers,
    largest,
    load,
    magnitude,
    store,
    where_less,
    zeros,
)
from fastsets.typing import Floats, Ints

N_CANDIDATES = 64


@inner
def correlate_residual(
    gram: Floats, correlations: Floats, atoms: Ints, weights: Floats, size: int, out: Floats
) -> None:
    """Write ``correlations - weights[:size] @ gram[atoms[:size]]`` to ``out``."""
    width = gram.shape[1]
    if width < 32:
        for column in range(width):
            value = correlations[column]
            for i in range(size):
                value -= weights[i] * gram[atoms[i], column]
            out[column] = value
        return
    # Long rows come from the last cache, which is quickest when few are read at a time.
    at_once = 8 if width > 512 else max(size, 1)
    last = load(correlations, width - 32, 32)
    for first in range(0, max(size, 1), at_once):
        stop = min(first + at_once, size)
        source = out if first else correlations
        for column in range(0, width - 32, 32):
            values = load(source, column, 32)
            for i in range(first, stop):
                values = add_product(values, load(gram, atoms[i] * width + column, 32), -weights[i])
            store(out, column, values)
    # The last block overlaps its neighbour rather than pass the end of a row.
    for i in range(size):
        last = add_product(last, load(gram, atoms[i] * width + width - 32, 32), -weights[i])
    store(out, width - 32, last)


@inner
def largest_magnitude(values: Floats, count: int) -> int:
    """Return where ``abs(values[:count])`` is largest; zeros pad it to a multiple of 16."""
    best = places = zeros(16)
    for block in range((count + 15) >> 4):
        sizes = magnitude(load(values, 16 * block, 16))
        places = where_less(best, sizes, 16 * block, places)
        best = where_less(best, sizes, sizes, best)
    return int(largest(where_less(best, largest(best), 0.0, add(places, lane_numbers(16)))))


@inner
def shortlist(values: Floats, count: int, candidates: Ints) -> None:
    """Deal ``values[:count]`` into ``N_CANDIDATES`` heaps and take the largest of each.

    This is far cheaper than sorting, and spreads the choice over neighbouring, similar atoms.
    """
    for heap in range(N_CANDIDATES):
        place, best = heap, 0.0
        for i in range(heap, count, N_CANDIDATES):
            value = abs(values[i])
            place = i if value > best else place
            best = max(best, value)
        candidates[heap] = place
