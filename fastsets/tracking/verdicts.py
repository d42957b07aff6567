"""Deciding, from the pairs of processes so far, whether a benchmark changed.

The turns within a pair share the placement of their memory, so only pairs are independent.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from statistics import fmean, median

import numpy as np
from scipy.special import stdtrit

from fastsets.tracking.sampling import Pair

# The numbers of pairs at which a time may be called worse. With fewer than eight, code that runs
# at one of two speeds would too often be slow in every process of one commit.
LOOKS = (8, 12, 16, 24, 32, 48)
_LEAST_TO_CLEAR, _LEAST_TO_PRAISE = 2, 6
# The chance of any false alarm in a run, and of wrongly clearing a benchmark at one look.
_FALSE_ALARM, _FALSE_CLEARING = 0.05, 0.05
# Around the factor lies a band, in log ratio, within which either answer will do.
_HALF_BAND = 0.02
# A few pairs can agree by luck, so two imagined ones with this deviation join them.
_PRIOR_PAIRS, _PRIOR_DEVIATION = 2, 0.015
_LEAST_BYTES, _LEAST_POINTS = 100_000, 1.0


class Outcome(Enum):
    WORSE = "worse"
    BETTER = "better"
    SAME = "same"
    UNDECIDED = "undecided"


@dataclass(frozen=True)
class Verdict:
    """``low`` and ``high`` bound ``after``, if ``before`` is taken as exact."""

    outcome: Outcome
    before: float
    after: float
    low: float
    high: float
    n_pairs: int

    @property
    def is_suspect(self) -> bool:
        """Whether a time has risen by about what a test of this benchmark alone would ask."""
        return self.after - self.before > (self.after - self.low) / 3


def _trimmed_mean(values: Sequence[float]) -> tuple[float, float, int]:
    """Return Tukey and McLaughlin's trimmed mean, its standard error and degrees of freedom."""
    # Trimming starts late, since among few values it would hide a second speed.
    ordered, cut = np.sort(values), max(0, len(values) - 4) // 5
    kept = ordered[cut : len(ordered) - cut]
    squares = len(ordered) * np.clip(ordered, kept[0], kept[-1]).var()
    freedom = len(kept) - 1 + _PRIOR_PAIRS
    variance = (squares + _PRIOR_PAIRS * _PRIOR_DEVIATION**2) / freedom
    return kept.mean(), math.sqrt(variance / len(kept)), freedom


def judge_time(pairs: Sequence[Pair], factor: float, n_benchmarks: int) -> Verdict:
    """Test the log ratios, with Bonferroni's correction for every benchmark and every look."""
    ratios = [math.log(pair.after / pair.before) for pair in pairs]
    change, error, freedom = _trimmed_mean(ratios)
    limit = math.log(factor)
    band = min(_HALF_BAND, 2 / 3 * limit)
    margin = -error * stdtrit(freedom, _FALSE_ALARM / n_benchmarks / len(LOOKS))
    ceiling = change - error * stdtrit(freedom, _FALSE_CLEARING)
    least = _LEAST_TO_PRAISE if change < -limit else _LEAST_TO_CLEAR
    outcome = Outcome.UNDECIDED
    if change > limit:
        # At the first look a single pair may be the only sign of a second speed.
        floor = change - margin if len(pairs) > LOOKS[0] else min(change - margin, *ratios)
        if len(pairs) in LOOKS and floor > limit - band:
            outcome = Outcome.WORSE
    elif ceiling < limit + band and len(pairs) >= least:
        is_better = change < -limit and change + margin < band - limit
        outcome = Outcome.BETTER if is_better else Outcome.SAME
    before = median(pair.before for pair in pairs)
    after, low, high = (before * math.exp(change + step) for step in (0, -margin, margin))
    return Verdict(outcome, before, after, low, high, len(pairs))


def direction(unit: str, declared: str | None) -> str | None:
    """Return which way is worse, "higher" or "lower", or ``None`` if nobody can know."""
    return declared or ("higher" if unit in ("seconds", "bytes") else None)


def judge_value(pairs: Sequence[Pair], factor: float, unit: str, worse: str | None) -> Verdict:
    """Judge a tracked value. If ``worse`` is ``None``, a change either way is worse.

    A change stands once it has repeated exactly, or once the two commits' values have kept apart
    over eight pairs, which equal code does once in 6,435 times.
    """
    befores, afters = [pair.before for pair in pairs], [pair.after for pair in pairs]
    before, after = fmean(befores), fmean(afters)
    tolerance = (factor - 1) * min(abs(before), abs(after))
    tolerance = {"%": _LEAST_POINTS, "bytes": max(tolerance, _LEAST_BYTES)}.get(unit, tolerance)
    repeats = len(pairs) >= 3 and len(set(befores)) == len(set(afters)) == 1
    apart = len(pairs) >= LOOKS[0] and (min(afters) > max(befores) or max(afters) < min(befores))
    outcome = Outcome.UNDECIDED
    if before == after or abs(after - before) <= tolerance:
        outcome = Outcome.SAME
    elif repeats or apart:
        is_better = worse == ("lower" if after > before else "higher")
        outcome = Outcome.BETTER if is_better else Outcome.WORSE
    return Verdict(outcome, before, after, min(afters), max(afters), len(pairs))
