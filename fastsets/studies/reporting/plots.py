"""The plots that every report has: bars, accuracy against time, and parameter sweeps."""

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from fastsets.studies.declaration import Sweep
from fastsets.studies.escaping import plot_text
from fastsets.studies.reporting.point_names import name_points
from fastsets.studies.reporting.tables import (
    by_task,
    figure_text,
    measure_name,
    row_names,
    scope,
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
#: The width of a journal's column, and the most height for a figure on its page, in inches.
COLUMN, _PAGE = 3.5, 8.5
#: A report's figures are drawn at the size at which they are printed.
COLUMN_STYLE: dict[Any, Any] = STYLE | {
    "axes.titlesize": 8,
    "figure.figsize": (COLUMN, 2.6),
    "figure.labelsize": 8,
    "figure.titlesize": 8,
    "font.size": 8,
    "legend.fontsize": 7,
    "lines.linewidth": 1.1,
    "lines.markersize": 3.5,
    "pdf.fonttype": 42,  # Publishers refuse Type 3 fonts.
    "savefig.dpi": 160,
    "xtick.labelsize": 7,
    "ytick.labelsize": 7,
}
_MARKERS = "osD^vPX"
_MOST_BAR_COLUMNS = 3
_MOST_POINTS = 12
_MOST_STACKED = 4


def colour(results: Results, name: str) -> str:
    """Tell the variants of the study's own method from its rivals and from the controls."""
    method = results.study.method(name)
    if method.variant == "control":
        return "0.5"
    own = results.study.method(results.study.proposed) if results.study.proposed else None
    is_own = own is not None and (own.family or own.name) == (method.family or method.name)
    return "tab:red" if is_own else "tab:blue"


def curve_style(index: int) -> dict[str, Any]:
    """Return a colour and a marker, so that curves stay apart when printed in grey."""
    return {"color": f"C{index}", "marker": _MARKERS[index % len(_MARKERS)]}


def panels(figure: Figure, count: int, most_columns: int, height: float) -> list[Axes]:
    """Fill a column with panels of ``height`` inches, in rows of nearly equal length."""
    n_rows = -(-count // most_columns)
    figure.set_size_inches(COLUMN, height * n_rows + 0.5)
    return [figure.add_subplot(n_rows, -(-count // n_rows), index + 1) for index in range(count)]


def legend_above(figure: Figure) -> None:
    """Name the curves of all panels once, and make room for that."""
    curves = {str(c.get_label()): c for axes in figure.axes for c in axes.lines}
    n_columns = 2 if max(map(len, curves)) <= 24 else 1
    figure.legend(curves.values(), curves, loc="outside upper center", ncols=n_columns)
    figure.set_figheight(figure.get_figheight() + 0.15 * -(-len(curves) // n_columns))


def _wrapped(text: str, width: int) -> str:
    return textwrap.fill(plot_text(text), width, break_on_hyphens=False)


def _per_panel(
    results: Results, table: pd.DataFrame, *, is_pooled: bool
) -> tuple[pd.DataFrame, list[str]]:
    """Return a table by task as it is, or as one row of means, with the title of each row."""
    if not is_pooled or len(table) == 1:
        return table, [task_name(results, task) for task in table.index]
    return table.mean(skipna=False).to_frame().T, [f"Mean of {scope(results, list(table.index))}"]


def draw_bars(results: Results, figure: Figure, *, tasks: Sequence[str]) -> None:
    """Draw each method's mean and deviation on each task, or their mean if they are too many."""
    percents = 100 * by_task(results, tasks, "accuracy")
    methods, places = list(percents), np.arange(percents.shape[1])
    height = 0.135 * len(methods) + 0.55
    is_pooled = len(tasks) > _MOST_BAR_COLUMNS * min(2, _PAGE // height)
    percents, titles = _per_panel(results, percents, is_pooled=is_pooled)
    means = shown(results, percents.to_numpy())
    deviations = 100 * by_task(results, tasks, "deviation").fillna(0).to_numpy() * (not is_pooled)
    colours, longest = (
        [colour(results, m) for m in methods],
        np.nan_to_num(means + deviations).max(),
    )
    grid = panels(figure, len(titles), _MOST_BAR_COLUMNS, height)
    figure.set_figheight(figure.get_figheight() - 0.3)
    n_columns, names = grid[0].get_gridspec().ncols, row_names(results, tasks)  # type: ignore[union-attr]
    for row, (axes, title) in enumerate(zip(grid, titles, strict=True)):
        whiskers = {"xerr": deviations[row], "error_kw": {"elinewidth": 0.7}}
        axes.barh(places, means[row], color=colours, alpha=0.5, **whiskers)
        for place, (mean, deviation) in enumerate(zip(means[row], deviations[row], strict=True)):
            text = "not run" if np.isnan(mean) else figure_text(results, percents.iat[row, place])
            # The value is written inside its bar, or after the bar if that is too short.
            start = mean + deviation if mean - deviation < longest * n_columns / 7 else 0
            axes.text(start, place, f" {text}", va="center_baseline", size=6.5, in_layout=False)
        axes.set_title(_wrapped(title, 30 // n_columns), size=7)
        labels = [plot_text(names[method]) * (row % n_columns == 0) for method in methods]
        axes.set_yticks(places, labels)
        axes.set(xlim=(0, min(100, 1.05 * longest) or 1), ylim=(len(methods) - 0.4, -0.6))
        axes.xaxis.set_major_locator(MaxNLocator(6 // n_columns, prune="upper"))
        axes.tick_params(left=False, pad=1)
        axes.grid(axis="x")
    figure.supxlabel(measure_name(results))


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
    if scores.shape[1] > _MOST_POINTS:
        scores = scores[[m for m in scores if results.study.method(m).variant != "control"]]
    height = min(1.5 + 0.13 * scores.shape[1], _PAGE)
    is_pooled = len(tasks) * height > _PAGE
    scores, titles = _per_panel(results, scores, is_pooled=is_pooled)
    times, names, drawn = (
        _per_panel(results, times, is_pooled=is_pooled)[0],
        row_names(results, tasks),
        [],
    )
    for row, axes in enumerate(panels(figure, len(titles), 1, height)):
        axes.set(title=_wrapped(titles[row], 45), xlabel="Training and test time (s)")
        axes.set_ylabel(measure_name(results))
        axes.margins(y=0.15)
        axes.grid()
        points = pd.concat([times.iloc[row], scores.iloc[row]], axis=1).dropna()
        for method, time, score in points.itertuples():
            marker, size = ("*", 8) if method == results.study.proposed else ("o", 4)
            axes.plot(time, score, marker, color=colour(results, method), ms=size, alpha=0.85)
        if len(points):
            seconds = points.iloc[:, 0]
            axes.set(xscale="log", xlim=(seconds.min() / 2.5, seconds.max() * 2.5))
            label_log_axis(axes.xaxis)
            axes.set_yticks([tick for tick in axes.get_yticks()[1:-1] if 0 <= tick <= 100])
            drawn.append((axes, points))
    figure.draw_without_rendering()
    figure.set_layout_engine("none")
    for axes, points in drawn:
        name_points(axes, points.to_numpy(), [plot_text(names[m]) for m in points.index])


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
    n_columns = 1 if len(tasks) <= _MOST_STACKED else 2
    grid = dict(zip(tasks, panels(figure, len(tasks), n_columns, 1.5), strict=True))
    names = row_names(results, list(tasks), tuning=False)
    tables = {(m, t): shown(results, results.swept(sweep.name, m, t)) for m, t in pairs.to_numpy()}
    # Settings are evenly spaced, which suits linear, logarithmic and named values alike.
    settings = list(max(tables.values(), key=lambda table: table.shape[1]))
    for (method, task), table in tables.items():
        places = [settings.index(setting) for setting in table if setting in settings]
        table = table.loc[:, [setting in settings for setting in table]]
        style = curve_style(list(methods).index(method))
        draw_band(grid[task], places, table, label=plot_text(names[method]), **style)
    for task, axes in grid.items():
        axes.set_xticks(range(len(settings)), list(map(_tick, settings)))
        axes.set_title(_wrapped(task_name(results, task), 44 // n_columns))
        # A scale of less than a few points would make noise look like a trend.
        low, high = axes.get_ylim()
        padding = max(0, 4 - (high - low)) / 2
        axes.set_ylim(max(low - padding, -0.5), min(high + padding, 100.5))
        axes.grid()
    figure.supxlabel(sweep.labels.get(parameter, parameter))
    figure.supylabel(measure_name(results))
    legend_above(figure)


def _draw_heat_maps(results: Results, figure: Figure, sweep: Sweep, pairs: pd.DataFrame) -> None:
    down, across = (sweep.labels.get(name, name) for name in sweep.grid)
    for axes, (method, task) in zip(
        panels(figure, len(pairs), 1, 2.2), pairs.to_numpy(), strict=True
    ):
        means = dict(shown(results, results.swept(sweep.name, method, task)).mean().items())
        rows, columns = (list(dict.fromkeys(values)) for values in zip(*means, strict=True))
        cells = np.array([[means.get((row, column), np.nan) for column in columns] for row in rows])
        colours = "viridis" if results.study.shows == "accuracy" else "viridis_r"
        image = axes.imshow(cells, cmap=colours, origin="lower", aspect="auto")
        for (row, column), value in np.ndenumerate(cells):
            ink = "black" if image.to_rgba(value)[1] > 0.6 else "white"
            axes.text(column, row, f"{value:.1f}", ha="center", va="center", color=ink, size=7)
        axes.set_xticks(range(len(columns)), list(map(_tick, columns)))
        axes.set_yticks(range(len(rows)), list(map(_tick, rows)))
        title = f"{results.label(method)} on {task_name(results, task)}: {results.study.shows} (%)"
        axes.set(title=_wrapped(title, 45), xlabel=across, ylabel=down)


def draw_sweep(results: Results, figure: Figure, *, sweep: Sweep) -> None:
    """Draw a sweep of one parameter as curves, and one of two as heat maps."""
    pairs = results.rows(sweep.name)[["method", "dataset"]].drop_duplicates()
    if pairs.empty:
        raise NotRunError(f"The sweep {sweep.name} was not run.")
    (_draw_curves if len(sweep.grid) == 1 else _draw_heat_maps)(results, figure, sweep, pairs)
