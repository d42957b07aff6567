"""Tables and plots of times across commits, and the commits at which a time changed."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from fastsets.errors import InputError
from fastsets.studies.discovery import load_study, study_names
from fastsets.studies.escaping import plot_text
from fastsets.studies.reporting.markup import Bold, TextTable
from fastsets.studies.reporting.plots import label_log_axis
from fastsets.tracking.results import Measurement, Run, format_value
from fastsets.tracking.steps import Step, find_steps

_SEPARATOR = " / "
_MOST_NAMED = 30


@dataclass(frozen=True)
class Series:
    """One time at each commit, and its changes.

    A pretty name such as "dsrid / CDL / test time" gives group, row and phase. Any other is a row
    in the group of its benchmark's file, with no phase.
    """

    title: str
    group: str
    row: str
    phase: str
    points: list[Measurement | None]
    steps: list[Step]

    @property
    def caption(self) -> str:
        """What the rows of one table have in common."""
        return f"{self.group}: {self.phase}" if self.phase else self.group

    def latest(self, n_commits: int) -> Series:
        """Return the end of the series, with the changes that were complete within it."""
        cut = max(0, len(self.points) - n_commits)
        steps = [Step(s.start - cut, s.end - cut, s.ratio) for s in self.steps if s.end >= cut]
        return replace(self, points=self.points[cut:], steps=steps)


def select_runs(
    runs: Sequence[Run], machine: str | None, environment: str | None = None
) -> list[Run]:
    """Return the runs that can be compared: one machine and environment, by default the latest."""
    machines = sorted({run.machine for run in runs})
    if machine and machine not in machines:
        raise InputError(f"There are results from {', '.join(machines)}; choose with --machine.")
    chosen = machine or runs[-1].machine
    if not machine and (others := [name for name in machines if name != chosen]):
        print(f"Showing {chosen}; --machine can be {', '.join(others)}.", file=sys.stderr)
    runs = [run for run in runs if run.machine == chosen]
    environments = sorted({run.environment for run in runs})
    if environment and environment not in environments:
        raise InputError(f"There are results only in the environments {', '.join(environments)}.")
    environment = environment or runs[-1].environment
    if others := [name for name in environments if name != environment]:
        print(f"Showing {environment}; --environment can be {', '.join(others)}.", file=sys.stderr)
    return [run for run in runs if run.environment == environment]


def timing_series(runs: Sequence[Run], factor: float) -> dict[str, list[Series]]:
    """Return the times by group, with groups that have a training time first."""
    groups: dict[str, list[Series]] = {}
    times = {key: each for run in runs for key, each in run.measurements.items()}
    order = sorted(
        times, key=lambda key: ("training" not in times[key].title, times[key].title.casefold())
    )
    for key in order:
        found = (run.measurements.get(key) for run in runs)
        points = [point if point and point.is_valid else None for point in found]
        if times[key].unit != "seconds" or not any(points):
            continue
        title = times[key].title
        group, _, rest = title.partition(_SEPARATOR)
        row, _, phase = rest.rpartition(_SEPARATOR)
        if not row:
            group, row, phase = times[key].benchmark.partition(".")[0], title, ""
        elif group in study_names():  # Released results have the names without their variants.
            row = next((m.shown for m in load_study(group).methods if m.name == row), row)
            title = _SEPARATOR.join([group, row, phase])
        series = Series(title, group, row, phase, points, find_steps(points, factor))
        groups.setdefault(group, []).append(series)
    return groups


def _by_phase(group: Sequence[Series]) -> dict[str, list[Series]]:
    phases = dict.fromkeys(series.phase for series in group)
    return {phase: [series for series in group if series.phase == phase] for phase in phases}


def timing_tables(group: Sequence[Series], runs: Sequence[Run]) -> Iterator[TextTable]:
    """Yield a table for each phase, with a column for each commit and changes in bold."""
    for members in _by_phase(group).values():
        rows = []
        for series in members:
            cells = [format_value(p.value or 0, p.unit) if p else "" for p in series.points]
            for step in series.steps:
                cells[step.end] = Bold(cells[step.end])
            rows.append([series.row, *cells])
        header = ["", *(run.commit[:8] for run in runs)]
        caption = members[0].caption
        yield TextTable(header, rows, "l" + "r" * len(runs), caption, name=caption)


def change_table(groups: dict[str, list[Series]], runs: Sequence[Run], factor: float) -> TextTable:
    """List the changes. Each happened after the first commit given, and by the second."""
    changes = [
        (step.end, step.start, step.ratio, series)
        for group in groups.values()
        for series in group
        for step in series.steps
    ]
    rows = [
        [
            series.title,
            runs[start].commit[:8],
            runs[end].commit[:8],
            f"{ratio:.2f}x slower" if ratio > 1 else f"{1 / ratio:.2f}x faster",
        ]
        for end, start, ratio, series in sorted(changes, key=lambda change: change[:3])
    ]
    header = ["Benchmark", "Last before", "Changed by", "Change"]
    return TextTable(header, rows, "lllr", f"Times that changed by more than {factor - 1:.0%}")


def draw_group(group: Sequence[Series], runs: Sequence[Run]) -> Figure:
    """Draw each time against the commits, with a ring where it changed.

    Of more rows than colours can tell apart, those that never changed are grey and unnamed.
    """
    phases, rows = _by_phase(group), sorted({series.row for series in group}, key=str.casefold)
    if len(rows) > _MOST_NAMED:
        changed = {series.row for series in group if series.steps}
        rows = [row for row in rows if row in changed]
    figure = Figure(figsize=(10, max(4.5, 0.2 * len(rows) + 0.6)), layout="constrained")
    lines = {}
    panels = figure.subplots(1, len(phases), squeeze=False).flat
    for axes, members in zip(panels, phases.values(), strict=True):
        for series in members:
            times = np.array([1000 * (p.value or np.nan) if p else np.nan for p in series.points])
            if series.row not in rows:
                axes.plot(times, color="0.8", marker=".", linewidth=0.8, zorder=1)
                continue
            index = rows.index(series.row)
            colour, marker = matplotlib.colormaps["tab10"](index % 10), "os^Dv"[index // 10 % 5]
            (lines[series.row],) = axes.plot(times, color=colour, marker=marker, markersize=4)
            ends = [step.end for step in series.steps]
            axes.scatter(ends, times[ends], s=130, facecolor="none", edgecolor="black", zorder=3)
        axes.set(title=plot_text(members[0].caption), ylabel="ms", yscale="log")
        axes.set_xticks(range(len(runs)), [run.commit[:8] for run in runs], rotation=45, ha="right")
        label_log_axis(axes.yaxis)
        axes.grid(axis="y", color="0.9")
    figure.legend(
        [lines[row] for row in rows], list(map(plot_text, rows)), loc="outside right upper"
    )
    return figure
