"""A script that runs asv benchmarks inside a commit's environment, one sample on request.

Usage: ``python worker.py SUITE fork|spawn``. Requests and replies are lines of JSON. A first
request starts a job, "list", "cache" or "measure", in a process of its own; a job that ends,
for whatever reason, answers ``{"exit": status}``. A measuring job that is told to rest leaves its
process to the next job. Only asv's runner may be imported here, and the environment's Python may be
older than ours.
"""

from __future__ import annotations

import sys

if __name__ == "__main__" and not getattr(sys.flags, "safe_path", False):
    del sys.path[0]  # This file's neighbours must not hide the project's modules.

import gc
import itertools
import json
import math
import os
import pickle
import random
import signal
import time
import traceback
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

from asv_runner import discovery
from asv_runner.benchmarks.mark import SkipNotImplemented
from asv_runner.benchmarks.peakmem import PeakMemBenchmark
from asv_runner.benchmarks.time import TimeBenchmark

if sys.platform == "linux":
    import resource

_CACHE = Path("cache.pickle")
_ORDINARY_CLOCKS = (time.perf_counter, time.process_time, time.thread_time)


class _Channel:
    """Takes over standard input and output, so that a benchmark may print."""

    def __init__(self) -> None:
        self.requests, self.replies = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)

    def receive(self) -> Any:
        return json.loads(self.requests.readline() or "null")

    def send(self, **reply: Any) -> None:
        print(json.dumps(reply), file=self.replies, flush=True)


def _limit(seconds: float) -> None:
    if hasattr(signal, "alarm"):
        signal.alarm(math.ceil(seconds))


def _waits() -> int:
    """Count the times that this thread gave up its core. Where that is unknown, it always rises."""
    if sys.platform == "linux":
        return resource.getrusage(resource.RUSAGE_THREAD).ru_nvcsw
    return time.perf_counter_ns()


def _describe(benchmark: Any) -> list[dict[str, Any]]:
    def declared(name: str) -> Any:
        values = (getattr(source, name, None) for source in benchmark._attr_sources)
        return next((value for value in values if value is not None), None)

    # A process's peak memory never falls, so it cannot follow another benchmark.
    is_peak = isinstance(benchmark, PeakMemBenchmark)
    about = {
        "name": benchmark.name,
        "unit": benchmark.unit,
        "version": benchmark.version,
        "timed": isinstance(benchmark, TimeBenchmark),
        "worse": None if declared("worse") is None else str(declared("worse")),
        "independent": declared("independent") is True and not is_peak,
        "cache_key": benchmark.setup_cache_key,
        "timeout": benchmark.timeout,
        "cache_timeout": benchmark.setup_cache_timeout,
    }
    cases = []
    for index, values in enumerate(itertools.product(*benchmark.params)):
        suffix = f"({', '.join(values)})" if values else ""
        title = f"{benchmark.pretty_name or benchmark.name} {suffix}".strip()
        cases.append(dict(about, key=benchmark.name + suffix, title=title, index=index))
    return cases


def _scatter_heap() -> list[bytes]:
    """Move where arrays will land, or one commit could be lucky in every forked process."""
    draw = random.SystemRandom().randrange
    blocks = [b" " * draw(512, 1 << bits) for bits in range(10, 18) for _ in range(8)]
    return blocks[::2]


def _time(benchmark: Any, number: int) -> dict[str, Any]:
    """Time ``number`` calls by the benchmark's clock and, if that is as good, in CPU seconds."""
    if not hasattr(benchmark, "timer"):  # A timeraw benchmark, which starts its own process.
        vars(benchmark).update(number=number, repeat=1, warmup_time=0, min_run_count=1)
        return {"value": benchmark.do_run()["samples"][0], "cpu": None}
    clock, call = benchmark.timer, partial(benchmark.func, *benchmark._build_params())
    # As in asv, no call sees what an earlier one did to the setup's data.
    batches, calls = (number, range(1)) if benchmark._setups else (1, range(number))
    value = own = total = waits = 0.0
    for _ in range(batches):
        benchmark.redo_setup()
        gc.disable()
        waited, process, thread = _waits(), time.process_time(), time.thread_time()
        start = clock()
        for _ in calls:
            call()
        value += clock() - start
        own += time.thread_time() - thread
        total += time.process_time() - process
        waits += _waits() - waited
        gc.enable()
    # For one thread that never waits, the wall clock only adds the turns of other processes.
    serial = not waits and total < 1.02 * own + 5e-6 * batches
    # The inner clock is the smaller, by the cost of reading the outer, unless others took a turn.
    cpu = min(own, value) / number if serial and clock in _ORDINARY_CLOCKS else None
    return {"value": value / number, "cpu": cpu}


def _tracked(result: Any) -> float:
    """asv also takes samples in place of a value, and then keeps their median."""
    is_sampled = isinstance(result, dict) and "samples" in result
    return float(median(result["samples"]) if is_sampled else result)


def _measure(benchmark: Any, channel: _Channel, timeout: float) -> bool:
    """Answer requests for samples; return whether the last asked the process to rest."""
    if benchmark.setup_cache_key is not None:
        benchmark.set_cache(pickle.loads(_CACHE.read_bytes()))  # From this run's "cache" job.
    if benchmark.do_setup():
        channel.send(skipped=True)
        return False
    try:
        _limit(0)
        channel.send(pid=os.getpid(), warm=getattr(benchmark, "warmup_time", 0) == 0)
        while request := channel.receive():
            if "rest" in request:
                return True
            _limit(timeout)
            wall, cpu = time.perf_counter(), time.process_time()
            if request["number"]:
                reply = _time(benchmark, request["number"])
            elif math.isnan(value := _tracked(benchmark.do_run())):
                raise SkipNotImplemented
            else:
                reply = {"value": value}
            _limit(0)
            cost = time.process_time() - cpu if reply.get("cpu") else time.perf_counter() - wall
            channel.send(**reply, cost=cost)
    except SkipNotImplemented:
        channel.send(skipped=True)
    finally:
        _limit(timeout)
        benchmark.do_teardown()
    return False


def _do(suite: str, job: dict[str, Any], channel: _Channel) -> bool:
    """Do a job; return whether the process is to wait for another."""
    os.chdir(job["folder"])
    _limit(job["timeout"])
    if job["do"] == "list":
        found = discovery.disc_benchmarks(suite, ignore_import_errors=job["lenient"])
        channel.send(cases=[case for benchmark in found for case in _describe(benchmark)])
        return False
    benchmark = discovery.get_benchmark_from_name(suite, job["name"])
    if job["do"] == "cache":
        _CACHE.write_bytes(pickle.dumps(benchmark.do_setup_cache()))
        channel.send()
        return False
    benchmark.set_param_idx(job["index"])
    _held = _scatter_heap()
    return _measure(benchmark, channel, job["timeout"])


def _work(suite: str, job: dict[str, Any] | None, channel: _Channel) -> int:
    try:
        while job and _do(suite, job, channel):
            _limit(0)
            channel.send(resting=True)
            job = channel.receive()
        return 0
    except BaseException:
        traceback.print_exc()
        return 1
    finally:
        sys.stdout.flush()


def main(suite: str, launch: str) -> None:
    channel = _Channel()
    discovery.update_sys_path(suite)
    if launch == "spawn":
        sys.exit(_work(suite, channel.receive(), channel))
    list(discovery.disc_modules(os.path.basename(suite), ignore_import_errors=True))
    sys.stdout.flush()
    gc.freeze()  # A collection would copy every page that a job shares with this process.
    while job := channel.receive():
        if (pid := os.fork()) == 0:
            os._exit(_work(suite, job, channel))
        channel.send(exit=os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))


if __name__ == "__main__":
    main(*sys.argv[1:])
