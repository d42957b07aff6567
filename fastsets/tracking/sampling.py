"""Measuring a benchmark in a pair of processes, one for each commit, that take turns."""

import math
import os
import random
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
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


@dataclass(frozen=True)
class Lane:
    """One of ``count`` benchmarks that are measured at once, each on a core of its own."""

    number: int
    count: int


class Sampler:
    """Measures one benchmark, given as a runner and its case for the base and for the head."""

    def __init__(self, base: tuple[Runner, Case], head: tuple[Runner, Case]) -> None:
        self.sides, self.case = (base, head), head[1]
        self.is_independent = base[1].independent and head[1].independent
        self.runners = [base[0], head[0]]
        self._number, self._serial = 0, False

    def measure(self, lane: Lane | None = None) -> Pair:
        """Measure in two new processes or, in a lane, two that have not met this benchmark."""
        sides = [(runner.twin(lane.number if lane else 0), case) for runner, case in self.sides]
        self.runners = [runner for runner, _ in sides]
        with ExitStack() as stack:
            for runner, case in random.sample(sides, 2):
                stack.callback(runner.close)
                runner.open(case, shared=lane is not None)
            ready = [runner.reply() for runner in self.runners]
            if not self.case.timed:
                return Pair(*(runner.ask(number=None)["value"] for runner in self.runners))
            for runner, state in zip(self.runners, ready, strict=True):
                if not state["warm"]:
                    runner.ask(number=1)
            if not self._number and lane:
                # Declared to use one thread, it is spared a trial call, which may be long.
                self._number, self._serial = 1, True
            elif not self._number:
                self._calibrate()
            if self._serial:
                stack.enter_context(_on_one_core([state["pid"] for state in ready], lane))
            return self._take_turns()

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
        while self._lengthen(samples := self._turn(together=False)):
            pass
        self._serial = all(sample["cpu"] for sample in samples)

    def _lengthen(self, samples: Sequence[dict[str, Any]]) -> bool:
        """Raise the number of calls in a turn, if these samples were too short."""
        if is_short := (cost := _cost(samples)) < _TURN / 2:
            self._number *= min(10, math.ceil(_TURN / max(cost, _TICK)))
        return is_short

    def _take_turns(self) -> Pair:
        together = self._serial
        befores: list[float] = []
        ratios, spent = [], 0.0
        while spent < _ALL_TURNS or (len(befores) < _LEAST_TURNS and spent < _SLOW_TURNS):
            samples = self._turn(together=together)
            clock = "cpu" if all(sample["cpu"] for sample in samples) else "value"
            if together and clock != "cpu":
                # A call waited after all, and its wall time now includes the other commit's work.
                together = False
                continue
            if not befores and self._lengthen(samples):
                continue
            before, after = (max(sample[clock], _TICK) for sample in samples)
            befores.append(before)
            ratios.append(math.log(after / before))
            spent += _cost(samples)
        return Pair(median(befores), median(befores) * math.exp(median(ratios)))


def _cost(samples: Sequence[dict[str, Any]]) -> float:
    return sum(sample["cost"] for sample in samples) / len(samples)


@contextmanager
def _on_one_core(pids: Sequence[int], lane: Lane | None) -> Iterator[None]:
    """A core's speed changes from moment to moment, above all that of a virtual one."""
    if sys.platform != "linux":
        yield
        return

    def confine(cores: Sequence[int]) -> None:
        for pid in pids:
            with suppress(ProcessLookupError):
                os.sched_setaffinity(pid, cores)

    cores = sorted(os.sched_getaffinity(0))
    if lane is None or lane.count == 1:
        confine([psutil.Process().cpu_num()])
    else:
        confine([cores[lane.number % len(cores)]])
    yield
    confine(cores)
