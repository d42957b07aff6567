import math

import numpy as np
import pytest
from scipy import stats

from fastsets.tracking import verdicts
from fastsets.tracking.sampling import Pair
from fastsets.tracking.verdicts import LOOKS, Outcome, judge_time, judge_value


def outcomes(draw, n_trials, factor=1.03):
    """Follow benchmarks of a suite of 250 until each is decided."""
    rng, found = np.random.default_rng(0), []
    for _ in range(n_trials):
        pairs = [Pair(1.0, ratio) for ratio in draw(rng, LOOKS[-1])]
        looks = (judge_time(pairs[:n], factor, 250).outcome for n in (*range(1, 8), *LOOKS))
        found.append(next((each for each in looks if each is not Outcome.UNDECIDED), None))
    return found


def heavy_tails(rng, n):
    return np.exp(0.01 * rng.standard_t(3, n))


def two_speeds(rng, n):
    return heavy_tails(rng, n) * rng.choice([1, 1.3], n) / rng.choice([1, 1.3], n)


@pytest.mark.parametrize("noise", [heavy_tails, two_speeds])
def test_equal_code_is_never_worse(noise):
    assert Outcome.WORSE not in outcomes(noise, 500)


def test_five_percent_is_found_nine_times_in_ten():
    assert outcomes(lambda *a: 1.05 * heavy_tails(*a), 200).count(Outcome.WORSE) > 180


@pytest.mark.parametrize(
    ("ratio", "factor", "expected"),
    [(2, 1.03, Outcome.WORSE), (0.8, 1.03, Outcome.BETTER), (1.07, 1.12, Outcome.SAME)],
)
def test_clear_cases(ratio, factor, expected):
    assert set(outcomes(lambda *a: ratio * heavy_tails(*a), 30, factor)) == {expected}


def test_the_trimmed_mean_is_that_of_yuens_test(monkeypatch):
    monkeypatch.setattr(verdicts, "_PRIOR_PAIRS", 0)
    values = np.random.default_rng(0).standard_t(3, 16)
    mean, error, freedom = verdicts._trimmed_mean(values)
    expected = stats.ttest_ind(values, np.zeros(16), equal_var=False, trim=2 / 16)
    assert (mean / error, freedom) == pytest.approx((expected.statistic, expected.df))


@pytest.mark.parametrize(
    ("before", "after", "unit", "worse", "expected"),
    [
        (95, 50, "%", "lower", Outcome.WORSE),
        (95, 50, "%", "higher", Outcome.BETTER),
        (95, 50, "%", None, Outcome.WORSE),
        (0, 0.5, "%", "higher", Outcome.SAME),
        (50, 52, "%", "higher", Outcome.WORSE),
        (1e4, 9e4, "bytes", "higher", Outcome.SAME),
        (1e7, 1.05e7, "bytes", "higher", Outcome.WORSE),
        (-10, -9.9, "unit", "higher", Outcome.SAME),
        (-10, -9, "unit", "higher", Outcome.WORSE),
        (1, math.inf, "unit", "higher", Outcome.WORSE),
        (math.inf, math.inf, "unit", "higher", Outcome.SAME),
    ],
)
def test_tracked_values(before, after, unit, worse, expected):
    assert judge_value([Pair(before, after)] * 3, 1.03, unit, worse).outcome is expected


def test_a_scattered_value_must_keep_apart():
    def outcome(shift):
        return judge_value([Pair(i, i + shift) for i in range(8)], 1.03, "unit", "higher").outcome

    assert (outcome(2), outcome(8)) == (Outcome.UNDECIDED, Outcome.WORSE)
