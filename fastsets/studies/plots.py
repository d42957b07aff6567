"""The plots that every report has: bars, accuracy against time, and parameter sweeps."""

import re
import textwrap
from collections.abc import Sequence
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from fastsets.studies.declaration import Sweep
from fastsets.studies.escaping import plot_text
from fastsets.studies.results import NotRunError, Results
from fastsets.studies.tables import by_task, measure_name, shown, task_name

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
_MOST_BAR_COLUMNS = 5


def _colour(results: Results, method: str) -> Any:
    """Give a method one colour throughout a report; black is for the paper's own."""
    if method == results.study.proposed:
        return "black"
    others = [m.name for m in results.study.methods if m.name != results.study.proposed]
    index = others.index(method) % 20
    return matplotlib.colormaps["tab20"](2 * index % 20 + index // 10)


def _marker(results: Results, method: str) -> dict[str, Any]:
    index = [each.name for each in results.study.methods].index(method)
    own = method == results.study.proposed
    return {
        "color": _colour(results, method),
        "marker": "*" if own else _MARKERS[index % len(_MARKERS)],
        "markersize": 11 if own else 6.5,
    }


def _panels(figure: Figure, count: int, legend_rows: int = 0) -> list[Axes]:
    n_columns = count if count <= 3 else 2 if count == 4 else 3
    n_rows = -(-count // n_columns)
    height = max(3.8 if count == 1 else 3.0 * n_rows, 0.19 * legend_rows + 0.3)
    figure.set_size_inches({1: 7, 2: 8.5, 3: 9.5}[n_columns], height)
    return [figure.add_subplot(n_rows, n_columns, index + 1) for index in range(count)]


def _legend(figure: Figure, handles: Sequence[Any], names: Sequence[str]) -> None:
    figure.legend(handles, list(map(plot_text, names)), loc="outside right upper")


def _title(results: Results, task: str) -> str:
    """Return a task's name in lines short enough for a narrow panel."""
    parts = re.split(r" (?=\()", plot_text(task_name(results, task)))
    return "\n".join(textwrap.fill(part, 20, break_on_hyphens=False) for part in parts)


def draw_bars(results: Results, figure: Figure, *, tasks: Sequence[str]) -> None:
    """Draw each method's mean and deviation, with a panel for each task."""
    means = shown(results, 100 * by_task(results, tasks, "accuracy"))
    deviations = 100 * by_task(results, tasks, "deviation").fillna(0)
    methods, places = list(means), np.arange(means.shape[1])
    colours = [_colour(results, method) for method in methods]
    n_rows = -(-len(tasks) // _MOST_BAR_COLUMNS)
    n_columns = -(-len(tasks) // n_rows)
    figure.set_size_inches(min(5 + 1.5 * n_columns, 10), n_rows * (0.2 * len(methods) + 0.6) + 0.4)
    panels = figure.subplots(n_rows, n_columns, sharex=True, sharey=True, squeeze=False).ravel()
    for axes, task in zip(panels, tasks, strict=False):
        whiskers = {"xerr": deviations.loc[task], "error_kw": {"elinewidth": 0.8, "ecolor": "0.5"}}
        axes.barh(places, means.loc[task], color=colours, **whiskers)
        for place in places[means.loc[task].isna()]:
            axes.text(0, place, " no result", va="center", color="0.5", size="small")
        axes.set_title(_title(results, task), size="medium")
        axes.tick_params(labelbottom=True, left=False)
        axes.grid(axis="x")
    for unused in panels[len(tasks) :]:
        unused.remove()
    panels[0].set_yticks(places, list(map(plot_text, methods)))
    panels[0].set(xlim=(0, min(100, panels[0].get_xlim()[1])), ylim=(len(methods) - 0.4, -0.6))
    figure.supxlabel(measure_name(results), size="medium")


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
    methods = list(scores)
    for axes, title in zip(_panels(figure, len(panels), len(methods)), panels, strict=True):
        x, y = panels[title]
        for method in methods:
            axes.plot(x[method], y[method], linestyle="", alpha=0.85, **_marker(results, method))
        axes.set(title=plot_text(title), xlabel="Training and test time (s)")
        axes.set_ylabel(measure_name(results))
        axes.margins(0.08)
        axes.grid()
        if x.notna().any():
            axes.set_xscale("log")
            axes.set_xlim(x.min() / 2, x.max() * 2)
            steps = [(1, 2, 5), (1, 3), (1,)][np.digitize(x.max() / x.min(), [4, 50])]
            axes.xaxis.set_major_locator(LogLocator(subs=steps))
            axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
            axes.xaxis.set_minor_formatter(NullFormatter())
    _legend(figure, [Line2D([], [], linestyle="", **_marker(results, m)) for m in methods], methods)


def _tick(value: Any) -> str:
    if isinstance(value, int | float) and value and not 1e-3 <= abs(value) < 1e4:
        return f"{value:.0e}".replace("e+0", "e").replace("e-0", "e-")
    return plot_text(f"{value:g}" if isinstance(value, float) else value)


def _draw_curves(results: Results, figure: Figure, sweep: Sweep, pairs: pd.DataFrame) -> None:
    (parameter,) = sweep.grid
    tasks, methods = pairs["dataset"].unique(), pairs["method"].unique()
    panels = dict(zip(tasks, _panels(figure, len(tasks)), strict=True))
    tables = {(m, t): shown(results, results.swept(sweep.name, m, t)) for m, t in pairs.to_numpy()}
    # Settings are evenly spaced, which suits linear, logarithmic and named values alike.
    settings = list(max(tables.values(), key=lambda table: table.shape[1]))
    for (method, task), table in tables.items():
        places = [settings.index(setting) for setting in table if setting in settings]
        table = table.loc[:, [setting in settings for setting in table]]
        mean, deviation = table.mean().to_numpy(), table.std().fillna(0).to_numpy()
        axes, colour = panels[task], _colour(results, method)
        axes.plot(places, mean, **_marker(results, method))
        axes.fill_between(
            places, mean - deviation, mean + deviation, color=colour, alpha=0.12, lw=0
        )
    for task, axes in panels.items():
        axes.set_xticks(range(len(settings)), list(map(_tick, settings)))
        axes.set(title=plot_text(task_name(results, task)), ylabel=measure_name(results))
        axes.set_xlabel(sweep.labels.get(parameter, parameter))
        # A scale of less than a few points would make noise look like a trend.
        low, high = axes.get_ylim()
        padding = max(0, 4 - (high - low)) / 2
        axes.set_ylim(max(low - padding, -0.5), min(high + padding, 100.5))
        axes.grid()
    _legend(figure, [Line2D([], [], **_marker(results, m)) for m in methods], methods)


def _draw_heat_maps(results: Results, figure: Figure, sweep: Sweep, pairs: pd.DataFrame) -> None:
    down, across = (sweep.labels.get(name, name) for name in sweep.grid)
    for axes, (method, task) in zip(_panels(figure, len(pairs)), pairs.to_numpy(), strict=True):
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
        title = f"{method} on {task_name(results, task)}: {measure_name(results).lower()}"
        axes.set(title=plot_text(title), xlabel=across, ylabel=down)


def draw_sweep(results: Results, figure: Figure, *, sweep: Sweep) -> None:
    """Draw a sweep of one parameter as curves, and one of two as heat maps."""
    pairs = results.rows(sweep.name)[["method", "dataset"]].drop_duplicates()
    if pairs.empty:
        raise NotRunError(f"The sweep {sweep.name} was not run.")
    (_draw_curves if len(sweep.grid) == 1 else _draw_heat_maps)(results, figure, sweep, pairs)
