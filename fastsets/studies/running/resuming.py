"""Deciding which saved runs stand, also when a row is added to results that were made elsewhere."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fastsets.errors import InputError
from fastsets.studies.predictions import Predictions
from fastsets.studies.records.folder import RunFolder
from fastsets.studies.records.runs import Row
from fastsets.studies.running.plan import Cell
from fastsets.studies.running.progress import Monitor

_SAME_TASK = ("digest", "splits", "max_test", "features")


@dataclass
class Ledger:
    """The ``cells`` that a run is to end with, and the ``rows`` and ``answers`` so far, by key."""

    environment: dict[str, Any]
    cells: dict[str, Cell]
    rows: dict[str, Row] = field(default_factory=dict)
    answers: dict[str, Predictions] = field(default_factory=dict)


def shared_tasks(
    folder: RunFolder, tasks: Mapping[str, Mapping[str, Any]], seed: int, quick: bool
) -> list[str]:
    """Return those of ``tasks`` that the folder has runs of, on the same data and protocol."""
    run = {row["dataset"] for row in folder.rows()}
    if not run or ((saved := folder.environment())["seed"], saved["quick"]) != (seed, quick):
        return []
    return [
        name
        for name, facts in tasks.items()
        if name in run and all(facts.get(k) == saved["datasets"][name].get(k) for k in _SAME_TASK)
    ]


def _keep(
    ledger: Ledger, folder: RunFolder, carried: Sequence[Row], redone: set[str], monitor: Monitor
) -> None:
    """Enter the ``carried`` rows and the finished cells, but for the methods to be ``redone``."""
    saved, answers = folder.rows(), folder.predictions()
    wanted = {key for key, cell in ledger.cells.items() if cell.method.name not in redone}
    whole = wanted & answers.keys()
    kept = [row for row in saved if row["key"] in whole and not row["error"]]
    ledger.rows = {row["key"]: row for row in [*carried, *kept]}
    ledger.answers = {key: answers[key] for key in ledger.rows if key in answers}
    if any(row["key"] not in wanted and row["key"] not in ledger.rows for row in saved):
        why = "" if redone else ", from other code, data or settings,"
        monitor.say(f"Earlier results{why} were moved to {folder.set_aside()}.")
    if kept:
        ledger.environment |= {k: folder.environment()[k] for k in ("workers", "blas_threads")}
        monitor.say(
            f"Resuming: {len(kept)} of {len(ledger.cells)} runs are already in {folder.path}."
        )


def resume(ledger: Ledger, folder: RunFolder, restart: bool, monitor: Monitor) -> None:
    """Enter the saved runs that this run can keep, after setting aside any that it cannot."""
    _keep(ledger, folder, [], set(ledger.environment["parameters"] if restart else ()), monitor)


def _on_saved_splits(cells: Sequence[Cell], folder: RunFolder) -> dict[str, Cell]:
    """Return the cells whose splits and sweeps the saved runs have too."""
    rows, answers = folder.rows(), folder.predictions(scores=False)
    made = {(row["dataset"], row["split"], row["sweep"]) for row in rows}
    firsts = {(r["dataset"], r["split"]): r for r in reversed(rows) if not r["sweep"]}

    def is_alike(cell: Cell) -> bool:
        if (cell.task.name, cell.split, cell.sweep) not in made:
            return False
        row, (train, test) = firsts[cell.task.name, cell.split], cell.rows
        tested = answers[row["key"]].samples if row["key"] in answers else test
        sizes = row["n_train"], row["n_test"]
        return sizes == (len(train), len(test)) and np.array_equal(tested, test)

    return {cell.key: cell for cell in cells if is_alike(cell)}


def resume_adding(
    ledger: Ledger, folder: RunFolder, tasks: Sequence[str], restart: bool, monitor: Monitor
) -> None:
    """Keep every saved run but those of the methods being added, which run on shared ``tasks``.

    Where the paper's runs come from other code, another machine or more data, they stay as they
    are, with their environment. Otherwise any that are missing are made too.
    """
    saved, new = folder.environment(), ledger.environment
    added, earlier = new["added"], saved.get("added", {})
    others = [row for row in folder.rows() if row["method"] not in added]
    carried = [row for row in others if row["key"] not in ledger.cells]
    if any(row["method"] not in earlier for row in carried):
        own = [c for c in ledger.cells.values() if c.method.name in added and c.task.name in tasks]
        ledger.environment, ledger.cells, carried = saved, _on_saved_splits(own, folder), others
        if not ledger.cells:
            raise InputError(f"The runs in {folder.path} have other splits; choose another folder.")
        monitor.say(f"The {len(others)} saved runs stay, and only {', '.join(added)} is run.")
        reached = {cell.task.name for cell in ledger.cells.values()}
        if left := [name for name in saved["datasets"] if name not in reached]:
            monitor.say(f"Left out, as the data or the splits differ here: {', '.join(left)}.")
    for key in ("parameters", "variants", "added"):
        ours = {name: new[key][name] for name in added}
        theirs = {name: saved[key][name] for name in earlier}
        ledger.environment[key] = ledger.environment.get(key, {}) | theirs | ours
    _keep(ledger, folder, carried, set(added if restart else ()), monitor)
