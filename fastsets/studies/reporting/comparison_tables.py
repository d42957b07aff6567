"""The tables that a reviewer asks for: ranks across tasks, tests against the best, recalls."""

import numpy as np

from fastsets.studies.analysis.significance import LEVEL
from fastsets.studies.reporting.markup import Bold, TextTable
from fastsets.studies.reporting.tables import (
    figure_text,
    measure_name,
    repeats,
    row_names,
    scope,
    task_name,
)
from fastsets.studies.results import Results

_MOST_CLASSES = 12


def p_text(p_value: float) -> str:
    """Return a p-value in two digits, or in as many as show its side of the level.

    >>> [p_text(p) for p in (0.5123, 0.04996, 1.23e-7)]
    ['0.51', '0.04996', '1.2e-07']
    """
    text = f"{p_value:.2g}"
    return f"{p_value:.4g}" if float(text) == LEVEL else text


def rank_table(results: Results) -> TextTable:
    """Return the mean ranks across the tasks, with Friedman's test in the caption."""
    tasks, ranks, test = results.pooled.tasks(), results.ranks(), results.friedman().iloc[0]
    names = row_names(results, tasks)
    rows = [
        [names[method], f"{rank:.2f}", figure_text(results, percent), str(firsts)]
        for method, rank, percent, firsts in ranks.itertuples()
    ]
    caption = (
        f"Mean ranks on {scope(results, tasks)}, of the methods that ran on all of them, without "
        f"controls. Friedman's test: p = {p_text(test['p_value'])}. Ranks that differ by more "
        f"than {test['critical_difference']:.2f} differ by Nemenyi's test at 5%. Both take the "
        "tasks as independent, and are too bold where tasks share their data."
    )
    header = ["Method", "Mean rank", f"Mean {measure_name(results).lower()}", "First on"]
    return TextTable(header, rows, "lrrr", caption, name="ranks")


def against_best_table(results: Results, task: str) -> TextTable:
    """Return each method's test and record against the most accurate one on a task."""
    table, names = results.against_best(task), row_names(results, [task])
    balanced = results.table().loc[task, "balanced_accuracy"]
    rows = []
    for row in table.itertuples():
        figures = [
            figure_text(results, row.accuracy),
            "" if np.isnan(balanced[row.Index]) else figure_text(results, balanced[row.Index]),
        ]
        if row.Index == table.index[0]:
            rows.append([Bold(names[row.Index]), *figures, "", "", ""])
            continue
        spread = f" ± {row.half_width:.1f}" if np.isfinite(row.half_width) else ""
        # A half rounds up, as in the figures beside it.
        tests = [f"{-row.difference + 1e-7:z.1f}{spread}", p_text(row.p_holm)]
        rows.append([names[row.Index], *figures, *tests, f"{row.wins} / {row.ties} / {row.losses}"])
    header = ["Method", measure_name(results), "Balanced", "Behind by", "p", "Won / tied / lost"]
    caption = (
        f"{task_name(results, task)}: each method against the best, on the same "
        f"{repeats(results, task)}. Balanced gives every class the same weight. ± is the 95% "
        "interval of the corrected resampled t-test; p is adjusted by Holm's method."
    )
    if balanced.isna().all():  # Folders of format 1 have no predictions.
        header, *rows = (row[:2] + row[3:] for row in [header, *rows])
    return TextTable(
        header, rows, "l".ljust(len(header), "r"), caption, name=f"{task} against the best"
    )


def recall_table(results: Results, task: str) -> TextTable:
    """Return each method's recall of each class, or of the hardest if they are many."""
    recall, names = results.recall(task), row_names(results, [task])
    which = "each class"
    if len(recall) > _MOST_CLASSES:
        which = f"the {_MOST_CLASSES} hardest of {len(recall)} classes"
        recall = recall.loc[recall.mean(axis=1).round(6).nsmallest(_MOST_CLASSES).index]
    rows = [
        [names[method], *("" if np.isnan(value) else f"{value:.0f}" for value in recall[method])]
        for method in recall
    ]
    header = ["Method", *map(str, recall.index)]
    caption = f"{task_name(results, task)}: recall (%) of {which}."
    return TextTable(header, rows, "l".ljust(len(header), "r"), caption, name=f"{task} recall")
