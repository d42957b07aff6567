"""Histograms of local binary patterns."""

import math
from functools import lru_cache
from typing import ClassVar

import numpy as np

from fastsets.errors import InputError
from fastsets.features._kernels.lbp import bin_patterns, block_histograms
from fastsets.features.transformer import SHAPE, ImageTransformer, as_pair, to_grey
from fastsets.parameters import BOOLEAN, POSITIVE, Rule, integer
from fastsets.typing import Array, Floats, Ints
from fastsets.validation import readonly

PATTERN_RULES = {
    "n_points": Rule("an integer from 2 to 32", lambda v: integer(2).accepts(v) and v <= 32),
    "radius": POSITIVE,
}


@lru_cache(maxsize=16)
def _neighbour_offsets(n_points: int, radius: float) -> Floats:
    angles = 2 * np.pi * np.arange(n_points) / n_points
    # Rounding puts the neighbours on the axes exactly on pixels.
    return readonly(np.round(radius * np.column_stack([-np.sin(angles), np.cos(angles)]), 5))


def pattern_bins(grey: Floats, n_points: int, radius: float, rotation_invariant: bool) -> Ints:
    """Return the bin of every pixel whose circle of neighbours lies inside its image."""
    margin = math.ceil(radius)
    n_images, height, width = grey.shape
    if min(height, width) <= 2 * margin:
        raise InputError(f"Images of shape {(height, width)} are too small for radius={radius}.")
    bins = np.empty((n_images, height - 2 * margin, width - 2 * margin), np.int64)
    bin_patterns(grey, _neighbour_offsets(n_points, radius), margin, bool(rotation_invariant), bins)
    return bins


def pattern_histograms(bins: Ints, n_bins: int, blocks: tuple[int, int] = (1, 1)) -> Floats:
    """Return the frequencies of bins in each block, ``(n_images, n_blocks * n_bins)``."""
    if blocks[0] > bins.shape[1] or blocks[1] > bins.shape[2]:
        raise InputError(
            f"blocks={blocks} is more than the {bins.shape[1:]} pixels inside the images' margin."
        )
    histograms = np.empty((len(bins), *blocks, n_bins))
    block_histograms(bins, histograms)
    return histograms.reshape(len(bins), -1)


class LBP(ImageTransformer):
    """Histograms of uniform local binary patterns in a grid of blocks.

    A pixel's pattern has one bit for each of ``P`` interpolated neighbours on a circle, set where
    the neighbour is at least as bright. Patterns with at most one run of ones have a bin each
    and the rest share one, ``P (P - 1) + 3`` bins in all (Ojala, Pietikainen and Maenpaa, 2002).
    Pixels whose circle leaves the image are skipped, and colour is reduced to grey. The defaults
    give 16 x 59 = 944 features.

    Parameters
    ----------
    n_points : int, default=8
        Neighbours, ``P``; at most 32.
    radius : float, default=1
        Radius of their circle, in pixels.
    blocks : int or (int, int), default=4
        Rows and columns of the grid. Each block's histogram sums to 1.
    rotation_invariant : bool, default=False
        Whether rotations of a pattern share a bin, which leaves ``P + 2`` bins.
    sqrt : bool, default=True
        Whether to return square roots, so that Euclidean distance is Hellinger's.
    n_jobs : int, optional
        Threads; -1 uses all cores.

    Examples
    --------
    >>> import numpy as np
    >>> images = np.random.default_rng(0).integers(0, 256, (10, 40, 40))
    >>> LBP(24, 3, blocks=1, rotation_invariant=True).transform(images).shape
    (10, 26)
    >>> [s.shape for s in LBP().transform([images[:7], images[7:]])]
    [(7, 944), (3, 944)]
    """

    _rules: ClassVar[dict[str, Rule]] = PATTERN_RULES | {
        "blocks": SHAPE,
        "rotation_invariant": BOOLEAN,
        "sqrt": BOOLEAN,
    }

    def __init__(
        self,
        n_points: int = 8,
        radius: float = 1,
        *,
        blocks: int | tuple[int, int] = 4,
        rotation_invariant: bool = False,
        sqrt: bool = True,
        n_jobs: int | None = None,
    ) -> None:
        self.n_points = n_points
        self.radius = radius
        self.blocks = blocks
        self.rotation_invariant = rotation_invariant
        self.sqrt = sqrt
        self.n_jobs = n_jobs

    def _transform(self, images: Array, /) -> Floats:
        bins = pattern_bins(to_grey(images), self.n_points, self.radius, self.rotation_invariant)
        n_turns = 1 if self.rotation_invariant else int(self.n_points)
        n_bins = (int(self.n_points) - 1) * n_turns + 3
        histograms = pattern_histograms(bins, n_bins, as_pair(self.blocks))
        return np.sqrt(histograms, out=histograms) if self.sqrt else histograms
