"""The steps of k-means between the matrix products, which are left to BLAS.

Tables have one row per centre and one column per point, so that loops over points vectorise.
"""

import numpy as np

from fastsets._core.compiler import jit
from fastsets.typing import Array, Floats, Ints


@jit
def pick_seeds(
    table: Array,
    candidates: Ints,
    lengths: Array,
    rounding: float,
    n_found: int,
    n_wanted: int,
    nearest: Array,
    labels: Ints,
) -> int:
    """Add the candidates that lower the inertia most, one by one; return the number of seeds.

    ``table`` holds the candidates' products with all points and is overwritten by distances, of
    which those below ``rounding`` times the squared ``lengths`` count as zero. ``nearest`` and
    ``labels`` give each point's squared distance to the seeds so far, and which one that is.
    """
    real = table.dtype.type
    zero, noise = real(0.0), real(rounding)
    n_candidates, n_points = table.shape
    gains = np.empty(n_candidates)
    for c in range(n_candidates):
        own = lengths[candidates[c]]
        for i in range(n_points):
            both = own + lengths[i]
            distance = both - table[c, i] - table[c, i]
            table[c, i] = distance if distance > noise * both else zero
        table[c, candidates[c]] = zero
        gains[c] = np.inf if nearest[candidates[c]] > 0.0 else 0.0
    while n_found < n_wanted:
        best, most = -1, 0.0
        for c in range(n_candidates):
            # Gains only shrink, so an old figure that loses need not be renewed.
            if gains[c] > most and nearest[candidates[c]] > 0.0:
                gain = zero
                for i in range(n_points):
                    saved = nearest[i] - table[c, i]
                    gain += saved if saved > zero else zero
                gains[c] = gain
                if gain > most:
                    best, most = c, gains[c]
        if best < 0:
            break
        for i in range(n_points):
            closer = table[best, i] < nearest[i]
            labels[i] = n_found if closer else labels[i]
            nearest[i] = table[best, i] if closer else nearest[i]
        n_found += 1
    return n_found


@jit
def reassign(
    table: Array, offsets: Array, rows: Floats, labels: Ints, sums: Floats, sizes: Ints
) -> float:
    """Move each row to the centre with the least ``offsets - table``; return the sum of those.

    ``sums`` and ``sizes`` follow the moves. The last row of a cluster stays.
    """
    n_centers, n_points = table.shape
    least = np.empty(n_points, table.dtype)
    best = np.empty(n_points, np.int32)
    for i in range(n_points):
        least[i] = np.inf
        best[i] = 0
    for c in range(n_centers):
        offset, index = offsets[c], np.int32(c)
        for i in range(n_points):
            value = offset - table[c, i]
            # Arithmetic, because a conditional store becomes a masked one, which is slow.
            best[i] = max(best[i], np.int32(-np.int32(value < least[i]) & index))
            least[i] = min(least[i], value)
    total = 0.0
    for i in range(n_points):
        total += least[i]
        old, new = labels[i], best[i]
        if new != old and sizes[old] > 1:
            labels[i] = new
            sizes[old] -= 1
            sizes[new] += 1
            for f in range(rows.shape[1]):
                sums[old, f] -= rows[i, f]
                sums[new, f] += rows[i, f]
    return total
