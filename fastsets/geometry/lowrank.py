"""SPD and Grassmann geometry of image sets, without any features-by-features matrix.

Both geometries embed a set as a symmetric matrix ``B'B``, whose factor ``B`` has at most as many
rows as the set has images. The inner product of two embeddings is then ``|B_1 B_2'|_F^2``.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial, reduce

import numpy as np

from fastsets._core.linalg import decompositions as lowrank
from fastsets._core.stacks import Ragged, inner_products
from fastsets._core.threads import chunks, cluster_map, thread_map
from fastsets._core.tiles import pair_matrix
from fastsets.typing import Floats, Ints
from fastsets.validation import readonly

# Where ``B'B`` is formed, it is in square patches of this side; a row of patches is a band.
_PATCH = 48
# Forming an entry from one factor row costs about this many multiplications of a large product.
_FORMING_COST = 2.0


def principal_axes(
    images: Floats, most: int | None = None, *, centre: bool = False
) -> tuple[Floats, Floats]:
    """Return a set's squared singular values ``(r,)``, largest first, and axes ``(r, d)``.

    ``r`` is the numerical rank of ``images``, ``(n, d)``, but at most ``most``; it can be zero.
    The axes are orthonormal rows, so they are the Grassmann factor of the subspace they span.
    """
    rows = lowrank.centred(readonly(images)) if centre else np.array(images, np.float64, order="C")
    return lowrank.principal_axes(rows, len(images) if most is None else int(most))


def tile_products(left: Ragged, right: Ragged, diagonal: bool = False) -> Floats:
    """Return ``|B_i B_j'|_F^2`` for two stacks small enough to multiply at once."""
    return lowrank.block_square_sums(inner_products(left, right), left.offsets, right.offsets)


@dataclass(frozen=True)
class _Patched(Ragged):
    """Factors with their embeddings' patches, one row a set; see :func:`with_patches`."""

    patches: list[list[Floats]]

    def __getitem__(self, blocks: slice) -> _Patched:
        plain = super().__getitem__(blocks)
        patches = [[patch[blocks] for patch in band] for band in self.patches]
        return _Patched(plain.rows, plain.offsets, patches)


def _form_band(panels: list[Floats], offsets: Ints, band: int) -> Iterator[Floats]:
    """Yield the embeddings' patches from the diagonal to the right, ``(n_sets, patch size)``."""
    for across in panels[band:]:
        out = np.empty((len(offsets) - 1, panels[band].shape[1] * across.shape[1]))
        lowrank.embedding_patches(panels[band], across, offsets, out)
        yield out


def _patch_source(stack: Ragged, n_jobs: int | None) -> Callable[[int], Iterable[Floats]]:
    """Return a function that gives the patches of a band."""
    if isinstance(stack, _Patched):
        return stack.patches.__getitem__
    columns = chunks(stack.rows.shape[1], _PATCH)
    panels = thread_map(lambda run: readonly(stack.rows[:, run]), columns, n_jobs)
    return partial(_form_band, panels, stack.offsets)


def _bands(stack: Ragged) -> range:
    return range(-(-stack.rows.shape[1] // _PATCH))


def _n_entries(stack: Ragged) -> float:
    return stack.rows.shape[1] * (stack.rows.shape[1] + _PATCH) / 2


def with_patches(factors: Ragged, n_jobs: int | None = None) -> Ragged:
    """Return factors that keep their embeddings too, if those take at most twice their memory.

    :func:`factor_products` then reads each embedding once for a query, whatever its rank.
    """
    if len(factors) * _n_entries(factors) > 2 * factors.rows.size:
        return factors
    source = _patch_source(factors, n_jobs)
    patches = thread_map(lambda band: list(source(band)), _bands(factors), n_jobs)
    return _Patched(factors.rows, factors.offsets, patches)


def _band_products(sources: list[Callable[[int], Iterable[Floats]]], band: int) -> Floats:
    """Sum the products over one band of patches in the upper triangle of the embeddings."""
    patches = zip(*(source(band) for source in sources), strict=True)
    products = (np.dot(sides[0], sides[-1].T) for sides in patches)
    total = 0.5 * next(products)
    for product in products:
        total += product
    return 2.0 * total


def product_costs(left: Ragged, right: Ragged) -> tuple[float, float]:
    """Count the multiplications of :func:`factor_products` by factors and by patches."""
    n_formed = sum(len(side.rows) for side in (left, right) if not isinstance(side, _Patched))
    by_patches = (len(left) * len(right) + _FORMING_COST * n_formed) * _n_entries(left)
    return len(left.rows) * right.rows.size, by_patches


def factor_products(
    left: Ragged, right: Ragged | None = None, *, n_jobs: int | None = None
) -> Floats:
    """Return the inner products ``|B_i B_j'|_F^2`` of all embeddings, ``(len(left), len(right))``.

    Many sets of high rank are compared more cheaply through the entries of ``B'B`` itself, a
    patch at a time. Operation counts choose between the two ways.
    """
    sides = [left] if right is None else [left, right]
    by_factors, by_patches = product_costs(left, sides[-1])
    if by_factors <= by_patches:
        plain = [Ragged(side.rows, side.offsets) for side in sides]
        return pair_matrix(tile_products, *plain, n_jobs=n_jobs)
    task = partial(_band_products, [_patch_source(side, n_jobs) for side in sides])
    return reduce(np.add, cluster_map(task, _bands(left), n_jobs))
