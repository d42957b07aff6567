import numpy as np
import pytest

from fastsets.tracking.results import Measurement
from fastsets.tracking.steps import Step, find_steps


def steps(values, noise=0.0, seed=0):
    values = values * np.exp(np.random.default_rng(seed).normal(0, noise, len(values)))
    return find_steps([Measurement("", "", "seconds", v, 0.99 * v, 1.01 * v) for v in values], 1.2)


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("flat", [0, 20])
@pytest.mark.parametrize("rate", [1.03, 1 / 1.03])
def test_ten_small_changes_are_one_step(rate, flat, seed):
    (step,) = steps(rate ** np.clip(np.arange(-flat, 11 + flat), 0, 10), 0.01, seed)
    assert step.ratio == pytest.approx(rate**10, rel=0.1)
    assert step.start < flat + 3
    assert step.end > flat + 7


@pytest.mark.parametrize("seed", range(10))
def test_a_jump_is_placed_exactly_and_noise_is_no_step(seed):
    assert steps(np.ones(200), 0.03, seed) == []
    (step,) = steps(np.repeat([1, 1.4], 30), 0.03, seed)
    assert (step.start, step.end) == (29, 30)


def test_a_change_that_was_undone_is_two_steps():
    assert steps(np.array([1, 1, 2, 1, 1])) == [Step(1, 2, 2), Step(2, 3, 0.5)]
