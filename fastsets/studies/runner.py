"""Running a study's cells through joblib, and saving each as it finishes."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from typing import Any

import joblib

from fastsets.datasets import Dataset
from fastsets.kernels.runtime import report_progress
from fastsets.parameters import BOOLEAN, COUNT, check_parameters, integer
from fastsets.studies import provenance, runs
from fastsets.studies.declaration import Study
from fastsets.studies.dispatch import dispatch, execution
from fastsets.studies.folder import RunFolder
from fastsets.studies.plan import Cell, plan_task
from fastsets.studies.preparation import Supply, with_features
from fastsets.studies.progress import Monitor
from fastsets.studies.results import Results
from fastsets.studies.timing import on_compile
from fastsets.studies.trial import Trial
from fastsets.studies.worker import run_cell

LOCAL = "local"


@dataclass(frozen=True, kw_only=True)
class Settings:
    """How to run: ``n_jobs`` cells at once, each on ``threads`` threads."""

    seed: int = 0
    threads: int = 1
    n_jobs: int | None = None
    quick: bool = False
    restart: bool = False

    def __post_init__(self) -> None:
        rules = {"seed": integer(0), "threads": COUNT, "quick": BOOLEAN, "restart": BOOLEAN}
        check_parameters(rules, **asdict(self))


def _execution(settings: Settings) -> dict[str, Any]:
    return execution(settings.n_jobs) | {"threads": settings.threads, "blas_threads": 1}


def _environment(study: Study, supply: Supply, settings: Settings) -> dict[str, Any]:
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
        **_execution(settings),
        "seed": settings.seed,
        "quick": settings.quick,
        "datasets": tasks,
        "missing": supply.missing,
        "parameters": {
            m.name: described(estimator=m.estimator, grid=m.grid, by_task=m.by_task)
            for m in study.methods
        },
        "workers": {},
    }


def _resume(
    folder: RunFolder, cells: list[Cell], settings: Settings, monitor: Monitor
) -> dict[str, str]:
    """Return the saved lines that this run can keep, after setting aside any that it cannot."""
    keys = set() if settings.restart else {cell.key for cell in cells}
    kept = folder.reusable(keys)
    if any(runs.key_of(line) not in keys for line in folder.lines()):
        why = "" if settings.restart else ", from other code, data or settings,"
        monitor.say(f"Earlier results{why} were moved to {folder.set_aside()}.")
    if kept:
        monitor.say(f"Resuming: {len(kept)} of {len(cells)} runs are already in {folder.path}.")
    return kept


def _run_task(
    cells: list[Cell], data: Dataset, settings: Settings, monitor: Monitor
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
                seed=settings.seed,
                threads=settings.threads,
                parameters=cell.parameters,
            )
            yield joblib.delayed(run_cell)(trial, cell.key, provenance.code_digest())

    yield from dispatch(calls(), settings.n_jobs)


def _line(study: Study, cell: Cell, data: Dataset, measured: Mapping[str, Any]) -> str:
    return runs.to_line(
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
    study: Study, supply: Supply, settings: Settings, folder: RunFolder | None, monitor: Monitor
) -> Results:
    """Run every cell that ``folder`` does not hold yet.

    A method that raises is recorded in the ``error`` column, and tried again on the next run.
    """
    environment = _environment(study, supply, settings)
    context = [provenance.code_digest(), provenance.machine(), _execution(settings)]
    plans = {
        name: plan_task(study, study.task(name), data, settings.seed, context)
        for name, data in supply.data.items()
    }
    cells = {cell.key: cell for plan in plans.values() for cell in plan}
    lines: dict[str, str] = {}
    if folder:
        if lines := _resume(folder, list(cells.values()), settings, monitor):
            environment["workers"] = folder.environment()["workers"]
        folder.save_environment(environment)
        folder.save_lines(lines.values())

    with (
        monitor.counting(len(lines), len(cells)),
        on_compile(monitor.compiling),
        report_progress(monitor.within),
    ):
        for name, data in supply.data.items():
            todo = [cell for cell in plans[name] if cell.key not in lines]
            for row in _run_task(todo, data, settings, monitor) if todo else ():
                if row["worker"] == provenance.process_name():
                    row["worker"] = LOCAL
                elif row["worker"] not in environment["workers"]:
                    environment["workers"][row["worker"]] = row["machine"]
                    if folder:
                        folder.save_environment(environment)
                lines[row["key"]] = _line(study, cells[row["key"]], data, row)
                if folder:
                    folder.append(lines[row["key"]])
                monitor.advance()

    ordered = [lines[key] for key in cells]
    if folder:
        folder.save_lines(ordered)
    return Results(study, runs.to_frame(ordered), environment)
