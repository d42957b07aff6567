"""Manifold discriminant analysis."""

from dataclasses import dataclass
from functools import partial, reduce
from operator import iadd
from typing import ClassVar

import numpy as np
from scipy.sparse import csr_array

from fastsets._core.arrays import squared_distances, unit_rows
from fastsets._core.neighbors import nearest_columns
from fastsets._core.stacks import Bundle, Ragged
from fastsets._core.threads import chunks, thread_map
from fastsets._core.tiles import pair_matrix
from fastsets.parameters import BOOLEAN, COUNT, POSITIVE, one_of
from fastsets.sets.baselines._descriptions.linear_patches import (
    PATCH_RULES,
    linear_patches,
    match_patches,
)
from fastsets.sets.baselines._descriptions.runs import block_means, describe_sets, per_row
from fastsets.sets.baselines._descriptions.subspaces import pooled_axes
from fastsets.sets.baselines._safeguards.few_features import FEW_FEATURES
from fastsets.sets.baselines._safeguards.lift import Lift
from fastsets.sets.baselines.base import NearestSetClassifier
from fastsets.solvers.discriminant import discriminant_directions
from fastsets.typing import Floats, Ints


@dataclass(frozen=True)
class _Projected(Bundle):
    """Patches after PCA: a block of points for each patch, and one of their means for each set."""

    patches: Ragged
    means: Ragged


def _rival_graph(means: Floats, labels: Ints, n_rivals: int, n_jobs: int | None) -> csr_array:
    """Join each patch, both ways, to its nearest patches of other classes."""
    count = min(n_rivals, len(means))

    def edges(run: slice) -> Ints:
        gaps = squared_distances(means[run], means)
        gaps[labels[run, None] == labels] = np.inf
        nearest = nearest_columns(gaps, int(count))
        rows, places = np.nonzero(nearest >= 0)
        return np.array([run.start + rows, nearest[rows, places]])

    first, second = np.hstack(thread_map(edges, chunks(len(means), 128), n_jobs))
    graph = csr_array((np.ones(len(first)), (first, second)), shape=(len(means), len(means)))
    return graph.maximum(graph.T)


def graph_scatters(
    patches: Ragged, means: Floats, labels: Ints, n_rivals: int, n_jobs: int | None = None
) -> tuple[Floats, Floats]:
    """Return the sums of ``(x - y)(x - y)'`` over the separation and the compactness graph.

    Both follow from the patches' sizes, means and scatters, so no graph of images is formed.
    """
    sizes = patches.lengths
    sums = sizes[:, None] * means
    joined = _rival_graph(means, labels, n_rivals, n_jobs)
    partners = joined @ sizes

    def scatters(run: slice) -> Floats:
        part = patches[run]
        deviations = part.rows - per_row(means[run], part)
        scaled = (np.sqrt(per_row(n[run], part))[:, None] * deviations for n in (partners, sizes))
        separation, compactness = (rows.T @ rows for rows in scaled)
        separation += sums[run].T @ (partners[run, None] * means[run] - joined[run] @ sums)
        return np.array([separation, compactness])

    runs = chunks(len(sizes), 1024 * len(sizes) // len(patches.rows))
    separation, compactness = reduce(iadd, thread_map(scatters, runs, n_jobs))
    return separation, compactness


def _tile(metric: str, matching: str, left: Ragged, right: Ragged, diagonal: bool) -> Floats:
    squared = squared_distances(left.rows, right.rows)
    distances = squared / 2 if metric == "cosine" else np.sqrt(squared)
    return match_patches(distances, left.offsets, right.offsets, matching)


class MDA(NearestSetClassifier):
    """Nearest training set by the means of linear patches, in a learned discriminant space.

    Ours, not the paper's: ``metric="cosine"``, ``matching="mean"``, ``drop_constant`` and ``lift``.
    :meth:`as_published` gives the usual form, without them.

    Sets are divided as in :class:`MMD`. A linear map draws the images of each patch together and
    pushes apart the images of nearby patches of different classes (Wang and Chen, CVPR 2009).
    All defaults are our choice; ``metric="euclidean", matching="closest"`` is the paper's rule.

    Parameters
    ----------
    n_neighbors : int, default=12
        Neighbours of an image in the graph that gives geodesic distances.
    max_nonlinearity : float, default=1.1
        A patch is divided while its mean ratio of geodesic to straight distance exceeds this.
    min_patch_size : int, default=5
        Fewest images in a patch.
    n_rivals : int, default=5
        Nearest patches of other classes from which each patch is pushed.
    n_components : int, default=30
        Dimension of the learned space.
    pca_dim : int, default=150
        The map is learned within this many principal axes of the training images.
    ridge : float, default=0.01
        Added to the compactness scatter, as a share of its mean eigenvalue.
    metric : {"cosine", "euclidean"}, default="cosine"
        Distance of two mapped means: ``1 - cos`` of their angle at the centre of the training
        patches, or the straight one.
    matching : {"mean", "closest"}, default="mean"
        The distance of two sets is the mean over the query's patches of the distance to the
        nearest patch, or that of the closest pair of patches alone, as in the paper.
    drop_constant : bool, default=True
        Leave out frames of one value throughout, such as black ones.
    lift : bool, default=True
        With few features, add a constant one to the mapped means, so that cosines see length.
    n_jobs : int, optional
        Number of threads; -1 uses every core.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
        The learned map, PCA included.

    Examples
    --------
    >>> sets = [[[9, 1, 0], [8, 2, 0]], [[0, 1, 9], [0, 2, 8]]]
    >>> MDA().fit(sets, ["red", "blue"]).predict([[[7, 1, 1], [9, 0, 1]]]).tolist()
    ['red']
    """

    _rules: ClassVar = PATCH_RULES | {
        "n_rivals": COUNT,
        "n_components": COUNT,
        "pca_dim": COUNT,
        "ridge": POSITIVE,
        "metric": one_of("cosine", "euclidean"),
        "matching": one_of("mean", "closest"),
        "drop_constant": BOOLEAN,
        "lift": BOOLEAN,
    }
    _published: ClassVar = {"metric": "euclidean", "matching": "closest"}

    def __init__(
        self,
        *,
        n_neighbors: int = 12,
        max_nonlinearity: float = 1.1,
        min_patch_size: int = 5,
        n_rivals: int = 5,
        n_components: int = 30,
        pca_dim: int = 150,
        ridge: float = 0.01,
        metric: str = "cosine",
        matching: str = "mean",
        drop_constant: bool = True,
        lift: bool = True,
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.max_nonlinearity = max_nonlinearity
        self.min_patch_size = min_patch_size
        self.n_rivals = n_rivals
        self.n_components = n_components
        self.pca_dim = pca_dim
        self.ridge = ridge
        self.metric = metric
        self.matching = matching
        self.drop_constant = drop_constant
        self.lift = lift
        self.n_jobs = n_jobs

    def _lifts_images(self) -> bool:
        return False  # The learned map ignores the origin, so only the mapped means are lifted.

    def _divide(self, sets: Ragged) -> tuple[Ragged, Ints]:
        return linear_patches(sets, self.n_neighbors, self.max_nonlinearity, self.min_patch_size)

    def _embed(self, mapped: Floats) -> Floats:
        if self.metric == "euclidean":
            return mapped
        return unit_rows(self.mapped_lift_([mapped])[0] if self.mapped_lift_ else mapped)

    def _learn(self, sets: list[Floats], labels: Ints) -> None:
        axes = pooled_axes(sets, most=self.pca_dim, n_jobs=self.n_jobs)
        anchor = sets[0].mean(axis=0)  # Any point among the data protects precision.

        def project(run: Ragged) -> _Projected:
            patches, firsts = self._divide(run)
            points = Ragged((patches.rows - anchor) @ axes.T, patches.offsets)
            return _Projected(points, Ragged(block_means(points), firsts))

        projected = describe_sets(project, sets, self.n_jobs)
        patches, means = projected.patches, projected.means
        scatters = graph_scatters(
            patches, means.rows, per_row(labels, means), self.n_rivals, self.n_jobs
        )
        _, directions = discriminant_directions(*scatters, self.n_components, self.ridge)
        centre = means.rows.mean(axis=0)
        self.origin_, self.components_ = anchor + centre @ axes, directions.T @ axes
        mapped = (means.rows - centre) @ directions
        few = self.lift and len(axes) <= FEW_FEATURES
        self.mapped_lift_ = Lift.if_needed([mapped]) if few else None
        self.gallery_ = Ragged(self._embed(mapped), means.offsets)

    def _describe(self, sets: Ragged) -> Ragged:
        patches, firsts = self._divide(sets)
        mapped = (block_means(patches) - self.origin_) @ self.components_.T
        return Ragged(self._embed(mapped), firsts)

    def _distances(self, sets: list[Floats]) -> Floats:
        queries = describe_sets(self._describe, sets, self.n_jobs)
        tile = partial(_tile, self.metric, self.matching)
        return pair_matrix(tile, queries, self.gallery_, n_jobs=self.n_jobs)
