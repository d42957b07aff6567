"""Hybrid Euclidean-and-Riemannian metric learning."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from fastsets._core.arrays import squared_distances
from fastsets._core.stacks import Bundle, Ragged
from fastsets._core.threads import thread_map
from fastsets.base import warn_unconverged
from fastsets.parameters import BOOLEAN, COUNT, NON_NEGATIVE, POSITIVE, draw_seed
from fastsets.sets.baselines._descriptions.gaussians import (
    Gaussians,
    gaussian_width,
    typical_spread,
)
from fastsets.sets.baselines._descriptions.logarithms import (
    Logarithms,
    covariance_logarithms,
    embedding_logarithms,
    logarithm_distances,
)
from fastsets.sets.baselines._descriptions.runs import describe_sets
from fastsets.sets.baselines._kernels.bregman import project_pairs
from fastsets.sets.baselines._safeguards.small_classes import promote_small
from fastsets.sets.baselines.base import NearestSetClassifier
from fastsets.solvers.discriminant import leading_eigenvectors
from fastsets.typing import Floats, Ints, Seed


@dataclass(frozen=True)
class _Statistics(Bundle):
    """Each set's mean, and the logarithms of its covariance and of its Gaussian's embedding."""

    means: Floats
    covariances: Logarithms
    embeddings: Logarithms


def _draw_pairs(labels: Ints, most: int, rng: np.random.Generator) -> Ints:
    """Return up to ``most`` pairs in random order; those within a class get up to half."""
    pairs = rng.permutation(np.column_stack(np.triu_indices(len(labels), 1)))
    same = labels[pairs[:, 0]] == labels[pairs[:, 1]]
    chosen = same & (np.cumsum(same) <= max(most // 2, most - np.count_nonzero(~same)))
    chosen |= ~same & (np.cumsum(~same) <= most - np.count_nonzero(chosen))
    return pairs[chosen]


class HERML(NearestSetClassifier):
    """Nearest training set under metrics learned jointly on three statistics of a set.

    Ours, not the paper's: ``unit_trace``, ``gamma=10``, ``drop_constant``, ``by_images`` and
    ``protect_small``. :meth:`as_published` gives the usual form, without them.

    The statistics are the mean, the log-covariance and the logarithm of the Gaussian's SPD
    embedding. With ``k_i`` a set's column of a Gaussian kernel on one of them, the distance is the
    average over the three of ``(k_i - k_j)' B (k_i - k_j)``. Bregman projections keep each ``B``
    near the identity in LogDet divergence, while pairs within a class fall under, and other pairs
    above, slack bounds (Huang, Wang, Shan and Chen, ACCV 2014). All defaults are our choice, as is
    the kernels' width, the mean training distance.

    Parameters
    ----------
    gamma : float, default=10.0
        Price of moving a bound.
    zeta : float, default=1.0
        The bounds start this many standard deviations below and above the mean distance; the
        lower one at no less than a twentieth of the mean.
    ridge : float, default=0.001
        Share of a covariance's trace that is added to its diagonal.
    unit_trace : bool, default=True
        Divide each covariance by its trace, which ignores a set's contrast.
    n_components : int, default=100
        With more training sets than this, each metric acts on its kernel's leading eigenvectors.
    max_pairs : int, default=2000
        With more pairs than this, a random sample of them is constrained.
    max_iter : int, default=500
        Most sweeps over the pairs.
    tol : float, default=0.01
        Sweeps end when one moves the dual variables by less than this share of their sum.
    drop_constant : bool, default=True
        Leave out frames of one value throughout, such as black ones.
    by_images : bool, default=True
        Label a still or very short query by its nearest training images.
    protect_small : bool, default=True
        Let a small class win when it holds the nearest training set.
    n_jobs : int, optional
        Number of threads; -1 uses every core.
    random_state : int, RandomState or None, default=0
        Seeds the choice and order of pairs.

    Attributes
    ----------
    n_iter_ : int
        Sweeps made.
    converged_ : bool
        Whether ``tol`` was reached.

    Examples
    --------
    >>> wide, tall = [[-2, 0], [2, 0], [0, 0.1]], [[0, -2], [0, 2], [0.1, 0]]
    >>> HERML().fit([wide, tall], ["wide", "tall"]).predict([[[0, -1], [0, 1.1]]]).tolist()
    ['tall']
    """

    _rules: ClassVar = {
        "gamma": POSITIVE,
        "zeta": NON_NEGATIVE,
        "ridge": POSITIVE,
        "unit_trace": BOOLEAN,
        "n_components": COUNT,
        "max_pairs": COUNT,
        "max_iter": COUNT,
        "tol": POSITIVE,
        "drop_constant": BOOLEAN,
        "by_images": BOOLEAN,
        "protect_small": BOOLEAN,
    }
    _published: ClassVar = {"unit_trace": False, "gamma": 1.0}

    def __init__(
        self,
        *,
        gamma: float = 10.0,
        zeta: float = 1.0,
        ridge: float = 1e-3,
        unit_trace: bool = True,
        n_components: int = 100,
        max_pairs: int = 2000,
        max_iter: int = 500,
        tol: float = 0.01,
        drop_constant: bool = True,
        by_images: bool = True,
        protect_small: bool = True,
        n_jobs: int | None = None,
        random_state: Seed = 0,
    ) -> None:
        self.gamma = gamma
        self.zeta = zeta
        self.ridge = ridge
        self.unit_trace = unit_trace
        self.n_components = n_components
        self.max_pairs = max_pairs
        self.max_iter = max_iter
        self.tol = tol
        self.drop_constant = drop_constant
        self.by_images = by_images
        self.protect_small = protect_small
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _statistics(self, sets: list[Floats]) -> tuple[Floats, list[Logarithms]]:
        """Return the means, and the logarithms of the covariances and of the embeddings."""

        def describe(run: Ragged) -> _Statistics:
            gaussians = Gaussians.of_sets(run, self.unit_, self.ridge, self.unit_trace)
            means = gaussians.means - self.origin_
            return _Statistics(
                means, covariance_logarithms(gaussians), embedding_logarithms(gaussians)
            )

        found = describe_sets(describe, sets, self.n_jobs)
        return found.means, [found.covariances, found.embeddings]

    def _learn_metrics(self, points: Floats, labels: Ints) -> Floats:
        """Return a metric for each view of ``points``, ``(n_sets, 3, m)``."""
        rng = np.random.default_rng(draw_seed(self.random_state))
        pairs = _draw_pairs(labels, self.max_pairs, rng)
        signs = np.where(labels[pairs[:, 0]] == labels[pairs[:, 1]], 1.0, -1.0)
        flat = points.reshape(len(points), -1)
        start = squared_distances(flat, flat)[np.triu_indices(len(flat), 1)]
        least = start.mean() / 20 + 1e-12
        bounds = np.maximum(start.mean() - signs * self.zeta * start.std(), least)
        metrics = np.array([np.eye(points.shape[2])] * points.shape[1])
        duals = np.zeros(len(pairs))
        self.n_iter_, self.converged_ = 0, False
        while self.n_iter_ < self.max_iter and not self.converged_:
            change = project_pairs(points, pairs, signs, float(self.gamma), metrics, bounds, duals)
            self.n_iter_, self.converged_ = self.n_iter_ + 1, bool(change <= self.tol * duals.sum())
        warn_unconverged(int(not self.converged_), 1)
        return metrics

    def _learn(self, sets: list[Floats], labels: Ints) -> None:
        self.unit_ = typical_spread(sets, self.n_jobs)
        self.origin_ = sets[0].mean(axis=0) / self.unit_
        self.means_, logarithms = self._statistics(sets)
        self.logarithms_ = [view.with_patches(self.n_jobs) for view in logarithms]
        squared = np.array(
            [squared_distances(self.means_, self.means_)]
            + [logarithm_distances(view, None, self.n_jobs) for view in self.logarithms_]
        )
        self.widths_ = np.array([gaussian_width(view) for view in squared])[:, None, None]
        kernels = np.exp(-squared / self.widths_)
        spectra = thread_map(
            lambda K: leading_eigenvectors(K, self.n_components), kernels, self.n_jobs
        )
        axes = np.array([vectors for _, vectors in spectra])
        axes /= np.sqrt(len(axes))
        metrics = self._learn_metrics(np.ascontiguousarray((kernels @ axes).swapaxes(0, 1)), labels)
        values, vectors = np.linalg.eigh(metrics)
        self.maps_ = axes @ (vectors * np.sqrt(np.maximum(values, 0.0))[:, None])
        self.embedding_ = np.hstack(kernels @ self.maps_)

    def _distances(self, sets: list[Floats]) -> Floats:
        means, logarithms = self._statistics(sets)
        squared = [squared_distances(means, self.means_)]
        for ours, theirs in zip(logarithms, self.logarithms_, strict=True):
            squared.append(logarithm_distances(ours, theirs, self.n_jobs))
        kernels = np.exp(np.array(squared) / -self.widths_)
        distances = squared_distances(np.hstack(kernels @ self.maps_), self.embedding_)
        if not self.protect_small:
            return distances
        sizes = np.bincount(self.labels_)[self.labels_]
        return -promote_small(-distances, sizes, kernels.sum(axis=0).argmax(axis=1))
