"""Fitting the shared-parameter ensemble to a stack of kernels, for samples sorted by class.

With weights ``w`` fixed and ``K_w = sum_i w_i K_i``, the problem is an ordinary SVM on
``mu K_w K_w + sum_i w_i^2 K_i``. Its solves alternate with updates of ``w``.
"""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, field

import numpy as np

from fastsets._core.linalg.gram import gram_matrix
from fastsets._core.threads import even_chunks, thread_map
from fastsets.multikernel._kernels.ensemble import alignments, dual_products
from fastsets.multikernel.matrices import mix, row_chunks
from fastsets.multikernel.one_against_one import Effort, PairwiseSVM
from fastsets.multikernel.predictor import Predictor
from fastsets.solvers.small_classes import class_weights
from fastsets.typing import Floats, Ints
from fastsets.validation import readonly

_WEIGHT_TOL = 5e-3
# Working sets pay from this many samples, in all and for each pair of classes.
_MANY_SAMPLES, _MANY_PER_PAIR = 1000, 16
# Samples with a smaller margin than this are likely to become support vectors.
_NEAR_MARGIN = 1.1
# Up to this share of the samples, a working set's rows and kernel fit in one work matrix.
_LARGEST_SHARE = 0.6
_SUPPORT_PER_TASK = 256
_NO_MATRIX = np.empty((0, 0))


@dataclass
class EnsembleSettings:
    """The solver's parameters, as :class:`KernelRFE` describes them, and its tally."""

    sharing: float | str = 1.0
    evenness: float = 4.0
    max_solves: int = 10
    tol: float = 1e-3
    max_iter: int = 1_000_000
    n_jobs: int | None = None
    protect_small: bool = True
    joint: bool = True
    effort: Effort = field(default_factory=Effort)


class EnsembleSolver:
    """Weights and duals that carry over from one fit to the next, with the work space.

    After a fit, ``own`` and ``shared`` hold the rows ``support`` of ``B'B`` and of
    ``sqrt(mu) B'B K_w``, where ``B`` stacks the pairs' signed duals. All other rows are zero.
    """

    def __init__(self, labels: Ints, n_kernels: int, settings: EnsembleSettings) -> None:
        self.settings = settings
        self.svm = PairwiseSVM(labels, class_weights(labels, settings.protect_small))
        self.weights = np.full(n_kernels, 1.0 / n_kernels)
        self.mu = 1.0 if isinstance(settings.sharing, str) else settings.sharing / len(labels)
        self._work = np.empty((3, len(labels), len(labels)))
        self._unshared, self._mixed, self._effective = self._work

    def use(self, kernels: Floats, normalize: bool = True) -> None:
        """Take raw kernels; ``normalize`` treats each as centred, with a mean diagonal of 1."""
        self.kernels = readonly(kernels)
        n_kernels, n, _ = kernels.shape
        self.gains, self._means = np.ones(n_kernels), np.zeros((n_kernels, n))
        if normalize:
            self._means = self._in_parts(lambda rows: np.einsum("kst->ks", kernels[:, rows])) / n
            diagonals = np.einsum("kii->k", kernels) / n
            spreads = diagonals - self._means.mean(axis=1)
            # A constant kernel says nothing, and its rounding errors must not be magnified.
            self.gains = 1.0 / np.where(spreads > 1e-14 * np.abs(diagonals), spreads, np.inf)

    def _in_parts(self, columns: Callable[[slice], Floats]) -> Floats:
        """Join the ``columns`` that belong to each slice of the training samples."""
        return np.hstack(thread_map(columns, row_chunks(*self._mixed.shape), self.settings.n_jobs))

    def fit(self, C: float) -> None:
        """Alternate until the weights settle, always ending on a solve."""
        settings = self.settings
        if not settings.evenness:
            self._descend(C)
            return
        for self.n_solves in range(1, settings.max_solves + 1):
            self._solve(C)
            weights = self._next_weights(*self._alignments())
            weights /= weights.sum()
            settled = np.abs(weights - self.weights).max() < _WEIGHT_TOL
            if settled or self.n_solves == self.settings.max_solves:
                return
            self.weights = weights

    def _descend(self, C: float) -> None:
        """Minimise ``J(w)`` itself by exponentiated gradient, adapting the step to its success."""
        # A weight near zero would never recover, so every fit starts from even ones.
        self.weights = np.full(len(self.weights), 1.0 / len(self.weights))
        pace, best, least = 1.0, self.weights, np.inf
        most = self.settings.max_solves
        for self.n_solves in range(1, most + 1):
            self._solve(C)
            slopes = self._relative_slopes(*self._alignments())
            if improved := self.weights is best or self.objective < least:
                best, least, exponents = self.weights, self.objective, slopes - slopes.max()
            pace *= 2.0 if improved else 0.25
            weights = best * np.exp(pace * exponents) + 1e-300
            weights /= weights.sum()
            # The last solve is kept for going back to the best weights.
            done = np.abs(weights - best).max() < _WEIGHT_TOL or self.n_solves + 1 >= most
            if done and improved:
                return
            self.weights = best if done else weights

    def own_weights(self) -> Floats:
        """Return each raw kernel's factor in the part of the SVM's kernel that is not shared."""
        return self.weights**2 * self.gains

    def mixed_weights(self) -> Floats:
        """Return each raw kernel's factor in ``sqrt(mu) K_w``, whose square is the shared part."""
        return np.sqrt(self.mu) * self.weights * self.gains

    def _factors(self) -> Floats:
        return np.array([self.own_weights(), self.mixed_weights()][: 2 if self.mu else 1])

    def _solve(self, C: float) -> None:
        """Solve the SVM for the current weights."""
        n, n_jobs, factors = len(self._mixed), self.settings.n_jobs, self._factors()
        # Signed duals sum to zero, so centring the unshared part would only move the intercepts.
        means = factors[-1] @ self._means
        mix(self.kernels, factors, self._work[: len(factors)], n_jobs, means - 0.5 * means.mean())
        if not self.mu:
            self._run(self.svm, self._unshared, C)
            return
        few = n < max(_MANY_SAMPLES, _MANY_PER_PAIR * len(self.svm.pairs))
        if few or not self._solve_working_sets(C):
            gram_matrix(self._mixed, n_jobs, out=self._effective, plus=self._unshared)
            self._run(self.svm, self._effective, C)

    def _run(self, svm: PairwiseSVM, kernel: Floats, C: float) -> None:
        settings = self.settings
        svm.solve(kernel, C, settings.tol, settings.max_iter, settings.effort, settings.n_jobs)

    def _margins(self) -> Floats:
        """Return each training sample's least margin among the pairs that it belongs to."""
        svm = self.svm
        shared = self._in_parts(lambda rows: svm.expand(self._mixed[rows]))

        def least(rows: slice) -> Floats:
            values = svm.pair_values(self._unshared[rows]) + np.dot(shared, self._mixed[rows].T)
            positive, negative = svm.pairs.T[:, :, None] == svm.labels[rows]
            return np.where(positive, values, np.where(negative, -values, np.inf)).min(axis=0)

        return self._in_parts(least)

    def _kernel_among(self, members: Ints) -> Floats:
        """Return a block of the SVM's kernel, in the memory that the whole would take."""
        m, n, n_jobs = len(members), len(self._mixed), self.settings.n_jobs
        buffer = self._effective.reshape(-1)
        rows, kernel = buffer[: m * n].reshape(m, n), buffer[m * n : m * (n + m)].reshape(m, m)

        def gather(part: slice) -> None:
            self._mixed.take(members[part], axis=0, out=rows[part], mode="clip")

        def add_unshared(part: slice) -> None:
            kernel[part] += self._unshared[members[part]].take(members, axis=1)

        thread_map(gather, row_chunks(m, n), n_jobs)
        gram_matrix(rows, n_jobs, out=kernel)
        thread_map(add_unshared, row_chunks(m, n), n_jobs)
        return kernel

    def _solve_working_sets(self, C: float) -> bool:
        """Solve on the samples near a margin, adding others until none is left inside one.

        Only their block of the matrix square is formed, which is the cubic cost of a solve.
        Returns False, with feasible duals, if too many samples take part.
        """
        svm, n = self.svm, len(self._mixed)
        trial = not svm.duals.any()
        active = np.arange(n) % 4 == 0 if trial else self._margins() < _NEAR_MARGIN
        while True:
            active |= svm.duals.any(axis=0)
            active[svm.bounds[:-1]] = True
            members = np.flatnonzero(active)
            if len(members) > _LARGEST_SHARE * n:
                return False
            subset = PairwiseSVM(svm.labels[members], svm.weights)
            subset.duals[...] = svm.duals[:, members]
            self._run(subset, self._kernel_among(members), C)
            svm.duals[:, members], svm.intercepts = subset.duals, subset.intercepts
            margins = self._margins()
            if np.all(active | (margins >= 1.0 - self.settings.tol)):
                return True
            # Only the first guess, every fourth sample, is dropped. Then sets grow, so this ends.
            active, trial = (margins < _NEAR_MARGIN) | (active & (not trial)), False

    def _alignments(self) -> Floats:
        """Return ``<K_i, B'B>`` and ``<K_i, mu B'B K_w>`` for the normalised kernels."""
        duals, bounds = self.svm.duals, self.svm.bounds
        self.support = support = np.flatnonzero(duals.any(axis=0))
        self.own, self.shared = self._unshared[: len(support)], self._effective[: len(support)]
        mixed = self._mixed if self.mu else _NO_MATRIX

        def task(rows: slice) -> Floats:
            own, shared = self.own[rows], self.shared[rows]
            dual_products(duals, bounds, support[rows], mixed, own, shared)
            return alignments(self.kernels, support[rows], own, shared)

        # Tasks that share a class each recompute its pairs' products, so keep them few.
        parts = even_chunks(len(support), _SUPPORT_PER_TASK, split=self.own.size > 2**17)
        totals = sum(thread_map(task, parts, self.settings.n_jobs), np.zeros((2, len(self.gains))))
        return totals * self.gains * [[1.0], [np.sqrt(self.mu)]]

    def _relative_slopes(self, own: Floats, shared: Floats) -> Floats:
        """Set ``objective`` to ``J``, and return the gradient of ``-log J`` in the weights."""
        slopes = shared + self.weights * own
        margin_term = 0.5 * float(self.weights @ slopes)
        self.objective = float(self.svm.duals.sum()) - margin_term
        # The optimum is at least its margin term; a solve cut short may report less.
        return slopes / max(self.objective, margin_term, 1e-300)

    def _next_weights(self, own: Floats, shared: Floats) -> Floats:
        """Take a step on ``log J(w) + evenness KL(w, uniform)``, up to normalisation."""
        exponents = self._relative_slopes(own, shared) / (2.0 * self.settings.evenness)
        return np.sqrt(self.weights) * np.exp(exponents - exponents.max()) + 1e-300

    def margin_term(self, kernels: Floats) -> float:
        """Return ``tr(B K B')`` for other raw kernels, with the duals, weights and gains fixed."""
        sums = mix(kernels, self._factors(), np.empty((len(self._factors()), *kernels.shape[1:])))
        total = float(np.vdot(self.own, sums[0][self.support]))
        if self.mu:
            # Signed duals sum to zero, which centres one side of the kernel.
            shared = self.svm.expand(sums[1])
            total += float(np.sum((shared - shared.mean(axis=1, keepdims=True)) ** 2))
        return total

    def predictor(self) -> Predictor:
        """Return the current solution, apart from the work space."""
        svm, factors = copy(self.svm), self._factors()
        svm.duals, svm.intercepts = svm.duals.copy(), svm.intercepts.copy()
        shared, expanded = None, 4 * len(svm.pairs) <= len(self._mixed)
        if self.mu:
            shared = svm.expand(self._mixed) if expanded else self._mixed.copy()
            shift = shared @ (factors[1] @ self._means)
            svm.intercepts -= shift if expanded else svm.expand(shift[None])[:, 0]
        return Predictor(svm, factors, shared, expanded)
