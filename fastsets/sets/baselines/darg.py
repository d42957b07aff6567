"""Discriminant analysis on the Riemannian manifold of Gaussians."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from fastsets._core.arrays import best_per_class, squared_distances, unit_rows
from fastsets._core.stacks import Bundle, Ragged
from fastsets.parameters import BOOLEAN, FRACTION, NON_NEGATIVE, POSITIVE, integer
from fastsets.sets.baselines._descriptions.gaussians import gaussian_width, typical_spread
from fastsets.sets.baselines._descriptions.linear_patches import PATCH_RULES, linear_patches
from fastsets.sets.baselines._descriptions.logarithms import (
    Logarithms,
    covariance_logarithms,
    logarithm_distances,
)
from fastsets.sets.baselines._descriptions.mixtures import (
    Precisions,
    fit_mixtures,
    mahalanobis_sums,
    precisions,
)
from fastsets.sets.baselines._descriptions.runs import describe_sets, per_row
from fastsets.sets.baselines._descriptions.subspaces import pooled_axes
from fastsets.sets.baselines._safeguards.small_classes import promote_small
from fastsets.sets.baselines.base import ScoringBaseline
from fastsets.solvers.kernel_discriminant import kernel_discriminant
from fastsets.typing import Floats, Ints


@dataclass(frozen=True)
class _Mixtures(Bundle):
    """Each set's mixing proportions, and the precisions and logarithms of all components."""

    priors: Ragged
    precisions: Precisions
    logarithms: Logarithms


class DARG(ScoringBaseline):
    """Kernel discriminant analysis of the components of each set's Gaussian mixture.

    Ours, not the paper's: ``drop_constant``, ``by_images`` and ``protect_small``.
    :meth:`as_published` gives the usual form, without them.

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
    drop_constant : bool, default=True
        Leave out frames of one value throughout, such as black ones.
    by_images : bool, default=True
        Label a still or very short query by its nearest training images.
    protect_small : bool, default=True
        Let a small class win when it holds the nearest training set.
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
        "drop_constant": BOOLEAN,
        "by_images": BOOLEAN,
        "protect_small": BOOLEAN,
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
        drop_constant: bool = True,
        by_images: bool = True,
        protect_small: bool = True,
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
        self.drop_constant = drop_constant
        self.by_images = by_images
        self.protect_small = protect_small
        self.n_jobs = n_jobs

    def _mixtures(self, sets: list[Floats]) -> _Mixtures:
        def describe(run: Ragged) -> _Mixtures:
            points = Ragged((run.rows - self.origin_) @ self.pca_axes_.T / self.unit_, run.offsets)
            patches = linear_patches(
                points, self.n_neighbors, self.max_nonlinearity, self.min_patch_size
            )
            priors, components = fit_mixtures(*patches, self.ridge, self.n_em_steps)
            return _Mixtures(priors, precisions(components), covariance_logarithms(components))

        return describe_sets(describe, sets, self.n_jobs)

    def _kernel(self, of_means: Floats, of_covariances: Floats) -> Floats:
        first, second = self.widths_
        return np.exp(of_means / -first) + self.covariance_weight * np.exp(of_covariances / -second)

    def _learn(self, sets: list[Floats], labels: Ints) -> None:
        self.origin_, self.unit_ = sets[0].mean(axis=0), typical_spread(sets, self.n_jobs)
        self.pca_axes_ = pooled_axes(sets, self.energy, n_jobs=self.n_jobs)
        mixtures = self._mixtures(sets)
        priors, self.precisions_ = mixtures.priors, mixtures.precisions
        self.logarithms_ = mixtures.logarithms.with_patches(self.n_jobs)
        self.component_labels_ = per_row(labels, priors)
        squared = [
            mahalanobis_sums(self.precisions_, None, self.n_jobs),
            logarithm_distances(self.logarithms_, None, self.n_jobs),
        ]
        self.widths_ = [gaussian_width(view) for view in squared]
        kernel = self._kernel(*squared)
        self.map_ = kernel_discriminant(kernel, self.component_labels_, self.alpha, priors.rows)
        self.embedding_ = self._embed(kernel)

    def _embed(self, kernel: Floats) -> Floats:
        mapped = self.map_(kernel)
        return mapped if mapped.shape[1] == 1 else unit_rows(mapped)

    def _compare(self, sets: list[Floats]) -> Floats:
        queries = self._mixtures(sets)
        of_means = mahalanobis_sums(queries.precisions, self.precisions_, self.n_jobs)
        of_covariances = logarithm_distances(queries.logarithms, self.logarithms_, self.n_jobs)
        kernel = self._kernel(of_means, of_covariances)
        mapped = self._embed(kernel)
        if mapped.shape[1] == 1:
            # On a line every cosine is 1 or -1, and components on both sides would tie.
            closeness = -squared_distances(mapped, self.embedding_)
        else:
            closeness = mapped @ self.embedding_.T
        scores, unlearned = (
            np.maximum.reduceat(
                best_per_class(pairs, self.component_labels_), queries.priors.offsets[:-1]
            )
            for pairs in (closeness, kernel)
        )
        if not self.protect_small:
            return scores
        return promote_small(scores, np.bincount(self.labels_), unlearned.argmax(axis=1))
