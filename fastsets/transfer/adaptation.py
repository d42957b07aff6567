"""KA-TSC's step between passes: new pseudo-labels, and the discrepancy terms that they give."""

import numpy as np

from fastsets._core.arrays import one_hot
from fastsets.transfer.beliefs import Propagation
from fastsets.transfer.coding import Coupling
from fastsets.transfer.discrepancy import JointDiscrepancy, marginal
from fastsets.transfer.pseudo_labels import ridge_scores
from fastsets.typing import Floats


class Adaptation:
    """Maps the current codes to a :class:`Coupling`, and keeps the last effective beta."""

    def __init__(self, discrepancy: JointDiscrepancy, propagation: Propagation | None) -> None:
        self.discrepancy, self.propagation = discrepancy, propagation
        self.indicators = one_hot(discrepancy.source_labels, discrepancy.n_classes)
        self.beta, self.labels = 0.0, np.empty(0, np.int64)

    def __call__(self, codes: Floats) -> Coupling:
        scores = ridge_scores(codes, self.indicators) if codes.any() else None
        if self.propagation is not None:
            if scores is not None:
                self.propagation.advance(scores)
            scores = self.propagation.beliefs
        if scores is None:
            n_source = len(self.indicators)
            return marginal(n_source, len(codes) - n_source, self.discrepancy.weight)
        if not np.array_equal(labels := scores.argmax(axis=1), self.labels):
            self.labels, (self.coupling, self.beta) = labels, self.discrepancy(labels)
        return self.coupling
