"""Discriminant analysis on the Riemannian manifold of Gaussians."""

from itertools import chain
from typing import ClassVar

import numpy as np

from fastsets.base import SetClassifier
from fastsets.kernels.runtime import thread_map
from fastsets.parameters import FRACTION, NON_NEGATIVE, POSITIVE, integer
from fastsets.sets.baselines.gaussians import (
    Gaussian,
    Logarithms,
    fit_gaussian,
    gaussian_width,
    typical_spread,
)
from fastsets.sets.baselines.patches import PATCH_RULES, linear_patches
from fastsets.sets.baselines.subspaces import pooled_axes
from fastsets.solvers.arrays import best_per_class, squared_distances, unit_rows
from fastsets.solvers.kernel_discriminant import kernel_discriminant
from fastsets.typing import Floats, Ints

# Smaller responsibilities are dropped, which keeps each covariance of low rank.
_LEAST_RESPONSIBILITY = 1e-6


def fit_mixture(
    points: Floats, patches: list[Ints], ridge: float, n_steps: int
) -> tuple[Floats, list[Gaussian]]:
    """Return mixing proportions and components, after at most ``n_steps`` of EM from patches."""
    weights = np.zeros((len(patches), len(points)))
    for row, members in zip(weights, patches, strict=True):
        row[members] = 1.0
    for step in range(n_steps + 1):
        weights = weights[weights.sum(axis=1) > 0.5]
        priors = weights.sum(axis=1) / weights.sum()
        components = [
            fit_gaussian(points[used], ridge, weights=row[used])
            for row, used in zip(weights, weights > _LEAST_RESPONSIBILITY, strict=True)
        ]
        if step == n_steps or len(components) == 1:
            break
        costs = np.array([each.mahalanobis(points) + each.log_determinant() for each in components])
        costs -= 2 * np.log(priors)[:, None]
        previous, weights = weights, np.exp((costs.min(axis=0) - costs) / 2)
        weights /= weights.sum(axis=0)
        if np.abs(weights - previous).max() < 1e-3:
            break
    return priors, components


class DARG(SetClassifier):
    """Kernel discriminant analysis of the components of each set's Gaussian mixture.

    After PCA, EM fits a mixture to each set, starting from its linear patches. Components are
    samples, weighted by their mixing proportions. The kernel adds Gaussian kernels of ``(m_i -
    m_j)' (inv C_i + inv C_j) (m_i - m_j)`` and of ``|log C_i - log C_j|^2``. The class with the
    largest cosine between a query's component and its own wins (Wang, Wang, Huang, Shan and Chen,
    CVPR 2015). All defaults are our choice, as are the kernels' width, the mean training distance,
    and the nearest component in place of the cosine when there are two classes.

    Parameters
    ----------
    energy : float, default=0.95
        Share of the training images' variance that PCA keeps.
    n_neighbors : int, default=12
        Neighbours of an image in the graph that gives geodesic distances.
    max_nonlinearity : float, default=1.3
        A patch is divided while its mean ratio of geodesic to straight distance exceeds this.
    min_patch_size : int, default=5
        Fewest images in a patch.
    n_em_steps : int, default=10
        Most EM steps; they end sooner when the responsibilities settle.
    ridge : float, default=0.001
        Share of a covariance's trace that is added to its diagonal.
    covariance_weight : float, default=1.0
        Weight of the log-Euclidean kernel; that of the Mahalanobis kernel is one.
    alpha : float, default=0.001
        The between-class scatter is set against ``K K + alpha I``.
    n_jobs : int, optional
        Number of threads; -1 uses every core.

    Examples
    --------
    >>> sets = [[[9, 1, 0], [8, 2, 0]], [[0, 1, 9], [0, 2, 8]]]
    >>> DARG().fit(sets, ["red", "blue"]).predict([[[7, 1, 1], [9, 0, 1]]]).tolist()
    ['red']
    """

    _rules: ClassVar = PATCH_RULES | {
        "energy": FRACTION,
        "ridge": POSITIVE,
        "covariance_weight": NON_NEGATIVE,
        "alpha": POSITIVE,
        "n_em_steps": integer(0),
    }

    def __init__(
        self,
        *,
        energy: float = 0.95,
        n_neighbors: int = 12,
        max_nonlinearity: float = 1.3,
        min_patch_size: int = 5,
        n_em_steps: int = 10,
        ridge: float = 1e-3,
        covariance_weight: float = 1.0,
        alpha: float = 1e-3,
        n_jobs: int | None = None,
    ) -> None:
        self.energy = energy
        self.n_neighbors = n_neighbors
        self.max_nonlinearity = max_nonlinearity
        self.min_patch_size = min_patch_size
        self.n_em_steps = n_em_steps
        self.ridge = ridge
        self.covariance_weight = covariance_weight
        self.alpha = alpha
        self.n_jobs = n_jobs

    def _mixture(self, images: Floats) -> tuple[Floats, list[Gaussian]]:
        points = (images - self.origin_) @ self.pca_axes_.T / self.unit_
        patches = linear_patches(
            points, self.n_neighbors, self.max_nonlinearity, self.min_patch_size
        )
        return fit_mixture(points, patches, self.ridge, self.n_em_steps)

    def _mixtures(self, sets: list[Floats]) -> tuple[Ints, Floats, list[Gaussian]]:
        """Return each set's number of components, then all their proportions and Gaussians."""
        priors, components = zip(*thread_map(self._mixture, sets, self.n_jobs), strict=True)
        return np.array([len(p) for p in priors]), np.concatenate(priors), list(chain(*components))

    def _squared_distances(self, components: list[Gaussian], logarithms: Logarithms) -> Floats:
        def mahalanobis(gaussians: list[Gaussian], others: list[Gaussian]) -> Floats:
            means = np.array([other.mean for other in others])
            return np.array([each.mahalanobis(means) for each in gaussians])

        ours = mahalanobis(components, self.components_)
        theirs = (
            ours if components is self.components_ else mahalanobis(self.components_, components)
        )
        between_means = np.maximum(ours + theirs.T, 0.0)
        return np.array(
            [between_means, logarithms.squared_distances(self.logarithms_, self.n_jobs)]
        )

    def _kernel(self, squared: Floats) -> Floats:
        of_means, of_covariances = np.exp(-squared / self.widths_)
        return of_means + self.covariance_weight * of_covariances

    def _fit(self, sets: list[Floats], codes: Ints) -> None:
        self.origin_, self.unit_ = sets[0].mean(axis=0), typical_spread(sets)
        self.pca_axes_ = pooled_axes(sets, self.energy)
        counts, priors, self.components_ = self._mixtures(sets)
        self.logarithms_ = Logarithms.of_covariances(self.components_)
        self.codes_ = np.repeat(codes, counts)
        squared = self._squared_distances(self.components_, self.logarithms_)
        self.widths_ = np.array([gaussian_width(view) for view in squared])[:, None, None]
        kernel = self._kernel(squared)
        self.map_ = kernel_discriminant(kernel, self.codes_, self.alpha, priors)
        self.embedding_ = self.map_(kernel)

    def _scores(self, sets: list[Floats]) -> Floats:
        counts, _, components = self._mixtures(sets)
        squared = self._squared_distances(components, Logarithms.of_covariances(components))
        mapped = self.map_(self._kernel(squared))
        if mapped.shape[1] == 1:
            # On a line every cosine is 1 or -1, and components on both sides would tie.
            closeness = -squared_distances(mapped, self.embedding_)
        else:
            closeness = unit_rows(mapped) @ unit_rows(self.embedding_).T
        scores = best_per_class(closeness, self.codes_)
        return np.maximum.reduceat(scores, np.cumsum(counts) - counts)
