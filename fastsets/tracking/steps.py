"""Finding where a series of times changed, at once or little by little."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

from asv.step_detect import solve_potts_approx

from fastsets.tracking.results import Measurement


@dataclass(frozen=True)
class Step:
    """A change by ``ratio``, after the position ``start`` and complete at ``end``."""

    start: int
    end: int
    ratio: float


@dataclass(frozen=True)
class _Level:
    first: int
    last: int
    value: float
    low: float
    high: float

    def is_apart(self, other: _Level, factor: float) -> bool:
        return self.low > factor * other.high or other.low > factor * self.high


def _levels(points: Sequence[Measurement | None], factor: float) -> list[_Level]:
    measured = [(place, p.value, p.low, p.high) for place, p in enumerate(points) if p and p.value]
    if not measured:
        return []
    places, *columns = zip(*measured, strict=True)
    # asv would choose the price of a step itself, but then takes a steady climb for noise.
    logs = [math.log(value) for value in columns[0]]
    ends, _, _ = solve_potts_approx(logs, [1.0] * len(logs), gamma=math.log(factor) / 4)
    return [
        _Level(places[start], places[end - 1], *(median(column[start:end]) for column in columns))
        for start, end in pairwise([0, *ends])
    ]


def find_steps(points: Sequence[Measurement | None], factor: float) -> list[Step]:
    """Fit flat levels to the whole series, and return the changes between them.

    A level is a change if its quartiles lie ``factor`` apart from those of any level since the
    previous change, so that small steps add up. A gradual change lasts while its direction holds.
    """
    levels, steps = _levels(points, factor), []
    since = end = 0
    while (end := end + 1) < len(levels):
        apart = [
            start for start in range(since, end) if levels[start].is_apart(levels[end], factor)
        ]
        if not apart:
            continue
        start = apart[-1]
        if end - start > 1:
            rising = levels[end].value > levels[start].value
            creeps = [
                (after.value > before.value) == rising and not after.is_apart(before, factor)
                for before, after in pairwise(levels)
            ]
            while start > since and creeps[start - 1]:
                start -= 1
            while end < len(creeps) and creeps[end]:
                end += 1
        before, after, since = levels[start], levels[end], end
        steps.append(Step(before.last, after.first, after.value / before.value))
    return steps
