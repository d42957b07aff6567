"""Our timed benchmarks and a tiny kernel, slowed by what the installed commit plants."""

import os
import sys
import time
from collections.abc import Callable
from pathlib import Path

sys.path.append(str(Path(__file__).parents[3]))

from benchmarks.suites import kernels, methods
from benchmarks.suites.common import register_time
from fastsets import _planted  # Only the trial's own commits have it.


def _wrap(original: Callable[[], object]) -> Callable[[], None]:
    share = _planted.SHARE * (original.__name__ in os.environ.get("PLANTED", "").split())

    def benchmark() -> None:
        start = time.thread_time()
        original()
        now = time.thread_time()
        end = now + share * (now - start)
        while time.thread_time() < end:
            pass

    vars(benchmark).update(vars(original))
    benchmark.__name__ = original.__name__
    return benchmark


for _name, _benchmark in (vars(kernels) | vars(methods)).items():
    if _name.startswith("time_"):
        globals()[_name] = _wrap(_benchmark)
register_time(globals(), ("planted", "tiny", "kernel"), lambda: _planted.tiny_kernel)
