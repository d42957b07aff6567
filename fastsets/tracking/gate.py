"""Deciding whether one commit is worse than another.

``asv continuous`` gives one exit status for a slowdown and for a failed build, and on a shared
machine it flags noise. Here asv only measures, and suspects are measured until the case is clear.
"""

import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from fastsets.errors import InputError
from fastsets.tracking.results import Measurement, read_runs

# How many times each pass takes turns between the commits. Only the first runs everything.
ROUNDS = (2, 4, 4, 4)
# Smaller rises than these are noise or of no consequence, whatever their ratio.
_LEAST_RISE = {"seconds": 20e-6, "bytes": 100_000, "%": 1.0}


class BrokenBuildError(Exception):
    """A commit could not be built, or one of its benchmarks failed."""


@dataclass(frozen=True)
class Change:
    """A benchmark at two commits."""

    before: Measurement
    after: Measurement


def typical_values(passes: Sequence[Change]) -> tuple[float, float]:
    """Return a benchmark's mean value over its passes, before and after."""
    before = fmean(change.before.value or 0 for change in passes)
    return before, fmean(change.after.value or 0 for change in passes)


def _best_values(passes: Sequence[Change]) -> tuple[float, float]:
    return min(each.before.best for each in passes), min(each.after.best for each in passes)


def _is_worse(passes: Sequence[Change], factor: float) -> bool:
    """Both the typical value and the best sample of all must rise.

    A lucky moment moves the best. A busy spell moves the typical value, and so does code that runs
    at one of two speeds in each process, depending on where its arrays land in memory.
    """
    unit = passes[0].after.unit
    return all(
        after - before > _LEAST_RISE.get(unit, 0) and (unit == "%" or after > factor * before)
        for before, after in (typical_values(passes), _best_values(passes))
    )


def resolve_commit(name: str, repository: Path) -> str:
    """Return the hash that a branch, tag or other Git revision stands for."""
    command = ["git", "rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}"]
    reply = subprocess.run(command, cwd=repository, capture_output=True, text=True, check=False)
    if reply.returncode:
        raise InputError(f"There is no commit {name} here; a shallow clone may need `git fetch`.")
    return reply.stdout.strip()


def _asv(*arguments: str) -> None:
    # asv reports on standard output, which is kept for the verdict.
    command = [sys.executable, "-m", "asv", *arguments]
    subprocess.run(command, stdin=subprocess.DEVNULL, stdout=sys.__stderr__, check=False)


def _write_config(original: Path, scratch: Path) -> Path:
    """Copy the configuration, so that these results stay out of the recorded history."""
    config = json.loads(original.read_text("utf-8"))
    for key in ("repo", "benchmark_dir", "env_dir"):
        config[key] = str((original.parent / config[key]).resolve())
    copy = scratch / original.name
    copy.write_text(json.dumps(config | {"results_dir": str(scratch / "results")}), "utf-8")
    return copy


def compare_runs(results_dir: Path, base: str, head: str) -> list[Change]:
    """Pair the benchmarks that ran at both commits. One that fails at ``head`` is an error."""
    runs = {run.commit: run.measurements for run in read_runs(results_dir)}
    if head not in runs or base not in runs:
        raise BrokenBuildError("asv measured nothing; its messages are above.")
    for commit in (head, base):
        if all(each.value is None for each in runs[commit].values()):
            raise BrokenBuildError(
                f"The commit {commit[:8]} does not build, or nothing runs on it."
            )
    before, after = runs[base], runs[head]
    # asv takes a NotImplementedError for a skip, which would hide a method that broke.
    lost = [t for t, each in before.items() if each.is_valid and not after.get(t, each).is_valid]
    if failed := sorted({title for title, each in after.items() if each.value is None}.union(lost)):
        raise BrokenBuildError(f"These benchmarks fail at {head[:8]}: {'; '.join(failed)}.")
    return [
        Change(before[title], each)
        for title, each in after.items()
        if each.is_valid and title in before and before[title].is_valid
    ]


def measure(
    config: Path, base: str, head: str, patterns: Sequence[str], rounds: int
) -> list[Change]:
    """Have asv measure two commits in turn, on the benchmarks that match any pattern."""
    if not (Path.home() / ".asv-machine.json").exists():
        _asv("machine", "--yes", "--config", str(config))
    with tempfile.TemporaryDirectory() as folder:
        commits = Path(folder, "commits")
        commits.write_text(f"{head}\n{base}\n")
        _asv(
            *("run", f"HASHFILE:{commits}", "--config", str(_write_config(config, Path(folder)))),
            *("--interleave-rounds", "--record-samples", "--show-stderr", "--no-pull"),
            f"--attribute=rounds={rounds}",
            *(f"--bench={pattern}" for pattern in patterns),
        )
        return compare_runs(Path(folder, "results"), base, head)


def find_regressions(
    measure: Callable[[Sequence[str], int], list[Change]], patterns: Sequence[str], factor: float
) -> tuple[list[list[Change]], int]:
    """Return the passes of each benchmark that got worse, and how many were compared.

    A benchmark is cleared, and measured no more, once its passes so far are not worse.
    """
    changes = measure(patterns, ROUNDS[0])
    suspects = {change.after.title: [change] for change in changes if _is_worse([change], factor)}
    for rounds in ROUNDS[1:]:
        if not suspects:
            break
        names = sorted({passes[0].after.benchmark for passes in suspects.values()})
        for change in measure([rf"^{re.escape(name)}(\(|$)" for name in names], rounds):
            if change.after.title in suspects:
                suspects[change.after.title].append(change)
        suspects = {
            title: passes for title, passes in suspects.items() if _is_worse(passes, factor)
        }
    return list(suspects.values()), len(changes)
