"""What is kept of a fitted ensemble."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from fastsets._core.threads import thread_map
from fastsets.multikernel.matrices import mix
from fastsets.multikernel.one_against_one import PairwiseSVM
from fastsets.typing import Floats


@dataclass(frozen=True)
class Predictor:
    """A fitted ensemble. It takes queries' raw kernel rows, ``(n_kernels, n, n_train)``.

    The rows of ``weights`` mix them for the unshared part and, if there is one, the shared part.
    ``shared`` is ``sqrt(mu) K_w`` or, if ``expanded``, its product with each pair's duals:
    whichever is cheaper. The centring of the kernels is folded into the intercepts.
    """

    svm: PairwiseSVM
    weights: Floats
    shared: Floats | None
    expanded: bool

    def pair_values(self, kernels: Floats) -> Floats:
        """Return decision values ``(n_pairs, n)``."""
        sums = mix(kernels, self.weights, np.empty((len(self.weights), *kernels.shape[1:])))
        if self.shared is None:
            return self.svm.pair_values(sums[0])
        own, mixed = sums
        if self.expanded:
            return self.svm.pair_values(own) + self.shared @ mixed.T
        return self.svm.pair_values(own + mixed @ self.shared)

    def scores(self, kernels_of: Callable[[slice], Floats], n: int, n_jobs: int | None) -> Floats:
        """Return class scores for ``n`` queries, asking for their kernels in bounded parts."""

        def task(rows: slice) -> Floats:
            return self.svm.scores(self.pair_values(kernels_of(rows)))

        return np.concatenate(thread_map(task, self.svm.query_chunks(n), n_jobs))
