"""Running a job at one size."""

import time
from statistics import median
from typing import NamedTuple

from benchmarks.memory import peak_bytes
from benchmarks.survey.inputs import Shape
from benchmarks.survey.job import Call, Job

# A call is repeated until it has as many samples as one of these, and at least as many seconds.
_ENOUGH = ((9, 0.0), (3, 0.2), (1, 2.0))


class Figures(NamedTuple):
    """Seconds of a job's calls and of its floor, where it has them, and its peak in bytes.

    ``gains`` holds the speed-up that a second thread gives ``main`` and ``many``.
    """

    main: float
    many: float | None
    one: float | None
    floor: float | None
    peak: int
    gains: list[float]

    @property
    def total(self) -> float:
        """The seconds of the whole job."""
        return self.main + (self.many or 0)


def _seconds(call: Call) -> float:
    samples: list[float] = []
    while not any(len(samples) >= n and sum(samples) >= seconds for n, seconds in _ENOUGH):
        start = time.perf_counter()
        call()
        samples.append(time.perf_counter() - start)
    return median(samples)


def measure(job: Job, shape: Shape, *, two_threads: bool) -> Figures:
    """Measure a job at one size. Counting memory slows Python down, so it has a run of its own."""
    problem = job.kind.draw(shape)
    calls = job.prepare(problem, None)
    peak = peak_bytes(*filter(None, calls))
    main, many, one = (call and _seconds(call) for call in calls)
    floor = job.floor and _seconds(job.floor(problem))
    gains = []
    if two_threads and job.threaded:
        pairs = zip((main, many), job.prepare(problem, 2), strict=False)
        gains = [serial / _seconds(call) for serial, call in pairs if call]
    return Figures(main, many, one, floor, peak, gains)
