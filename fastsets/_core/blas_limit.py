"""Holding BLAS to one thread while our own pool does the threading."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import scipy.linalg  # noqa: F401  Compiled code calls SciPy's BLAS, which must be loaded to be limited.
from threadpoolctl import LibController, ThreadpoolController

Counts = dict[LibController, int]


def _is_per_thread(library: LibController) -> bool:
    return library.internal_api == "mkl" or getattr(library, "threading_layer", "") == "openmp"


class _BlasLimit:
    """Counts its users, because most libraries have one limit for the process and calls overlap."""

    def __init__(self) -> None:
        controller = ThreadpoolController()
        self.libraries = controller.select(user_api="blas").lib_controllers
        self.no_library = controller.select(user_api=[])
        self.shared: Counts = {}
        self.users = 0
        self.thread = threading.local()
        self.renew_lock()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self.renew_lock)

    def renew_lock(self) -> None:
        self.lock = threading.Lock()

    def apply(self, counts: Counts) -> None:
        """Set thread counts without staying their owner.

        From threadpoolctl 3.8 a thread that sets OpenBLAS's count shuts out all other threads
        until it leaves a ``with`` block. This block limits nothing, so leaving it undoes nothing.
        """
        if counts:
            with self.no_library.limit():
                for library, count in counts.items():
                    library.set_num_threads(count)

    def lower(self) -> Counts:
        """Return the former counts of the libraries that took a limit of one thread."""
        counts = {lib: n for lib in self.libraries if (n := lib.get_num_threads() or 1) > 1}
        if not counts:
            return counts
        self.apply(dict.fromkeys(counts, 1))
        return {library: n for library, n in counts.items() if library.num_threads == 1}

    @contextmanager
    def hold(self) -> Iterator[None]:
        """Hold BLAS to one thread, as a context manager or a decorator."""
        if getattr(self.thread, "holding", False):
            yield
            return
        with self.lock:
            own = self.lower()
            for library in [library for library in own if not _is_per_thread(library)]:
                self.shared.setdefault(library, own.pop(library))
            self.users += 1
        try:
            self.thread.holding = True
            yield
        finally:
            self.thread.holding = False
            with self.lock:
                self.users -= 1
                if self.users == 0 and self.shared:
                    own, self.shared = own | self.shared, {}
                self.apply(own)


single_threaded_blas = _BlasLimit().hold
