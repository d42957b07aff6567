"""Histograms of oriented gradients."""

from typing import ClassVar

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from fastsets.errors import InputError
from fastsets.features._kernels.hog import cell_histograms, normalize_blocks
from fastsets.features.transformer import ImageTransformer, to_grey
from fastsets.parameters import COUNT, Rule
from fastsets.typing import Array, Floats


class HOG(ImageTransformer):
    """Histograms of oriented gradients (Dalal and Triggs, 2005).

    Each square cell sums the lengths of its gradients by unsigned orientation. Every block of
    adjacent cells is scaled to unit length, clipped at 0.2 and scaled again. Colour is reduced
    to grey. The features and their order are those of scikit-image's ``hog``.

    Parameters
    ----------
    n_orientations : int, default=9
        Bins between 0 and 180 degrees.
    cell_size : int, default=4
        Side of a cell, in pixels. The default suits images of 20 to 40 pixels a side.
    block_size : int, default=2
        Side of a block, in cells.
    n_jobs : int, optional
        Threads; -1 uses all cores.

    Examples
    --------
    >>> import numpy as np
    >>> HOG().transform(np.random.default_rng(0).random((3, 20, 20))).shape
    (3, 576)
    """

    _rules: ClassVar[dict[str, Rule]] = dict.fromkeys(
        ["n_orientations", "cell_size", "block_size"], COUNT
    )

    def __init__(
        self,
        *,
        n_orientations: int = 9,
        cell_size: int = 4,
        block_size: int = 2,
        n_jobs: int | None = None,
    ) -> None:
        self.n_orientations = n_orientations
        self.cell_size = cell_size
        self.block_size = block_size
        self.n_jobs = n_jobs

    def _transform(self, images: Array, /) -> Floats:
        n_images, height, width = images.shape[:3]
        n_bins, cell, block = int(self.n_orientations), int(self.cell_size), int(self.block_size)
        if min(height, width) < cell * block:
            raise InputError(
                f"Images of shape {(height, width)} are smaller than one block of "
                f"block_size={block} cells of cell_size={cell} pixels."
            )
        angles = np.pi * np.arange(1, n_bins) / n_bins
        # Rounding makes the boundaries at multiples of 45 degrees exact.
        boundaries = np.round(np.column_stack([np.cos(angles), np.sin(angles)]), 14)
        cells = np.zeros((n_images, height // cell, width // cell, n_bins))
        cell_histograms(to_grey(images), boundaries, cell, cells)
        blocks = sliding_window_view(cells, (block, block, n_bins), axis=(1, 2, 3)).copy()
        normalize_blocks(blocks.reshape(-1, block * block * n_bins))
        return blocks.reshape(n_images, -1)
