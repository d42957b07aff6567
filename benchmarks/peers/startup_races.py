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
    "from fastsets import DSRID; from fastsets.datasets import digit_sets;"
    "data = digit_sets(); DSRID().fit(data.X[::2], data.y[::2])"
)


def _python(*arguments: str, **variables: str) -> None:
    environment = os.environ | variables
    subprocess.run([sys.executable, *arguments], env=environment, check=True, capture_output=True)


def _with_empty_cache(*arguments: str) -> None:
    with tempfile.TemporaryDirectory() as cache:
        _python(*arguments, NUMBA_CACHE_DIR=cache)


def races(data: Path) -> Iterator[Race]:
    """Yield the start-up races, which need no data."""
    numpy = Rival(partial(_python, "-c", "import numpy"), 1 / 1.5)
    yield Race("`import fastsets`", partial(_python, "-c", "import fastsets"), {"NumPy": numpy})
    jobs = {
        "A script that fits DSRID": ("-c", FIT),
        "`fastsets bench`": ("-m", "fastsets", "bench"),
    }
    for job, arguments in jobs.items():
        cold = Rival(partial(_with_empty_cache, *arguments))
        yield Race(
            job, partial(_python, *arguments), {"its first run, which compiles": cold}, repeats=1
        )
