"""The cost of importing and of compiling, in fresh processes."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.peers.race import Race, Rival

FIT = (
    "from fastsets import {0}; from fastsets.datasets import digit_sets;"
    "data = digit_sets(); {0}().fit(data.X[::2], data.y[::2])"
)


def _python(*arguments: str, **variables: str) -> None:
    environment = os.environ | variables
    subprocess.run([sys.executable, *arguments], env=environment, check=True, capture_output=True)


def _with_empty_cache(*arguments: str) -> None:
    with tempfile.TemporaryDirectory() as cache:
        _python(*arguments, NUMBA_CACHE_DIR=cache)


def races(data: Path) -> Iterator[Race]:
    """Yield the start-up races, which need no data."""
    numpy = Rival(partial(_python, "-c", "import numpy"))
    yield Race("`import fastsets`", partial(_python, "-c", "import fastsets"), {"NumPy": numpy})
    bench, compile_all = (("-m", "fastsets", command) for command in ("bench", "compile"))
    for job, arguments in (
        ("First run of a script that fits DSRID", ("-c", FIT.format("DSRID"))),
        ("First run of a script that fits SetFusion", ("-c", FIT.format("SetFusion"))),
        ("First `fastsets bench`, on all cores", bench),
    ):
        (warm := partial(_python, *arguments))()
        cold = partial(_with_empty_cache, *arguments)
        yield Race(job, cold, {"a warm run": Rival(warm)}, repeats=1)
    serial = Rival(partial(_with_empty_cache, *compile_all, "--jobs", "1"))
    cold = partial(_with_empty_cache, *compile_all)
    yield Race("`fastsets compile`, on all cores", cold, {"one process": serial}, repeats=1)
