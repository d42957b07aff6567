"""The critical-difference diagram, rank-k curves and confusion matrices."""

from collections.abc import Sequence
from contextlib import suppress
from textwrap import wrap

import numpy as np
import pandas as pd
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from fastsets.studies.escaping import plot_text
from fastsets.studies.reporting.plots import COLUMN, colour, curve_style, legend_above, panels
from fastsets.studies.reporting.tables import row_names, task_name
from fastsets.studies.results import NotRunError, Results

# The square root makes rare confusions visible.
_ROOT = PowerNorm(0.5, 0, 100)
_MOST_RANKS, _MOST_CURVES = 10, 6
_MOST_NAMED_CLASSES, _LONGEST_CLASS_NAME = 20, 12


def draw_critical_difference(results: Results, figure: Figure) -> None:
    """Draw the mean ranks, with bars that join the methods which Nemenyi's test cannot part."""
    from scikit_posthocs import critical_difference_diagram  # Slow to import.

    ranks, names = (
        results.ranks()["mean_rank"],
        row_names(results, results.pooled.tasks(), tuning=False),
    )
    axes = figure.add_subplot()
    drawn = critical_difference_diagram(
        ranks,
        results.nemenyi(),
        ax=axes,
        left_only=True,
        color_palette={method: colour(results, method) for method in ranks.index},
        label_fmt_left="{label}",
        label_props={"size": 7},
        elbow_props={"linewidth": 0.7},
        marker_props={"s": 9},
        crossbar_props={"linewidth": 1.5},
    )
    for text in drawn["labels"]:
        method = text.get_text()
        text.set_text(f"{plot_text(names[method])}  {ranks[method]:.2f} ")
    lowest = min(text.get_position()[1] for text in drawn["labels"])
    figure.set_size_inches(COLUMN, 0.6 - 0.125 * lowest)
    axes.set_xlim(ranks.min() - 0.05, max(ranks.max(), ranks.min() + 1) + 0.2)
    axes.spines["top"].set_visible(True)
    axes.set_xlabel("Mean rank")
    axes.xaxis.set_label_position("top")


def draw_rank_curves(results: Results, figure: Figure, *, tasks: Sequence[str]) -> None:
    """Draw the rank-k accuracy of the most accurate methods, with a panel for each task."""
    curves = {task: results.rank_curves(task).iloc[:_MOST_RANKS] for task in tasks}
    firsts = pd.DataFrame([each.iloc[0] for each in curves.values()]).dropna(axis=1).mean().round(6)
    if firsts.empty:
        raise NotRunError("No method has scores on all of these tasks.")
    methods, names = list(firsts.nlargest(_MOST_CURVES).index), row_names(results, tasks)
    for axes, task in zip(panels(figure, len(tasks), 2, 1.5), tasks, strict=True):
        for index, method in enumerate(methods):
            axes.plot(curves[task][method], label=plot_text(names[method]), **curve_style(index))
        axes.set_title(plot_text(task_name(results, task)), wrap=True)
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
        axes.grid()
    figure.supxlabel("Rank k")
    figure.supylabel("True class among the first k (%)")
    legend_above(figure)


def draw_confusions(results: Results, figure: Figure, *, tasks: Sequence[str]) -> None:
    """Draw the confusions of the study's own method, or else of the best, on each task."""
    tables = {}
    for task in tasks:
        with suppress(NotRunError):
            ranked = list(results.against_best(task).index)
            method = results.study.proposed if results.study.proposed in ranked else ranked[0]
            tables[task, method] = results.confusion(method, task)
    if not tables:
        raise NotRunError("No predictions were saved.")
    is_single = len(tables) == 1
    grid = panels(figure, len(tables), 2, 3.2 if is_single else 1.8)
    for axes, ((task, method), counts) in zip(grid, tables.items(), strict=True):
        shares = 100 * counts.div(counts.sum(axis=1), axis=0).to_numpy()
        image = axes.imshow(shares, cmap="Blues", norm=_ROOT, interpolation="none")
        names = task_name(results, task), row_names(results, [task])[method]
        lines = [line for name in names for line in wrap(name, 50 if is_single else 24)]
        axes.set_title("\n".join(map(plot_text, lines)), size="small")
        axes.set(xticks=[], yticks=[], frame_on=False)
        if len(counts) <= _MOST_NAMED_CLASSES // (1 if is_single else 2):
            classes = [plot_text(str(name)[:_LONGEST_CLASS_NAME]) for name in counts.columns]
            axes.set_xticks(np.arange(len(classes)), classes, rotation=90, size="small")
            axes.set_yticks(np.arange(len(counts)), classes[: len(counts)], size="small")
    figure.supxlabel("Predicted class")
    figure.supylabel("True class")
    figure.colorbar(image, ax=grid, label="Share of the true class (%)", location="top", aspect=40)
