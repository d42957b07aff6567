"""Homogeneous coordinates, for methods that see an image as a direction from the origin."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from fastsets._core.arrays import squared_lengths
from fastsets.sets.baselines._safeguards.few_features import has_few_features
from fastsets.typing import Floats

# Both in units of the images' root mean square distance from their centre. Photographs lie
# within about five of the origin.
_FAR, _HEIGHT = 10.0, 2.0
_SAMPLED_SETS, _SAMPLED_IMAGES = 16, 3


@dataclass(frozen=True)
class Lift:
    """The map ``x -> (x - centre, height)``, after which angles tell positions apart.

    An angle at the origin ignores length, which is most of what few features hold, and is tiny
    between any two images that lie far from the origin.
    """

    centre: Floats
    height: float

    @classmethod
    def if_needed(cls, sets: list[Floats]) -> Self | None:
        """Return the lift of training sets that have few features or lie far from the origin."""
        if not has_few_features(sets):
            # A sample settles the common case without a pass over all images.
            some = sets[:: len(sets) // _SAMPLED_SETS + 1]
            if not cls._of([X[:: len(X) // _SAMPLED_IMAGES + 1] for X in some]).far:
                return None
        lift = cls._of(sets)
        return lift if lift.height else None

    @classmethod
    def _of(cls, sets: list[Floats]) -> Self:
        rows = np.concatenate(sets)
        centre = rows.mean(axis=0)
        rows -= centre
        return cls(centre, _HEIGHT * float(np.sqrt(squared_lengths(rows).mean())))

    @property
    def far(self) -> bool:
        return bool(_HEIGHT * np.linalg.norm(self.centre) > _FAR * self.height)

    def __call__(self, sets: list[Floats]) -> list[Floats]:
        return [np.column_stack([X - self.centre, np.full(len(X), self.height)]) for X in sets]
