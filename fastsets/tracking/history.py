"""The papers' timing tables across commits, and the commits at which a time changed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from fastsets.errors import InputError
from fastsets.studies.escaping import plot_text
from fastsets.studies.reporting.markup import Bold, TextTable
from fastsets.studies.reporting.plots import label_log_axis
from fastsets.tracking.results import Measurement, Run, format_value

_SEPARATOR = " / "
_MOST_NAMED = 30


@dataclass(frozen=True)
class Series:
    """One time at each commit. A title "dsrid / CDL / test time" gives group, row and phase."""

    group: str
    row: str
    phase: str
    points: list[Measurement | None]

    def steps(self, factor: float) -> list[tuple[int, int, float]]:
        """Return each change as the last position before it, the first after it, and the ratio.

        Both the fast and the slow quartile must move, and the ranges must be ``factor`` apart.
        """
        measured = [(index, point) for index, point in enumerate(self.points) if point]
        return [
            (start, end, after.value / before.value)
            for (start, before), (end, after) in pairwise(measured)
            if before.value
            and after.value
            and (after.low > factor * before.high or before.low > factor * after.high)
        ]


def select_runs(runs: Sequence[Run], machine: str | None, last: int) -> list[Run]:
    """Return the latest runs that can be compared: one machine, in its latest environment."""
    machines = sorted({run.machine for run in runs})
    if machine not in machines and (machine or len(machines) > 1):
        raise InputError(f"There are results from {', '.join(machines)}; choose with --machine.")
    runs = [run for run in runs if machine in (None, run.machine)]
    return [run for run in runs if run.environment == runs[-1].environment][-last:]


def timing_series(runs: Sequence[Run]) -> dict[str, list[Series]]:
    """Return the times by group, with the papers before the kernels and the start-up."""
    groups: dict[str, list[Series]] = {}
    titles = {t for run in runs for t, each in run.measurements.items() if each.unit == "seconds"}
    for title in sorted(titles, key=lambda title: ("training" not in title, title.casefold())):
        group, _, rest = title.partition(_SEPARATOR)
        row, _, phase = rest.rpartition(_SEPARATOR)
        found = (run.measurements.get(title) for run in runs)
        points = [point if point and point.is_valid else None for point in found]
        if any(points):
            series = (
                Series(group, row, phase, points) if row else Series("other", title, "", points)
            )
            groups.setdefault(series.group, []).append(series)
    return groups


def _by_phase(group: Sequence[Series]) -> dict[str, list[Series]]:
    phases = dict.fromkeys(series.phase for series in group)
    return {phase: [series for series in group if series.phase == phase] for phase in phases}


def timing_tables(
    group: Sequence[Series], runs: Sequence[Run], factor: float
) -> Iterator[TextTable]:
    """Yield a table for each phase, with a column for each commit and changes in bold."""
    for phase, members in _by_phase(group).items():
        rows = []
        for series in members:
            cells = [format_value(p.value or 0, p.unit) if p else "" for p in series.points]
            for _, end, _ in series.steps(factor):
                cells[end] = Bold(cells[end])
            rows.append([series.row, *cells])
        header = ["", *(run.commit[:8] for run in runs)]
        yield TextTable(header, rows, "l" + "r" * len(runs), f"{members[0].group}: {phase}")


def change_table(groups: dict[str, list[Series]], runs: Sequence[Run], factor: float) -> TextTable:
    """List the changes. Each happened after the first commit given, and by the second."""
    changes = [
        (end, start, ratio, series)
        for group in groups.values()
        for series in group
        for start, end, ratio in series.steps(factor)
    ]
    rows = [
        [
            _SEPARATOR.join([series.group, series.row, series.phase]),
            runs[start].commit[:8],
            runs[end].commit[:8],
            f"{ratio:.2f}x slower" if ratio > 1 else f"{1 / ratio:.2f}x faster",
        ]
        for end, start, ratio, series in sorted(changes, key=lambda change: change[:3])
    ]
    header = ["Benchmark", "Last before", "Changed by", "Change"]
    return TextTable(header, rows, "lllr", f"Times that changed by more than {factor - 1:.0%}")


def draw_group(group: Sequence[Series], runs: Sequence[Run], factor: float) -> Figure:
    """Draw each time against the commits, with a ring where it changed.

    Of more rows than colours can tell apart, those that never changed are grey and unnamed.
    """
    phases, rows = _by_phase(group), sorted({series.row for series in group}, key=str.casefold)
    if len(rows) > _MOST_NAMED:
        changed = {series.row for series in group if series.steps(factor)}
        rows = [row for row in rows if row in changed]
    figure = Figure(figsize=(10, max(4.5, 0.2 * len(rows) + 0.6)), layout="constrained")
    lines = {}
    panels = figure.subplots(1, len(phases), squeeze=False).flat
    for axes, (phase, members) in zip(panels, phases.items(), strict=True):
        for series in members:
            times = np.array([1000 * (p.value or np.nan) if p else np.nan for p in series.points])
            if series.row not in rows:
                axes.plot(times, color="0.8", marker=".", linewidth=0.8, zorder=1)
                continue
            index = rows.index(series.row)
            colour, marker = matplotlib.colormaps["tab10"](index % 10), "os^Dv"[index // 10 % 5]
            (lines[series.row],) = axes.plot(times, color=colour, marker=marker, markersize=4)
            ends = [end for _, end, _ in series.steps(factor)]
            axes.scatter(ends, times[ends], s=130, facecolor="none", edgecolor="black", zorder=3)
        axes.set(title=plot_text(f"{group[0].group}: {phase}"), ylabel="ms", yscale="log")
        axes.set_xticks(range(len(runs)), [run.commit[:8] for run in runs], rotation=45, ha="right")
        label_log_axis(axes.yaxis)
        axes.grid(axis="y", color="0.9")
    figure.legend(
        [lines[row] for row in rows], list(map(plot_text, rows)), loc="outside right upper"
    )
    return figure
