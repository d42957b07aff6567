"""The distances by which a query is found to be unlike the training samples."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fastsets._core.arrays import offsets_of, squared_distances, squared_lengths, unit_rows
from fastsets.datasets.readers.clips.spacing import evenly_spaced
from fastsets.geometry.lowrank import principal_axes
from fastsets.sets.constant_frames import without_constant_frames
from fastsets.typing import Array, Floats

_MOST_IMAGES, _SUBSPACE_DIM = 48, 5
# A query that varies less than this share of what training sets do is one image and its noise.
_STILL = 0.2


def _spread(images: Floats) -> float:
    return float(np.sqrt(images.var(axis=0).sum()))


class VectorSpace:
    """Euclidean distances to training vectors, which may be standardised first."""

    def __init__(self, X: Floats, *, standardise: bool) -> None:
        self._centre, scale = X.mean(axis=0), X.std(axis=0) if standardise else np.ones(X.shape[1])
        self._scale = np.where(scale > 1e-12 * np.abs(self._centre), scale, 1.0)
        self.gallery = self.prepare(X)

    def prepare(self, X: Floats) -> Floats:
        """Return samples in the form that :meth:`distances` takes."""
        return (X - self._centre) / self._scale

    def distances(self, rows: Any) -> Floats:
        """Return the distances to the gallery, ``(len(rows), n_training)``."""
        return np.sqrt(np.abs(squared_distances(np.asarray(rows), self.gallery)))


class SetSpace:
    """The geometric mean of two distances from a query set to each training set.

    One is the mean distance from the query's images to their nearest in the set. The other is the
    root mean square sine of the angles between the two sets' leading subspaces. Images are centred
    on the training mean, given a constant coordinate, and scaled to unit length.
    """

    def __init__(self, sets: list[Floats]) -> None:
        sets = self._thinned(sets)
        self._centre = np.mean([images.mean(axis=0) for images in sets], axis=0)
        squares = [squared_lengths(images - self._centre).mean() for images in sets]
        self._height = float(np.sqrt(np.mean(squares))) or 1.0
        self._still = _STILL * float(np.quantile(list(map(_spread, sets)), 0.1))
        self._dim = min(_SUBSPACE_DIM, (len(self._centre) + 1) // 2)
        self.gallery = list(map(self._lift, sets))
        self._images = self._stack(self.gallery)
        self._bases = self._stack(list(map(self._basis, self.gallery)))

    @staticmethod
    def _thinned(sets: list[Floats]) -> list[Floats]:
        shown = without_constant_frames(sets)
        return [
            s if len(s) <= _MOST_IMAGES else s[evenly_spaced(len(s), _MOST_IMAGES)] for s in shown
        ]

    @staticmethod
    def _stack(blocks: list[Array]) -> tuple[Array, Array]:
        return np.concatenate(blocks), offsets_of(list(map(len, blocks)))[:-1]

    def _lift(self, images: Floats) -> Array:
        if _spread(images) < self._still:
            images = images.mean(axis=0, keepdims=True)
        lifted = np.column_stack([(images - self._centre) / self._height, np.ones(len(images))])
        return unit_rows(lifted).astype(np.float32)

    def _basis(self, images: Array) -> Array:
        return principal_axes(images.astype(np.float64), self._dim)[1]

    def prepare(self, sets: list[Floats]) -> list[Array]:
        """Return samples in the form that :meth:`distances` takes."""
        return list(map(self._lift, self._thinned(sets)))

    def distances(self, sets: Sequence[Array]) -> Floats:
        """Return the distances to the gallery, ``(len(sets), n_training)``."""
        result = []
        for images in sets:
            cosines = np.maximum.reduceat(images @ self._images[0].T, self._images[1], axis=1)
            nearest = np.sqrt(np.abs(2 - 2 * cosines.astype(np.float64))).mean(axis=0)
            basis = self._basis(images)
            shared = np.add.reduceat(squared_lengths(self._bases[0] @ basis.T), self._bases[1])
            result.append(np.sqrt(nearest * np.sqrt(np.abs(1 - shared / len(basis)))))
        return np.array(result)
