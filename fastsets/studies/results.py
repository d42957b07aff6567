"""Look-ups in a study's runs, for claims, tables and plots."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from fastsets.studies.declaration import Ablation, Study
from fastsets.studies.predictions import Predictions
from fastsets.typing import Array


class NotRunError(LookupError):
    """The runs that were asked for were skipped, or failed."""


@dataclass(frozen=True)
class Results:
    """A study with its ``runs``, the rows of ``runs.csv``, and the record of their environment."""

    study: Study
    runs: pd.DataFrame
    environment: Mapping[str, Any] = field(default_factory=dict)
    #: The answers of each successful run, by its ``key``. Folders of format 1 have none.
    predictions: Mapping[str, Predictions] = field(default_factory=dict, repr=False)

    def rows(self, sweep: str = "") -> pd.DataFrame:
        """Return the successful runs of a sweep, or by default those of the main tables."""
        return self.runs[(self.runs["sweep"] == sweep) & (self.runs["error"] == "")]

    def tasks(self, among: str | Sequence[str] | None = None) -> list[str]:
        """Return the tasks that were run, in declared order.

        ``among`` limits them to some task names or table titles.
        """
        wanted = [among] if isinstance(among, str) else among
        run = set(self.runs["dataset"])
        return [
            task.name
            for task in self.study.tasks
            if task.name in run and (wanted is None or task.name in wanted or task.table in wanted)
        ]

    @cached_property
    def _successes(self) -> dict[Any, pd.DataFrame]:
        runs = self.runs[self.runs["error"] == ""].set_index("split", drop=False)
        return dict(iter(runs.groupby(["method", "dataset", "sweep"])))

    def _select(self, method: str, task: str, sweep: str) -> pd.DataFrame:
        if (method, task, sweep) not in self._successes:
            raise NotRunError(f"{method} was not run on {task}.")
        return self._successes[method, task, sweep]

    def accuracy(self, method: str, task: str) -> pd.Series:
        """Return the accuracy in percent, indexed by split."""
        return 100 * self._select(method, task, "")["accuracy"]

    def label(self, method: str) -> str:
        """Return a method's name as tables and plots show it, with its variant."""
        return self.study.method(method).shown

    def without(self, ingredient: str, method: str, task: str) -> pd.Series:
        """Return a method's accuracy in percent, by split, with an ingredient switched off."""
        ablations: dict[tuple[str, str], Ablation] = {
            (each.ingredient, each.of): each for each in self.study.ablations
        }
        ablation = ablations[ingredient, method]
        if ablation.tasks is not None and task not in ablation.tasks:
            raise NotRunError(f"{method} was not run {ablation.sweep} on {task}.")
        if isinstance(ablation.off, str):
            return self.accuracy(ablation.off, task)
        return 100 * self._select(method, task, ablation.sweep)["accuracy"]

    def seconds(self, method: str, task: str, phase: str = "total") -> pd.Series:
        """Return the time of ``phase`` ("train", "test" or "total"), indexed by split."""
        phases = ["train", "test"] if phase == "total" else [phase]
        rows = self._select(method, task, "")
        return sum(rows[f"{name}_seconds"] for name in phases)

    def recorded(self, method: str, task: str, key: str) -> list[Array]:
        """Return what ``Method.record`` stored under ``key``, for each split that has it."""
        found = [v[key] for v in self._select(method, task, "")["recorded"] if key in v]
        if not found:
            raise NotRunError(f"{method} recorded no {key} on {task}.")
        return [np.asarray(value) for value in found]

    def swept(self, sweep: str, method: str, task: str) -> pd.DataFrame:
        """Return accuracy in percent: a row for each split and a column for each setting.

        A setting is the parameter's value, or a pair of values in a sweep of two.
        """
        (grid,) = (each.grid for each in self.study.sweeps if each.name == sweep)
        columns: dict[Any, dict[int, float]] = {}
        for row in self._select(method, task, sweep).itertuples():
            if not set(grid) <= set(row.parameters):
                raise NotRunError(f"The saved runs of the sweep {sweep} vary other parameters.")
            values = (row.parameters[name] for name in grid)
            setting = tuple(tuple(v) if isinstance(v, list) else v for v in values)
            columns.setdefault(setting, {})[row.split] = 100 * row.accuracy
        table = pd.DataFrame(dict(enumerate(columns.values())))
        settings = [setting if len(grid) > 1 else setting[0] for setting in columns]
        return table.set_axis(pd.Index(settings, tupleize_cols=False, dtype=object), axis=1)

    def overlap(self, task: str) -> float:
        """Return the ratio of test to training samples, or 0 if only seeds vary between splits."""
        rows = self.runs[self.runs["dataset"] == task]
        resamples = self.study.task(task).protocol.resamples
        return float((rows["n_test"] / rows["n_train"]).mean()) if resamples else 0.0

    def step(self, task: str) -> float:
        """Return the points of accuracy that one test sample is worth."""
        return float(100 / self.runs.loc[self.runs["dataset"] == task, "n_test"].mean())

    def failures(self) -> pd.DataFrame:
        """Return the runs that raised an error."""
        return self.runs[self.runs["error"] != ""]

    def is_stand_in(self, task: str) -> bool:
        """Tell whether a task ran on embedded data in place of its own."""
        return bool(self.runs.loc[self.runs["dataset"] == task, "stand_in"].any())

    def summary(self) -> pd.DataFrame:
        """Return mean accuracy, its deviation and median times, by data set and method."""
        return self._summary.copy()

    @cached_property
    def _summary(self) -> pd.DataFrame:
        return (
            self.rows()
            .groupby(["dataset", "method"], sort=False)
            .agg(
                accuracy=("accuracy", "mean"),
                deviation=("accuracy", "std"),
                train_seconds=("train_seconds", "median"),
                test_seconds=("test_seconds", "median"),
                tune_seconds=("tune_seconds", "median"),
                splits=("split", "size"),
            )
        )
