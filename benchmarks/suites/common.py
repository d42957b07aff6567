"""What the suites share: how a time is taken, and how a benchmark gets its name.

asv lists the benchmarks at one commit and then finds a parameter by its position at the others.
With methods as parameters, adding one would file times under the wrong names. So every
benchmark is a function with a name of its own.
"""

import re
import time
from collections.abc import Callable
from functools import cache
from typing import Any

import numba
import sklearn.datasets  # noqa: F401  The stand-in data would import it anew in every fork.

Benchmark = Callable[[], Any]

# Numba sets itself up at its first call. Done here, that happens once, before asv forks.
numba.njit(lambda: 0)()


def register(
    suite: dict[str, Any],
    kind: str,
    title: tuple[str, str, str],
    body: Benchmark,
    *,
    label: str | None = None,
    **settings: Any,
) -> None:
    """Add a benchmark to a module's globals. ``fastsets history`` lays out tables by ``title``.

    ``label`` is shown in place of the title's row. It can change while the benchmark keeps its
    name, and so its history. A tracked value is worse when higher, unless ``worse="lower"``.
    """

    def benchmark() -> Any:
        return body()

    name = "_".join([kind, *re.findall(r"[A-Za-z0-9]+", " ".join(title).replace("+", " plus "))])
    if name in suite:
        raise ValueError(f"Two benchmarks would be called {name}; rename {title[1]}.")
    benchmark.__name__ = name
    # Raise the version when a change to the suites makes old results incomparable.
    usual = {"version": "1", "worse": "higher", "independent": kind != "timeraw"}
    vars(benchmark).update(usual | settings)
    vars(benchmark)["pretty_name"] = " / ".join([title[0], label or title[1], title[2]])
    suite[name] = benchmark


def register_time(
    suite: dict[str, Any],
    title: tuple[str, str, str],
    prepare: Callable[[], Benchmark],
    *,
    label: str | None = None,
) -> None:
    """Time the call that ``prepare`` returns, after one untimed call has compiled it."""

    @cache  # asv repeats the setup before every sample.
    def warm_call() -> Benchmark:
        call = prepare()
        call()
        return call

    register(
        suite,
        "time",
        title,
        lambda: warm_call()(),
        label=label,
        setup=lambda: warm_call(),  # `asv check` cannot read the signature of a cached function.
        # Everything runs on one thread, and CPU time is the steadier clock on a shared machine.
        timer=time.process_time,
        number=1,
        warmup_time=0,
        rounds=2,
        repeat=(3, 30, 0.2),
    )


def absent(name: str) -> Benchmark:
    """A suite's ``__getattr__``: skip, rather than fail, at a commit that lacks a benchmark."""
    if not name.startswith(("time_", "timeraw_", "track_")):
        raise AttributeError(name)

    def skip() -> None:
        raise NotImplementedError(f"This commit has no {name}.")

    vars(skip)["setup"] = skip
    return skip
