"""Manifold discriminant analysis."""

from functools import partial, reduce
from itertools import chain
from typing import ClassVar

import numpy as np
from scipy.sparse import csr_array

from fastsets.geometry.tiles import Collection, Stack, pair_matrix
from fastsets.kernels.runtime import chunks, thread_map
from fastsets.parameters import COUNT, POSITIVE, one_of
from fastsets.sets.baselines.nearest import NearestSetClassifier
from fastsets.sets.baselines.patches import PATCH_RULES, linear_patches, match_patches
from fastsets.sets.baselines.subspaces import pooled_axes
from fastsets.solvers.arrays import squared_distances, unit_rows
from fastsets.solvers.discriminant import discriminant_directions
from fastsets.solvers.kmeans import group_sums
from fastsets.typing import Floats, Ints


def _rival_graph(means: Floats, codes: Ints, n_rivals: int, n_jobs: int | None) -> csr_array:
    """Join each patch, both ways, to its nearest patches of other classes."""
    count = min(n_rivals, len(means))

    def edges(run: slice) -> Ints:
        gaps = squared_distances(means[run], means)
        gaps[codes[run, None] == codes] = np.inf
        nearest = np.argpartition(gaps, count - 1, axis=1)[:, :count]
        rows, places = np.nonzero(codes[nearest] != codes[run, None])
        return np.array([run.start + rows, nearest[rows, places]])

    first, second = np.hstack(thread_map(edges, chunks(len(means), 2**17 // len(means)), n_jobs))
    graph = csr_array((np.ones(len(first)), (first, second)), shape=(len(means), len(means)))
    return graph.maximum(graph.T)


def graph_scatters(
    patches: Stack, codes: Ints, n_rivals: int, n_jobs: int | None = None
) -> tuple[Floats, Floats]:
    """Return the sums of ``(x - y)(x - y)'`` over the separation and the compactness graph.

    Both follow from the patches' sizes, means and scatters, so no graph of images is formed.
    """
    sizes = np.diff(patches.offsets)
    sums = group_sums(patches.rows, np.repeat(np.arange(len(sizes)), sizes), len(sizes))
    means = sums / sizes[:, None]
    joined = _rival_graph(means, codes, n_rivals, n_jobs)
    partners = joined @ sizes

    def scatters(run: slice) -> Floats:
        deviations = patches[run].rows - np.repeat(means[run], sizes[run], axis=0)
        roots = np.sqrt(np.repeat([partners[run], sizes[run]], sizes[run], axis=1))
        return np.array([rows.T @ rows for rows in roots[..., None] * deviations])

    runs = chunks(len(sizes), 2048 * len(sizes) // len(patches.rows))
    separation, compactness = reduce(np.add, thread_map(scatters, runs, n_jobs))
    return separation + sums.T @ (partners[:, None] * means - joined @ sums), compactness


def _tile(
    metric: str, matching: str, left: Collection, right: Collection, diagonal: bool
) -> Floats:
    squared = squared_distances(left[0].rows, right[0].rows)
    distances = squared / 2 if metric == "cosine" else np.sqrt(squared)
    return match_patches(distances, left[0].offsets, right[0].offsets, matching)


class MDA(NearestSetClassifier):
    """Nearest training set by the means of linear patches, in a learned discriminant space.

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
    }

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
        self.n_jobs = n_jobs

    def _divide(self, images: Floats) -> tuple[list[Ints], Floats]:
        """Return the members and the mean of each patch."""
        patches = linear_patches(
            images, self.n_neighbors, self.max_nonlinearity, self.min_patch_size
        )
        groups = np.empty(len(images), np.int64)
        for group, members in enumerate(patches):
            groups[members] = group
        return patches, group_sums(images, groups, len(patches)) / np.bincount(groups)[:, None]

    def _embed(self, means: Floats) -> Floats:
        mapped = (means - self.origin_) @ self.components_.T
        return unit_rows(mapped) if self.metric == "cosine" else mapped

    def _learn(self, sets: list[Floats], codes: Ints) -> None:
        divided, means = zip(*thread_map(self._divide, sets, self.n_jobs), strict=True)
        centres = Stack.pack(means, self.n_jobs)
        self.origin_ = centres.rows.mean(axis=0)
        axes = pooled_axes(sets, most=self.pca_dim, n_jobs=self.n_jobs)

        def project(index: int) -> Floats:
            return ((sets[index] - self.origin_) @ axes.T)[np.concatenate(divided[index])]

        points = Stack.pack(thread_map(project, range(len(sets)), self.n_jobs), self.n_jobs)
        patches = Stack(points.rows, np.cumsum([0, *map(len, chain(*divided))]))
        patch_codes = np.repeat(codes, np.diff(centres.offsets))
        separation, compactness = graph_scatters(patches, patch_codes, self.n_rivals, self.n_jobs)
        _, directions = discriminant_directions(
            separation, compactness, self.n_components, self.ridge
        )
        self.components_ = directions.T @ axes
        self.gallery_ = Stack(self._embed(centres.rows), centres.offsets)

    def _distances(self, sets: list[Floats]) -> Floats:
        means = thread_map(lambda images: self._embed(self._divide(images)[1]), sets, self.n_jobs)
        tile = partial(_tile, self.metric, self.matching)
        return pair_matrix(tile, (Stack.pack(means),), (self.gallery_,), n_jobs=self.n_jobs)
