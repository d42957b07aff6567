"""Telling queries of no training class from the others, by distances."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from fastsets._core.threads import chunks
from fastsets.datasets import Dataset
from fastsets.errors import InputError
from fastsets.models.folds import find_units, spans_units
from fastsets.models.spaces import SetSpace, VectorSpace
from fastsets.parameters import FRACTION, Rule, check_parameters
from fastsets.typing import Bools, Floats, Ints
from fastsets.validation import check_matrix, check_sets

_MOST_HELD_SETS, _MOST_HELD_VECTORS, _QUERIES_AT_ONCE = 250, 2000, 128
_SHORT_LENGTHS = (1, 2, 3, 5, 10, 20)
# A few samples say little about a class, so its usual distance is taken halfway to the common one.
_CLASS_SHARE = 0.5
_RATE = Rule("a number between 0 and 1", lambda v: FRACTION.accepts(v) and v < 1)


def _log(distances: Floats) -> Floats:
    return np.log(np.maximum(distances, np.finfo(float).tiny))


class Novelty:
    """A query's least distance to a training sample, over the usual distance in that class.

    Training samples are held out with their groups and copies, sets also cut short, to learn
    how novel queries of known classes look. ``learned`` is an earlier instance's, on the same data.
    """

    #: Raise this with any change to the distances, so that saved values are learned again.
    REVISION = 1

    def __init__(self, data: Dataset, learned: dict[str, Any] | None = None) -> None:
        self._are_sets = data.kind == "sets"
        self._labels, samples = np.unique(data.y, return_inverse=True)[1], self._convert(data.X)
        self._width = samples[0].shape[-1]
        if learned is not None and learned["revision"] == self.REVISION:
            self.learned, self._space = learned, self._make_space(samples, learned["standardise"])
            return
        self._units, rng = find_units(data), np.random.default_rng(0)
        held = np.flatnonzero(spans_units(self._labels, self._units)[self._labels])
        if len(held) < 2:
            raise InputError(
                "Rejecting needs a class with two different training samples, to learn how far "
                "apart those lie."
            )
        held = rng.permutation(held)[: _MOST_HELD_SETS if self._are_sets else _MOST_HELD_VECTORS]
        trials = []
        for standardise in [False] if self._are_sets else [False, True]:
            self._space = self._make_space(samples, standardise)
            logs = self._held_out([self._space.gallery[row] for row in held], held)
            n_right = np.sum(logs.argmin(axis=1) == self._labels[held])
            trials.append((n_right, standardise, self._space, logs))
        _, standardise, self._space, logs = max(trials, key=lambda trial: trial[0])
        self.learned = {"revision": self.REVISION, "standardise": standardise}
        self.learned |= self._calibrate(logs, held, rng)

    @staticmethod
    def check(learned: dict[str, Any], n_classes: int) -> None:
        """Refuse values that no instance could have learned."""
        usual, lengths, known = arrays = [learned[key] for key in ("usual", "lengths", "known")]
        fits = usual.shape == (n_classes,) and lengths.shape == known.shape[:-1] and known.ndim == 2
        are_finite = all(each.size and np.isfinite(each).all() for each in arrays)
        if not (fits and are_finite and "standardise" in learned):
            raise ValueError("its rejection thresholds do not fit its classes")

    def _convert(self, X: Any) -> Any:
        return check_sets(X) if self._are_sets else check_matrix(np.reshape(X, (len(X), -1)))

    def _make_space(self, samples: Any, standardise: bool) -> Any:
        return (
            SetSpace(samples) if self._are_sets else VectorSpace(samples, standardise=standardise)
        )

    def _class_logs(self, samples: Any, held: Ints | None = None) -> Iterator[Floats]:
        """Yield the logarithms of the distances to each class, some queries at a time."""
        order = np.argsort(self._labels, kind="stable")
        starts = np.unique(self._labels[order], return_index=True)[1]
        for rows in chunks(len(samples), _QUERIES_AT_ONCE):
            distances = self._space.distances(samples[rows])
            if held is not None:
                distances[self._units[held[rows], None] == self._units] = np.inf
            yield _log(np.minimum.reduceat(distances[:, order], starts, axis=1))

    def _held_out(self, samples: Any, held: Ints) -> Floats:
        return np.vstack(list(self._class_logs(samples, held)))

    def _calibrate(self, logs: Floats, held: Ints, rng: np.random.Generator) -> dict[str, Any]:
        labels, rows = self._labels[held], np.arange(len(held))
        common = np.median(logs[rows, labels])
        # Near copies would otherwise make a class's usual distance as good as zero.
        excess = np.clip(logs[rows, labels] - common, -2, 2)
        sums, counts = (np.bincount(labels, w, logs.shape[1]) for w in (excess, None))
        usual = common + _CLASS_SHARE * sums / np.maximum(counts, 1)
        # A held-out sample has no say in the usual distance of its own class.
        others = np.tile(usual, (len(held), 1))
        others[rows, labels] = common + _CLASS_SHARE * (
            (sums[labels] - excess) / np.maximum(counts[labels] - 1, 1)
        )
        lengths, levels = [1.0], [logs]
        if self._are_sets:
            sets = [self._space.gallery[row] for row in held]
            whole = float(np.median(list(map(len, sets))))
            short = [length for length in _SHORT_LENGTHS if length < whole]
            cuts = (
                [s[rng.integers(max(len(s) - length, 0) + 1) :][:length] for s in sets]
                for length in short
            )
            lengths, levels = [*short, whole], [*(self._held_out(c, held) for c in cuts), logs]
        known = np.sort((np.array(levels) - others).min(axis=2))
        return {"usual": usual, "lengths": np.array(lengths), "known": known}

    @property
    def least_rate(self) -> float:
        """The lowest rate of false rejections that this many training samples can show."""
        return 1 / (self.learned["known"].shape[1] + 1)

    def _measure(self, X: Any, share: float) -> tuple[Floats, Floats]:
        """Return the queries' log ratios, and what ``share`` of equally long known ones exceed."""
        samples = self._convert(X)
        if (width := samples[0].shape[-1]) != self._width:
            raise InputError(f"X has {width} features, but the training data has {self._width}.")
        samples = self._space.prepare(samples)
        logs = [(part - self.learned["usual"]).min(axis=1) for part in self._class_logs(samples)]
        lengths = list(map(len, samples)) if self._are_sets else np.ones(len(samples))
        # A new sample exceeds this kind of quantile with just that probability.
        bars = np.quantile(self.learned["known"], 1 - share, axis=1, method="weibull")
        bar = np.interp(np.log(lengths), np.log(self.learned["lengths"]), bars)
        return np.concatenate(logs), bar

    def scores(self, X: Any) -> Floats:
        """Return each query's novelty, which is 1 for the median query of a known class."""
        logs, medians = self._measure(X, 0.5)
        return np.exp(logs - medians)

    def rejects(self, X: Any, rate: float) -> Bools:
        """Mark the queries that are more novel than all but ``rate`` of the known ones."""
        check_parameters({"rate": _RATE}, rate=rate)
        logs, bars = self._measure(X, rate)
        return logs > bars
