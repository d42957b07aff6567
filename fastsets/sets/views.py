"""DSRID's views of a collection of sets.

A view turns each set into atoms. In Euclidean space the atoms are the images, grouped by
substructure. On the manifolds each substructure is one atom, held as a low-rank factor.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from fastsets.geometry.lowrank import principal_axes, spd_factor, tile_products
from fastsets.geometry.tiles import Stack
from fastsets.kernels.runtime import chunks, thread_map
from fastsets.sets.hulls import Hull, HullStack, prepare_hull
from fastsets.sets.substructures import mixture_groups, spectral_groups, subspace_groups
from fastsets.solvers.arrays import unit_rows
from fastsets.typing import Floats, Ints
from fastsets.validation import require_memory

SPACES = {"euclidean": spectral_groups, "spd": mixture_groups, "grassmann": subspace_groups}


class View(NamedTuple):
    """A space and the most substructures that a set is cut into."""

    space: str
    n_substructures: int


@dataclass(frozen=True)
class Atoms:
    """Sets in one view. ``factors`` has one block per atom, and is None in Euclidean space."""

    groups: Stack
    hulls: HullStack
    factors: Stack | None

    def __getitem__(self, sets: slice) -> "Atoms":
        start, stop, _ = sets.indices(len(self.groups))
        first, last = self.hulls.groups.offsets[[start, stop]]
        return Atoms(self.groups[sets], self.hulls[sets], self.factors and self.factors[first:last])

    def __add__(self, other: "Atoms") -> "Atoms":
        factors = self.factors + other.factors if self.factors and other.factors else None
        return Atoms(self.groups + other.groups, self.hulls + other.hulls, factors)


@dataclass(frozen=True)
class Description:
    """Sets in several views. The Euclidean views share ``images``, centred on one point."""

    images: Stack | None
    views: dict[View, Atoms]

    def __getitem__(self, sets: slice) -> "Description":
        views = {view: atoms[sets] for view, atoms in self.views.items()}
        return Description(self.images and self.images[sets], views)

    def __add__(self, other: "Description") -> "Description":
        images = self.images + other.images if self.images and other.images else None
        return Description(images, {v: atoms + other.views[v] for v, atoms in self.views.items()})

    def with_alphas(self, alphas: Mapping[View, float]) -> "Description":
        """Return the same sets under other penalties."""
        views = {v: replace(a, hulls=a.hulls.with_alpha(alphas[v])) for v, a in self.views.items()}
        return Description(self.images, views)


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
        return cls(centre, subspace_dim, seed, normalize)

    def _atoms(
        self, view: View, alpha: float, images: Floats, gram: Floats, groups: Ints | None
    ) -> tuple[Ints, Hull, list[Floats]]:
        if groups is None and view.n_substructures == 1:
            groups = np.zeros(len(images), np.int64)
        elif groups is None:
            groups = SPACES[view.space](images, view.n_substructures, self.seed)
        if view.space == "euclidean":
            return groups, prepare_hull(gram, groups, alpha), []
        count = groups.max() + 1
        parts = [images[groups == group] for group in range(count)] if count > 1 else [images]
        if view.space == "spd":
            factors = [spd_factor(part) for part in parts]
        else:
            factors = [principal_axes(part, self.subspace_dim)[1] for part in parts]
        stack = Stack.pack(factors)
        return groups, prepare_hull(tile_products(stack, stack), np.arange(count), alpha), factors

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
        stack = None
        if any(view.space == "euclidean" for view in alphas):
            offsets = np.concatenate([[0], np.cumsum(lengths)])
            stack = Stack(np.empty((offsets[-1], len(self.centre))), offsets)
        blocks = stack.blocks() if stack else []

        def describe_run(run: slice) -> list[list[tuple[Ints, Hull, list[Floats]]]]:
            described = []
            for index in range(run.start, run.stop):
                images = unit_rows(sets[index]) if self.normalize else sets[index]
                gram = np.empty(0)
                if blocks:
                    rows = np.subtract(images, self.centre, out=blocks[index])
                    gram = rows @ rows.T
                given = None if groups is None else groups[index]
                described.append(
                    [self._atoms(*item, images, gram, given) for item in alphas.items()]
                )
            return described

        runs = thread_map(describe_run, chunks(len(sets), 200 // lengths.max()), n_jobs)
        views = {}
        for view, column in zip(
            alphas, zip(*(row for run in runs for row in run), strict=True), strict=True
        ):
            labels, hulls, factors = zip(*column, strict=True)
            atoms = [factor for one_set in factors for factor in one_set]
            views[view] = Atoms(
                Stack.pack(labels),
                HullStack.pack(hulls),
                Stack.pack(atoms, n_jobs) if atoms else None,
            )
        return Description(stack, views)
