"""Running a study's cells through joblib, and saving each as it finishes."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from typing import Any

import joblib

from fastsets._core.threads import report_progress
from fastsets.datasets import Dataset
from fastsets.parameters import BOOLEAN, COUNT, check_parameters, integer
from fastsets.studies.declaration import Study
from fastsets.studies.records import provenance, runs
from fastsets.studies.records.folder import RunFolder
from fastsets.studies.results import Results
from fastsets.studies.running.dispatch import dispatch, execution
from fastsets.studies.running.plan import Cell, plan_task
from fastsets.studies.running.preparation import Supply, with_features
from fastsets.studies.running.progress import Monitor
from fastsets.studies.running.timing import on_compile
from fastsets.studies.running.trial import Trial
from fastsets.studies.running.worker import run_cell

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


def _execution(options: RunOptions) -> dict[str, Any]:
    return execution(options.n_jobs) | {"threads": options.threads, "blas_threads": 1}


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
        **_execution(options),
        "seed": options.seed,
        "quick": options.quick,
        "datasets": tasks,
        "missing": supply.missing,
        "parameters": {
            m.name: described(estimator=m.estimator, grid=m.grid, by_task=m.by_task)
            for m in study.methods
        },
        "workers": {},
    }


def _resume(
    folder: RunFolder, cells: list[Cell], options: RunOptions, monitor: Monitor
) -> dict[str, runs.Row]:
    """Return the saved runs that this run can keep, after setting aside any that it cannot."""
    keys = set() if options.restart else {cell.key for cell in cells}
    saved = folder.rows()
    kept = {row["key"]: row for row in saved if row["key"] in keys and not row["error"]}
    if any(row["key"] not in keys for row in saved):
        why = "" if options.restart else ", from other code, data or settings,"
        monitor.say(f"Earlier results{why} were moved to {folder.set_aside()}.")
    if kept:
        monitor.say(f"Resuming: {len(kept)} of {len(cells)} runs are already in {folder.path}.")
    return kept


def _run_task(
    cells: list[Cell], data: Dataset, options: RunOptions, monitor: Monitor
) -> Iterator[dict[str, Any]]:
    """Yield the measurements of one task's cells, as they finish."""
    task = cells[0].task
    if task.features:
        monitor.working_on(f"{task.name}: features")
    data = with_features(task, data)

    def calls() -> Iterator[Any]:
        for cell in cells:
            monitor.working_on(cell)
            trial = Trial.on(
                data,
                cell.rows,
                cell.method,
                cell.task,
                split=cell.split,
                seed=options.seed,
                threads=options.threads,
                parameters=cell.parameters,
            )
            yield joblib.delayed(run_cell)(trial, cell.key, provenance.code_digest())

    yield from dispatch(calls(), options.n_jobs)


def _row(study: Study, cell: Cell, data: Dataset, measured: Mapping[str, Any]) -> runs.Row:
    return runs.to_row(
        {
            "study": study.name,
            "dataset": cell.task.name,
            "method": cell.method.name,
            "split": cell.split,
            "n_train": len(cell.rows.train),
            "n_test": len(cell.rows.test),
            "stand_in": data.is_stand_in,
            "sweep": cell.sweep,
            **measured,
        }
    )


def run_study(
    study: Study, supply: Supply, options: RunOptions, folder: RunFolder | None, monitor: Monitor
) -> Results:
    """Run every cell that ``folder`` does not hold yet.

    A method that raises is recorded in the ``error`` column, and tried again on the next run.
    """
    environment = _environment(study, supply, options)
    context = [provenance.code_digest(), provenance.machine(), _execution(options)]
    plans = {
        name: plan_task(study, study.task(name), data, options.seed, context)
        for name, data in supply.data.items()
    }
    cells = {cell.key: cell for plan in plans.values() for cell in plan}
    done: dict[str, runs.Row] = {}
    if folder:
        if done := _resume(folder, list(cells.values()), options, monitor):
            environment["workers"] = folder.environment()["workers"]
        folder.save_environment(environment)
        folder.save_rows(done.values())

    with (
        monitor.counting(len(done), len(cells)),
        on_compile(monitor.compiling),
        report_progress(monitor.within),
    ):
        for name, data in supply.data.items():
            todo = [cell for cell in plans[name] if cell.key not in done]
            for row in _run_task(todo, data, options, monitor) if todo else ():
                if row["worker"] == provenance.process_name():
                    row["worker"] = LOCAL
                elif row["worker"] not in environment["workers"]:
                    environment["workers"][row["worker"]] = row["machine"]
                    if folder:
                        folder.save_environment(environment)
                done[row["key"]] = _row(study, cells[row["key"]], data, row)
                if folder:
                    folder.append(done[row["key"]])
                monitor.advance()

    ordered = [done[key] for key in cells]
    if folder:
        folder.save_rows(ordered)
    return Results(study, runs.to_frame(ordered), environment)
