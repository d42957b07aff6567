"""Training samples as dictionaries: what SRC and Volterra-SRC share."""

from collections.abc import Callable
from typing import Any

import numpy as np

from fastsets.base import warn_unconverged
from fastsets.kernels.residuals import class_residuals
from fastsets.kernels.runtime import chunks, thread_map
from fastsets.solvers.encoding import encode
from fastsets.solvers.gram import gram_matrix
from fastsets.typing import Floats, Ints
from fastsets.validation import readonly

# Larger Gram matrices are not kept, but made again for each batch of queries.
_MOST_KEPT_BYTES = 2**30
_VALUES_PER_BATCH = 2**22
_QUERIES_PER_TASK = 128


class Gallery:
    """One dictionary for each part of the samples, with its atoms sorted by class.

    ``parts`` is ``(n_samples, n_parts, n_values)``; a whole image is a single part.
    """

    def __init__(self, parts: Floats, codes: Ints, n_jobs: int | None) -> None:
        order = np.argsort(codes, kind="stable")
        self.bounds = np.append(0, np.cumsum(np.bincount(codes)))
        n_samples, n_parts, _ = parts.shape
        self.keeps_grams = 8 * n_parts * n_samples**2 <= _MOST_KEPT_BYTES
        # Threads share out the parts if these are many and quick, and else the work within each.
        self.splits_parts = self.keeps_grams and n_parts > 1
        outer, inner = self._threads(n_jobs)

        def prepare(part: int) -> tuple[Floats, Floats | None]:
            atoms = parts[order, part]
            return atoms, gram_matrix(atoms, inner) if self.keeps_grams else None

        self.dictionaries = thread_map(prepare, range(n_parts), outer)

    def _threads(self, n_jobs: int | None) -> tuple[int | None, int | None]:
        return (n_jobs, None) if self.splits_parts else (None, n_jobs)

    def scores(
        self,
        queries: Floats,
        describe: Callable[[Floats], Floats],
        combine: Callable[[Floats], Floats],
        n_jobs: int | None,
        **lasso: Any,
    ) -> Floats:
        """Score ``queries`` in batches, with one warning for codes that did not converge.

        ``describe`` turns queries into parts, and ``combine`` turns their class residuals,
        ``(n_parts, n_queries, n_classes)``, into scores.
        """
        n_parts, (n_atoms, n_values) = len(self.dictionaries), self.dictionaries[0][0].shape
        size = _VALUES_PER_BATCH // (n_atoms + n_parts * (n_values + len(self.bounds)))
        scores, n_failed = np.empty((len(queries), len(self.bounds) - 1)), 0
        for rows in chunks(len(queries), size if self.keeps_grams else 8 * size):
            residuals, failed = self._residuals(describe(queries[rows]), n_jobs, lasso)
            scores[rows] = combine(residuals)
            n_failed += failed
        warn_unconverged(n_failed, n_parts * len(queries), "raise alpha or max_residual")
        return scores

    def _residuals(
        self, parts: Floats, n_jobs: int | None, lasso: dict[str, Any]
    ) -> tuple[Floats, int]:
        n_queries, n_parts, _ = parts.shape
        residuals = np.empty((n_parts, n_queries, len(self.bounds) - 1))
        outer, inner = self._threads(n_jobs)

        def measure(task: tuple[int, slice]) -> int:
            part, rows = task
            atoms, gram = self.dictionaries[part]
            X, atoms = readonly(parts[rows, part]), readonly(atoms)
            result = encode(X, atoms, gram, n_jobs=inner, **lasso)
            class_residuals(X, atoms, self.bounds, result.codes, residuals[part, rows])
            return int(np.count_nonzero(~result.converged))

        batches = chunks(n_queries, _QUERIES_PER_TASK if self.splits_parts else n_queries)
        tasks = [(part, rows) for part in range(n_parts) for rows in batches]
        return residuals, sum(thread_map(measure, tasks, outer))
