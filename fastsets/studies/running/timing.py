"""A clock that stands still while Numba compiles a kernel or loads one from its cache."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from numba.core import event


class WorkClock(event.Listener):
    """Wall-clock time, less the time for which any thread holds or awaits Numba's compiler."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holders = 0
        self._paused_at = 0.0
        self.compiling_seconds = 0.0

    def on_start(self, _: Any) -> None:
        with self._lock:
            if self._holders == 0:
                self._paused_at = time.perf_counter()
            self._holders += 1

    def on_end(self, _: Any) -> None:
        with self._lock:
            # The clock may have been installed while another thread was compiling.
            if self._holders == 1:
                self.compiling_seconds += time.perf_counter() - self._paused_at
            self._holders = max(self._holders - 1, 0)

    def now(self) -> float:
        """Return seconds since an arbitrary start."""
        with self._lock:
            moment = self._paused_at if self._holders else time.perf_counter()
            return moment - self.compiling_seconds


@contextmanager
def work_clock() -> Iterator[WorkClock]:
    """Provide a :class:`WorkClock` that follows Numba's compiler."""
    with event.install_listener("numba:compiler_lock", WorkClock()) as clock:
        yield clock
