"""DSRID's views of a collection of sets.

A view turns each set into atoms. In Euclidean space the atoms are the images, clustered into
substructures. On the manifolds each substructure is one atom, held as a low-rank factor.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from fastsets._core.stacks import Bundle, Ragged
from fastsets.geometry.lowrank import with_patches
from fastsets.sets.dsrid._kernels.embedding import Factors, unmix
from fastsets.sets.dsrid._kernels.matvec import ADMM_LANES
from fastsets.sets.dsrid._kernels.pair_problem import ALPHA, N_CONSTANTS, Hulls, prepare_hulls
from fastsets.sets.dsrid.traces import trace_products
from fastsets.typing import Floats, Ints
from fastsets.validation import readonly

SPACES = ("euclidean", "spd", "grassmann")
DEFAULT_ALPHAS = {"euclidean": 1e-3, "spd": 1e-2, "grassmann": 1e-2}
# A smaller gallery keeps all its factors.
_LEAST_LEAN = 256


class View(NamedTuple):
    """A space and the most substructures that a set is cut into."""

    space: str
    n_substructures: int


@dataclass(frozen=True)
class Implied(Ragged):
    """Factors whose rows are left empty, since they follow from mixers, images and ``centre``."""

    centre: Floats

    def __getitem__(self, blocks: slice) -> Implied:
        plain = super().__getitem__(blocks)
        return Implied(plain.rows, plain.offsets, self.centre)


@dataclass(frozen=True)
class Atoms(Bundle):
    """Sets in one view, with the work that all pairs of one set share.

    Attributes
    ----------
    atom_clusters, image_clusters
        The substructure of each atom and of each image, which in Euclidean space are the same.
    grams, inverses, constants
        What ADMM needs of each set alone; see :class:`Hulls`.
    factors, mixers
        On a manifold, each atom's factor, and where that saves work each set's weights that make
        those factors from its images; see ``_kernels.embedding``.
    levels
        For covariances that keep their trace, the coordinates that ``traces`` describes.
    """

    atom_clusters: Ragged
    image_clusters: Ragged
    grams: Ragged
    inverses: Ragged
    constants: Floats
    factors: Ragged | None = None
    mixers: Ragged | None = None
    levels: Ragged | None = None

    @classmethod
    def prepare(cls, grams: Floats, clusters: Ragged, alpha: float) -> Self:
        """Prepare sets from their atoms' flat Gram matrices and clusters, numbered without gaps."""
        sizes = clusters.lengths
        centred = Ragged.zeros(sizes * (sizes + 1))
        inverses = Ragged.zeros(sizes * -(-sizes // ADMM_LANES) * ADMM_LANES, np.float32)
        atoms = cls(clusters, clusters, centred, inverses, np.empty((len(sizes), N_CONSTANTS)))
        prepare_hulls(grams, float(alpha), atoms.hulls())
        return atoms

    def __getitem__(self, sets: slice) -> Atoms:
        start, stop, _ = sets.indices(len(self))
        return Atoms(
            self.atom_clusters[sets], self.image_clusters[sets],
            self.grams[sets], self.inverses[sets], readonly(self.constants[sets]),
            self.factors and self.factors[self.offsets[start] : self.offsets[stop]],
            self.mixers and self.mixers[sets], self.levels and self.levels[sets],
        )  # fmt: skip

    def take(self, chosen: Ints) -> Atoms:
        """Return a copy of the chosen sets, without mixers."""
        clusters, factors = self.atom_clusters.take(chosen), None
        if self.factors:
            shifts = (self.offsets[chosen] - clusters.offsets[:-1]).repeat(clusters.lengths)
            factors = self.factors.take(shifts + np.arange(len(shifts)))
        return Atoms(
            clusters, self.image_clusters.take(chosen), self.grams.take(chosen),
            self.inverses.take(chosen), readonly(self.constants[chosen]), factors,
            levels=self.levels and self.levels.take(chosen),
        )  # fmt: skip

    def with_traces(self, other: Atoms, products: Floats) -> Floats:
        """Return the products of two sides' atoms, given those of their factors."""
        if self.levels is None or other.levels is None:
            return products
        return products + trace_products(self.levels.rows, other.levels.rows)

    def with_patches(self, n_jobs: int | None) -> Self:
        """Return the same sets in the form in which queries are compared with them soonest."""
        return replace(self, factors=self.factors and with_patches(self.factors, n_jobs))

    def with_alpha(self, alpha: float) -> Self:
        """Change the penalty. The step sizes stay, since they affect only the speed."""
        constants = self.constants.copy()
        constants[:, ALPHA] = alpha
        return replace(self, constants=constants)

    def hulls(self, sets: slice | None = None) -> Hulls:
        """Return all sets, or a run, as the compiled solvers take them."""
        stacks, constants = [self.atom_clusters, self.grams, self.inverses], self.constants
        if sets is not None:
            stacks, constants = [stack[sets] for stack in stacks], readonly(constants[sets])
        return Hulls._make([*(a for s in stacks for a in (s.offsets, s.rows)), constants])

    def mixing(self) -> Factors:
        """Return the factors and mixers as ``mix_products`` takes them."""
        assert self.factors is not None
        assert self.mixers is not None
        return Factors(
            self.image_clusters.offsets, self.offsets, self.factors.offsets, self.factors.rows,
            self.mixers.offsets, self.mixers.rows,
        )  # fmt: skip


@dataclass(frozen=True)
class Description(Bundle):
    """Sets in several views.

    The views can share one product of two sides' ``images``, which have a common centre taken
    off. A product plus both images' ``lifts`` is that of the images as they were. Both fields are
    None where the only view is on a manifold.
    """

    images: Ragged | None
    lifts: Ragged | None
    views: dict[View, Atoms]

    def __len__(self) -> int:
        return len(next(iter(self.views.values())))

    def take(self, chosen: Ints) -> Description:
        """Return a copy of the chosen sets."""
        images, lifts = (stack and stack.take(chosen) for stack in (self.images, self.lifts))
        return Description(images, lifts, {v: a.take(chosen) for v, a in self.views.items()})

    def lean(self, centre: Floats) -> Self:
        """Forget the large factors of many sets, where the images and mixers imply them."""
        if self.images is None or len(self) < _LEAST_LEAN:
            return self
        views = dict(self.views)
        for view, atoms in self.views.items():
            # Factors with patches, or of low rank, are much quicker to use than the images.
            plain = atoms.factors if atoms.mixers and type(atoms.factors) is Ragged else None
            if plain and 2 * len(plain.rows) > len(self.images.rows):
                implied = Implied(np.empty((len(plain.rows), 0)), plain.offsets, centre)
                views[view] = replace(atoms, factors=implied)
        return replace(self, views=views)

    def atoms(self, view: View) -> Atoms:
        """Return the sets in one view, with any factors that :meth:`lean` forgot."""
        atoms = self.views[view]
        if not isinstance(implied := atoms.factors, Implied):
            return atoms
        assert self.images is not None
        rows = np.zeros((len(implied.rows), len(implied.centre)))
        unmix(self.images[:].rows, implied.centre, atoms[:].mixing(), rows)
        return replace(atoms, factors=Ragged(rows, implied.offsets))

    def with_patches(self, n_jobs: int | None) -> Self:
        """Apply :meth:`Atoms.with_patches` in every view; joining drops the patches."""
        return replace(self, views={v: a.with_patches(n_jobs) for v, a in self.views.items()})

    def with_alpha(self, alpha: float) -> Self:
        """Return the same sets under another penalty."""
        return replace(self, views={v: a.with_alpha(alpha) for v, a in self.views.items()})
