"""From image sets to their atoms in each of DSRID's views."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from fastsets._core.arrays import offsets_of, squared_lengths, unit_rows
from fastsets._core.linalg.blockwise import block_grams
from fastsets._core.stacks import Ragged, even_runs, join
from fastsets._core.threads import thread_map
from fastsets.sets.dsrid._kernels.embedding import PANEL, Factors, embed_sets
from fastsets.sets.dsrid.clustering import find_substructures
from fastsets.sets.dsrid.traces import identity_coordinates, trace_products
from fastsets.sets.dsrid.views import Atoms, Description, View
from fastsets.typing import Floats, Ints
from fastsets.validation import require_memory

SPD_RIDGE = 1e-3
# Manifold products can be had as weighted sums of the images' products. The weights (mixers) are
# large for nearly equal images, and multiply the rounding error. Beyond this factor a distance near
# zero would miss its accuracy, so the factors are multiplied directly instead.
_MOST_MAGNIFICATION = 4e6


@dataclass(frozen=True)
class Describer:
    """Turns sets into atoms. Sets that are to be compared need the same describer.

    The constraints make Euclidean distances independent of ``centre``; one that lies among the
    images protects the precision of their inner products. With ``still_trace``, covariances keep
    their trace, and one without spread has that.
    """

    centre: Floats
    subspace_dim: int
    seed: int
    normalize: bool
    still_trace: float | None = None

    @classmethod
    def around(
        cls, sets: Sequence[Floats], subspace_dim: int, seed: int, normalize: bool = False
    ) -> Self:
        """Make a describer whose centre lies among the images of ``sets``."""
        samples = np.array([images[len(images) // 2] for images in sets], np.float64)
        centre = np.mean(unit_rows(samples) if normalize else samples, axis=0)
        return cls(centre, int(subspace_dim), seed, normalize)

    def _embed(
        self, sets: Ragged, clusters: Ragged, space: str, alpha: float, size: float
    ) -> Atoms:
        """Describe sets on a manifold, with mixers if ``size`` is finite and they are accurate.

        ``size`` bounds the images' inner products, and so their rounding error.
        """
        lengths, width = sets.lengths, sets.rows.shape[1]
        counts = np.maximum.reduceat(clusters.rows, sets.offsets[:-1]) + 1
        most, ridge = (width, SPD_RIDGE) if space == "spd" else (min(width, self.subspace_dim), 0.0)
        ranks = np.minimum(lengths, counts * most)
        # With longer sets, mixing costs more than the products that it replaces.
        mix = size < np.inf and 2 * lengths.max() <= width
        atoms, grams = offsets_of(counts), np.empty(counts @ counts)
        out = Factors(
            sets.offsets, atoms, np.zeros(atoms[-1] + 1, np.int64), np.empty((ranks.sum(), width)),
            np.zeros_like(atoms), np.zeros((lengths @ -(-ranks // PANEL) if mix else 0, PANEL)),
        )  # fmt: skip
        embed_sets(sets.rows, clusters.rows, most, ridge, out, grams)
        singles = Ragged(np.arange(atoms[-1]) - atoms[:-1].repeat(counts), atoms)
        mixers = Ragged(out.mixers[: out.mixer_offsets[-1]], out.mixer_offsets)
        accurate = mix and np.abs(out.mixers).max() * size**0.5 <= _MOST_MAGNIFICATION**0.5
        factors, levels = Ragged(out.rows[: out.bounds[-1]], out.bounds), None
        if ridge and self.still_trace:
            owners = clusters.rows + atoms[:-1].repeat(lengths)
            found = identity_coordinates(sets.rows, owners, factors, ridge, self.still_trace)
            levels = Ragged(found, atoms)
            grams += np.concatenate([trace_products(own, own).ravel() for own in levels.blocks()])
        return replace(
            Atoms.prepare(grams, singles, alpha),
            image_clusters=clusters,
            factors=factors,
            levels=levels,
            mixers=mixers if accurate else None,
        )

    def _describe_run(
        self,
        run: Sequence[Floats],
        alphas: Mapping[View, float],
        given: Sequence[Ints] | None,
        images: Floats,
        lifts: Floats,
    ) -> dict[View, Atoms]:
        """Return a run's atoms, and fill its part of a description's arrays, if it has them."""
        sets, size = Ragged.pack([np.asarray(images, np.float64) for images in run]), np.inf
        if self.normalize:
            sets = Ragged(unit_rows(sets.rows), sets.offsets)
        if len(images):
            np.subtract(sets.rows, self.centre, out=images)
            square = self.centre @ self.centre
            lifts[:] = np.dot(images, self.centre) + square / 2
            size = squared_lengths(images).max() + square
        if any(view.space == "euclidean" for view in alphas):
            grams = Ragged.zeros(sets.lengths**2)
            block_grams(images, sets.offsets, grams.rows, grams.offsets)
        views = {}
        for view, alpha in alphas.items():
            found = np.concatenate(given) if given else find_substructures(sets, *view, self.seed)
            clusters = Ragged(found, sets.offsets)
            if view.space == "euclidean":
                views[view] = Atoms.prepare(grams.rows, clusters, alpha)
            else:
                views[view] = self._embed(sets, clusters, view.space, alpha, size)
        return views

    def describe(
        self,
        sets: Sequence[Floats],
        alphas: Mapping[View, float],
        n_jobs: int | None,
        clusters: Sequence[Ints] | None = None,
    ) -> Description:
        """Describe ``sets`` in each view of ``alphas``; ``clusters`` replaces clustering."""
        lengths, width = np.array([len(images) for images in sets]), len(self.centre)
        # SPD factors are as large as the images, and may keep patches of twice that size.
        n_copies = sum(3 if view.space == "spd" else 1 for view in alphas)
        require_memory(
            8.0 * lengths @ (n_copies * width + 2.0 * len(alphas) * lengths)
            + 64.0 * lengths.max() ** 2,
            f"Describing {len(sets)} sets of up to {lengths.max()} images",
        )
        offsets = offsets_of(lengths)
        shared = len(alphas) > 1 or next(iter(alphas)).space == "euclidean"
        images = np.empty((offsets[-1] if shared else 0, width))
        lifts = np.empty(len(images))

        def describe_run(run: slice) -> dict[View, Atoms]:
            rows, given = slice(offsets[run.start], offsets[run.stop]), clusters and clusters[run]
            return self._describe_run(sets[run], alphas, given, images[rows], lifts[rows])

        # Enough runs to share among threads, each long enough to dwarf the Python around it.
        runs = even_runs(offsets, min(max(offsets[-1] // 12, 200), 1000))
        parts = thread_map(describe_run, runs, n_jobs)
        views = {
            view: join([part.pop(view) for part in parts], n_jobs).with_patches(n_jobs)
            for view in alphas
        }
        if not shared:
            return Description(None, None, views)
        return Description(Ragged(images, offsets), Ragged(lifts, offsets), views)
