"""Collecting a benchmark's pairs of processes, alone or beside other benchmarks."""

import math
import os
import time
from collections import deque
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import batched
from threading import Event

from fastsets.tracking.runner import NoResultError
from fastsets.tracking.sampling import Lane, Pair, Sampler
from fastsets.tracking.verdicts import LOOKS, Verdict, direction, judge_time, judge_value

# One slow, noisy benchmark is given up at the first look after so many seconds. They are
# counted at its quickest pair, which neither compiled nor met a busy spell.
_PATIENCE = 15
# Every lane has a server for each commit, which takes time to start and memory to keep.
# So a further one is opened only for each so many seconds of work.
_MOST_LANES, _LANE_SECONDS = 4, 10
# Neighbours in a suite load the same code, so up to this many go to one lane together.
_LONGEST_RUN = 12


@dataclass
class Inquiry:
    """One benchmark's measurements so far."""

    sampler: Sampler
    pairs: list[Pair] = field(default_factory=list)
    quickest: float = math.inf

    def extend(self, n_pairs: int, lane: Lane | None = None) -> None:
        """Measure until there are ``n_pairs``."""
        while len(self.pairs) < n_pairs:
            start = time.perf_counter()
            self.pairs.append(self.sampler.measure(lane))
            self.quickest = min(self.quickest, time.perf_counter() - start)

    def judge(self, factor: float, n_benchmarks: int) -> Verdict:
        """Return what the pairs show."""
        case = self.sampler.case
        if case.timed:
            return judge_time(self.pairs, factor, n_benchmarks)
        return judge_value(self.pairs, factor, case.unit, direction(case.unit, case.worse))

    def is_exhausted(self, verdict: Verdict) -> bool:
        """Whether an undecided benchmark should be left so."""
        most = LOOKS[-1] if self.sampler.case.timed else LOOKS[0]
        n_pairs = len(self.pairs)
        is_late = n_pairs in LOOKS and n_pairs * self.quickest > _PATIENCE
        return n_pairs == most or (is_late and not verdict.is_suspect)


def extend_independent(inquiries: Sequence[Inquiry], n_pairs: int) -> None:
    """Extend those that may share processes and the machine, in a lane for each core.

    One that fails here is left short, to be tried again by itself.
    """
    chosen = [inquiry for inquiry in inquiries if inquiry.sampler.is_independent]
    if not chosen:
        return
    seconds = sum(each.quickest * (n_pairs - len(each.pairs)) for each in chosen)
    worthwhile = 1 + int(min(seconds / _LANE_SECONDS, _MOST_LANES - 1))
    count = min(os.process_cpu_count() or 1, worthwhile, len(chosen))
    length = min(_LONGEST_RUN, math.ceil(len(chosen) / (4 * count)))
    runs, ending = deque(batched(chosen, length, strict=False)), Event()

    def work(lane: Lane) -> None:
        while True:
            try:
                run = runs.popleft()
            except IndexError:
                return
            # A process serves each benchmark once, so it is best used by going round the run.
            for target in range(len(run[0].pairs) + 1, n_pairs + 1):
                for inquiry in run:
                    if ending.is_set():
                        return
                    with suppress(NoResultError):
                        inquiry.extend(target, lane)

    with ThreadPoolExecutor(count) as pool:
        try:
            list(pool.map(work, (Lane(number, count) for number in range(count))))
        finally:
            ending.set()
