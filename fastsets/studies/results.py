"""Look-ups in a study's runs, for claims, tables and plots."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from fastsets.errors import InputError
from fastsets.studies.analysis import classes, significance
from fastsets.studies.declaration import Ablation, Study
from fastsets.studies.predictions import Predictions
from fastsets.typing import Array


class NotRunError(LookupError):
    """The runs that were asked for were skipped, or failed."""


@dataclass(frozen=True)
class Results:
    """A study with its ``runs``, the rows of ``runs.csv``, and the record of their environment.

    Every look-up gives accuracy in percent, but for ``runs`` and :meth:`summary`, which hold the
    file's fractions. ``task`` may be left out where only one was run.
    """

    study: Study
    runs: pd.DataFrame
    environment: Mapping[str, Any] = field(default_factory=dict)
    #: The answers of each successful run, by its ``key``. Folders of format 1 have none.
    predictions: Mapping[str, Predictions] = field(default_factory=dict, repr=False)

    @cached_property
    def real(self) -> Results:
        """These results without the runs on stand-ins, unless there are no others."""
        return self._preferring(self.runs["stand_in"] == 0)

    @cached_property
    def pooled(self) -> Results:
        """The :attr:`real` results of the tasks that count in means and ranks across tasks."""
        names = [task.name for task in self.study.tasks if task.pooled]
        return self.real._preferring(self.real.runs["dataset"].isin(names))

    def _preferring(self, wanted: pd.Series) -> Results:
        return replace(self, runs=self.runs[wanted]) if 0 < wanted.sum() < len(wanted) else self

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

    def _task(self, task: str | None) -> str:
        if task is None and len(tasks := self.tasks()) != 1:
            raise InputError(f"Name one of the tasks: {', '.join(tasks)}.")
        return self.tasks()[0] if task is None else task

    def _methods(self, task: str) -> list[str]:
        found = [m.name for m in self.study.methods if (m.name, task, "") in self._successes]
        if not found:
            raise NotRunError(f"No method was run on {task}.")
        return found

    def _select(self, method: str, task: str | None, sweep: str) -> pd.DataFrame:
        task = self._task(task)
        if (method, task, sweep) not in self._successes:
            raise NotRunError(f"{method} was not run on {task}.")
        return self._successes[method, task, sweep]

    def accuracy(self, method: str, task: str | None = None) -> pd.Series:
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
        rows = self.runs[(self.runs["dataset"] == task) & (self.runs["sweep"] == "")]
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
        """Return mean accuracy and its deviation as fractions, and median times."""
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

    def table(self) -> pd.DataFrame:
        """Return :meth:`summary` in percent, with balanced accuracy and what each row is."""
        return self._table.copy()

    @cached_property
    def _table(self) -> pd.DataFrame:
        table, balanced = self.summary(), []
        table[["accuracy", "deviation"]] *= 100
        for task, method in table.index:
            try:
                balanced.append(self.balanced_accuracy(method, task).mean())
            except NotRunError:
                balanced.append(np.nan)
        table.insert(2, "balanced_accuracy", balanced)
        flags = self.rows().groupby(["dataset", "method"])[["tuned", "mean_images"]].any()
        variants = [self.study.method(method).variant for _, method in table.index]
        return table.assign(variant=variants).join(flags)

    def _answers(self, method: str, task: str | None) -> dict[int, Predictions]:
        keys = self._select(method, task, "")["key"]
        if not all(key in self.predictions for key in keys):
            raise NotRunError(f"The predictions of {method} were not saved; run it again.")
        return {split: self.predictions[key] for split, key in keys.items()}

    def _all_answers(self, task: str | None) -> dict[str, list[Predictions]]:
        return {m: list(self._answers(m, task).values()) for m in self._methods(self._task(task))}

    def balanced_accuracy(self, method: str, task: str | None = None) -> pd.Series:
        """Return the mean recall of the classes, indexed by split."""
        answers = pd.Series(self._answers(method, task), name="balanced_accuracy")
        return answers.map(classes.balanced_accuracy).rename_axis("split")

    def confusion(self, method: str, task: str | None = None) -> pd.DataFrame:
        """Return the counts of true (rows) against predicted classes, summed over the splits."""
        return classes.confusion(list(self._answers(method, task).values()))

    def recall(self, task: str | None = None) -> pd.DataFrame:
        """Return the recall over all splits: a row for each class and a column for each method."""
        return pd.DataFrame({m: classes.recall(a) for m, a in self._all_answers(task).items()})

    def rank_curves(self, task: str | None = None) -> pd.DataFrame:
        """Return rank-k accuracy: a row for each k and a column for each method with scores."""
        answers = self._all_answers(task)
        n_classes = max(len(run.classes) for runs in answers.values() for run in runs)
        curves = {method: classes.rank_curve(runs, n_classes) for method, runs in answers.items()}
        return pd.DataFrame(curves).dropna(axis=1)

    def against_best(self, task: str | None = None) -> pd.DataFrame:
        """Return each method's corrected t-test and wins against the best, which comes first."""
        task = self._task(task)
        percents = pd.DataFrame({m: self.accuracy(m, task) for m in self._methods(task)})
        return significance.against_best(percents, self.overlap(task), self.step(task))

    def _across(self, tasks: str | Sequence[str] | None) -> pd.DataFrame:
        """Return the mean accuracy by task of the methods that ran on all, but the controls."""
        counted = self.pooled if tasks is None else self.real
        means = 100 * counted.summary()["accuracy"].unstack()
        methods = [m.name for m in self.study.methods if m.variant != "control"]
        table = means.reindex(index=counted.tasks(tasks), columns=methods)
        table = table.dropna(how="all").dropna(axis=1)
        if min(table.shape) < 2:
            raise NotRunError("Ranks need two methods that both ran on two tasks or more.")
        return table

    def ranks(self, tasks: str | Sequence[str] | None = None) -> pd.DataFrame:
        """Return each method's mean rank, mean accuracy and first places, the best first.

        It covers the methods that ran on all of ``tasks``, but the controls. Stand-ins count only
        if there is no real data, and a task that is not ``pooled`` only if it is named.
        """
        percents = self._across(tasks)
        ranks = significance.ranks(percents)
        firsts = ranks.eq(ranks.min(axis=1), axis=0).sum()
        table = {"mean_rank": ranks.mean(), "accuracy": percents.mean(), "firsts": firsts}
        return pd.DataFrame(table).sort_values("mean_rank", kind="stable")

    def friedman(self, tasks: str | Sequence[str] | None = None) -> pd.DataFrame:
        """Return Friedman's test of the :meth:`ranks`, and their critical difference."""
        return significance.friedman(self._across(tasks))

    def nemenyi(self, tasks: str | Sequence[str] | None = None) -> pd.DataFrame:
        """Return the p-value of the difference between each pair of :meth:`ranks`."""
        return significance.nemenyi(self._across(tasks))
