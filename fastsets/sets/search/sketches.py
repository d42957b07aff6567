"""A few short vectors for each set, from which BLAS estimates its distance to any query.

The tables are float32, in units of the gallery's spread. An estimate is half a squared distance,
less a term that is the same for all of one query's.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from fastsets._core.arrays import squared_lengths
from fastsets._core.stacks import Ragged, even_runs
from fastsets._core.threads import chunks, thread_map
from fastsets.geometry.lowrank import factor_products, principal_axes
from fastsets.sets.dsrid._kernels.pair_problem import MEAN_SQUARE
from fastsets.sets.dsrid.views import Atoms, Description
from fastsets.typing import Array, Floats

_MOST_COORDINATES = 256
# The coordinates are fitted on a sample of this many sets.
_N_SAMPLED = 1024
_RUN_ATOMS = 2**12
_N_OWN_AXES = 6
# The products of a run of queries with this many sets' axes stay in cache.
_RUN_SETS = 512


def _means(rows: Array, offsets: Array) -> Floats:
    return np.add.reduceat(rows, offsets[:-1]) / np.diff(offsets)[:, None]


def _with_ones(rows: Floats) -> Array:
    return np.column_stack([rows, np.ones(len(rows))]).astype(np.float32)


def _images(sets: Description) -> Ragged:
    assert sets.images is not None
    return sets.images


def _atoms(sets: Description) -> Atoms:
    (atoms,) = sets.views.values()
    return atoms


@dataclass(frozen=True)
class HullSketches:
    """Euclidean space: each set's mean, and the axes along which its hull closes a gap.

    The coordinates are shrunk where all sets vary within themselves, which stands for the query's
    hull. ``slack`` is the energy at which one of a set's own axes closes half of a squared gap.
    """

    centre: Floats
    projection: Floats
    slack: float
    table: Array

    @classmethod
    def fit(cls, sample: Description, n_sets: int) -> Self:
        """Choose the coordinates, and leave room in ``table`` for ``n_sets``."""
        images = _images(sample)
        means = _means(images.rows, images.offsets)
        deviations = images.rows - means.repeat(images.lengths, axis=0)
        scatter = deviations.T @ deviations
        values, vectors = np.linalg.eigh(scatter / (scatter.trace() or 1.0))
        metric = vectors / np.sqrt(values + 1 / len(values))
        energies, axes = principal_axes(means @ metric, _MOST_COORDINATES, centre=True)
        projection = metric @ axes.T / np.sqrt(energies.sum() or 1.0)
        slack = np.sum(scatter @ projection * projection) / len(sample) / (len(axes) or 1)
        n_axes = min(_N_OWN_AXES, int(images.lengths.max()) - 1, len(axes))
        table = np.zeros((n_sets, 1 + n_axes, len(axes) + 1), np.float32)
        return cls(means.mean(axis=0), projection, slack, table)

    def fill(self, run: slice, sets: Description) -> None:
        """Write the sketches of ``sets`` to their ``run`` of the table."""
        images, table = _images(sets), self.table[run]
        places = Ragged((images.rows - self.centre) @ self.projection, images.offsets)
        means = _means(places.rows, places.offsets)
        table[:, 0] = np.column_stack([-means, squared_lengths(means) / 2])
        if n_axes := table.shape[1] - 1:
            for rows, block in zip(table[:, 1:, :-1], places.blocks(), strict=True):
                energies, axes = principal_axes(block, n_axes, centre=True)
                rows[: len(axes)] = axes * np.sqrt(energies / (energies + self.slack) / 2)[:, None]
            table[:, 1:, -1] = -np.matvec(table[:, 1:, :-1], means)

    def estimates(self, queries: Description) -> Array:
        """Return ``(n_queries, n_gallery)`` values, each row in the order of the distances."""
        images = _images(queries)
        rows = _with_ones((_means(images.rows, images.offsets) - self.centre) @ self.projection)
        estimates = np.empty((len(rows), len(self.table)), np.float32)
        for run in chunks(len(self.table), _RUN_SETS):
            table = self.table[run]
            products = np.dot(table.reshape(-1, rows.shape[1]), rows.T)
            products = products.reshape(len(table), -1, len(rows))
            along = products[:, 1:]
            estimates[:, run] = (products[:, 0] - np.einsum("sak,sak->sk", along, along)).T
        return estimates


@dataclass(frozen=True)
class LandmarkSketches:
    """A manifold: each set's mean embedding in the span of a few others (Nyström's method).

    The length of the rest is kept too. Without it, a set that lies far from the span would seem
    near every query. Neighbours share some of that rest, so only the part ``unshared`` of its
    square counts.
    """

    landmarks: Ragged
    projection: Floats
    centre: Floats
    unit: float
    table: Array
    unshared: float = 0.5

    @classmethod
    def fit(cls, sample: Description, n_sets: int) -> Self:
        """Choose the landmarks, and leave room in ``table`` for ``n_sets``."""
        atoms = _atoms(sample)
        assert atoms.factors is not None
        landmarks = atoms.factors[:_MOST_COORDINATES]
        gram = factor_products(landmarks)
        values, vectors = np.linalg.eigh(gram)
        kept = values > 1e-9 * values[-1]
        projection = vectors[:, kept] / np.sqrt(values[kept])
        table = np.empty((n_sets, kept.sum() + 2), np.float32)
        unit = np.sqrt(gram.trace() / len(gram)) or 1.0
        return cls(landmarks, projection, gram.mean(axis=0) @ projection, unit, table)

    def _sketch(self, sets: Description) -> tuple[Floats, Floats]:
        """Return the sets' coordinates, and their squared distances from the landmarks' span."""
        atoms = _atoms(sets)
        assert atoms.factors is not None
        products = factor_products(atoms.factors, self.landmarks)
        places = _means(products, atoms.offsets) @ self.projection
        rest = np.maximum(atoms.constants[:, MEAN_SQUARE] - squared_lengths(places), 0)
        return (places - self.centre) / self.unit, rest / self.unit**2

    def fill(self, run: slice, sets: Description) -> None:
        """Write the sketches of ``sets`` to their ``run`` of the table."""
        places, rest = self._sketch(sets)
        self.table[run] = np.column_stack([-places, rest / 2, squared_lengths(places) / 2])

    def estimates(self, queries: Description) -> Array:
        """Return ``(n_queries, n_gallery)`` values, each row in the order of the distances."""
        rows = np.column_stack([self._sketch(queries)[0], np.full(len(queries), self.unshared)])
        return np.dot(_with_ones(rows), self.table.T)


type Sketches = HullSketches | LandmarkSketches


def sketch_gallery(gallery: Description, seed: int, n_jobs: int | None) -> Sketches:
    """Sketch all the sets of a gallery that has one view."""
    atoms = _atoms(gallery)
    sample = gallery.take(np.random.default_rng(seed).permutation(len(gallery))[:_N_SAMPLED])
    kind = HullSketches if atoms.factors is None else LandmarkSketches
    sketches = kind.fit(sample, len(gallery))
    runs = even_runs(atoms.offsets, _RUN_ATOMS)
    thread_map(lambda run: sketches.fill(run, gallery[run]), runs, n_jobs)
    return sketches
