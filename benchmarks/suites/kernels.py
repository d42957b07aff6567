"""Every workload of ``benchmarks.workloads``, at a small and a large size."""

import importlib
import pkgutil
from functools import partial

from benchmarks import workloads
from benchmarks.suites.common import absent, register, register_time

__getattr__ = absent


def _register(family: str) -> None:
    load = partial(importlib.import_module, f"{workloads.__name__}.{family}")
    try:
        module = load()
    except ImportError:
        # An older commit may lack what today's workloads import, and then they are skipped.
        # At the commit whose benchmarks are listed, this one fails in their place.
        register(globals(), "time", ("kernels", family, "import"), load)
        return
    for name, prepare in module.WORKLOADS.items():
        for size in ("small", "large"):
            register_time(globals(), ("kernels", f"{family}: {name}", size), partial(prepare, size))


for _module in pkgutil.iter_modules(workloads.__path__):
    _register(_module.name)
