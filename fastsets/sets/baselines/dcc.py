"""Discriminant canonical correlations."""

from dataclasses import dataclass
from functools import partial, reduce
from operator import iadd
from typing import ClassVar

import numpy as np

from fastsets._core.arrays import best_per_class
from fastsets._core.linalg.blockwise import whiten_blocks
from fastsets._core.stacks import Bundle, Ragged, inner_products
from fastsets._core.threads import chunks, thread_map
from fastsets.parameters import BOOLEAN, COUNT, POSITIVE, draw_seed, integer
from fastsets.sets.baselines._descriptions.runs import block_axes, describe_sets, per_row
from fastsets.sets.baselines._descriptions.subspaces import correlation_sums, pooled_axes
from fastsets.sets.baselines._kernels.correlations import align_blocks
from fastsets.sets.baselines._safeguards.held_out import (
    held_out_margins,
    held_out_rows,
)
from fastsets.sets.baselines.base import ScoringBaseline
from fastsets.solvers.discriminant import discriminant_directions
from fastsets.typing import Floats, Ints, Seed

# Pairs are aligned in tiles of at most _BAND by _SPAN sets.
_BAND, _SPAN = 8, 128
# In a space under this many times their dimension, any two subspaces are much alike.
_ROOMY = 5


@dataclass(frozen=True)
class _Bases(Bundle):
    """Bases of subspaces, before and after a linear map."""

    original: Ragged
    mapped: Ragged


def _normalised(transform: Floats, bases: Ragged) -> _Bases:
    """Return bases of the same subspaces that are orthonormal after ``transform``."""
    rows, images, offsets = whiten_blocks(bases[:].rows, bases.rows @ transform, bases.offsets)
    return _Bases(Ragged(rows, offsets), Ragged(images, offsets))


def canonical_scatters(
    bases: list[Floats], labels: Ints, transform: Floats, n_jobs: int | None
) -> tuple[Floats, Floats]:
    """Sum ``E'E`` over pairs of different classes, and over pairs of one class.

    ``E`` holds the differences of a pair's canonical vectors under ``transform``. A direction that
    the larger subspace has over the smaller counts as a difference from zero.
    """
    # In the order of the classes, few tiles hold any pair of one class.
    order = np.argsort(labels, kind="stable")
    bases, labels = [bases[i] for i in order], labels[order]
    normalised = describe_sets(partial(_normalised, transform), bases, n_jobs)
    stack, mapped = normalised.original, normalised.mapped
    row_labels, offsets = per_row(labels, stack), stack.offsets
    class_sizes = np.bincount(labels)[row_labels, None]

    def halves(band: slice) -> Floats:
        """Return a band's part of ``H``, where ``H + H'`` sums all pairs and those of one class."""
        ours, here = mapped[band], slice(offsets[band.start], offsets[band.stop])
        rows = stack.rows[here]
        every, within = len(labels) / 2 * rows, class_sizes[here] / 2 * rows
        for first in range(band.start, len(labels), _SPAN):
            theirs = mapped[first : first + _SPAN]
            there = slice(offsets[first], offsets[first] + len(theirs.rows))
            turns = inner_products(ours, theirs)
            align_blocks(turns, ours.offsets, theirs.offsets, True)
            if first == band.start:
                turns[:, : len(rows)] /= 2  # These pairs occur in both orders.
            every -= turns @ stack.rows[there]
            near = np.searchsorted(row_labels[there], labels[band.stop - 1], side="right")
            same = row_labels[here, None] == row_labels[there][:near]
            within -= (same * turns[:, :near]) @ stack.rows[there][:near]
        return rows.T @ np.array([every - within, within])

    bands = chunks(len(labels), min(max(len(labels) // 10, 4), _BAND))
    between, within = reduce(iadd, thread_map(halves, bands, n_jobs))
    # Equal subspaces leave only rounding error, which must not make the second sum indefinite.
    rounding = 1e-13 * len(labels) * np.vdot(stack.rows, stack.rows) * np.eye(len(transform))
    return between + between.T, within + within.T + rounding


def _telling_dimension(bases: list[Floats], labels: Ints, most: int, n_jobs: int | None) -> int:
    """Return the number of leading axes with which most sets are nearest to one of their class."""
    rows = held_out_rows(labels)

    def merit(dimension: int) -> tuple[int, float]:
        cut = [basis[:dimension] for basis in bases]
        sums = correlation_sums(Ragged.pack([cut[i] for i in rows]), Ragged.pack(cut), n_jobs)
        margins = held_out_margins(-sums, rows, labels)
        return int(np.count_nonzero(margins > 1e-9)), round(margins.mean() / dimension, 9)

    return max(range(1, most + 1), key=merit)


class DCC(ScoringBaseline):
    """Most similar training set by canonical correlations under a learned linear map.

    Ours, not the paper's: ``drop_constant``, ``limit_rank``, ``by_images`` and ``lift``.
    :meth:`as_published` gives the usual form, without them.

    A set is the span of its leading uncentred principal axes, and similarity is the sum of the
    cosines of the principal angles after the map. Each round aligns all pairs of subspaces, then
    takes the map that best sets differences between classes against those within them (Kim,
    Kittler and Cipolla, TPAMI 2007). The only set of a class is split in two at random for this.
    All defaults are our choice, as is the ridge, without which the rounds degenerate.

    Parameters
    ----------
    subspace_dim : int, default=10
        Dimension of a set's subspace.
    n_components : int, default=100
        Dimension of the mapped space.
    pca_dim : int, default=150
        The map is learned within this many principal axes of the training images.
    ridge : float, default=0.1
        Added to the within-class scatter, as a share of its mean eigenvalue.
    n_rounds : int, default=3
        Number of rounds; 0 compares the subspaces without a map.
    drop_constant : bool, default=True
        Leave out frames of one value throughout, such as black ones.
    limit_rank : bool, default=True
        Keep a subspace within half the mapped space. In a space under five times
        ``subspace_dim``, take the dimension that best labels each training set by the others.
    by_images : bool, default=True
        Take a still query as one image. If a class has only still or very short training sets,
        label such queries by their nearest training images.
    lift : bool, default=True
        Centre data that has few features or lies far from the origin, and add a constant feature.
    n_jobs : int, optional
        Number of threads; -1 uses every core.
    random_state : int, RandomState or None, default=0
        Seeds the splitting of sets.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
        The learned map, PCA included; it has one more column for lifted data.

    Examples
    --------
    >>> sets = [[[9, 1, 0], [8, 2, 0]], [[0, 1, 9], [0, 2, 8]]]
    >>> DCC().fit(sets, ["red", "blue"]).predict([[[7, 1, 1], [9, 0, 1]]]).tolist()
    ['red']
    """

    _rules: ClassVar = {
        "subspace_dim": COUNT,
        "n_components": COUNT,
        "pca_dim": COUNT,
        "ridge": POSITIVE,
        "n_rounds": integer(0),
        "drop_constant": BOOLEAN,
        "limit_rank": BOOLEAN,
        "by_images": BOOLEAN,
        "lift": BOOLEAN,
    }

    def __init__(
        self,
        *,
        subspace_dim: int = 10,
        n_components: int = 100,
        pca_dim: int = 150,
        ridge: float = 0.1,
        n_rounds: int = 3,
        drop_constant: bool = True,
        limit_rank: bool = True,
        by_images: bool = True,
        lift: bool = True,
        n_jobs: int | None = None,
        random_state: Seed = 0,
    ) -> None:
        self.subspace_dim = subspace_dim
        self.n_components = n_components
        self.pca_dim = pca_dim
        self.ridge = ridge
        self.n_rounds = n_rounds
        self.drop_constant = drop_constant
        self.limit_rank = limit_rank
        self.by_images = by_images
        self.lift = lift
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _subspaces(self, sets: Ragged) -> Ragged:
        points = Ragged(sets.rows @ self.pca_axes_.T, sets.offsets)
        return block_axes(points, most=self.subspace_dim_, centre=False)[1]

    def _bases(self, sets: list[Floats]) -> list[Floats]:
        return describe_sets(self._subspaces, sets, self.n_jobs).blocks()

    def _mapped(self, bases: Ragged) -> Ragged:
        return _normalised(self.transform_, bases).mapped

    def _paired(
        self, sets: list[Floats], bases: list[Floats], labels: Ints
    ) -> tuple[list[Floats], Ints]:
        """Return bases and labels in which a class's only set is replaced by its two halves."""
        rng = np.random.default_rng(draw_seed(self.random_state))
        alone = np.bincount(labels)[labels] == 1
        halves = [half for i in np.flatnonzero(alone) for half in _halves(rng.permutation(sets[i]))]
        kept = [bases[i] for i in np.flatnonzero(~alone)]
        split = self._bases(halves) if halves else []
        return kept + split, np.r_[labels[~alone], np.repeat(labels[alone], 2)]

    def _learn(self, sets: list[Floats], labels: Ints) -> None:
        self.pca_axes_ = pooled_axes(sets, most=self.pca_dim, centre=False, n_jobs=self.n_jobs)
        width = len(self.pca_axes_)
        room = min(width, self.n_components)
        self.subspace_dim_ = min(self.subspace_dim, max(room // 2, 1) if self.limit_rank else room)
        bases = self._bases(sets)
        pairs = self._paired(sets, bases, labels)
        if self.limit_rank and room < _ROOMY * self.subspace_dim:
            self.subspace_dim_ = _telling_dimension(*pairs, self.subspace_dim_, self.n_jobs)
            bases = self._bases(sets)
            pairs = self._paired(sets, bases, labels)
        self.transform_ = np.eye(width)
        for _ in range(self.n_rounds):
            between, within = canonical_scatters(*pairs, self.transform_, self.n_jobs)
            _, self.transform_ = discriminant_directions(
                between, within, self.n_components, self.ridge
            )
        self.components_ = self.transform_.T @ self.pca_axes_
        self.gallery_ = describe_sets(self._mapped, bases, self.n_jobs)

    def _scores(self, sets: list[Floats]) -> Floats:
        if self.vote_ and not self.vote_.thin_classes.any():
            # A few images span a telling subspace; only the noise of a still clip misleads.
            return self._compare(self.vote_.stills_as_images(sets))
        return super()._scores(sets)

    def _compare(self, sets: list[Floats]) -> Floats:
        queries = describe_sets(lambda run: self._mapped(self._subspaces(run)), sets, self.n_jobs)
        return best_per_class(correlation_sums(queries, self.gallery_, self.n_jobs), self.labels_)


def _halves(images: Floats) -> tuple[Floats, Floats]:
    """Cut a set into equal parts, which share the middle image of an odd number."""
    size = (len(images) + 1) // 2
    return images[:size], images[-size:]
