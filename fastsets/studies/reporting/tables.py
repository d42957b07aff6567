"""The tables of accuracies and times."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from fastsets.studies.reporting.markup import Bold, TextTable
from fastsets.studies.results import Results

_MOST_TASK_COLUMNS = 8


def measure_name(results: Results) -> str:
    """Return "Accuracy (%)" or "Error (%)"."""
    return f"{results.study.shows.capitalize()} (%)"


def shown(results: Results, percent: float | pd.Series | pd.DataFrame) -> pd.Series:
    """Turn accuracy in percent into what the study shows."""
    return 100 - percent if results.study.shows == "error" else percent


def task_name(results: Results, task: str) -> str:
    """Return a task's name, marked if it ran on a stand-in."""
    embedded = results.is_stand_in(task)
    return f"{task.removesuffix(' (stand-in)')} (embedded stand-in)" if embedded else task


def repeats(results: Results, task: str) -> str:
    """Return what differs between the runs of a method on a task: "splits" or "seeds"."""
    return "splits" if results.study.task(task).protocol.resamples else "seeds"


def task_groups(results: Results) -> dict[str, list[str]]:
    """Return the tasks that were run, by the title of their table."""
    groups: dict[str, list[str]] = {}
    for name in results.tasks():
        groups.setdefault(results.study.task(name).table, []).append(name)
    return groups


def methods_on(results: Results, tasks: Sequence[str]) -> list[str]:
    """Return the methods that were tried on any of ``tasks``, in declared order."""
    runs = results.runs
    tried = set(runs.loc[(runs["sweep"] == "") & runs["dataset"].isin(tasks), "method"])
    return [method.name for method in results.study.methods if method.name in tried]


def by_task(results: Results, tasks: Sequence[str], column: str) -> pd.DataFrame:
    """Return a column of the summary with a row for each task and a column for each method."""
    table = results.summary()[column].unstack()
    return table.reindex(index=tasks, columns=methods_on(results, tasks))


def row_names(results: Results, tasks: Sequence[str], *, tuning: bool = True) -> dict[str, str]:
    """Return each method's shown name, marked if it was tuned or got mean images on ``tasks``."""
    table = results.table().reset_index()
    table = table[table["dataset"].isin(tasks)]
    marks: dict[str, list[str]] = {}
    for column, mark in ("tuned", "tuned"), ("mean_images", "on means"):
        for method, share in table.groupby("method")[column].mean().items():
            if share and (tuning or column != "tuned"):
                marks.setdefault(method, []).append(mark if share == 1 else f"partly {mark}")
    return {
        method.name: method.shown
        + (f" [{', '.join(marks[method.name])}]" if method.name in marks else "")
        for method in results.study.methods
    }


def scope(results: Results, tasks: Sequence[str], most: int = 1) -> str:
    """Return the names of up to ``most`` tasks, or else their number."""
    if len(tasks) <= most:
        return ", ".join(task_name(results, task) for task in tasks)
    stand_ins = sum(map(results.is_stand_in, tasks))
    return f"{len(tasks)} tasks" + (f" ({stand_ins} on stand-ins)" if stand_ins else "")


def seconds_text(seconds: float) -> str:
    """Return a time to three significant digits, without an exponent.

    >>> [seconds_text(t) for t in (0.00123456, 12.345, 2345.6)]
    ['0.00123', '12.3', '2346']
    """
    if seconds < 1e-5:
        return "0"
    exponent = int(f"{seconds:.2e}".partition("e")[2])
    return f"{seconds:.{min(max(2 - exponent, 0), 5)}f}"


def figure_text(
    results: Results, percent: float, deviation: float = np.nan, digits: int = 1
) -> str:
    """Return an accuracy as the study shows it, with its deviation if it has one."""
    # A mean such as 87.25 must round the same way whatever its floating-point error.
    mean, spread = (round(float(x) + 1e-7, digits) for x in (shown(results, percent), deviation))
    return f"{mean}" if np.isnan(spread) else f"{mean} ± {spread}"


def _ranked(results: Results, percent: float, best: float, text: str) -> str:
    return Bold(text) if figure_text(results, percent) == figure_text(results, best) else text


def _accuracy_cells(
    results: Results, task: str, methods: Sequence[str], deviations: bool = True
) -> list[str]:
    summary, failures = results.summary(), results.failures()
    failed = set(failures.loc[(failures["dataset"] == task) & (failures["sweep"] == ""), "method"])
    best = 100 * summary["accuracy"][summary.index.get_level_values(0) == task].max()
    cells = []
    for method in methods:
        if (task, method) not in summary.index:
            cells.append("failed" if method in failed else "")
            continue
        mean, deviation = (100 * summary.at[(task, method), c] for c in ("accuracy", "deviation"))
        text = figure_text(results, mean, deviation if deviations else np.nan)
        text += " (some failed)" if method in failed else ""
        cells.append(_ranked(results, mean, best, text))
    return cells


def published_figures(results: Results, task: str) -> dict[str, str]:
    """Return each method's published figures with their source numbers; none for a stand-in."""
    figures: dict[str, list[str]] = {}
    for number, source in enumerate(results.study.published, start=1):
        for method, value in source.accuracy.get(task, {}).items():
            mean, deviation = value if isinstance(value, tuple) else (value, np.nan)
            text = f"{figure_text(results, mean, deviation, digits=2)} [{number}]"
            figures.setdefault(method, []).append(text)
    return {} if results.is_stand_in(task) else {m: "; ".join(f) for m, f in figures.items()}


def sources(results: Results, tasks: Sequence[str]) -> list[str]:
    """Return the numbered sources of the published figures for ``tasks``."""
    return [
        f"[{number}] {source.source.rstrip('.')}. {source.note}".strip()
        for number, source in enumerate(results.study.published, start=1)
        if any(task in source.accuracy and not results.is_stand_in(task) for task in tasks)
    ]


def task_table(results: Results, task: str, *, published: bool = True) -> TextTable:
    """Return one task's accuracy, times and published figures, a row for each method."""
    methods = methods_on(results, [task])
    summary = results.table().reindex([(task, method) for method in methods])
    names = row_names(results, [task])
    columns = {
        "Method": [names[method] for method in methods],
        measure_name(results): _accuracy_cells(results, task, methods),
    }
    # With classes of equal size, balanced accuracy would only repeat the accuracy.
    if ((summary["balanced_accuracy"] - summary["accuracy"]).abs() > 0.05).any():
        columns["Balanced"] = [
            "" if np.isnan(x) else figure_text(results, x) for x in summary["balanced_accuracy"]
        ]
    for phase, title in {"train": "Training", "test": "Test", "tune": "Tuning"}.items():
        times = summary[f"{phase}_seconds"]
        times = times.where(times > 0) if phase == "tune" else times
        if phase != "tune" or times.notna().any():
            columns[f"{title} (s)"] = ["" if np.isnan(t) else seconds_text(t) for t in times]
    splits = summary["splits"].fillna(0).astype(int)
    if splits[splits > 0].nunique() > 1:
        columns["Splits"] = [str(count) for count in splits]
    header, rows = list(columns), [list(row) for row in zip(*columns.values(), strict=True)]
    align = "l".ljust(len(header), "r")
    if figures := published_figures(results, task) if published else {}:
        for row, method in zip(rows, methods, strict=True):
            row.append(figures.pop(method, ""))
        rows += [[method, *[""] * (len(header) - 1), text] for method, text in figures.items()]
        header, align = [*header, "Published"], f"{align}l"
    runs = results.runs[(results.runs["dataset"] == task) & (results.runs["sweep"] == "")]
    n_splits = runs["split"].nunique()
    over = f"Mean ± standard deviation and median times over {n_splits} {repeats(results, task)}"
    caption = (
        f"{task_name(results, task)}: {runs['n_train'].mean():.0f} training and "
        f"{runs['n_test'].mean():.0f} test samples. {over if n_splits > 1 else 'One run'}."
    )
    cited = sources(results, [task]) if published else []
    return TextTable(header, rows, align, caption, cited, name=task)


def _task_matrix(
    results: Results, tasks: Sequence[str], lines: list[list[str]], caption: str, name: str
) -> TextTable:
    """Lay out a line for each task as a column, or as a row if the tasks are many."""
    names = list(map(row_names(results, tasks).__getitem__, methods_on(results, tasks)))
    if len(tasks) > _MOST_TASK_COLUMNS:
        header, *rows = [["Task", *names], *lines]
    else:
        header, *rows = map(list, zip(["Method", *names], *lines, strict=True))
    return TextTable(header, rows, "l".ljust(len(header), "r"), caption, name=name)


def _fewer_splits(results: Results, tasks: Sequence[str]) -> str:
    splits = by_task(results, tasks, "splits")
    names = splits.columns[splits.lt(splits.max(axis=1), axis=0).any()]
    return (
        f" On fewer splits than the rest: {'; '.join(map(results.label, names))}."
        if len(names)
        else ""
    )


def overview_table(
    results: Results, title: str, tasks: Sequence[str], *, deviations: bool = True
) -> TextTable:
    """Return methods against tasks, with the means over the tasks."""
    methods = methods_on(results, tasks)
    lines = [
        [task_name(results, t), *_accuracy_cells(results, t, methods, deviations)] for t in tasks
    ]
    means = 100 * by_task(results, tasks, "accuracy").mean(skipna=False)
    texts = (
        "" if np.isnan(mean) else _ranked(results, mean, means.max(), figure_text(results, mean))
        for mean in means
    )
    lines.append(["Mean", *texts])
    spread = " ± standard deviation" if deviations else ""
    caption = (
        f"{title or 'All tasks'}: mean {measure_name(results).lower()}{spread}, the best in "
        f"bold.{_fewer_splits(results, tasks)}"
    )
    return _task_matrix(results, tasks, lines, caption, f"{title} {results.study.shows}")


def time_table(results: Results, title: str, tasks: Sequence[str]) -> TextTable:
    """Return the training and test time of each method on each task."""
    methods, summary = methods_on(results, tasks), results.summary()

    def cell(task: str, method: str) -> str:
        if (task, method) not in summary.index:
            return ""
        times = (summary.at[(task, method), c] for c in ("train_seconds", "test_seconds"))
        return " / ".join(map(seconds_text, times))

    lines = [[task_name(results, task), *(cell(task, m) for m in methods)] for task in tasks]
    caption = f"{title or 'All tasks'}: median training / test time for a split, in seconds."
    if results.study.task(tasks[0]).protocol.transductive:
        caption += " A transductive method labels the target while it trains, so its test is free."
    return _task_matrix(results, tasks, lines, caption, f"{title} times")


def message_table(results: Results, column: str) -> TextTable:
    """Return each method's count of runs with an "error" or a "warning", and the first of them."""
    runs = results.runs[results.runs[column] != ""]
    rows = [
        [
            results.label(method),
            ", ".join(each["dataset"].unique()),
            str(len(each)),
            each[column].iloc[0],
        ]
        for method, each in runs.groupby("method", sort=False)
    ]
    return TextTable(["Method", "Data", "Runs", f"First {column}"], rows, "llrl")
