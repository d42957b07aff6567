"""A short vector for each set, such that near sets have near vectors.

In Euclidean space it is the set's mean, shrunk along the directions in which sets vary within
themselves, since their hulls close gaps along those. On a manifold it is the mean embedding,
projected on the span of a few of the gallery's own embeddings (Nyström's method).
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from fastsets._core.arrays import squared_lengths
from fastsets._core.stacks import Ragged, even_runs
from fastsets._core.threads import thread_map
from fastsets.geometry.lowrank import factor_products, principal_axes
from fastsets.sets.dsrid.views import Description
from fastsets.typing import Array, Floats

_N_LANDMARKS = 256
_MOST_COORDINATES = 256
# The axes are fitted on a sample of this many sets.
_N_SAMPLED = 1024
_RUN_ATOMS = 2**12
_RIDGE = 0.3  # Of the mean variance within sets.


def _mean_atoms(sets: Description, landmarks: Ragged | None) -> Floats:
    """Return each set's mean image, or its atoms' mean products with the landmarks."""
    (atoms,) = sets.views.values()
    if landmarks is None:
        assert sets.images is not None
        rows = sets.images.rows
    else:
        assert atoms.factors is not None
        rows = factor_products(atoms.factors, landmarks)
    return np.add.reduceat(rows, atoms.offsets[:-1]) / np.diff(atoms.offsets)[:, None]


def _within_set_shrinkage(sample: Description, means: Floats) -> Floats:
    assert sample.images is not None
    deviations = sample.images.rows - means.repeat(sample.images.lengths, axis=0)
    scatter = deviations.T @ deviations
    values, vectors = np.linalg.eigh(scatter / (scatter.trace() or 1.0))
    return vectors / np.sqrt(values + _RIDGE / len(values))


@dataclass(frozen=True)
class Sketches:
    """The sketches of a gallery, and the map that makes them.

    A sketch is ``(mean atom - centre) @ projection``. ``table`` has a float32 row for each
    gallery set: its sketch, followed by half its squared length.
    """

    landmarks: Ragged | None
    centre: Floats
    projection: Floats
    table: Array

    @classmethod
    def of(cls, gallery: Description, seed: int, n_jobs: int | None) -> Self:
        """Fit the map to a gallery in one view, and sketch all its sets."""
        rng = np.random.default_rng(seed)
        sample = gallery.take(rng.permutation(len(gallery))[:_N_SAMPLED])
        (atoms,) = sample.views.values()
        landmarks = atoms.factors and atoms.factors[:_N_LANDMARKS]
        means = _mean_atoms(sample, landmarks)
        if landmarks is None:
            metric = _within_set_shrinkage(sample, means)
        else:
            values, vectors = np.linalg.eigh(factor_products(landmarks))
            kept = values > 1e-9 * values[-1]
            metric = vectors[:, kept] / np.sqrt(values[kept])
        centre = means.mean(axis=0)
        energies, axes = principal_axes(means @ metric, _MOST_COORDINATES, centre=True)
        projection = metric @ axes.T / np.sqrt(energies.sum() or 1.0)
        table = np.empty((len(gallery), len(axes) + 1), np.float32)
        sketches = cls(landmarks, centre, projection, table)

        def fill(run: slice) -> None:
            table[run, :-1] = sketches.sketch(gallery[run])
            table[run, -1] = squared_lengths(table[run, :-1]) / 2

        (atoms,) = gallery.views.values()
        thread_map(fill, even_runs(atoms.offsets, _RUN_ATOMS), n_jobs)
        return sketches

    def sketch(self, sets: Description) -> Floats:
        """Return a row for each set."""
        return (_mean_atoms(sets, self.landmarks) - self.centre) @ self.projection

    def estimates(self, sketches: Floats) -> Array:
        """Return ``(n_queries, n_gallery)`` values, each row in the order of the distances."""
        rows = np.column_stack([-sketches, np.ones(len(sketches))])
        return np.dot(rows.astype(np.float32), self.table.T)
