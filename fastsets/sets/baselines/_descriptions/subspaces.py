"""Principal subspaces of sets, and their canonical correlations."""

from functools import reduce
from itertools import chain
from operator import iadd

import numpy as np

from fastsets._core.linalg.decompositions import centred, positive_eigenpairs
from fastsets._core.linalg.gram import axes_from_smaller_gram, gram_matrix
from fastsets._core.stacks import Ragged, inner_products
from fastsets._core.threads import thread_map
from fastsets._core.tiles import pair_matrix
from fastsets.sets.baselines._descriptions.runs import block_axes, block_means
from fastsets.sets.baselines._kernels.correlations import align_blocks
from fastsets.typing import Floats
from fastsets.validation import readonly, require_memory

_MOST_PARTS = 16
_MOST_PROBED = 128


def _leading(gram: Floats, energy: float, most: int | None) -> tuple[Floats, Floats]:
    """Return the fewest eigenpairs that hold a share ``energy``, but at most ``most``."""
    values, vectors = positive_eigenpairs(gram, len(gram) if most is None else int(most))
    count = np.count_nonzero(np.cumsum(values) - values < energy * np.trace(gram))
    return values[:count], vectors[:count]


def _pooled_scatter(sets: list[Floats], centre: bool, n_parts: int, n_jobs: int | None) -> Floats:
    """Sum the scatter of all images over parts, without copying them all at once."""
    origin = sets[0][0] if centre else 0.0  # Equal images then give exact zeros.

    def moments(part: int) -> tuple[Floats, Floats]:
        rows = np.concatenate(sets[part::n_parts])
        rows -= origin
        return rows.T @ rows, rows.sum(axis=0)

    parts = thread_map(moments, range(n_parts), n_jobs)
    scatter, total = (reduce(iadd, terms) for terms in zip(*parts, strict=True))
    return scatter - np.outer(total, total / sum(map(len, sets))) if centre else scatter


def pooled_axes(
    sets: list[Floats],
    energy: float = 1.0,
    most: int | None = None,
    *,
    centre: bool = True,
    n_jobs: int | None = None,
) -> Floats:
    """Return the leading principal axes of all the sets' images together; always at least one."""
    n, width = sum(map(len, sets)), sets[0].shape[1]
    require_memory(24 * n * width + 32 * min(n, width) ** 2, f"A PCA of {n} images")
    if n > width:
        n_parts = min(max(n // width, 2), len(sets), _MOST_PARTS)
        _, axes = _leading(_pooled_scatter(sets, centre, n_parts, n_jobs), energy, most)
    else:
        rows = Ragged.pack(sets, n_jobs).rows
        rows = centred(readonly(rows)) if centre else rows
        _, axes = axes_from_smaller_gram(
            rows, lambda side: _leading(gram_matrix(side, n_jobs), energy, most), n_jobs
        )
    return axes if len(axes) else np.eye(1, width)


def spanned_dimensions(sets: list[Floats], enough: int, n_jobs: int | None = None) -> int:
    """Return the number of features, or the images' rank if dependent features put it far lower.

    A sample that spans ``enough`` dimensions settles it without a PCA. A rank that may be due to
    a lack of distinct images does not count.
    """
    images, width = list(chain(*sets)), sets[0].shape[1]
    size = min(enough + 1, width + 1, len(images))
    sample = centred(readonly(np.array([images[i * len(images) // size] for i in range(size)])))
    values = np.linalg.eigvalsh(sample @ sample.T)
    if size == 1 or values[1] > 1e-10 * values[-1]:
        return width
    rank = len(pooled_axes(sets, most=enough, n_jobs=n_jobs))
    few = rank < enough and len({hash(image.tobytes()) for image in images}) > 2 * (rank + 1)
    return rank if few else width


def most_flat_axes(sets: list[Floats], n_jobs: int | None) -> int:
    """Return the most axes with which two flats, unlike larger ones, need not meet."""
    return (spanned_dimensions(sets, min(2 * max(map(len, sets)), _MOST_PROBED), n_jobs) - 1) // 2


def flats(sets: Ragged, energy: float, most: int | None) -> tuple[Floats, Ragged]:
    """Return each set's mean image, and at most ``most`` axes of its truncated affine hull."""
    return block_means(sets), block_axes(sets, energy, most)[1]


def tile_correlations(left: Ragged, right: Ragged, diagonal: bool = False) -> Floats:
    """Return :func:`correlation_sums` for two stacks small enough to multiply at once."""
    return align_blocks(inner_products(left, right), left.offsets, right.offsets, False)


def correlation_sums(left: Ragged, right: Ragged, n_jobs: int | None) -> Floats:
    """Return the sums of the cosines of the principal angles between orthonormal bases."""
    return pair_matrix(tile_correlations, left, right, n_jobs=n_jobs, tile_rows=256)
