"""How many distinct images a query holds, judged by how the training sets vary."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from fastsets._core.arrays import unit_rows
from fastsets.sets.weighing.frames import sample_images
from fastsets.typing import Floats

# Images count as one within this share of the variance of a training set that varies little.
_RESOLUTION = 0.3
_N_DIRECTIONS = 64


def _deviations(images: Floats, normalize: bool) -> Floats:
    rows = unit_rows(images) if normalize else images
    rows = rows - rows[0]  # Equal images now differ by exactly nothing.
    rows -= rows.mean(axis=0)
    return rows


def _alignment(deviations: Floats, directions: Floats) -> float:
    """Return the mean share of the variance that lies along one of ``directions``."""
    along = deviations @ directions.T
    return float(np.vdot(along, along) / (len(directions) * np.vdot(deviations, deviations)))


@dataclass(frozen=True)
class Ruler:
    """Counts a set's distinct images as ``sum_i 1 / sum_j exp(-r |x_i - x_j|^2 / resolution)``.

    ``r <= 1`` discounts noise. It is the set's alignment with ``directions``, a sample of the
    variation within training sets, over the ``alignment`` that those sets reach.
    """

    normalize: bool = False
    resolution: float = 0.0
    directions: Floats | None = None
    alignment: float = 0.0

    @classmethod
    def fit(cls, sets: Sequence[Floats], normalize: bool, rng: np.random.Generator) -> Self:
        """Take the lower quartiles of the variance and the alignment of the sets that vary."""
        floor = 1e-24 if normalize else 0.0
        varied = [d for s in sets if np.vdot(d := _deviations(s, normalize), d) > floor]
        if not varied:
            return cls()
        variances = [np.vdot(rows, rows) / (len(rows) - 1) for rows in varied]
        resolution = _RESOLUTION * float(np.quantile(variances, 0.25))
        chosen = sample_images(varied, _N_DIRECTIONS, rng)
        owners = np.arange(len(varied)).repeat([len(some) for some in chosen])
        if not np.ptp(owners):
            return cls(normalize, resolution)
        directions = unit_rows(np.concatenate([d[c] for d, c in zip(varied, chosen, strict=True)]))
        # A query will have given none of the directions, so a set is not judged by its own.
        shares = [_alignment(rows, directions[owners != i]) for i, rows in enumerate(varied)]
        return cls(normalize, resolution, directions, float(np.quantile(shares, 0.25)))

    def length(self, images: Floats) -> float:
        """Return a number from 1 to ``len(images)``."""
        if not self.resolution or len(images) == 1:
            return len(images)
        rows = _deviations(images, self.normalize)
        gram = rows @ rows.T
        squares = np.maximum(gram.diagonal() + gram.diagonal()[:, None] - 2 * gram, 0.0)
        if self.directions is not None and self.alignment and squares.any():
            squares *= min(_alignment(rows, self.directions) / self.alignment, 1.0)
        return float(np.sum(1 / np.exp(-np.minimum(squares / self.resolution, 50)).sum(axis=1)))
