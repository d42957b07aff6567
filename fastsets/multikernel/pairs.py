"""The one-against-one problems of a multi-class SVM, for samples sorted by class."""

from dataclasses import dataclass

import numpy as np

from fastsets.kernels.runtime import chunks, thread_map
from fastsets.kernels.smo import count_votes, solve_pairs
from fastsets.typing import Floats, Ints

_SAMPLES_PER_TASK = 1024
# Steps times samples in one kernel call: a fraction of a second.
_WORK_PER_CALL = 10**8


@dataclass
class Effort:
    """Running totals of the solver's work, over any number of fits."""

    n_steps: int = 0
    n_problems: int = 0
    n_unconverged: int = 0


class PairwiseSVM:
    """One C-SVM for each pair of classes; every solve starts from the last solution.

    ``duals[b, t]`` is the multiplier of sample ``t`` in the problem between its class and class
    ``b``. The first class of a pair is its positive one.
    """

    def __init__(self, codes: Ints) -> None:
        self.codes, sizes = codes, np.bincount(codes)
        self.bounds = np.concatenate([[0], np.cumsum(sizes)])
        self.pairs = np.column_stack(np.triu_indices(len(sizes), 1))
        self.duals = np.zeros((len(sizes), len(codes)))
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
            return solve_pairs(
                kernel,
                self.bounds,
                self.pairs[part],
                float(C),
                float(tol),
                min(burst, int(max_iter) - done),
                self.duals,
                self.intercepts[part],
                converged[part],
            )

        done = 0
        while done < max_iter and not converged.all():
            effort.n_steps += sum(thread_map(advance, parts, n_jobs))
            done += burst
        effort.n_problems += len(converged)
        effort.n_unconverged += len(converged) - int(converged.sum())

    def expand(self, rows: Floats) -> Floats:
        """Return the signed duals times kernel rows ``(n, n_train)``, as ``(n_pairs, n)``."""
        n_classes = len(self.duals)
        halves = np.empty((n_classes, n_classes, len(rows)))
        for label in range(n_classes):
            members = slice(self.bounds[label], self.bounds[label + 1])
            np.matmul(self.duals[:, members], rows[:, members].T, out=halves[label])
        first, second = self.pairs.T
        return halves[first, second] - halves[second, first]

    def scores(self, values: Floats) -> Floats:
        """Turn decision values ``(n_pairs, n)`` into votes, with ties broken by summed margins."""
        votes, margins = np.zeros((2, len(self.duals), values.shape[1]))
        count_votes(values, self.pairs, votes, margins)
        if len(votes) == 2:
            return 0.5 * margins.T
        return (votes + margins / (3.0 * (np.abs(margins) + 1.0))).T
