"""The ways in which SetFusion measures a query's distance to each training set.

Each is made from the training sets' features. Its ``distances`` takes queries, or with ``own`` the
training sets again, and returns ``(n_queries, n_sets)``.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from fastsets._core.arrays import squared_distances, squared_lengths
from fastsets._core.stacks import Ragged, even_runs
from fastsets._core.threads import thread_map
from fastsets.errors import InputError
from fastsets.sets.dsrid.admm import PairSolver, warn_once
from fastsets.sets.dsrid.describer import Describer
from fastsets.sets.dsrid.views import DEFAULT_ALPHAS, SPACES, Description, View
from fastsets.sets.fusion.inputs import SHRINKAGE
from fastsets.sets.weighing.frames import sample_images
from fastsets.typing import Array, Floats
from fastsets.validation import check_matrix

MEASURES = (*SPACES, "vote", "kernel")
_SUBSPACE_DIM = 5
# The vote consults this many training images, or this many a set if that is more.
_VOTERS, _VOTERS_A_SET = 8192, 8
_LANDMARKS, _SCATTER_IMAGES = 384, 8192
_BLOCK_VALUES = 2**21


def _by_runs(
    function: Callable[[Ragged], Array], sets: Sequence[Floats], width: int, n_jobs: int | None
) -> Floats:
    """Stack ``function`` of runs of sets, short enough for ``width`` values an image."""
    runs = even_runs(np.cumsum([0, *map(len, sets)]), max(_BLOCK_VALUES // width, 128))
    parts = thread_map(lambda run: function(Ragged.pack(sets[run])), runs, n_jobs)
    return np.concatenate(parts, dtype=np.float64)


def _set_means(rows: Array, sets: Ragged) -> Floats:
    return np.array(
        [part.mean(axis=0, dtype=float) for part in Ragged(rows, sets.offsets).blocks()]
    )


@dataclass(frozen=True)
class Spaces:
    """DSRID's distances with one substructure. Several spaces share one product of the images."""

    describer: Describer
    gallery: Description

    @staticmethod
    def _alphas(spaces: Sequence[str]) -> dict[View, float]:
        return {View(space, 1): DEFAULT_ALPHAS[space] for space in spaces}

    @classmethod
    def fit(cls, sets: Sequence[Floats], spaces: Sequence[str], n_jobs: int | None) -> Self:
        """Describe the training sets in ``spaces``."""
        describer = Describer.around(sets, _SUBSPACE_DIM, 0, normalize=True)
        described = describer.describe(sets, cls._alphas(spaces), n_jobs)
        return cls(describer, described.lean(describer.centre))

    def keeping(self, spaces: Sequence[str]) -> Self:
        """Forget the other spaces."""
        views = {view: self.gallery.views[view] for view in self._alphas(spaces)}
        return replace(self, gallery=replace(self.gallery, views=views))

    def distances(
        self, sets: Sequence[Floats], spaces: Sequence[str], own: bool, n_jobs: int | None
    ) -> Floats:
        """Return ``(len(spaces), n_queries, n_sets)``."""
        if own:
            solved = PairSolver().distances(self.gallery, None, n_jobs)
        else:
            queries = self.describer.describe(sets, self._alphas(spaces), n_jobs)
            solved = PairSolver().distances(queries, self.gallery, n_jobs)
        warn_once(solved)
        return solved.distances


@dataclass(frozen=True)
class Vote:
    """The root mean square distance from a query's images to their nearest images in a set."""

    centre: Floats
    voters: Ragged

    @classmethod
    def fit(cls, sets: Sequence[Floats], rng: np.random.Generator) -> Self:
        """Keep the training images, or a sample of them."""
        chosen = sample_images(sets, max(_VOTERS, _VOTERS_A_SET * len(sets)), rng)
        centre = np.mean([images.mean(axis=0) for images in sets], axis=0)
        blocks = [(s[c] - centre).astype(np.float32) for s, c in zip(sets, chosen, strict=True)]
        return cls(centre, Ragged.pack(blocks))

    def holding(self, sets: list[Floats], seed: int, n_jobs: int | None) -> Self:
        """Return the same measure for other training sets."""
        return self.fit(sets, np.random.default_rng(seed))

    def distances(self, sets: Sequence[Floats], own: bool, n_jobs: int | None) -> Floats:
        """Return ``(n_queries, n_sets)``."""
        halves = squared_lengths(self.voters.rows)[:, None] / 2

        def measure(run: Ragged) -> Floats:
            rows = (run.rows - self.centre).astype(np.float32)
            closeness = self.voters.rows @ rows.T
            closeness -= halves
            best = np.array(
                [b.max(axis=0) for b in Ragged(closeness, self.voters.offsets).blocks()]
            )
            return _set_means((squared_lengths(rows) - 2 * best).T, run)

        return np.sqrt(np.maximum(_by_runs(measure, sets, len(halves), n_jobs), 0.0))


@dataclass(frozen=True)
class Kernel:
    """A Gaussian kernel ridge classifier of single images, averaged over a query, as a distance.

    Images have Nystrom features. Their ridge classifier is that of the sets' mean features, once
    these are whitened by the scatter within sets; so folds cost nothing for each image.
    """

    centre: Floats
    scale: float
    landmarks: Array
    projection: Floats
    means: Floats

    @classmethod
    def fit(cls, sets: Sequence[Floats], rng: np.random.Generator, n_jobs: int | None) -> Self:
        """Choose landmarks; the kernel's width is their mean squared distance."""
        chosen = sample_images(sets, _LANDMARKS, rng)
        points = np.concatenate([images[some] for images, some in zip(sets, chosen, strict=True)])
        centre = points.mean(axis=0)
        points -= centre
        scale = float(np.sqrt(2 * squared_lengths(points).mean())) or 1.0
        points /= scale
        identity = np.eye(len(points))
        bare = cls(centre, scale, points.astype(np.float32), identity, identity)
        means = bare._mean_values(sets, n_jobs)

        chosen = sample_images(sets, _SCATTER_IMAGES, rng)
        counts = np.array([len(some) for some in chosen])
        rows = bare._values(np.concatenate([s[c] for s, c in zip(sets, chosen, strict=True)]))
        rows = (rows - means.repeat(counts, axis=0)) / np.sqrt(counts.repeat(counts))[:, None]
        within, between = rows.T @ rows / np.count_nonzero(counts), means - means.mean(axis=0)
        gram = np.exp(-squared_distances(points, points)) + 1e-4 * identity
        variance = float(np.vdot(np.linalg.inv(gram), within + between.T @ between / len(sets)))
        root = cholesky(within + SHRINKAGE * max(variance, 1e-6) / len(points) * gram)
        projection = solve_triangular(root, identity)
        return replace(bare, projection=projection, means=means @ projection)

    def holding(self, sets: list[Floats], seed: int, n_jobs: int | None) -> Self:
        """Return the same measure for other training sets."""
        return replace(self, means=self._mean_values(sets, n_jobs) @ self.projection)

    def _values(self, rows: Floats) -> Array:
        # Far outside the training data the kernel is zero anyway, and single precision overflows.
        points: Array = np.clip((rows - self.centre) / self.scale, -1e6, 1e6).astype(np.float32)
        return np.exp(-squared_distances(points, self.landmarks))

    def _mean_values(self, sets: Sequence[Floats], n_jobs: int | None) -> Floats:
        width = max(self.landmarks.shape)
        return _by_runs(lambda run: _set_means(self._values(run.rows), run), sets, width, n_jobs)

    def distances(self, sets: Sequence[Floats], own: bool, n_jobs: int | None) -> Floats:
        """Return ``(n_queries, n_sets)``."""
        means = self.means if own else self._mean_values(sets, n_jobs) @ self.projection
        return np.sqrt(squared_distances(means, self.means))


@dataclass(frozen=True)
class Custom:
    """A user's function of two lists of sets."""

    function: Callable[[list[Floats], list[Floats]], Any]
    sets: list[Floats]

    def holding(self, sets: list[Floats], seed: int, n_jobs: int | None) -> Self:
        """Return the same measure for other training sets."""
        return replace(self, sets=sets)

    def distances(self, sets: Sequence[Floats], own: bool, n_jobs: int | None) -> Floats:
        """Return ``(n_queries, n_sets)``."""
        name = f"The result of {getattr(self.function, '__name__', 'a measure')}"
        distances = check_matrix(self.function(list(sets), list(self.sets)), name)
        if distances.shape != (shape := (len(sets), len(self.sets))):
            raise InputError(f"{name} must have shape {shape}, got {distances.shape}.")
        if distances.min() < -1e-6 * distances.max():
            raise InputError(f"{name} must be distances, but has the value {distances.min():g}.")
        return distances


def fit_measure(
    measure: Any, sets: list[Floats], seed: int, n_jobs: int | None
) -> Vote | Kernel | Custom:
    """Prepare the training sets for "vote", "kernel" or a function."""
    if callable(measure):
        return Custom(measure, sets)
    rng = np.random.default_rng(seed)
    return Vote.fit(sets, rng) if measure == "vote" else Kernel.fit(sets, rng, n_jobs)
