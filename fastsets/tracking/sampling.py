"""Measuring a benchmark in a pair of processes, one for each commit, that take turns."""

import math
import os
import random
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from statistics import median

import psutil

from fastsets.tracking.runner import Case, Runner

# In seconds: a turn, and all the turns of one process.
_TURN, _ALL_TURNS = 0.001, 0.04
_LEAST_TURNS, _SLOW_TURN = 3, 0.4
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
        self._number, self._turns, self._serial = 0, 0, False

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
            if not self._number:
                self._calibrate()
            if self._serial:
                _share_a_core([state["pid"] for state in ready])
            return self._take_turns()

    def _calibrate(self) -> None:
        """Choose the calls in a turn and the number of turns, the same for both commits."""
        self._number = 1
        while True:
            samples = [runner.ask(number=self._number) for runner in self.runners]
            cost = sum(sample["cost"] for sample in samples) / 2
            if cost > _TURN / 2:
                break
            self._number *= min(10, math.ceil(_TURN / cost))
        self._serial = all(sample["serial"] for sample in samples)
        self._turns = 1 if cost > _SLOW_TURN else max(_LEAST_TURNS, round(_ALL_TURNS / cost))

    def _take_turns(self) -> Pair:
        befores, ratios = [], []
        # Strict alternation: each sample finds the caches as the other commit left them.
        order = random.sample(self.runners, 2)
        for _ in range(self._turns):
            samples = {runner: runner.ask(number=self._number) for runner in order}
            clock = "cpu" if all(sample["cpu"] for sample in samples.values()) else "value"
            before, after = (max(samples[runner][clock], _TICK) for runner in self.runners)
            befores.append(before)
            ratios.append(math.log(after / before))
        return Pair(median(befores), median(befores) * math.exp(median(ratios)))


def _share_a_core(pids: Sequence[int]) -> None:
    """Cores differ from moment to moment, above all virtual ones."""
    if sys.platform == "linux":
        core = psutil.Process().cpu_num()
        for pid in pids:
            os.sched_setaffinity(pid, {core})
