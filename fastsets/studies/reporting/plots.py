"""The plots that every report has: bars, accuracy against time, and parameter sweeps."""

import re
import textwrap
from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from fastsets.studies.declaration import Sweep
from fastsets.studies.escaping import plot_text
from fastsets.studies.reporting.point_names import name_points
from fastsets.studies.reporting.tables import (
    by_task,
    figure_text,
    measure_name,
    shown,
    task_name,
)
from fastsets.studies.results import NotRunError, Results

STYLE: dict[Any, Any] = {
    "axes.axisbelow": True,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "figure.constrained_layout.use": True,
    "figure.figsize": (8, 4),
    "font.size": 9,
    "grid.color": "0.9",
    "legend.frameon": False,
    "savefig.dpi": 110,
}
_MARKERS = "osD^vPX"
_MOST_PANELS = 6
_MOST_BAR_COLUMNS = 4
_MOST_IN_NARROW_PANEL = 8


def _colour(results: Results, method: str) -> str:
    """Tell the paper's own method from its rivals and from the controls."""
    if method == results.study.proposed:
        return "tab:red"
    return "0.6" if results.study.method(method).control else "tab:blue"


def _panels(figure: Figure, count: int, most_columns: int, size: tuple[float, float]) -> list[Axes]:
    """Fill the figure with panels of ``size`` inches, in rows of nearly equal length."""
    n_rows = -(-count // most_columns)
    n_columns = -(-count // n_rows)
    figure.set_size_inches(max(size[0] * n_columns, 6.5), size[1] * n_rows)
    return [figure.add_subplot(n_rows, n_columns, index + 1) for index in range(count)]


def _title(results: Results, task: str) -> str:
    """Return a task's name in lines short enough for a narrow panel."""
    parts = re.split(r" (?=\()", plot_text(task_name(results, task)))
    return "\n".join(textwrap.fill(part, 20, break_on_hyphens=False) for part in parts)


def draw_bars(results: Results, figure: Figure, *, tasks: Sequence[str]) -> None:
    """Draw each method's mean and deviation, with a panel for each task."""
    percents = 100 * by_task(results, tasks, "accuracy")
    means = shown(results, percents)
    deviations = 100 * by_task(results, tasks, "deviation").fillna(0)
    methods, places = list(means), np.arange(means.shape[1])
    colours = [_colour(results, method) for method in methods]
    longest = means.max(axis=None)
    n_rows = -(-len(tasks) // _MOST_BAR_COLUMNS)
    n_columns = -(-len(tasks) // n_rows)
    figure.set_size_inches(min(5 + 1.5 * n_columns, 10), n_rows * (0.2 * len(methods) + 0.6) + 0.4)
    panels = figure.subplots(n_rows, n_columns, sharex=True, sharey=True, squeeze=False).ravel()
    for axes, task in zip(panels, tasks, strict=False):
        whiskers = {"xerr": deviations.loc[task], "error_kw": {"elinewidth": 0.9}}
        axes.barh(places, means.loc[task], color=colours, alpha=0.55, **whiskers)
        for place, method in enumerate(methods):
            mean, deviation = means.at[task, method], deviations.at[task, method]
            text = (
                "no result" if np.isnan(mean) else figure_text(results, percents.at[task, method])
            )
            # The value is written inside its bar, or after the bar if that is too short.
            start = mean + deviation if mean - deviation < longest / 4 else 0
            axes.text(start, place, f" {text}", va="center_baseline", size="small")
        axes.set_title(_title(results, task), size="medium")
        axes.tick_params(labelbottom=True, left=False)
        axes.grid(axis="x")
    for unused in panels[len(tasks) :]:
        unused.remove()
    panels[0].set_yticks(places, [plot_text(results.label(method)) for method in methods])
    panels[0].set(xlim=(0, min(100, panels[0].get_xlim()[1])), ylim=(len(methods) - 0.4, -0.6))
    figure.supxlabel(measure_name(results), size="medium")


def label_log_axis(axis: Axis) -> None:
    """Give a logarithmic axis a few ticks in plain numbers, to suit its present limits."""
    low, high = sorted(axis.get_view_interval())
    steps = [range(1, 10), (1, 2, 5), (1, 3), (1,)][np.digitize(high / low, [3.5, 16, 400])]
    axis.set_major_locator(LogLocator(subs=tuple(steps)))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axis.set_minor_formatter(NullFormatter())


def draw_against_time(results: Results, figure: Figure, *, tasks: Sequence[str]) -> None:
    """Draw accuracy against total time: a panel for each task, or their mean if they are many."""
    scores = shown(results, 100 * by_task(results, tasks, "accuracy"))
    times = by_task(results, tasks, "train_seconds") + by_task(results, tasks, "test_seconds")
    if len(tasks) <= _MOST_PANELS:
        panels = {task_name(results, t): (times.loc[t], scores.loc[t]) for t in tasks}
    else:
        title = f"Mean of {len(tasks)} tasks"
        title += " (with stand-ins)" if any(map(results.is_stand_in, tasks)) else ""
        panels = {title: (times.mean(skipna=False), scores.mean(skipna=False))}
    are_many = scores.shape[1] > _MOST_IN_NARROW_PANEL
    layout = (1, (8.5, 3.6)) if are_many else (2, (5, 3.6))
    drawn = []
    for axes, title in zip(_panels(figure, len(panels), *layout), panels, strict=True):
        axes.set(title=plot_text(title), xlabel="Training and test time (s)")
        axes.set_ylabel(measure_name(results))
        axes.margins(y=0.15)
        axes.grid()
        points = pd.concat(panels[title], axis=1).dropna()
        for method, time, score in points.itertuples():
            marker, size = ("*", 12) if method == results.study.proposed else ("o", 6)
            axes.plot(time, score, marker, color=_colour(results, method), ms=size, alpha=0.85)
        if len(points):
            seconds = points.iloc[:, 0]
            axes.set(xscale="log", xlim=(seconds.min() / 2, seconds.max() * 2))
            label_log_axis(axes.xaxis)
            axes.set_yticks([tick for tick in axes.get_yticks()[1:-1] if 0 <= tick <= 100])
            drawn.append((axes, points))
    figure.draw_without_rendering()
    figure.set_layout_engine("none")
    for axes, points in drawn:
        name_points(axes, points.to_numpy(), [plot_text(results.label(m)) for m in points.index])


def draw_band(axes: Axes, places: Any, percents: pd.DataFrame, **style: Any) -> None:
    """Draw the mean of each column as a curve, in a band of one standard deviation."""
    mean, deviation = percents.mean().to_numpy(), percents.std().fillna(0).to_numpy()
    (curve,) = axes.plot(places, mean, **style)
    low, high = np.clip([mean - deviation, mean + deviation], 0, 100)
    axes.fill_between(places, low, high, color=curve.get_color(), alpha=0.12, lw=0)


def _tick(value: Any) -> str:
    if isinstance(value, int | float) and value and not 1e-3 <= abs(value) < 1e4:
        return f"{value:.0e}".replace("e+0", "e").replace("e-0", "e-")
    return plot_text(f"{value:g}" if isinstance(value, float) else value)


def _draw_curves(results: Results, figure: Figure, sweep: Sweep, pairs: pd.DataFrame) -> None:
    (parameter,) = sweep.grid
    tasks, methods = pairs["dataset"].unique(), pairs["method"].unique()
    size = (4.5 if len(tasks) == 2 else 3.2, 3)
    panels = dict(zip(tasks, _panels(figure, len(tasks), 3, size), strict=True))
    markers = dict(zip(methods, cycle(_MARKERS), strict=False))
    tables = {(m, t): shown(results, results.swept(sweep.name, m, t)) for m, t in pairs.to_numpy()}
    # Settings are evenly spaced, which suits linear, logarithmic and named values alike.
    settings = list(max(tables.values(), key=lambda table: table.shape[1]))
    for (method, task), table in tables.items():
        places = [settings.index(setting) for setting in table if setting in settings]
        table = table.loc[:, [setting in settings for setting in table]]
        style = {"color": f"C{list(methods).index(method)}", "marker": markers[method]}
        draw_band(panels[task], places, table, label=plot_text(results.label(method)), **style)
    for task, axes in panels.items():
        axes.set_xticks(range(len(settings)), list(map(_tick, settings)))
        axes.set(title=plot_text(task_name(results, task)), ylabel=measure_name(results))
        axes.set_xlabel(sweep.labels.get(parameter, parameter))
        # A scale of less than a few points would make noise look like a trend.
        low, high = axes.get_ylim()
        padding = max(0, 4 - (high - low)) / 2
        axes.set_ylim(max(low - padding, -0.5), min(high + padding, 100.5))
        axes.grid()
    curves = {curve.get_label(): curve for axes in panels.values() for curve in axes.lines}
    figure.legend(handles=list(curves.values()), loc="outside upper center", ncols=4)


def _draw_heat_maps(results: Results, figure: Figure, sweep: Sweep, pairs: pd.DataFrame) -> None:
    down, across = (sweep.labels.get(name, name) for name in sweep.grid)
    panels = _panels(figure, len(pairs), 2, (4.5, 3.5))
    for axes, (method, task) in zip(panels, pairs.to_numpy(), strict=True):
        means = dict(shown(results, results.swept(sweep.name, method, task)).mean().items())
        rows, columns = (list(dict.fromkeys(values)) for values in zip(*means, strict=True))
        cells = np.array([[means.get((row, column), np.nan) for column in columns] for row in rows])
        colours = "viridis" if results.study.shows == "accuracy" else "viridis_r"
        image = axes.imshow(cells, cmap=colours, origin="lower", aspect="auto")
        for (row, column), value in np.ndenumerate(cells):
            ink = "black" if image.to_rgba(value)[1] > 0.6 else "white"
            axes.text(column, row, f"{value:.1f}", ha="center", va="center", color=ink, size=8)
        axes.set_xticks(range(len(columns)), list(map(_tick, columns)))
        axes.set_yticks(range(len(rows)), list(map(_tick, rows)))
        title = f"{results.label(method)} on {task_name(results, task)}: {results.study.shows} (%)"
        axes.set(title=plot_text(title), xlabel=across, ylabel=down)


def draw_sweep(results: Results, figure: Figure, *, sweep: Sweep) -> None:
    """Draw a sweep of one parameter as curves, and one of two as heat maps."""
    pairs = results.rows(sweep.name)[["method", "dataset"]].drop_duplicates()
    if pairs.empty:
        raise NotRunError(f"The sweep {sweep.name} was not run.")
    (_draw_curves if len(sweep.grid) == 1 else _draw_heat_maps)(results, figure, sweep, pairs)
