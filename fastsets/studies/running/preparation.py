"""From a declared task to samples that are ready to split."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.base import clone

from fastsets.datasets import Dataset, Kind, find_entry, transfer_pair
from fastsets.datasets.catalogue.entry import Folder
from fastsets.studies.declaration import Study, Task


def _transformed(data: Dataset, steps: Sequence[Any]) -> Dataset:
    X = data.X
    for step in steps:
        X = clone(step).fit_transform(X) if hasattr(step, "fit_transform") else step(X)
    kind: Kind = "vectors" if np.ndim(X[0]) == 1 else "sets" if data.kind == "sets" else "images"
    return replace(data, X=X, kind=kind)


def with_features(task: Task, data: Dataset) -> Dataset:
    """Apply a task's feature steps, which get the samples and nothing else."""
    if task.domain_features:
        is_source = np.asarray(data.is_train)
        domains = (data.subset(rows) for rows in (is_source, ~is_source))
        stacked = transfer_pair(*(_transformed(d, task.domain_features) for d in domains))
        data = replace(data, X=stacked.X[np.argsort(np.argsort(~is_source, stable=True))])
    return _transformed(data, task.features)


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
    """The data for each task that will run, and how to get each data set that is missing."""

    data: dict[str, Dataset]
    missing: dict[str, str]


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
