"""Sending runs to the joblib backend that the user chose."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future
from contextlib import suppress
from typing import Any

import joblib
import psutil
from joblib.parallel import get_active_backend


def _mended(dask_backend: Any) -> Any:
    """Return a Dask backend that always uses its cluster and never waits for a lost run."""

    class Mended(type(dask_backend)):  # type: ignore[misc]
        def effective_n_jobs(self, n_jobs: int) -> int:
            # While the cluster has just one core, joblib would run everything in this process.
            return max(2, super().effective_n_jobs(n_jobs))

        def submit(self, func: Any, callback: Callable[[Any], None]) -> Future:
            # joblib is not told when Dask gives up on a task that keeps killing its workers.
            def pass_on(future: Future) -> None:
                if error := future.exception():
                    callback(BrokenExecutor(error))

            future = super().submit(func, callback)
            future.add_done_callback(pass_on)
            return future

    return Mended(
        client=dask_backend.client,
        wait_for_workers_timeout=dask_backend.wait_for_workers_timeout,
        **dask_backend.submit_kwargs,
    )


def _follow(parent_id: int) -> None:
    """Make a worker process end with its parent, even one that is killed."""

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            parent = psutil.Process(parent_id)
            while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        os._exit(1)

    # A terminal sends Ctrl-C to the workers too, but it is the parent that stops them.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


def execution(n_jobs: int | None) -> dict[str, Any]:
    """Describe how runs will be made, since sharing a machine changes their times."""
    backend, default_jobs = get_active_backend()
    n_jobs = n_jobs or default_jobs or backend.default_n_jobs
    name = "serial" if n_jobs == 1 else type(backend).__name__.removesuffix("Backend")
    return {"backend": name, "jobs": n_jobs}


def dispatch(calls: Iterable[Any], n_jobs: int | None) -> Iterator[Any]:
    """Yield the results of ``joblib.delayed`` calls as they finish."""
    options = execution(n_jobs)
    on_dask = options["backend"] == "DaskDistributed"
    in_children = options["backend"] == "Loky"
    parallel = joblib.Parallel(
        options["jobs"],
        backend=_mended(get_active_backend()[0]) if on_dask else None,
        batch_size=1,
        return_as="generator_unordered",
        **({"initializer": _follow, "initargs": (os.getpid(),)} if in_children else {}),
    )
    try:
        yield from parallel(calls)
    except BrokenExecutor as error:
        raise ChildProcessError(
            "A run crashed its worker or could not be loaded there. A method may have run out of "
            "memory, or its module may be missing. Saved runs are kept."
        ) from error
