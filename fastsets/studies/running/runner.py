"""Running a study's cells through joblib, and saving each as it finishes."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from functools import lru_cache
from typing import Any

import joblib
import numpy as np

from fastsets._core.cache import on_cache_miss
from fastsets._core.progress import report_progress
from fastsets.datasets import Dataset
from fastsets.datasets.conditions import Condition
from fastsets.errors import InputError
from fastsets.parameters import BOOLEAN, COUNT, NONE, check_parameters, integer
from fastsets.studies.copies import first_copies
from fastsets.studies.declaration import Study
from fastsets.studies.records import provenance, runs
from fastsets.studies.records.displacement import would_displace
from fastsets.studies.records.environment import Origin, new_environment
from fastsets.studies.records.folder import RunFolder
from fastsets.studies.records.outline import outline, with_added
from fastsets.studies.results import Results
from fastsets.studies.running.dispatch import dispatch, execution
from fastsets.studies.running.features import split_features, with_features
from fastsets.studies.running.plan import Cell, describe_overlap, plan_task
from fastsets.studies.running.preparation import Supply
from fastsets.studies.running.progress import Monitor
from fastsets.studies.running.resuming import Ledger, resume, resume_adding, shared_tasks
from fastsets.studies.running.robustness import conditioned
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
    most_splits: int | None = None

    def __post_init__(self) -> None:
        rules = {"seed": integer(0), "threads": COUNT, "quick": BOOLEAN, "restart": BOOLEAN}
        check_parameters(rules | {"most_splits": COUNT | NONE}, **asdict(self))


def _run_task(
    cells: list[Cell], data: Dataset, copies: Ints, options: RunOptions, monitor: Monitor
) -> Iterator[dict[str, Any]]:
    """Yield the measurements of one task's cells, as they finish."""
    task = replace(cells[0].task, data=data.name)  # Arrays in it would travel with every run.
    splits = {cell.split: cell.rows for cell in cells}
    if task.features:
        monitor.working_on(f"{task.name}: features")
    data = with_features(task, data)

    @lru_cache(maxsize=1)  # The cells of a split follow each other.
    def sides(split: int, condition: Condition | None) -> list[Dataset]:
        train, test = map(data.subset, splits[split])
        if condition:
            seeded = condition.with_seed(condition.seed + options.seed + split)
            train, test = conditioned(seeded, train, test)
        return split_features(task, train, test, options.seed + split)

    def calls() -> Iterator[Any]:
        for cell in cells:
            monitor.working_on(cell)
            # Each run gets samples of its own, since an estimator may change them in place.
            shared = sides(cell.split, cell.condition)
            train, test = (side.subset(np.arange(len(side))) for side in shared)
            trial = Trial(
                cell.method,
                task,
                train,
                test,
                split=cell.split,
                seed=options.seed,
                threads=options.threads,
                parameters=cell.method_parameters,
                copies=None if cell.condition else copies[cell.rows.train],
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
            "stand_in": data.is_stand_in,
            "sweep": cell.sweep,
            **measured,
        }
        | ({"parameters": provenance.describe(cell.parameters)} if cell.condition else {})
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


def _plan(
    study: Study, supply: Supply, options: RunOptions, origin: Origin, monitor: Monitor
) -> tuple[Ledger, dict[str, Ints]]:
    """Return all the cells of a study, and for each task which samples are copies."""
    settings = {key: getattr(options, key) for key in ("threads", "seed", "quick")}
    settings |= execution(options.n_jobs) | {"missing": supply.missing}
    ledger, copies = Ledger(new_environment(study, supply.data, origin, **settings), {}), {}
    context = [provenance.code_digest(), provenance.machine(), options.threads]
    for name, data in supply.data.items():
        task, original = study.task(name), supply.originals.get(name, data)
        try:
            splits = task.protocol.splits(original, options.seed)
        except InputError as error:
            raise InputError(f"{name}: {error}") from error
        cells = plan_task(study, task, data, splits, options.seed, context)
        ledger.cells |= {cell.key: cell for cell in cells}
        copies[name] = first_copies(original)
        if remark := describe_overlap(task, original, copies[name], splits):
            ledger.environment["datasets"][name]["copies"] = remark
            monitor.say(f"{name}: {remark}.")
    has_sets = any(data.kind == "sets" for data in supply.data.values())
    if not has_sets and any(sweep.condition for sweep in study.sweeps):
        raise InputError("Sweeps over the data need image sets, and no task holds any.")
    return ledger, copies


def _open(
    folder: RunFolder,
    ledger: Ledger,
    study: Study,
    supply: Supply,
    options: RunOptions,
    monitor: Monitor,
) -> None:
    """Enter what the folder holds in the ledger, or refuse to write there."""
    saved = folder.environment()["study"] if folder.rows() else study.name
    if saved != study.name:
        raise InputError(f"{folder.path} holds the runs of {saved}; choose another folder.")
    facts = ledger.environment["datasets"] if "added" in ledger.environment else {}
    if tasks := shared_tasks(folder, facts, options.seed, options.quick):
        resume_adding(ledger, folder, tasks, options.restart, monitor)
    elif would_displace(
        folder, study, supply.data, quick=options.quick, most_splits=options.most_splits
    ):
        raise InputError(
            f"{folder.path} holds full results on real data, which this run would displace; "
            "choose another folder."
        )
    else:
        resume(ledger, folder, options.restart, monitor)


def run_cells(
    study: Study,
    supply: Supply,
    options: RunOptions,
    folder: RunFolder | None,
    monitor: Monitor,
    origin: Origin | None = None,
) -> Results:
    """Run every cell that ``folder`` does not hold yet. The caller holds the folder's lock.

    A method that raises is recorded in the ``error`` column, and tried again on the next run.
    """
    origin = origin or Origin()
    ledger, copies = _plan(study, supply, options, origin, monitor)
    if folder:
        _open(folder, ledger, study, supply, options, monitor)
        folder.save_environment(ledger.environment)
        folder.save_study(None if origin.is_paper else outline(study), origin.source)
        folder.save_predictions(ledger.answers)
        folder.save_rows(ledger.rows.values())
    environment, cells = ledger.environment, ledger.cells
    done, answers = ledger.rows, ledger.answers

    with (
        monitor.counting(len(done.keys() & cells), len(cells)),
        on_cache_miss(monitor.compiling),
        report_progress(monitor.within),
    ):
        for name, data in supply.data.items():
            todo = [c for c in cells.values() if c.task.name == name and c.key not in done]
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

    keys = [*(key for key in done if key not in cells), *cells]
    ordered, answers = [done[k] for k in keys], {k: answers[k] for k in keys if k in answers}
    if folder:
        folder.save_rows(ordered)
        folder.save_predictions(answers, scores=False)  # In one piece they pack far better.
    return Results(with_added(study, environment), runs.to_frame(ordered), environment, answers)
