"""Running a study's cells through joblib, and saving each as it finishes."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

import joblib
import numpy as np

from fastsets._core.threads import report_progress
from fastsets.datasets import Dataset
from fastsets.errors import InputError
from fastsets.parameters import BOOLEAN, COUNT, check_parameters, integer
from fastsets.studies.copies import first_copies
from fastsets.studies.declaration import Study
from fastsets.studies.predictions import Predictions
from fastsets.studies.records import provenance, runs
from fastsets.studies.records.displacement import would_displace
from fastsets.studies.records.folder import RunFolder
from fastsets.studies.results import Results
from fastsets.studies.running.dispatch import dispatch, execution
from fastsets.studies.running.features import split_features, with_features
from fastsets.studies.running.plan import Cell, describe_copies, plan_task
from fastsets.studies.running.preparation import Supply
from fastsets.studies.running.progress import Monitor
from fastsets.studies.running.timing import on_compile
from fastsets.studies.running.trial import Trial
from fastsets.studies.running.worker import run_cell
from fastsets.typing import Ints

LOCAL = "local"


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    """How to run: ``n_jobs`` cells at once, each on ``threads`` threads."""

    seed: int = 0
    threads: int = 1
    n_jobs: int | None = None
    quick: bool = False
    restart: bool = False

    def __post_init__(self) -> None:
        rules = {"seed": integer(0), "threads": COUNT, "quick": BOOLEAN, "restart": BOOLEAN}
        check_parameters(rules, **asdict(self))


def _environment(study: Study, supply: Supply, options: RunOptions) -> dict[str, Any]:
    def described(**parts: Any) -> Any:
        return provenance.describe({k: v for k, v in parts.items() if v}, provenance.without_paths)

    tasks = {}
    for name, data in supply.data.items():
        task = study.task(name)
        tasks[name] = {
            "data": data.name,
            "contents": data.describe(),
            "credit": data.credit,
            "stand_in": data.is_stand_in,
            "digest": provenance.data_digest(data),
            "splits": task.protocol.describe(),
            "protocol": type(task.protocol).__name__,
            "resamples": task.protocol.resamples,
            "tuned": task.tune and any(method.grid for method in study.methods),
            "max_test": task.protocol.max_test,
            **described(features=[*task.domain_features, *task.features]),
        }
    return {
        "study": study.name,
        "title": study.title,
        "date": datetime.now(UTC).date().isoformat(),
        **provenance.software(),
        **provenance.machine(),
        **execution(options.n_jobs),
        "threads": options.threads,
        "blas_threads": None,
        "seed": options.seed,
        "quick": options.quick,
        "datasets": tasks,
        "missing": supply.missing,
        "parameters": {
            m.name: described(estimator=m.estimator, grid=m.grid, by_task=m.by_task)
            for m in study.methods
        },
        "variants": {method.name: method.attribution() for method in study.methods},
        "workers": {},
    }


def _resume(
    folder: RunFolder, cells: list[Cell], options: RunOptions, monitor: Monitor
) -> tuple[dict[str, runs.Row], dict[str, Predictions]]:
    """Return the saved runs that this run can keep, after setting aside any that it cannot."""
    keys = set() if options.restart else {cell.key for cell in cells}
    saved, answers = folder.rows(), folder.predictions()
    whole = keys & answers.keys()
    kept = {row["key"]: row for row in saved if row["key"] in whole and not row["error"]}
    if any(row["key"] not in keys for row in saved):
        why = "" if options.restart else ", from other code, data or settings,"
        monitor.say(f"Earlier results{why} were moved to {folder.set_aside()}.")
    if kept:
        monitor.say(f"Resuming: {len(kept)} of {len(cells)} runs are already in {folder.path}.")
    return kept, {key: answers[key] for key in kept}


def _run_task(
    cells: list[Cell], data: Dataset, copies: Ints, options: RunOptions, monitor: Monitor
) -> Iterator[dict[str, Any]]:
    """Yield the measurements of one task's cells, as they finish."""
    task, splits = cells[0].task, {cell.split: cell.rows for cell in cells}
    if task.features:
        monitor.working_on(f"{task.name}: features")
    data = with_features(task, data)

    @lru_cache(maxsize=1)  # The cells of a split follow each other.
    def sides(split: int) -> list[Dataset]:
        train, test = map(data.subset, splits[split])
        return split_features(task, train, test, options.seed + split)

    def calls() -> Iterator[Any]:
        for cell in cells:
            monitor.working_on(cell)
            # Each run gets samples of its own, since an estimator may change them in place.
            train, test = (side.subset(np.arange(len(side))) for side in sides(cell.split))
            trial = Trial(
                cell.method,
                task,
                train,
                test,
                split=cell.split,
                seed=options.seed,
                threads=options.threads,
                parameters=cell.parameters,
                copies=copies[cell.rows.train],
            )
            yield joblib.delayed(run_cell)(trial, cell.key, provenance.code_digest())

    yield from dispatch(calls(), options.n_jobs)


def _row(study: Study, cell: Cell, data: Dataset, measured: Mapping[str, Any]) -> runs.Row:
    return runs.to_row(
        {
            "study": study.name,
            "dataset": cell.task.name,
            "method": cell.method.name,
            "variant": cell.method.variant,
            "split": cell.split,
            "n_train": len(cell.rows.train),
            "n_test": len(cell.rows.test),
            "stand_in": data.is_stand_in,
            "sweep": cell.sweep,
            **measured,
        }
    )


def _note_place(environment: dict[str, Any], measured: dict[str, Any], *, is_first: bool) -> bool:
    """Enter a run's worker and BLAS threads in the environment; tell whether that changed it."""
    before = len(environment["workers"]), environment["blas_threads"]
    if measured["worker"] == provenance.process_name():
        measured["worker"] = LOCAL
    else:
        environment["workers"].setdefault(measured["worker"], measured["machine"])
    counts = [measured["blas_threads"], *([] if is_first else [environment["blas_threads"]])]
    environment["blas_threads"] = None if None in counts else max(counts)
    return before != (len(environment["workers"]), environment["blas_threads"])


def run_study(
    study: Study, supply: Supply, options: RunOptions, folder: RunFolder | None, monitor: Monitor
) -> Results:
    """Run every cell that ``folder`` does not hold yet. The caller holds the folder's lock.

    A method that raises is recorded in the ``error`` column, and tried again on the next run.
    """
    environment = _environment(study, supply, options)
    context = [provenance.code_digest(), provenance.machine(), options.threads]
    plans, copies = {}, {}
    for name, data in supply.data.items():
        task, original = study.task(name), supply.originals.get(name, data)
        try:
            splits = task.protocol.splits(original, options.seed)
        except InputError as error:
            raise InputError(f"{name}: {error}") from error
        plans[name] = plan_task(study, task, data, splits, options.seed, context)
        copies[name] = first_copies(original)
        if remark := describe_copies(task, original, copies[name], splits):
            environment["datasets"][name]["copies"] = remark
            monitor.say(f"{name}: {remark}.")
    cells = {cell.key: cell for plan in plans.values() for cell in plan}
    done: dict[str, runs.Row] = {}
    answers: dict[str, Predictions] = {}
    if folder:
        saved = folder.environment()["study"] if folder.rows() else study.name
        if saved != study.name:
            raise InputError(f"{folder.path} holds the runs of {saved}; choose another folder.")
        if would_displace(folder, study, supply.data, quick=options.quick):
            raise InputError(
                f"{folder.path} holds full results on real data, which this run would displace; "
                "choose another folder."
            )
        done, answers = _resume(folder, list(cells.values()), options, monitor)
        if done:
            environment |= {key: folder.environment()[key] for key in ("workers", "blas_threads")}
        folder.save_environment(environment)
        folder.save_rows(done.values())
        folder.save_predictions(answers)

    with (
        monitor.counting(len(done), len(cells)),
        on_compile(monitor.compiling),
        report_progress(monitor.within),
    ):
        for name, data in supply.data.items():
            todo = [cell for cell in plans[name] if cell.key not in done]
            for row in _run_task(todo, data, copies[name], options, monitor) if todo else ():
                if _note_place(environment, row, is_first=not done) and folder:
                    folder.save_environment(environment)
                cell = cells[row["key"]]
                if "traceback" in row:
                    monitor.traceback(cell.method.name, row["traceback"])
                if "predictions" in row:
                    answers[cell.key] = replace(row["predictions"], samples=cell.rows.test)
                done[cell.key] = _row(study, cell, data, row)
                if folder:
                    folder.append(done[cell.key], answers.get(cell.key))
                monitor.advance()

    ordered = [done[key] for key in cells]
    answers = {key: answers[key] for key in cells if key in answers}
    if folder:
        folder.save_rows(ordered)
        folder.save_predictions(answers)  # In one piece they pack far better.
    return Results(study, runs.to_frame(ordered), environment, answers)
