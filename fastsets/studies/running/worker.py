"""Running one cell, in this process or on a worker of a cluster."""

import threading
import traceback
import warnings
from typing import Any

import joblib
from threadpoolctl import threadpool_limits

from fastsets._core.blas_limit import single_threaded_blas
from fastsets._core.cache import on_cache_miss
from fastsets.errors import InputError
from fastsets.studies.inputs import stated_kind
from fastsets.studies.records.provenance import (
    blas_threads,
    code_digest,
    describe,
    machine,
    process_name,
    without_paths,
)
from fastsets.studies.records.runs import rounded
from fastsets.studies.running.interrupts import interruptible
from fastsets.studies.running.trial import Trial

_LONGEST_MESSAGE = 300
# One cell at a time in a process: its threads would share the interpreter, the warning filters
# and the compiler, and so spoil each other's timings.
_turn = threading.RLock()


def _message(problem: BaseException | str) -> str:
    return without_paths(f"{type(problem).__name__}: {problem}")[:_LONGEST_MESSAGE]


def _advice(trial: Trial) -> str:
    if trial.train.kind != "sets" or stated_kind(trial.method, "sets"):
        return ""
    return " (It was given whole sets. If it classifies vectors, say takes='vectors'.)"


def run_cell(trial: Trial, key: str, code: str) -> dict[str, Any]:
    """Return the measured columns of a run, or its error, with where it ran.

    ``code`` is the caller's :func:`code_digest`, which a worker must share.
    """
    if code != code_digest():
        raise InputError("A worker has other fastsets code than this process; install the same.")
    row: dict[str, Any] = {"key": key, "parameters": trial.parameters}
    with (
        _turn,
        on_cache_miss(lambda: None),  # A worker does not announce that it compiles.
        warnings.catch_warnings(record=True) as caught,
        single_threaded_blas(),
        threadpool_limits(trial.threads, user_api="openmp"),
        # An estimator that uses joblib must not send its work to the cluster in turn.
        joblib.parallel_config(backend="threading", n_jobs=1),
    ):
        try:
            with interruptible():
                measured = trial.measure()
            recorded = {name: rounded(value) for name, value in measured["recorded"].items()}
            row |= measured | {"recorded": recorded}
        except Exception as error:
            row["error"] = _message(error) + _advice(trial)
            if not isinstance(error, InputError | OSError):
                row["traceback"] = traceback.format_exc()
        finally:
            trial.model = None
        row["blas_threads"] = blas_threads()
    return row | {
        "parameters": describe(row["parameters"], without_paths),
        "n_train": len(trial.train),
        "n_test": len(trial.test),
        "warning": _message(caught[0].message) if caught else "",
        "worker": process_name(),
        "machine": machine(),
    }
