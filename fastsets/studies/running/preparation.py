"""Shortening a study, and loading its data."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from fastsets.datasets import Dataset, find_entry
from fastsets.datasets.catalogue.entry import Folder
from fastsets.studies.declaration import Study


def _thinned(values: Sequence[Any]) -> list[Any]:
    return [values[i] for i in sorted({0, len(values) // 2, len(values) - 1})]


def with_splits(study: Study, n_splits: int) -> Study:
    """Return the study with at most ``n_splits`` splits of each task."""
    tasks = [
        replace(t, protocol=replace(t.protocol, n_splits=min(n_splits, t.protocol.n_splits)))
        for t in study.tasks
    ]
    return replace(study, tasks=tasks)


def quick_form(study: Study) -> Study:
    """Return the study with few splits and test samples, no grids and short sweeps."""
    study = with_splits(study, study.quick.n_splits)
    tasks = []
    for task in study.tasks:
        # A transductive method learns from the target, so a part of it is another problem.
        caps = [
            task.protocol.max_test,
            None if task.protocol.transductive else study.quick.max_test,
        ]
        cap = min(filter(None, caps), default=None)
        tasks.append(replace(task, protocol=replace(task.protocol, max_test=cap)))
    sweeps = [
        replace(sweep, grid={name: _thinned(v) for name, v in sweep.grid.items()}, n_splits=1)
        for sweep in study.sweeps
    ]
    methods = [replace(method, grid={}) for method in study.methods]
    return replace(study, tasks=tasks, methods=methods, sweeps=sweeps)


@dataclass(frozen=True)
class Supply:
    """The data for each task that will run, and how to get each data set that is missing.

    Where ``data`` already holds features, ``originals`` has the samples that they came from.
    """

    data: dict[str, Dataset]
    missing: dict[str, str]
    originals: dict[str, Dataset] = field(default_factory=dict)


def gather(study: Study, data_dir: Folder | None, *, quick: bool = False) -> Supply:
    """Load each task's data, or its stand-in, before any time is spent on fitting."""
    loaded: dict[str, Dataset] = {}
    supply = Supply({}, {})
    for task in study.tasks:
        entry = find_entry(task.data)
        if not (available := entry.is_available(data_dir)):
            supply.missing[entry.name] = entry.how_to_get
        left_out = quick and study.quick.tasks is not None and task.name not in study.quick.tasks
        if not left_out and (available or not task.optional):
            if entry.name not in loaded:
                loaded[entry.name] = entry.load(data_dir) if available else entry.stand_in()
            supply.data[task.name] = loaded[entry.name]
    return supply
