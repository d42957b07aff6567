"""Processes that run the jobs of :mod:`fastsets.compiling.jobs` side by side.

Numba compiles one function at a time in a process, so threads would gain nothing.
"""

import os
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, nullcontext, suppress
from queue import SimpleQueue

import joblib

from fastsets._core.cache import on_cache_miss, writable_root
from fastsets.compiling.jobs import study_jobs
from fastsets.memory import available_memory
from fastsets.studies import Study
from fastsets.studies.running.preparation import Supply
from fastsets.studies.running.progress import Monitor

_BYTES_PER_HELPER = 600 * 2**20
# Methods share compiled code, so more helpers than this would only repeat each other's work.
_MOST_HELPERS = 16


def helper_count() -> int:
    """Return how many helpers the cores and the memory allow."""
    return max(1, min(joblib.cpu_count(), available_memory() // _BYTES_PER_HELPER, _MOST_HELPERS))


def _start_helper() -> subprocess.Popen[str]:
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "fastsets.compiling.jobs"],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
    )


def _stop_helper(helper: subprocess.Popen[str]) -> None:
    helper.kill()
    with suppress(OSError), helper:  # Closes its pipes and waits.
        pass


def run_jobs(jobs: Sequence[str], n_helpers: int) -> Generator[tuple[str, str]]:
    """Yield each finished job with its error, or an empty one. Closing this ends the helpers.

    Neighbouring jobs tend to share code. So each helper starts on a stretch of its own, and then
    takes jobs from the far end of the longest that is left.
    """
    n = min(n_helpers, len(jobs))
    stretches = [deque(jobs[i * len(jobs) // n : (i + 1) * len(jobs) // n]) for i in range(n)]
    finished: SimpleQueue[tuple[str, str] | None] = SimpleQueue()

    def feed(helper: subprocess.Popen[str], own: deque[str]) -> None:
        assert helper.stdin and helper.stdout  # noqa: PT018
        # It ends when no job is left, or when the helper has died or been stopped.
        with suppress(IndexError, OSError, ValueError):
            while True:
                job = own.popleft() if own else max(stretches, key=len).pop()
                print(job, file=helper.stdin, flush=True)
                if not (answer := helper.stdout.readline()):
                    break
                finished.put((job, answer.strip()))
        finished.put(None)

    unanswered = dict.fromkeys(jobs, "Its process ended early, perhaps for lack of memory.")
    with ExitStack() as stack:
        for stretch in stretches:
            stack.callback(_stop_helper, helper := _start_helper())
            threading.Thread(target=feed, args=(helper, stretch), daemon=True).start()
        for _ in stretches:
            for job, error in iter(finished.get, None):
                del unanswered[job]
                yield job, error
    yield from unanswered.items()


@contextmanager
def compiling_ahead(
    study: Study, supply: Supply, monitor: Monitor, *, wanted: bool = True
) -> Iterator[None]:
    """At the first function that the cache lacks, have helpers compile the study's methods.

    The run that needed it waits, with its clock stopped, until they have all ended. What they
    miss or fail at is compiled here as usual.
    """
    started = False

    def start() -> None:
        nonlocal started
        if started:
            return
        started = True
        jobs = study_jobs(study, {data.kind for data in supply.data.values()})
        if min(len(jobs), n_helpers := helper_count()) > 1 and writable_root():
            monitor.compiling()
            with suppress(OSError), closing(run_jobs(jobs, n_helpers)) as results:
                for done, _ in enumerate(results, start=1):
                    monitor.working_on(f"compiling, {done} of {len(jobs)} methods")

    with on_cache_miss(start) if wanted else nullcontext():
        yield
