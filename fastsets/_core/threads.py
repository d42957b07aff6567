"""The thread pool that drives compiled code, and the cutting of work into its tasks.

Compiled functions are serial and release the GIL. A pool made for each call drives them, which
unlike ``prange`` is safe after a fork, passes errors on and leaves the order of sums fixed.
"""

import math
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from queue import SimpleQueue

import joblib
from joblib.parallel import ThreadingBackend, get_active_backend

from fastsets._core.blas_limit import single_threaded_blas
from fastsets._core.progress import counted


def chunks(n_items: int, size: int) -> list[slice]:
    """Cut ``range(n_items)`` into slices of at most ``size`` items."""
    size = max(1, size)
    return [slice(start, min(start + size, n_items)) for start in range(0, n_items, size)]


def even_chunks(n_items: int, most: int, *, split: bool = False) -> list[slice]:
    """Cut ``range(n_items)`` into like slices of at most ``most``, which two threads end together.

    Their number is even, or else one if that is enough and no ``split`` is asked for.
    """
    n_chunks = 2 * math.ceil(n_items / (2 * max(most, 1))) if split or n_items > most else 1
    return chunks(n_items, math.ceil(n_items / max(n_chunks, 1)))


def _pooled[Item, Result](
    task: Callable[[Item], Result], items: Sequence[Item], n_threads: int
) -> Iterator[Result]:
    """Yield results in order from threads that share a queue.

    The caller is one of them: if it only waited, each result would wake it to take the GIL from
    a worker. It waits on a ``SimpleQueue`` alone. ``concurrent.futures`` takes locks in Python
    code, where a Ctrl-C can leave one held and the pool waiting for ever.
    """
    waiting = deque(enumerate(items))
    finished: SimpleQueue[tuple[int, Result] | BaseException] = SimpleQueue()

    def run_next() -> bool:
        try:
            index, item = waiting.popleft()
        except IndexError:
            return False
        finished.put((index, task(item)))
        return True

    def work() -> None:
        try:
            with single_threaded_blas():
                while run_next():
                    pass
        except BaseException as error:
            waiting.clear()
            finished.put(error)

    threads = [threading.Thread(target=work, daemon=True) for _ in range(n_threads - 1)]
    early: dict[int, Result] = {}
    try:
        for thread in threads:
            thread.start()
        for index in range(len(items)):
            while index not in early:
                if finished.empty():
                    run_next()
                if isinstance(outcome := finished.get(), BaseException):
                    raise outcome
                early[outcome[0]] = outcome[1]
            yield early.pop(index)
    finally:
        waiting.clear()
        for thread in filter(threading.Thread.is_alive, threads):
            thread.join()


def _thread_results[Item, Result](
    task: Callable[[Item], Result], items: Sequence[Item], n_jobs: int | None
) -> Generator[Result]:
    n_threads = 1 if n_jobs is None else n_jobs if n_jobs > 0 else joblib.cpu_count() + 1 + n_jobs
    n_threads = min(n_threads, len(items))
    with single_threaded_blas():
        yield from _pooled(task, items, n_threads) if n_threads > 1 else map(task, items)


def thread_map[Item, Result](
    task: Callable[[Item], Result], items: Iterable[Item], n_jobs: int | None
) -> list[Result]:
    """Return ``[task(item) for item in items]``, computed by ``n_jobs`` threads.

    Tasks may write to separate parts of a shared array. Keep each well under a second, since
    Ctrl-C acts between tasks, and cut the work independently of ``n_jobs``, so that the result
    is the same for any thread count.
    """
    items = list(items)
    with closing(_thread_results(task, items, n_jobs)) as results:
        return list(counted(results, len(items)))


def _run_remotely[Item, Result](task: Callable[[Item], Result], item: Item) -> Result:
    with single_threaded_blas():
        return task(item)


def cluster_map[Item, Result](
    task: Callable[[Item], Result], items: Iterable[Item], n_jobs: int | None
) -> Iterator[Result]:
    """Yield ``task(item)`` in order, from threads or the joblib backend that the user chose.

    Inside ``joblib.parallel_config(backend=...)`` tasks may run on other machines, so they
    must be picklable and must return their results.
    """
    items = list(items)
    backend, default_jobs = get_active_backend(prefer="threads")
    n_jobs = default_jobs if n_jobs is None else n_jobs
    if isinstance(backend, ThreadingBackend) or backend.nesting_level:
        results = _thread_results(task, items, n_jobs)
    else:
        calls = (joblib.delayed(_run_remotely)(task, item) for item in items)
        mode = "generator" if backend.supports_return_generator else "list"
        results = joblib.Parallel(n_jobs, return_as=mode)(calls)
    yield from counted(results, len(items))
