"""Training samples as dictionaries: what SRC and Volterra-SRC share."""

from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np

from fastsets._core.arrays import offsets_of
from fastsets._core.linalg.gram import gram_matrix
from fastsets._core.threads import chunks, thread_map
from fastsets.base import warn_unconverged
from fastsets.sparse._kernels.residuals import class_residuals
from fastsets.sparse.encoding import encode
from fastsets.typing import Floats, Ints
from fastsets.validation import readonly, require_memory

# Larger Gram matrices are not kept, but made again for each batch of queries.
_MOST_KEPT_BYTES = 2**30
_VALUES_PER_BATCH = 2**22
_VALUES_PER_TASK = 2**17
_QUERIES_PER_TASK = 128


class SampleDictionaries:
    """One dictionary for each part of the samples, with its atoms sorted by class.

    ``describe`` turns samples into rows of unit-length parts, laid side by side. ``shape`` is the
    number of parts and of values in each; a whole image is a single part.
    """

    def __init__(
        self,
        samples: Floats,
        labels: Ints,
        describe: Callable[[Floats], Floats],
        shape: tuple[int, int],
        n_jobs: int | None,
    ) -> None:
        self.describe, self.shape = describe, shape
        self.bounds = offsets_of(np.bincount(labels))
        self.keeps_grams = 8 * shape[0] * len(samples) ** 2 <= _MOST_KEPT_BYTES
        # Threads share out the parts if these are many and quick, and else the work within each.
        self.splits_parts = self.keeps_grams and shape[0] > 1
        outer, inner = self._threads(n_jobs)
        self.atoms = self._parts(samples, np.argsort(labels, kind="stable"), n_jobs)
        self.grams = thread_map(
            lambda atoms: gram_matrix(atoms, inner) if self.keeps_grams else None, self.atoms, outer
        )

    def _threads(self, n_jobs: int | None) -> tuple[int | None, int | None]:
        return (n_jobs, None) if self.splits_parts else (None, n_jobs)

    def _parts(self, samples: Floats, chosen: Ints, n_jobs: int | None) -> Floats:
        """Describe ``samples[chosen]``, as ``(n_parts, len(chosen), n_values)``."""
        n_parts, n_values = self.shape
        require_memory(8 * n_parts * len(chosen) * n_values, f"The features of {len(chosen)} rows")
        parts = np.empty((n_parts, len(chosen), n_values))

        def fill(rows: slice) -> None:
            described = self.describe(samples[chosen[rows]])
            parts[:, rows] = described.reshape(-1, n_parts, n_values).swapaxes(0, 1)

        thread_map(fill, chunks(len(chosen), _VALUES_PER_TASK // (n_parts * n_values)), n_jobs)
        return readonly(parts)

    def scores(
        self, queries: Floats, combine: Callable[[Floats], Floats], n_jobs: int | None, **lasso: Any
    ) -> Floats:
        """Score ``queries`` in batches, with one warning for codes that did not converge.

        ``combine`` turns class residuals, ``(n_parts, n_queries, n_classes)``, into scores.
        """
        n_parts, n_atoms, n_values = self.atoms.shape
        size = _VALUES_PER_BATCH // (n_atoms + n_parts * (n_values + len(self.bounds)))
        scores, n_failed = np.empty((len(queries), len(self.bounds) - 1)), 0
        for rows in chunks(len(queries), size if self.keeps_grams else 8 * size):
            parts = self._parts(queries, np.arange(rows.start, rows.stop), n_jobs)
            residuals, failed = self._residuals(parts, n_jobs, lasso)
            scores[rows] = combine(residuals)
            n_failed += failed
        warn_unconverged(n_failed, n_parts * len(queries), "raise alpha or max_residual")
        return scores

    def _residuals(
        self, parts: Floats, n_jobs: int | None, lasso: dict[str, Any]
    ) -> tuple[Floats, int]:
        n_parts, n_queries, _ = parts.shape
        residuals = np.empty((n_parts, n_queries, len(self.bounds) - 1))
        outer, inner = self._threads(n_jobs)

        def measure(task: tuple[int, slice]) -> int:
            part, rows = task
            X, atoms, out = parts[part, rows], readonly(self.atoms[part]), residuals[part, rows]
            codes, _, converged = encode(X, atoms, self.grams[part], n_jobs=inner, **lasso)
            thread_map(
                lambda some: class_residuals(X[some], atoms, self.bounds, codes[some], out[some]),
                chunks(len(X), _QUERIES_PER_TASK // 4),
                inner,
            )
            return int(np.count_nonzero(~converged))

        batches = chunks(n_queries, _QUERIES_PER_TASK if self.splits_parts else n_queries)
        return residuals, sum(thread_map(measure, product(range(n_parts), batches), outer))
