"""The cells of a study: each is one method, at one setting, on one split of one task."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np
from sklearn.base import clone

from fastsets.datasets import Dataset
from fastsets.datasets.conditions import Condition
from fastsets.studies.declaration import Ablation, Method, Study, Sweep, Task
from fastsets.studies.protocols import GroupFraction, Split
from fastsets.studies.records.provenance import data_digest, describe, digest
from fastsets.typing import Ints


@dataclass(frozen=True)
class Cell:
    """One row of ``runs.csv``, yet to be run.

    ``key`` is a hash of everything that the row depends on, so a saved row with the same key
    can stand for it.
    """

    task: Task
    method: Method
    split: int
    rows: Split
    sweep: str
    parameters: Mapping[str, Any]
    key: str
    condition: Condition | None = None

    @property
    def method_parameters(self) -> dict[str, Any]:
        """Those of the parameters that are not the condition's."""
        taken = vars(self.condition) if self.condition else {}
        return {name: value for name, value in self.parameters.items() if name not in taken}

    def __str__(self) -> str:
        sweep = f", sweep {self.sweep}" if self.sweep else ""
        return f"{self.task.name}: {self.method.name}, split {self.split + 1}{sweep}"


def _ablated(method: Method, ablation: Ablation) -> Method:
    """Return the method without an ingredient, which neither its grid nor a task brings back."""
    off, control = ablation.off, replace(method, variant="control", record=None)
    if not isinstance(off, Mapping):
        return replace(control, estimator=off, grid={}, by_task={})

    def others(parameters: Mapping[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in parameters.items() if name not in off}

    by_task = {task: others(parameters) for task, parameters in method.by_task.items()}
    estimator = clone(method.estimator).set_params(**off)
    return replace(control, estimator=estimator, grid=others(method.grid), by_task=by_task)


def _variants(study: Study, task: Task) -> Iterator[tuple[Method, str, int | None]]:
    """Yield each method on a task, whole and ablated, with its sweep and its most splits."""
    for method in study.methods:
        if method.tasks is None or task.name in method.tasks:
            method = method if task.tune else replace(method, grid={})
            yield method, "", method.max_splits
            for each in study.ablations:
                is_run = each.of == method.name and not isinstance(each.off, str)
                if is_run and (each.tasks is None or task.name in each.tasks):
                    most = min(filter(None, [each.n_splits, method.max_splits]), default=None)
                    yield _ablated(method, each), each.sweep, most


def _swept(
    study: Study, task: Task, sweep: Sweep
) -> Iterator[tuple[Method, dict[str, Any], int, Condition | None]]:
    """Yield each method in a sweep with its setting, its most splits and the changed condition."""
    for values in product(*sweep.grid.values()):
        setting = {**sweep.fixed, **dict(zip(sweep.grid, values, strict=True))}
        if condition := sweep.condition:
            own = {name: value for name, value in setting.items() if name in vars(condition)}
            condition = replace(condition, **own)
        for method in map(study.method, sweep.methods):
            if not condition or method.tasks is None or task.name in method.tasks:
                yield replace(method, grid={}, record=None), setting, sweep.n_splits, condition


def describe_overlap(task: Task, data: Dataset, firsts: Ints, splits: list[Split]) -> str:
    """Say what could flatter the accuracies: identical samples, cut groups, untested classes."""
    remarks = (
        _describe_copies(task, data, firsts, splits),
        _describe_cut_groups(task, data, splits),
        _describe_untested(task, data, splits),
    )
    return "; ".join(filter(None, remarks))


def _describe_untested(task: Task, data: Dataset, splits: list[Split]) -> str:
    if not isinstance(task.protocol, GroupFraction):
        return ""
    held_out = np.concatenate([np.delete(data.y, train) for train, _ in splits])
    n_classes = len(np.unique(data.y))
    n_untested = n_classes - len(np.unique(held_out))
    text = f"{n_untested} of {n_classes} classes are never tested, for lack of a group to spare"
    return text if n_untested else ""


def _describe_cut_groups(task: Task, data: Dataset, splits: list[Split]) -> str:
    if data.groups is None or not task.protocol.is_random:
        return ""
    classes, groups = (np.unique(each, return_inverse=True)[1] for each in (data.y, data.groups))
    kin = classes * len(data) + groups
    n_seen = max(np.isin(kin[test], kin[train]).sum() for train, test in splits)
    text = f"up to {n_seen} test samples have a training sample of their own class and group"
    return f"these splits cut groups: {text}" if n_seen else ""


def _describe_copies(task: Task, data: Dataset, firsts: Ints, splits: list[Split]) -> str:
    """Say how many samples are identical to an earlier one, and where the splits put them."""
    if not (n_copies := len(firsts) - len(np.unique(firsts))):
        return ""
    text = f"{n_copies} of {len(firsts)} samples are identical to an earlier one"
    if n_relabelled := np.count_nonzero(data.y != data.y[firsts]):
        text += f", {n_relabelled} of them under another label"
    if task.protocol.is_random:
        return f"{text}; copies stay on one side of each split"
    n_seen = max(np.isin(firsts[test], firsts[train]).sum() for train, test in splits)
    return f"{text}; the given splits test up to {n_seen} that they also train on"


def plan_task(
    study: Study, task: Task, data: Dataset, splits: list[Split], seed: int, context: Any
) -> list[Cell]:
    """Return a task's cells; ``context`` is whatever else their results depend on.

    They are ordered split by split, so that a busy spell of the machine slows all methods alike.
    """
    steps = describe([task.domain_features, task.features])
    shared = [context, seed, study.name, task.name, task.protocol.transductive, steps]
    samples = digest(shared, data_digest(data), describe(data.groups))
    split_keys = [digest(samples, rows.train.tolist(), rows.test.tolist()) for rows in splits]
    cells = []

    def add(
        method: Method, sweep: str, setting: Any, most: int | None, condition: Condition | None
    ) -> None:
        # Where else a method runs, and what is said of it, change none of its results.
        bare = replace(method, tasks=None, max_splits=None, note="", family="", label="")
        variant = digest(describe([bare, sweep, setting, condition]))
        for index, rows in enumerate(splits[:most]):
            key = digest(split_keys[index], index, variant)
            cells.append(Cell(task, method, index, rows, sweep, setting, key, condition))

    for method, name, most in _variants(study, task):
        add(method, name, {}, most, None)
    for sweep in study.sweeps:
        if task.name in sweep.tasks and (data.kind == "sets" or not sweep.condition):
            for method, setting, most, condition in _swept(study, task, sweep):
                add(method, sweep.name, setting, most, condition)
    return sorted(cells, key=lambda cell: (cell.sweep != "", cell.split))
