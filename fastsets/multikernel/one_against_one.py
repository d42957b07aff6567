"""The one-against-one problems of a multi-class SVM, for samples sorted by class."""

import threading

import numpy as np

from fastsets._core.arrays import offsets_of
from fastsets._core.threads import chunks, thread_map
from fastsets.multikernel._kernels.smo import count_votes, expand_duals, solve_class_pairs
from fastsets.multikernel.matrices import row_chunks
from fastsets.typing import Bools, Floats, Ints
from fastsets.validation import readonly

_SAMPLES_PER_TASK = 1024
# Steps times samples in one compiled call: a fraction of a second, so that Ctrl-C is heard.
_WORK_PER_CALL = 10**8


class Effort:
    """Running totals of the solver's work, over any number of fits and threads."""

    def __init__(self) -> None:
        self.n_steps = self.n_problems = self.n_unconverged = 0
        self._lock = threading.Lock()

    def add(self, n_steps: int, converged: Bools) -> None:
        """Count one solve of all pairs."""
        with self._lock:
            self.n_steps += n_steps
            self.n_problems += len(converged)
            self.n_unconverged += int(np.count_nonzero(~converged))


class PairwiseSVM:
    """One C-SVM for each pair of classes; every solve starts from the last solution.

    ``duals[b, t]`` is the multiplier of sample ``t`` in the problem between its class and class
    ``b``. The first class of a pair is its positive one. ``weights`` are those of the classes.
    """

    def __init__(self, labels: Ints, weights: Floats | None = None) -> None:
        self.labels, sizes = labels, np.bincount(labels)
        self.weights = np.ones(len(sizes)) if weights is None else weights
        self.bounds = offsets_of(sizes)
        self.pairs = np.column_stack(np.triu_indices(len(sizes), 1))
        self.duals = np.zeros((len(sizes), len(labels)))
        self.intercepts = np.zeros(len(self.pairs))
        self.largest = int(np.sort(sizes)[-2:].sum())

    def solve(
        self,
        kernel: Floats,
        C: float,
        tol: float,
        max_iter: int,
        effort: Effort,
        n_jobs: int | None,
    ) -> None:
        """Solve all pairs on blocks of ``kernel``. ``C`` must not fall between calls."""
        converged = np.zeros(len(self.pairs), np.bool_)
        parts = chunks(len(self.pairs), _SAMPLES_PER_TASK // self.largest)
        burst = _WORK_PER_CALL // max(self.largest, 8 * _SAMPLES_PER_TASK)

        def advance(part: slice) -> int:
            return solve_class_pairs(
                kernel,
                self.bounds,
                self.pairs[part],
                float(C),
                self.weights,
                float(tol),
                min(burst, int(max_iter) - done),
                self.duals,
                self.intercepts[part],
                converged[part],
            )

        done = n_steps = 0
        while done < max_iter and not converged.all():
            n_steps += sum(thread_map(advance, parts, n_jobs))
            done += burst
        effort.add(n_steps, converged)

    def expand(self, rows: Floats) -> Floats:
        """Return the signed duals times kernel rows ``(n, n_train)``, as ``(n_pairs, n)``."""
        values = np.empty((len(self.pairs), len(rows)))
        expand_duals(self.duals, self.bounds, readonly(rows), values)
        return values

    def pair_values(self, rows: Floats) -> Floats:
        """Return the decision values ``(n_pairs, n)`` of kernel rows ``(n, n_train)``."""
        return self.expand(rows) + self.intercepts[:, None]

    def query_chunks(self, n: int) -> list[slice]:
        """Cut ``n`` queries into tasks whose kernel rows and decision values are both bounded."""
        n_classes, n_train = self.duals.shape
        return row_chunks(n, max(n_train, n_classes**2))

    def scores(self, values: Floats) -> Floats:
        """Turn decision values ``(n_pairs, n)`` into votes, with ties broken by summed margins."""
        votes, margins = np.zeros((2, len(self.duals), values.shape[1]))
        count_votes(values, self.pairs, votes, margins)
        if len(votes) == 2:
            return 0.5 * margins.T
        return (votes + margins / (3.0 * (np.abs(margins) + 1.0))).T
