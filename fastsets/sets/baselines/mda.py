"""Manifold discriminant analysis."""

from itertools import chain
from typing import ClassVar

import numpy as np

from fastsets.geometry.tiles import Stack
from fastsets.kernels.runtime import thread_map
from fastsets.parameters import COUNT, POSITIVE, one_of
from fastsets.sets.baselines.nearest import NearestSetClassifier
from fastsets.sets.baselines.patches import PATCH_RULES, linear_patches, match_patches
from fastsets.sets.baselines.subspaces import pooled_axes
from fastsets.solvers.arrays import squared_distances, unit_rows
from fastsets.solvers.discriminant import discriminant_directions
from fastsets.typing import Floats, Ints


def graph_scatters(patches: Stack, codes: Ints, n_rivals: int) -> tuple[Floats, Floats]:
    """Return the sums of ``(x - y)(x - y)'`` over the separation and the compactness graph.

    Both follow from the patches' sizes, means and scatters, so no graph of images is formed.
    """
    sizes = np.diff(patches.offsets)
    means = np.add.reduceat(patches.rows, patches.offsets[:-1]) / sizes[:, None]
    rivals = codes[:, None] != codes
    gaps = np.where(rivals, squared_distances(means, means), np.inf)
    joined = np.zeros_like(rivals)
    np.put_along_axis(joined, np.argsort(gaps, axis=1, kind="stable")[:, :n_rivals], True, axis=1)
    joined = (joined | joined.T) & rivals
    links = joined * np.outer(sizes, sizes)
    deviations = patches.rows - np.repeat(means, sizes, axis=0)

    def scatter(weights: Floats) -> Floats:
        weighted = np.sqrt(np.repeat(weights, sizes))[:, None] * deviations
        return weighted.T @ weighted

    between_means = means.T @ (links.sum(axis=1)[:, None] * means - links @ means)
    return scatter(joined @ sizes) + between_means, scatter(sizes)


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

    def _patches(self, images: Floats) -> list[Floats]:
        patches = linear_patches(
            images, self.n_neighbors, self.max_nonlinearity, self.min_patch_size
        )
        return [images[members] for members in patches]

    def _embed(self, patches: list[Floats]) -> Floats:
        means = np.array([patch.mean(axis=0) for patch in patches])
        mapped = (means - self.origin_) @ self.components_.T
        return unit_rows(mapped) if self.metric == "cosine" else mapped

    def _learn(self, sets: list[Floats], codes: Ints) -> None:
        divided = thread_map(self._patches, sets, self.n_jobs)
        self.origin_ = np.mean([patch.mean(axis=0) for patch in chain(*divided)], axis=0)
        axes = pooled_axes(sets, most=self.pca_dim)
        patches = Stack.pack([(patch - self.origin_) @ axes.T for patch in chain(*divided)])
        patch_codes = np.repeat(codes, [len(each) for each in divided])
        separation, compactness = graph_scatters(patches, patch_codes, self.n_rivals)
        _, directions = discriminant_directions(
            separation, compactness, self.n_components, self.ridge
        )
        self.components_ = directions.T @ axes
        self.gallery_ = Stack.pack([self._embed(each) for each in divided])

    def _distances(self, sets: list[Floats]) -> Floats:
        means = thread_map(lambda images: self._embed(self._patches(images)), sets, self.n_jobs)
        queries = Stack.pack(means)
        squared = squared_distances(queries.rows, self.gallery_.rows)
        distances = squared / 2 if self.metric == "cosine" else np.sqrt(squared)
        return match_patches(distances, queries.offsets, self.gallery_.offsets, self.matching)
