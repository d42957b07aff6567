"""The products of a tile's images in float32, made exact for the pairs that need it."""

import numpy as np

from fastsets._core.arrays import squared_lengths
from fastsets._core.stacks import Ragged, inner_products
from fastsets.sets.dsrid._kernels.pair_problem import MEAN_SQUARE, SPREAD, Hulls

# The usual error of a float32 product, relative to the lengths of its two vectors.
_ROUNDING = 3e-7
# With fewer rows or features, converting costs what the product saves.
_LEAST_ROWS, _LEAST_FEATURES = 128, 256
# Once this share of the pairs has been refined one by one, the rest are refined together.
_MOST_REFINED = 0.2


def suits_float32(images: Ragged, hulls: Hulls) -> bool:
    """Tell whether one side is large enough to gain, and its squares are far inside the range."""
    if len(images.rows) < _LEAST_ROWS or images.rows.shape[1] < _LEAST_FEATURES:
        return False
    squares = hulls.constants[:, MEAN_SQUARE] + hulls.constants[:, SPREAD]
    return bool(squares.min() > 1e-20 and squares.max() < 1e20)


class RoughProducts:
    """``products`` of all centred images, and the ``noise`` in those of each pair of sets."""

    def __init__(self, left: Ragged, right: Ragged, diagonal: bool) -> None:
        self._left, self._right, self._n_refined = left, right, 0
        sides = [left] if diagonal else [left, right]
        sides = [Ragged(side.rows.astype(np.float32), side.offsets) for side in sides]
        self.products = inner_products(sides[0], sides[-1]).astype(np.float64)
        reach = [np.maximum.reduceat(squared_lengths(s.rows), s.offsets[:-1]) ** 0.5 for s in sides]
        self.noise = _ROUNDING * np.outer(reach[0].astype(np.float64), reach[-1])

    def refine(self, i: int, j: int) -> None:
        """Make the products of one pair exact, in place."""
        left, right = self._left, self._right
        self._n_refined += 1
        if self._n_refined > _MOST_REFINED * self.noise.size:
            np.dot(left.rows[left.offsets[i] :], right.rows.T, out=self.products[left.offsets[i] :])
            self.noise[i:] = 0.0
        else:
            rows, columns = slice(*left.offsets[i : i + 2]), slice(*right.offsets[j : j + 2])
            self.products[rows, columns] = np.dot(left.rows[rows], right.rows[columns].T)
            self.noise[i, j] = 0.0
