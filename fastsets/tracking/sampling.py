"""Measuring a benchmark in a pair of processes, one for each commit, that take turns."""

import math
import os
import random
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from statistics import median
from typing import Any

import psutil

from fastsets.tracking.runner import Case, Runner

# In seconds: a turn; all the turns of a process; and when even three turns are too many.
_TURN, _ALL_TURNS, _SLOW_TURNS = 0.001, 0.04, 0.08
_LEAST_TURNS = 3
_TICK = 1e-9


@dataclass(frozen=True)
class Pair:
    """What two processes measured. For a time, their ratio is the median over the turns."""

    before: float
    after: float


class Sampler:
    """Measures one benchmark, given as a runner and its case for the base and for the head."""

    def __init__(self, base: tuple[Runner, Case], head: tuple[Runner, Case]) -> None:
        self.sides, self.case = (base, head), head[1]
        self.runners = (base[0], head[0])
        self._number, self._serial = 0, False

    def measure(self) -> Pair:
        """Start both processes, measure and end them."""
        with ExitStack() as stack:
            for runner, case in random.sample(self.sides, 2):
                stack.callback(runner.close)
                runner.open(case)
            ready = [runner.reply() for runner in self.runners]
            if not self.case.timed:
                return Pair(*(runner.ask(number=None)["value"] for runner in self.runners))
            for runner, state in zip(self.runners, ready, strict=True):
                if not state["warm"]:
                    runner.ask(number=1)
            return self._take_turns([state["pid"] for state in ready])

    def _turn(self, *, together: bool) -> list[dict[str, Any]]:
        """Take a sample of each commit. Together, the scheduler alternates them within a call."""
        order = random.sample(self.runners, 2)
        if together:
            for runner in order:
                runner.request(number=self._number)
            return [runner.reply() for runner in self.runners]
        samples = {runner: runner.ask(number=self._number) for runner in order}
        return [samples[runner] for runner in self.runners]

    def _calibrate(self) -> None:
        """Choose the number of calls in a turn, and find out whether CPU time tells all."""
        self._number = 1
        while (cost := _cost(samples := self._turn(together=False))) < _TURN / 2:
            self._number *= min(10, math.ceil(_TURN / max(cost, _TICK)))
        self._serial = all(sample["cpu"] for sample in samples)

    def _take_turns(self, pids: Sequence[int]) -> Pair:
        if not self._number:
            self._calibrate()
        if together := self._serial:
            _share_a_core(pids)
        befores: list[float] = []
        ratios, spent = [], 0.0
        while spent < _ALL_TURNS or (len(befores) < _LEAST_TURNS and spent < _SLOW_TURNS):
            samples = self._turn(together=together)
            clock = "cpu" if all(sample["cpu"] for sample in samples) else "value"
            if together and clock != "cpu":
                # A call waited after all, and its wall time now includes the other commit's work.
                together = False
                continue
            before, after = (max(sample[clock], _TICK) for sample in samples)
            befores.append(before)
            ratios.append(math.log(after / before))
            spent += _cost(samples)
        return Pair(median(befores), median(befores) * math.exp(median(ratios)))


def _cost(samples: Sequence[dict[str, Any]]) -> float:
    return sum(sample["cost"] for sample in samples) / len(samples)


def _share_a_core(pids: Sequence[int]) -> None:
    """A core's speed changes from moment to moment, above all that of a virtual one."""
    if sys.platform == "linux":
        core = psutil.Process().cpu_num()
        for pid in pids:
            os.sched_setaffinity(pid, {core})
