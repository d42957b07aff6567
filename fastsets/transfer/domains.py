"""What every classifier across domains shares: ``X_target``, and one scale for both domains."""

from abc import abstractmethod
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np

from fastsets._core.blas_limit import single_threaded_blas
from fastsets.base import MatrixClassifier
from fastsets.errors import InputError
from fastsets.parameters import COUNT, FRACTION, NON_NEGATIVE, Rule, one_of
from fastsets.typing import Floats, Ints

# The longest mean row that is kept as it is, in root mean square distances of the rows from it.
_LONGEST_MEAN = 2.0
# How far the usual target row may lie from the source's mean, in the same unit.
_FARTHEST_TARGET = 5.0


def _excess_mean(X: Floats) -> Floats:
    """Return the part of the mean row that would give all rows much the same code."""
    mean = X.mean(axis=0)
    length = np.sqrt(mean @ mean)
    allowed = _LONGEST_MEAN * np.sqrt(max(np.vdot(X, X) / len(X) - length**2, 0.0))
    if length <= allowed:
        return np.zeros_like(mean)
    # The difference of squares above has no digits left if the mean is very long.
    return mean * (1.0 - _LONGEST_MEAN * np.sqrt(X.var(axis=0).sum()) / length)


def _require_one_scale(source: Floats, target: Floats) -> None:
    """Refuse a target that has plainly missed a step through which the source went."""

    def size(X: Floats, centre: Any) -> float:
        return float(np.median(np.linalg.norm(X[:: -(-len(X) // 256)] - centre, axis=1)))

    mean = source.mean(axis=0)
    is_far = size(target, mean) > _FARTHEST_TARGET * np.sqrt(source.var(axis=0).sum()) > 0
    if is_far or 0 < 2 * _FARTHEST_TARGET * size(target, 0) < size(source, 0):
        raise InputError(
            "X_target is on another scale than X. Put both through the same steps, or standardise "
            "each. A Pipeline transforms X_target only with transform_input=['X_target']."
        )


class TransferClassifier(MatrixClassifier):
    """Learns from a labelled source and an unlabelled target, and labels the target."""

    _rules: ClassVar[dict[str, Rule]] = {
        "n_neighbors": COUNT,
        "class_balance": FRACTION | Rule("0", lambda v: NON_NEGATIVE.accepts(v) and v == 0),
        "class_shares": one_of("auto", "source"),
    }
    n_neighbors: int = 0

    @abstractmethod
    def _fit(self, X: Floats, labels: Ints, target: Floats | None = None, /) -> None:
        """Learn from both domains, and call :meth:`_label_target`."""

    @single_threaded_blas()
    def fit(self, X: Any, y: Any, X_target: Any = None) -> Self:
        """Learn from labelled source rows ``X`` and unlabelled rows ``X_target`` of equal width.

        Without ``X_target`` there is nothing to adapt to, and ``transduction_`` is empty.
        """
        X, labels = self._start_fit(X, y)
        if X_target is not None:
            try:
                X_target = self._convert(X_target, fitting=False)
            except ValueError as error:
                raise InputError(f"X_target is not usable: {error}") from error
            _require_one_scale(X, X_target)
            self._training = self._training and replace(self._training, target=X_target.copy())
        self._fit(X, labels, X_target)
        return self

    def _measure(self, X: Floats) -> None:
        """Bring the rows of both domains to a mean square length of 1, in place."""
        self.offset_ = _excess_mean(X)
        X -= self.offset_
        self.scale_ = float(np.sqrt(np.vdot(X, X) / len(X))) or 1.0
        X /= self.scale_
        # Neighbours beyond the size of a class could only come from other classes.
        self.n_neighbors_ = min(self.n_neighbors, max(len(X) // len(self.classes_) - 1, 1))

    def _label_target(self, probabilities: Floats) -> None:
        self.label_distributions_ = probabilities
        self.transduction_ = self.classes_[probabilities.argmax(axis=1)]
