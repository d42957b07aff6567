"""The kernels that RMKL-RFE builds from feature vectors, and each feature's part in them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from fastsets._core.arrays import squared_lengths
from fastsets._core.threads import thread_map
from fastsets.multikernel._kernels.ensemble import cubic_kernel, gate_forms, gaussian_kernel
from fastsets.multikernel.matrices import row_chunks
from fastsets.multikernel.predictor import Predictor
from fastsets.multikernel.solver import EnsembleSolver
from fastsets.typing import Bools, Floats, Ints
from fastsets.validation import readonly


def column_statistics(X: Floats, tangent_start: int | None = None) -> tuple[Floats, Floats]:
    """Return the columns' means and deviations; a column that varies by rounding alone gets 1."""
    means, deviations = X.mean(axis=0), X.std(axis=0)
    noise = len(X) * np.finfo(float).eps * np.abs(means)
    if tangent_start is not None:
        # Tangent coordinates share one unit, so each carries the errors of the largest.
        noise[tangent_start:] += 1e-8 * deviations[tangent_start:].max()
    return means, np.where(deviations > noise, deviations, 1.0)


@dataclass(frozen=True)
class KernelBank:
    """Kernels against the training samples, on ``p`` standardised columns ``v``.

    They are ``v.v'``, ``exp(-|v - v'|^2 / p)``, ``(v.v' / p + 1)^3`` and, if the last
    ``n_tangent`` columns are tangent coordinates, the inner product of those at their own scale.
    Unless ``joint``, the first three leave the tangent coordinates out.
    """

    columns: Ints
    means: Floats
    deviations: Floats
    n_tangent: int
    train: Floats
    joint: bool = True

    @classmethod
    def fit(cls, X: Floats, tangent_start: int | None, joint: bool = True) -> Self:
        """Start from all columns; those from ``tangent_start`` on are tangent coordinates."""
        means, deviations = column_statistics(X, tangent_start)
        n_tangent = 0 if tangent_start is None else X.shape[1] - tangent_start
        train, joint = (X - means) / deviations, joint or not tangent_start
        return cls(np.arange(X.shape[1]), means, deviations, n_tangent, train, joint)

    @property
    def n_kernels(self) -> int:
        """Three, or four with tangent coordinates."""
        return 3 + (self.n_tangent > 0)

    @property
    def tangent(self) -> slice:
        """Where the tangent coordinates lie among the kept columns."""
        return slice(len(self.columns) - self.n_tangent, None)

    @property
    def n_plain(self) -> int:
        """How many of the columns, from the first, the first three kernels see."""
        return len(self.columns) if self.joint else self.tangent.start

    @property
    def fewest_columns(self) -> int:
        """How many columns it takes to give every kernel one."""
        return 1 if self.joint else 2

    @cached_property
    def _squares(self) -> Floats:
        return squared_lengths(self.train[:, : self.n_plain])

    @cached_property
    def _tangents(self) -> Floats:
        return self.train[:, self.tangent] * self.deviations[self.tangent]

    def keep(self, kept: Bools) -> KernelBank:
        """Return the bank of some of the columns."""
        return KernelBank(
            self.columns[kept],
            self.means[kept],
            self.deviations[kept],
            int(kept[self.tangent].sum()),
            self.train.compress(kept, axis=1),
            self.joint,
        )

    def _fill(self, V: Floats, out: Floats) -> None:
        plain, gamma = V[:, : self.n_plain], 1.0 / self.n_plain
        np.matmul(plain, self.train[:, : self.n_plain].T, out=out[0])
        gaussian_kernel(out[0], squared_lengths(plain), self._squares, gamma, out[1])
        cubic_kernel(out[0], gamma, out[2])
        if self.n_tangent:
            Z = V[:, self.tangent] * self.deviations[self.tangent]
            np.matmul(Z, self._tangents.T, out=out[3])

    def training_kernels(self, n_jobs: int | None, out: Floats | None = None) -> Floats:
        """Return the kernels among the training samples, ``(n_kernels, n_train, n_train)``."""
        n = len(self.train)
        kernels = np.empty((self.n_kernels, n, n)) if out is None else out
        thread_map(lambda r: self._fill(self.train[r], kernels[:, r]), row_chunks(n, n), n_jobs)
        return kernels

    def kernels(self, X: Floats) -> Floats:
        """Return the kernels of samples that have all the original columns."""
        kernels = np.empty((self.n_kernels, len(X), len(self.train)))
        self._fill((X.take(self.columns, axis=1) - self.means) / self.deviations, kernels)
        return readonly(kernels)

    def scores(self, predictor: Predictor, X: Floats, n_jobs: int | None) -> Floats:
        """Return the class scores of an ensemble that was fitted to this bank."""
        return predictor.scores(lambda rows: self.kernels(X[rows]), len(X), n_jobs)

    def deletion_costs(self, solver: EnsembleSolver) -> Floats:
        """Return how far the margin term of a fit moves when each column is deleted."""
        whole, kernels = solver.margin_term(solver.kernels), np.empty(solver.kernels.shape)
        costs = np.empty(len(self.columns))
        for column in range(len(costs)):
            without = replace(self, train=self.train * (np.arange(len(costs)) != column))
            without.training_kernels(solver.settings.n_jobs, out=kernels)
            costs[column] = abs(whole - solver.margin_term(readonly(kernels)))
        return costs

    def importances(self, solver: EnsembleSolver) -> Floats:
        """Return how fast the margin term of a fit changes as each column is faded out.

        The margin term is ``tr(B K B')`` for the SVM's kernel ``K``. A gate multiplies a column's
        part in every inner product and distance. This uses up the solver's dual products.
        """
        gamma, V = 1.0 / self.n_plain, self.train
        factors = np.array([solver.own_weights(), 2 * solver.mixed_weights()])

        def task(rows: slice) -> Floats:
            samples, form, tangent_form = (
                solver.support[rows],
                solver.own[rows],
                solver.shared[rows],
            )
            sums = gate_forms(solver.kernels, samples, factors, gamma, form, tangent_form)
            slopes = np.einsum("ij,ij->j", V[samples], form @ V)
            slopes -= gamma * np.einsum("i,ij,ij->j", sums, V, V)
            slopes[self.n_plain :] = 0.0
            if self.n_tangent:
                Z = self._tangents
                slopes[self.tangent] += np.einsum("ij,ij->j", Z[samples], tangent_form @ Z)
            return slopes

        parts = thread_map(task, row_chunks(*solver.own.shape), solver.settings.n_jobs)
        return np.abs(sum(parts, np.zeros(len(self.columns))))
