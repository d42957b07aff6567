"""From image sets to their atoms in each of DSRID's views."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from fastsets.geometry.tiles import Stack, even_runs, offsets_of
from fastsets.kernels.embedding import PANEL, Factors, embed_sets
from fastsets.kernels.pair_problem import set_grams
from fastsets.kernels.runtime import thread_map
from fastsets.sets.hulls import HullStack
from fastsets.sets.substructures import find_substructures
from fastsets.sets.views import Atoms, Description, View
from fastsets.solvers.arrays import squared_lengths, unit_rows
from fastsets.typing import Floats, Ints
from fastsets.validation import require_memory

SPD_RIDGE = 1e-3
# Mixers magnify the rounding of the images' products, most for a few nearly equal images. Beyond
# this factor a distance near zero would miss its promised accuracy.
_MOST_MAGNIFICATION = 4e6


@dataclass(frozen=True)
class Describer:
    """Turns sets into atoms. Sets that are to be compared need the same describer.

    The constraints make Euclidean distances independent of ``centre``; one that lies among the
    images protects the precision of their inner products.
    """

    centre: Floats
    subspace_dim: int
    seed: int
    normalize: bool

    @classmethod
    def around(
        cls, sets: Sequence[Floats], subspace_dim: int, seed: int, normalize: bool = False
    ) -> Self:
        """Make a describer whose centre lies among the images of ``sets``."""
        samples = np.array([images[len(images) // 2] for images in sets])
        centre = np.mean(unit_rows(samples) if normalize else samples, axis=0)
        return cls(centre, int(subspace_dim), seed, normalize)

    def _embed(self, sets: Stack, groups: Stack, space: str, alpha: float, size: float) -> Atoms:
        """Describe sets on a manifold, with mixers if ``size`` is finite and they are accurate.

        ``size`` bounds the terms of the images' products.
        """
        lengths, width = sets.lengths, sets.rows.shape[1]
        counts = np.maximum.reduceat(groups.rows, sets.offsets[:-1]) + 1
        most, ridge = (width, SPD_RIDGE) if space == "spd" else (min(width, self.subspace_dim), 0.0)
        ranks = np.minimum(lengths, counts * most)
        # With longer sets, mixing costs more than the products that it replaces.
        mix = size < np.inf and 2 * lengths.max() <= width
        atoms, grams = offsets_of(counts), np.empty(counts @ counts)
        out = Factors(
            sets.offsets, atoms, np.zeros(atoms[-1] + 1, np.int64), np.empty((ranks.sum(), width)),
            np.zeros_like(atoms), np.zeros((lengths @ -(-ranks // PANEL) if mix else 0, PANEL)),
        )  # fmt: skip
        embed_sets(sets.rows, groups.rows, most, ridge, out, grams)
        singles = Stack(np.arange(atoms[-1]) - atoms[:-1].repeat(counts), atoms)
        mixers = Stack(out.mixers[: out.mixer_offsets[-1]], out.mixer_offsets)
        accurate = mix and np.abs(out.mixers).max() ** 2 * size <= _MOST_MAGNIFICATION
        return Atoms(
            groups,
            HullStack.prepare(grams, singles, alpha),
            Stack(out.rows[: out.bounds[-1]], out.bounds),
            mixers if accurate else None,
        )

    def _describe_run(
        self, run: Sequence[Floats], alphas: Mapping[View, float], given: Sequence[Ints] | None
    ) -> Description:
        sets = Stack.pack(run)
        if self.normalize:
            sets = Stack(unit_rows(sets.rows), sets.offsets)
        images = lifts = None
        size, flat = np.inf, any(view.space == "euclidean" for view in alphas)
        if flat or len(alphas) > 1:
            images = Stack(sets.rows - self.centre, sets.offsets)
            square = self.centre @ self.centre
            lifts = Stack(images.rows @ self.centre + square / 2, sets.offsets)
            size = squared_lengths(images.rows).max() + square
        if flat:
            grams = np.empty(sets.lengths @ sets.lengths)
            set_grams(images.rows, sets.offsets, grams)
        views = {}
        for view, alpha in alphas.items():
            labels = np.concatenate(given) if given else find_substructures(sets, *view, self.seed)
            groups = Stack(labels, sets.offsets)
            if view.space == "euclidean":
                views[view] = Atoms(groups, HullStack.prepare(grams, groups, alpha))
            else:
                views[view] = self._embed(sets, groups, view.space, alpha, size)
        return Description(images, lifts, views)

    def describe(
        self,
        sets: Sequence[Floats],
        alphas: Mapping[View, float],
        n_jobs: int | None,
        groups: Sequence[Ints] | None = None,
    ) -> Description:
        """Describe ``sets`` in each view of ``alphas``; ``groups`` replaces clustering."""
        lengths = np.array([len(images) for images in sets])
        require_memory(
            8 * len(alphas) * lengths @ (sets[0].shape[1] + 2.0 * lengths)
            + 64.0 * lengths.max() ** 2,
            f"Describing {len(sets)} sets of up to {lengths.max()} images",
        )
        # Enough runs to share among threads, each long enough to dwarf the Python around it.
        runs = even_runs(offsets_of(lengths), min(max(lengths.sum() // 12, 200), 1000))
        parts = thread_map(
            lambda run: self._describe_run(sets[run], alphas, groups and groups[run]), runs, n_jobs
        )
        return Description.join(parts, n_jobs)
