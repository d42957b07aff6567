"""Timing of several programs on one input."""

import statistics
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Rival:
    """A program to compare with.

    ``seconds`` replaces the wall time by a figure taken from the result, such as a solver's own
    time. ``judged`` is false for a floor, whose result has no quality to show.
    """

    run: Callable[[], Any]
    seconds: Callable[[Any], float] | None = None
    judged: bool = True


@dataclass(frozen=True)
class Race:
    """One job, our program for it and its rivals; ``quality`` describes a program's result."""

    job: str
    ours: Callable[[], Any]
    rivals: Mapping[str, Rival]
    quality: Callable[[Any], str] = field(default=lambda result: "")
    repeats: int = 5


def run_race(race: Race) -> list[list[str]]:
    """Return one table row per rival, from the medians of interleaved repeats."""
    programs = {"": Rival(race.ours), **race.rivals}
    times: dict[str, list[float]] = {name: [] for name in programs}
    quality = {}
    race.ours()  # Compiles.
    for repeat in range(race.repeats):
        for name, program in programs.items():
            start = time.perf_counter()
            result = program.run()
            elapsed = time.perf_counter() - start
            times[name].append(program.seconds(result) if program.seconds else elapsed)
            if repeat == 0:
                quality[name] = race.quality(result) if program.judged else ""

    def cell(name: str) -> str:
        shown = f"{statistics.median(times[name]) * 1e3:,.1f} ms"
        return f"{shown} ({quality[name]})" if quality[name] else shown

    rows = []
    for name in race.rivals:
        ratio = statistics.median(times[name]) / statistics.median(times[""])
        rows.append([race.job, cell(""), name, cell(name), f"{ratio:.3g}"])
    return rows
