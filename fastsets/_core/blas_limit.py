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
        counts = {library: n for library in self.libraries if (n := library.num_threads or 1) > 1}
        self.apply(dict.fromkeys(counts, 1))
        return {library: n for library, n in counts.items() if library.num_threads == 1}

    @contextmanager
    def hold(self) -> Iterator[None]:
        """Hold BLAS to one thread, as a context manager or a decorator."""
        with self.lock:
            lowered = self.lower()
            own = {library: n for library, n in lowered.items() if _is_per_thread(library)}
            self.shared = {lib: n for lib, n in lowered.items() if lib not in own} | self.shared
            self.users += 1
        try:
            yield
        finally:
            with self.lock:
                self.users -= 1
                if self.users == 0:
                    own, self.shared = own | self.shared, {}
                self.apply(own)


single_threaded_blas = _BlasLimit().hold
