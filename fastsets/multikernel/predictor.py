"""What is kept of a fitted ensemble."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from fastsets.kernels.runtime import thread_map
from fastsets.multikernel.matrices import mix, row_chunks
from fastsets.multikernel.pairs import PairwiseSVM
from fastsets.typing import Floats


@dataclass(frozen=True)
class Predictor:
    """A fitted ensemble. It takes queries' raw kernel rows, ``(n_kernels, n, n_train)``.

    ``shared`` is ``sqrt(mu) K_w`` or, if ``expanded``, its product with each pair's duals:
    whichever is cheaper. The centring of the kernels is folded into the intercepts.
    """

    svm: PairwiseSVM
    own_weights: Floats
    mixed_weights: Floats
    shared: Floats | None
    expanded: bool

    def pair_values(self, kernels: Floats) -> Floats:
        """Return decision values ``(n_pairs, n)``."""
        own = mix(kernels, self.own_weights, np.empty(kernels.shape[1:]))
        values = self.svm.intercepts[:, None]
        if self.shared is not None:
            mixed = mix(kernels, self.mixed_weights, np.empty(kernels.shape[1:]))
            if self.expanded:
                values = values + self.shared @ mixed.T
            else:
                own += mixed @ self.shared
        return values + self.svm.expand(own)

    def scores(self, kernels_of: Callable[[slice], Floats], n: int, n_jobs: int | None) -> Floats:
        """Return class scores for ``n`` queries, asking for their kernels in bounded parts."""
        n_classes, n_train = self.svm.duals.shape

        def task(rows: slice) -> Floats:
            return self.svm.scores(self.pair_values(kernels_of(rows)))

        return np.concatenate(thread_map(task, row_chunks(n, max(n_train, n_classes**2)), n_jobs))
