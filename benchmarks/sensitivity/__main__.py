"""Measure how often the gate finds a planted slowdown, and how often it flags equal code.

Run ``python -m benchmarks.sensitivity TRIAL...`` at the top of a clone. The commits are made on
top of HEAD in a copy under .asv. "planted" slows benchmarks of a random sample and doubles a tiny
kernel; "equal" compares equal code on that sample; "whole" does so on the whole suite.
"""

import argparse
import os
import random
import re
import shutil
import subprocess
import sys
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from statistics import median

from fastsets.commands.gate import ALL_BUT_COLD_COMPILE, FACTOR
from fastsets.tracking import gate, summary
from fastsets.tracking.project import Project, load_config
from fastsets.tracking.results import format_value, read_runs
from fastsets.tracking.verdicts import Outcome

_COPY = Path(".asv/sensitivity")
_TINY = "time_planted_tiny_kernel"
_RUNS = {"planted": 10, "equal": 10, "whole": 3}
_PLANTED = """
import numba

SHARE = {share}

@numba.njit
def _chain(n_steps):
    x = 0.5
    for _ in range(n_steps):
        x = 3.7 * x * (1 - x)
    return x

def tiny_kernel():
    return _chain({n_steps})
"""


def _git(*arguments: str) -> str:
    # Fixed dates give the same hashes each time, so asv builds nothing twice.
    who = {"NAME": "trial", "EMAIL": "trial@example.org", "DATE": "2020-01-01T00:00Z"}
    fixed = {f"GIT_{role}_{key}": who[key] for role in ("AUTHOR", "COMMITTER") for key in who}
    return subprocess.check_output(["git", *arguments], env=os.environ | fixed, text=True).strip()


def _make_commits(share: float) -> dict[str, str]:
    shutil.rmtree(_COPY, ignore_errors=True)
    _git("clone", "--quiet", "--shared", ".", str(_COPY))
    commits = {}
    for name, slowdown, n_steps in (
        ("base", 0, 2500),
        ("equal", 0, 2500),
        ("planted", share, 5000),
    ):
        (_COPY / "fastsets/_planted.py").write_text(
            _PLANTED.format(share=slowdown, n_steps=n_steps)
        )
        _git("-C", str(_COPY), "add", ".")
        _git("-C", str(_COPY), "commit", "--quiet", "--allow-empty", "-m", name)
        commits[name] = _git("-C", str(_COPY), "rev-parse", "HEAD")
    return commits | {"whole": commits["equal"]}


def _sample(results_dir: str, size: int, pattern: str) -> list[str]:
    """Draw from the benchmarks that still exist and took a millisecond or more when recorded."""
    from benchmarks.suites import kernels, methods

    recorded = read_runs(Path(results_dir))[-1].measurements.values()
    slow = {each.benchmark.rpartition(".")[2] for each in recorded if (each.value or 0) >= 1e-3}
    present = slow.intersection(vars(kernels) | vars(methods))
    names = sorted(
        name for name in present if name.startswith("time_") and re.search(pattern, name)
    )
    return random.Random(0).sample(names, min(size, len(names)))


def _run_trial(trial: str, commits: dict[str, str], arguments: argparse.Namespace) -> str:
    config, patterns, names = load_config(), [ALL_BUT_COLD_COMPILE], []
    config.repo = str(_COPY)
    if trial != "whole":
        config.benchmark_dir = str(Path(__file__).with_name("suite"))
        names = _sample(config.results_dir, arguments.sample, arguments.bench)
        patterns = [f"^{name}$" for name in [*names, _TINY]]
    counts: Counter[str] = Counter()
    seconds, tiny = [], []
    for run in range(arguments.runs or _RUNS[trial]):
        n_planted = min(arguments.planted or len(names), len(names)) if trial == "planted" else 0
        planted = [names[(run * n_planted + i) % len(names)] for i in range(n_planted)]
        os.environ["PLANTED"] = " ".join(planted)
        start = time.perf_counter()
        result = gate.compare(Project(config), commits["base"], commits[trial], patterns, FACTOR)
        seconds.append(time.perf_counter() - start)
        print(f"{trial}, run {run + 1}, {seconds[-1]:.0f} s\n{summary.plain(result)}\n", flush=True)
        for case, verdict in result.verdicts.items():
            kind = "slowed" if case.key in planted else "equal"
            if case.key == _TINY and trial == "planted":
                kind = "doubled"
                tiny.append(verdict.before)
            counts[kind] += 1
            counts[f"{kind} {verdict.outcome.value}"] += 1
            if kind != "equal" and verdict.outcome is not Outcome.WORSE:
                print(f"missed: {case.title}: {verdict}")
    lines = [f"{trial}: {len(seconds)} runs, the median of which took {median(seconds):.0f} s"]
    lines += [
        f"  {kind}: {counts[f'{kind} worse']} of {counts[kind]} flagged, "
        f"{counts[f'{kind} undecided']} undecided, {counts[f'{kind} better']} called better"
        for kind in ("slowed", "doubled", "equal")
        if counts[kind]
    ]
    if tiny:
        lines.append(f"  the kernel took {format_value(median(tiny), 'seconds')} before doubling")
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trials", nargs="+", choices=list(_RUNS))
    parser.add_argument("--runs", type=int, help="of each trial (default: 10, and 3 of whole)")
    parser.add_argument("--sample", type=int, default=40, help="its size (default: 40)")
    parser.add_argument("--bench", default="", help="draw only benchmarks that match this regex")
    parser.add_argument("--planted", type=int, help="slow so many in a run, in turn (default: all)")
    parser.add_argument("--share", type=float, default=0.05, help="the slowdown (default: 0.05)")
    parser.add_argument("--busy", type=int, default=1, help="cores to keep busy (default: 1)")
    arguments = parser.parse_args()
    commits = _make_commits(arguments.share)
    with ExitStack() as stack:
        for _ in range(arguments.busy):
            burn = "import os\nwhile True: sorted(os.urandom(1_000_000))"
            stack.callback(stack.enter_context(subprocess.Popen([sys.executable, "-c", burn])).kill)
        reports = [_run_trial(trial, commits, arguments) for trial in arguments.trials]
    print("\n".join(reports))


if __name__ == "__main__":
    main()
