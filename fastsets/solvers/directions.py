"""Classifiers that see a vector as a direction from the origin, and data that they misread."""

from typing import Any, ClassVar, Self

import numpy as np

from fastsets._core.arrays import offsets_of, squared_distances, squared_lengths, unit_rows
from fastsets.base import MatrixClassifier
from fastsets.typing import Floats, Ints

# Both in units of the samples' root mean square distance from their centre. Photographs lie
# within about five of the origin.
_FAR, _HEIGHT = 10.0, 2.0
_FEW_FEATURES = 16
_PROBES, _LEAST_PROBES_PER_CLASS = 128, 8
_SAFEGUARDS = "lift", "limit_rank", "protect_small"


def _probes(labels: Ints) -> Ints:
    """Pick a few samples spread through each of a few classes."""
    order, bounds = np.argsort(labels, kind="stable"), offsets_of(np.bincount(labels))
    classes = np.argsort(-np.diff(bounds), kind="stable")
    each = max(_PROBES // len(classes), _LEAST_PROBES_PER_CLASS)
    members = (order[bounds[k] : bounds[k + 1]] for k in classes[:_PROBES])
    return np.concatenate([rows[:: -(-len(rows) // each)] for rows in members])[:_PROBES]


def directions_mislead(X: Floats, labels: Ints, *, signed: bool, far: float) -> bool:
    """Tell whether the samples' directions hide their classes.

    They do if the centre lies ``far`` spreads from the origin, or if the neighbour at the least
    angle is of another class more often than the nearest one. Unless ``signed``, opposite
    directions are equal.
    """
    if X.shape[1] == 1:
        return True
    chosen = _probes(labels)
    rows, labels = X[chosen], labels[chosen]
    centre = rows.mean(axis=0)
    centred = rows - centre
    if centre @ centre > far**2 * squared_lengths(centred).mean():
        return True
    directions = unit_rows(rows)
    cosines = directions @ directions.T

    def right(closeness: Floats) -> Ints:
        np.fill_diagonal(closeness, -np.inf)
        same = labels[:, None] == labels
        own, other = (np.where(mask, closeness, -np.inf).max(axis=1) for mask in (same, ~same))
        return own > other + 1e-9 * np.abs(other)  # A tie is no evidence.

    by_angle = right(cosines if signed else np.abs(cosines))
    by_distance = right(-squared_distances(centred, centred))
    won, lost = np.sum(by_distance > by_angle), np.sum(by_distance < by_angle)
    if X.shape[1] <= _FEW_FEATURES:
        return bool(won > lost)
    # Among many features length is usually a nuisance: ask for a sign test, and half the errors.
    return bool(won - lost > max(2.0 * np.sqrt(won + lost), 0.5 * np.sum(~by_angle)))


class DirectionClassifier(MatrixClassifier):
    """A classifier of unit-length vectors.

    With ``lift``, data whose directions mislead are first mapped to ``(x - centre, height)``,
    after which angles tell positions apart. ``lift_`` is that pair, or ``None``.
    """

    # Whether the method tells a direction from its opposite.
    _signed: ClassVar[bool] = True
    # From how many spreads away from the origin the directions are too alike for it.
    _far: ClassVar[float] = _FAR
    # The values, besides our safeguards, in which the published form differs from the defaults.
    _published: ClassVar[dict[str, Any]] = {}
    lift: bool

    @classmethod
    def as_published(cls, **parameters: Any) -> Self:
        """Return the published form, without our additions; ``parameters`` override it."""
        off = {name: False for name in _SAFEGUARDS if name in cls._rules}
        return cls(**off | cls._published | parameters)

    def _start_fit(self, X: Any, y: Any) -> tuple[Floats, Ints]:
        X, labels = super()._start_fit(X, y)
        self.lift_: tuple[Floats, float] | None = None
        if self.lift and directions_mislead(X, labels, signed=self._signed, far=self._far):
            centre = X.mean(axis=0)
            if spread := float(np.sqrt(squared_lengths(X - centre).mean())):
                self.lift_ = centre, _HEIGHT * spread
        return self._lifted(X), labels

    def _convert(self, X: Any, *, fitting: bool) -> Floats:
        X = super()._convert(X, fitting=fitting)
        return X if fitting else self._lifted(X)

    def _lifted(self, X: Floats) -> Floats:
        if self.lift_ is None:
            return X
        return np.column_stack([X - self.lift_[0], np.full(len(X), self.lift_[1])])
