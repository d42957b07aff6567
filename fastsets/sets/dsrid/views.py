"""DSRID's views of a collection of sets.

A view turns each set into atoms. In Euclidean space the atoms are the images, grouped by
substructure. On the manifolds each substructure is one atom, held as a low-rank factor.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from fastsets._core.stacks import Stack
from fastsets.geometry.lowrank import with_patches
from fastsets.sets.dsrid._kernels.embedding import Factors
from fastsets.sets.dsrid.hulls import HullStack

SPACES = ("euclidean", "spd", "grassmann")


class View(NamedTuple):
    """A space and the most substructures that a set is cut into."""

    space: str
    n_substructures: int


def _join_present(stacks: Sequence[Stack | None], n_jobs: int | None = None) -> Stack | None:
    present = [stack for stack in stacks if stack is not None]
    return Stack.join(present, n_jobs) if len(present) == len(stacks) else None


@dataclass(frozen=True)
class Atoms:
    """Sets in one view.

    ``groups`` has each image's substructure. On a manifold ``factors`` has one block per atom,
    and ``mixers``, if they are of use, one per set: see ``_kernels.embedding``.
    """

    groups: Stack
    hulls: HullStack
    factors: Stack | None = None
    mixers: Stack | None = None

    @classmethod
    def join(cls, parts: Sequence["Atoms"], n_jobs: int | None) -> Self:
        """Put several runs of sets in one."""
        factors = _join_present([part.factors for part in parts], n_jobs)
        return cls(
            Stack.join([part.groups for part in parts]),
            HullStack.join([part.hulls for part in parts]),
            factors and with_patches(factors, n_jobs),
            _join_present([part.mixers for part in parts]),
        )

    def __getitem__(self, sets: slice) -> "Atoms":
        start, stop, _ = sets.indices(len(self.groups))
        first, last = self.hulls.groups.offsets[[start, stop]]
        factors = self.factors and self.factors[first:last]
        return Atoms(
            self.groups[sets], self.hulls[sets], factors, self.mixers and self.mixers[sets]
        )

    def arrays(self) -> Factors:
        """Return the form that the kernel which mixes products takes."""
        assert self.factors is not None
        assert self.mixers is not None
        return Factors(
            self.groups.offsets, self.hulls.groups.offsets, self.factors.offsets, self.factors.rows,
            self.mixers.offsets, self.mixers.rows,
        )  # fmt: skip


@dataclass(frozen=True)
class Description:
    """Sets in several views, which share the products of ``images``.

    These are centred on one point. Adding both images' ``lifts`` to a product undoes that.
    """

    images: Stack | None
    lifts: Stack | None
    views: dict[View, Atoms]

    @classmethod
    def join(cls, parts: Sequence["Description"], n_jobs: int | None) -> Self:
        """Put several runs of sets in one."""
        return cls(
            _join_present([part.images for part in parts], n_jobs),
            _join_present([part.lifts for part in parts]),
            {v: Atoms.join([part.views[v] for part in parts], n_jobs) for v in parts[0].views},
        )

    def __len__(self) -> int:
        return len(next(iter(self.views.values())).groups)

    def __getitem__(self, sets: slice) -> "Description":
        views = {view: atoms[sets] for view, atoms in self.views.items()}
        return Description(
            self.images and self.images[sets], self.lifts and self.lifts[sets], views
        )

    def with_alphas(self, alphas: Mapping[View, float]) -> "Description":
        """Return the same sets under other penalties."""
        views = {v: replace(a, hulls=a.hulls.with_alpha(alphas[v])) for v, a in self.views.items()}
        return replace(self, views=views)
