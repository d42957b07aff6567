"""asv's result files as plain records."""

import json
import math
import re
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from itertools import product, zip_longest
from pathlib import Path
from typing import Any

from rich.filesize import decimal as format_bytes

from fastsets.errors import InputError

_TIMES = (1, "s"), (1e-3, "ms"), (1e-6, "\N{GREEK SMALL LETTER MU}s"), (1e-9, "ns")


@dataclass(frozen=True)
class Measurement:
    """One benchmark at one commit. ``value`` is ``None`` if it failed and NaN if it was skipped.

    For a time, ``value`` is the median of the samples, and ``low`` and ``high`` their quartiles.
    """

    benchmark: str
    title: str
    unit: str
    value: float | None
    low: float
    high: float

    @property
    def is_valid(self) -> bool:
        """Whether the benchmark ran to its end."""
        return self.value is not None and not math.isnan(self.value)


@dataclass(frozen=True)
class Run:
    """What one machine measured at one commit, in one environment, by name and parameters."""

    commit: str
    date: int
    machine: str
    environment: str
    measurements: dict[str, Measurement]


def format_value(value: float, unit: str) -> str:
    """Write a measurement with a fitting unit.

    >>> format_value(0.01234, "seconds"), format_value(2.5e6, "bytes"), format_value(7.5, "%")
    ('12.3 ms', '2.5 MB', '7.5 %')
    >>> format_value(6.5e-8, "seconds"), format_value(1234, "unit")
    ('65 ns', '1234')
    """
    if unit == "bytes":
        return format_bytes(int(value))
    if unit == "seconds":
        scale, unit = next((each for each in _TIMES if abs(value) >= 0.9995 * each[0]), _TIMES[-1])
        value /= scale
    digits = ".0f" if 999.5 <= abs(value) < 1e9 else ".3g"
    return f"{value:{digits}} {unit}".removesuffix(" unit")  # asv's word for no unit.


def _measurements(name: str, about: dict[str, Any], row: dict[str, Any]) -> dict[str, Measurement]:
    combinations = list(product(*row.get("params") or []))
    columns = (row.get(key) or [] for key in ("result", "stats_q_25", "stats_q_75"))
    found = {}
    for parameters, value, low, high in zip_longest(combinations, *columns):
        suffix = f" ({', '.join(parameters)})" if parameters else ""
        title = (about.get("pretty_name") or name) + suffix
        known = math.nan if value is None else value
        found[name + suffix] = Measurement(
            name, title, about["unit"], value, low or known, high or known
        )
    return found


def _read_run(path: Path, benchmarks: dict[str, Any]) -> Run:
    content = json.loads(path.read_text("utf-8"))
    measurements: dict[str, Measurement] = {}
    for name, values in content["results"].items():
        # asv leaves off a row's trailing empty columns.
        row = dict(zip(content["result_columns"], values, strict=False))
        # asv forgets a benchmark that has left the suite, but its results still stand.
        unit = "seconds" if re.match("[Tt]ime", name.rpartition(".")[2]) else ""
        about = benchmarks.get(name, {"unit": unit, "version": row.get("version")})
        # Another version of a benchmark measured something else.
        if row.get("version") in (None, about["version"], *about.get("version_alts", ())):
            measurements |= _measurements(name, about, row)
    commit, date = content["commit_hash"], content["date"]
    return Run(commit, date, path.parent.name, content["env_name"], measurements)


def _oldest_first(runs: list[Run], folder: Path) -> list[Run]:
    """Follow Git's order where it knows every commit, since dates can tie or run backwards."""
    with suppress(OSError, KeyError):
        command = ["git", "rev-list", "--all", "--date-order", "--reverse"]
        reply = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        places = {commit: place for place, commit in enumerate(reply.stdout.split())}
        return sorted(runs, key=lambda run: places[run.commit])
    return sorted(runs, key=lambda run: run.date)


def read_runs(results_dir: Path) -> list[Run]:
    """Return the runs in one of asv's result folders, oldest commit first."""
    paths = sorted(path for path in results_dir.glob("*/*.json") if path.name != "machine.json")
    path, runs = results_dir / "benchmarks.json", []
    try:
        benchmarks = json.loads(path.read_text("utf-8")) if paths else {}
        for path in paths:
            runs.append(_read_run(path, benchmarks))
    except (KeyError, TypeError, AttributeError, ValueError) as error:
        raise InputError(f"{path} is not in asv's format: {error!r}.") from error
    return _oldest_first(runs, results_dir)
