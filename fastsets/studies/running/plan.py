"""The cells of a study: each is one method, at one setting, on one split of one task."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from fastsets.datasets import Dataset
from fastsets.errors import InputError
from fastsets.studies.declaration import Method, Study, Task
from fastsets.studies.protocols import Split
from fastsets.studies.records.provenance import data_digest, describe, digest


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

    def __str__(self) -> str:
        sweep = f", sweep {self.sweep}" if self.sweep else ""
        return f"{self.task.name}: {self.method.name}, split {self.split + 1}{sweep}"


def _variants(study: Study, task: Task) -> Iterator[tuple[Method, str, dict[str, Any], int | None]]:
    """Yield each method on a task with its sweep, its setting and its most splits."""
    for method in study.methods:
        if method.tasks is None or task.name in method.tasks:
            yield method if task.tune else replace(method, grid={}), "", {}, method.max_splits
    for sweep in study.sweeps:
        for name in sweep.methods if task.name in sweep.tasks else ():
            method = replace(study.method(name), grid={}, record=None)
            for values in product(*sweep.grid.values()):
                setting = {**sweep.fixed, **dict(zip(sweep.grid, values, strict=True))}
                yield method, sweep.name, setting, sweep.n_splits


def plan_task(study: Study, task: Task, data: Dataset, seed: int, context: Any) -> list[Cell]:
    """Return a task's cells; ``context`` is whatever else their results depend on.

    They are ordered split by split, so that a busy spell of the machine slows all methods alike.
    """
    try:
        splits = task.protocol.splits(data, seed)
    except ValueError as error:
        raise InputError(f"{task.name}: {error}") from error
    steps = describe([task.domain_features, task.features])
    shared = [context, seed, study.name, task.name, task.protocol.transductive, steps]
    samples = digest(shared, data_digest(data))
    split_keys = [digest(samples, rows.train.tolist(), rows.test.tolist()) for rows in splits]
    cells = []
    for method, sweep, setting, most in _variants(study, task):
        variant = digest(describe([method, sweep, setting]))
        for index, rows in enumerate(splits[:most]):
            key = digest(split_keys[index], index, variant)
            cells.append(Cell(task, method, index, rows, sweep, setting, key))
    return sorted(cells, key=lambda cell: (cell.sweep != "", cell.split))
