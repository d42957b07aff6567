"""How the classifier measures sets: training sets with each other, and queries with those."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy.spatial.distance import squareform

from fastsets._core.stacks import Ragged, join
from fastsets._core.threads import chunks
from fastsets.sets.dsrid.admm import PairSolver, Solved, warn_once
from fastsets.sets.dsrid.describer import Describer
from fastsets.sets.dsrid.views import Description, View
from fastsets.sets.reuse import entry, fingerprint
from fastsets.typing import Array, Floats

# Queries are described about this many values at a time, which bounds the memory of prediction.
_BATCH_VALUES = 2**23
# From this many sets on, distances are kept in single precision, which is finer than ``tol``.
_LEAST_PACKED = 256
# What the call in progress has solved. Threads may predict with one model at the same time.
_solved: ContextVar[list[Solved]] = ContextVar("solved")


@contextmanager
def one_warning() -> Iterator[None]:
    """Warn once about the distances that are measured inside the block."""
    token = _solved.set([])
    try:
        yield
        warn_once(*_solved.get())
    finally:
        _solved.reset(token)


def _note(solved: Solved) -> Solved:
    # The warning needs only the number of distances.
    _solved.get().append(solved._replace(distances=np.broadcast_to(0.0, solved.distances.shape)))
    return solved


class Gallery(NamedTuple):
    """Described training sets, and the key under which ``reuse_distances`` knows them."""

    description: Description
    key: bytes | None = None


class Packed(NamedTuple):
    """Square matrices of distances; large symmetric ones are held as triangles and diagonals."""

    values: Array
    diagonals: Floats | None = None

    @classmethod
    def of(cls, distances: Floats) -> Self:
        """Pack ``(n_views, n, n)``."""
        if distances.shape[1] < _LEAST_PACKED or (distances != distances.mT).any():
            return cls(distances.copy())
        triangles = np.array([squareform(matrix, checks=False) for matrix in distances])
        if triangles.any() and not 1e-20 < triangles.max() < 1e30:
            return cls(distances.copy())
        return cls(triangles.astype(np.float32), distances.diagonal(0, 1, 2).copy())

    def unpack(self) -> Floats:
        """Return ``(n_views, n, n)``."""
        if self.diagonals is None:
            return self.values
        pairs = zip(self.values, self.diagonals, strict=True)
        return np.array([squareform(triangle) + np.diag(diagonal) for triangle, diagonal in pairs])


@dataclass(frozen=True)
class Comparer:
    """All that DSRID's distances depend on. Its measuring needs a block of :func:`one_warning`."""

    describer: Describer
    solver: PairSolver
    alphas: dict[View, float]
    query_alphas: dict[View, float]

    def solve(self, left: Description, right: Description | None, n_jobs: int | None) -> Solved:
        """Solve all pairs in the views of ``left``; without ``right``, those of its own sets."""
        return _note(self.solver.distances(left, right, n_jobs))

    def describe(self, sets: list[Floats], n_jobs: int | None) -> Description:
        """Describe training sets in every view."""
        return self.describer.describe(sets, self.alphas, n_jobs)

    def keep(self, described: Description, key: bytes | None = None) -> Gallery:
        """Return described sets in the form in which a model keeps them."""
        return Gallery(described.lean(self.describer.centre), key)

    def images(self, gallery: Gallery) -> list[Floats]:
        """Return a gallery's sets, as they were compared. It must have several views."""
        images = gallery.description.images
        assert images is not None
        return Ragged(images.rows + self.describer.centre, images.offsets).blocks()

    def compare(
        self, sets: list[Floats], views: Sequence[View], n_jobs: int | None
    ) -> tuple[Gallery, Solved]:
        """Describe training sets in every view, and solve their pairs in ``views``."""
        settings = replace(self.describer, centre=np.empty(0)), self.solver, self.alphas, views
        key = fingerprint(settings, [self.describer.centre, *sets])
        n_values = sum(images.size for images in sets) * (len(self.alphas) + 1)
        known = entry(key, 8 * (n_values + len(views) * len(sets) ** 2))
        if known:
            return known["gallery"], _note(known["solved"])
        described = self.describe(sets, n_jobs)
        chosen = replace(described, views={view: described.views[view] for view in views})
        known.update(solved=self.solve(chosen, None, n_jobs), gallery=self.keep(described, key))
        return known["gallery"], known["solved"]

    def extend(
        self, gallery: Gallery, distances: Floats, sets: list[Floats], n_jobs: int | None
    ) -> tuple[Gallery, Solved]:
        """Add sets to a gallery whose own ``distances`` are known."""
        old, new = gallery.description, self.describe(sets, n_jobs)
        parts = [self.solve(new, other, n_jobs) for other in (None, old)]
        corner, below = (part.distances for part in parts)
        beside = below.mT
        if self.solver.left_alpha is not None:
            parts.append(self.solve(old, new, n_jobs))
            beside = parts[-1].distances
        old = replace(old, views={view: old.atoms(view) for view in old.views})
        return self.keep(join([old, new], n_jobs).with_patches(n_jobs)), Solved(
            np.block([[distances, beside], [below, corner]]),
            max(part.most_iterations for part in parts),
            sum(part.n_unconverged for part in parts),
        )

    def distances(
        self, gallery: Gallery, views: Sequence[View], sets: list[Floats], n_jobs: int | None
    ) -> Floats:
        """Return the distances of queries to a gallery, ``(len(views), len(sets), n_sets)``."""
        key = gallery.key and fingerprint((gallery.key, self.query_alphas), sets)
        known = entry(key, 8 * len(self.alphas) * len(sets) * len(gallery.description))
        if alphas := {view: self.query_alphas[view] for view in views if view not in known}:
            longest = max(len(images) for images in sets)
            batches = chunks(len(sets), _BATCH_VALUES // (longest * (longest + sets[0].shape[1])))
            described = (self.describer.describe(sets[run], alphas, n_jobs) for run in batches)
            parts = [self.solve(part, gallery.description, n_jobs).distances for part in described]
            known.update(zip(alphas, np.concatenate(parts, axis=1), strict=True))
        return np.array([known[view] for view in views])
