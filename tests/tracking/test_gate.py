import math

import pytest

from fastsets.cli import main
from fastsets.tracking import gate


@pytest.fixture
def verdict(record, tmp_path, monkeypatch):
    """Run the command with asv replaced by the given results of each pass."""
    (tmp_path / "asv.conf.json").touch()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(gate, "resolve_commit", lambda name, _: name)

    def run(*passes, unit="seconds"):
        remaining = list(passes)

        def measure(config, base, head, patterns, rounds):
            before, after = remaining.pop(0)
            record(base, {"steady": 1.0, "kernel": before}, unit=unit)
            folder = record(head, {"steady": 1.0, "kernel": after}, unit=unit)
            return gate.compare_runs(folder, base, head)

        monkeypatch.setattr(gate, "measure", measure)
        status = main(["gate", "old", "new"])
        assert not remaining
        return status

    return run


def test_a_slowdown_in_every_pass_is_a_regression(verdict, capsys):
    assert verdict(*[(0.04, 0.05)] * 4) == 3
    assert "kernel: 40 ms -> 50 ms\n1 of 2 benchmarks" in capsys.readouterr().out


@pytest.mark.parametrize(
    "passes",
    [
        [(0.04, 0.043)],
        [(0.04, 0.01)],
        [(1e-6, 3e-6)],
        [(0.04, 0.05), (0.04, 0.046), (0.044, 0.04)],
        [(0.038, 0.055), (0.039, 0.055), (0.038, 0.039)],
        [(math.nan, 0.04)],
        [(None, 0.04)],
    ],
    ids=["slight", "faster", "tiny", "noise", "two speeds", "new", "mended"],
)
def test_these_pass(verdict, passes):
    assert verdict(*passes) == 0


def test_one_noisy_pass_does_not_hide_a_slowdown(verdict):
    assert verdict((0.04, 0.05), (0.048, 0.05), (0.04, 0.05), (0.04, 0.05)) == 3


def test_error_counts_in_points_not_ratios(verdict):
    assert verdict((0.0, 0.5), unit="%") == 0
    assert verdict(*[(50.0, 52.0)] * 4, unit="%") == 3


@pytest.mark.parametrize("after", [None, math.nan])
def test_a_benchmark_that_stops_running_is_broken_not_slow(verdict, capsys, after):
    assert verdict((0.04, after)) == 1
    assert "fail at new: kernel" in capsys.readouterr().err


def test_a_commit_that_does_not_build_is_broken(record, tmp_path):
    with pytest.raises(gate.BrokenBuildError, match="measured nothing"):
        gate.compare_runs(tmp_path, "old", "new")
    record("new", {"kernel": 1.0})
    with pytest.raises(gate.BrokenBuildError, match="old does not build"):
        gate.compare_runs(record("old", {"kernel": None}), "old", "new")


def test_an_unknown_commit_is_a_usage_error(tmp_path, monkeypatch, capsys):
    (tmp_path / "asv.conf.json").touch()
    monkeypatch.chdir(tmp_path)
    assert main(["gate", "nowhere"]) == 2
    assert "no commit nowhere" in capsys.readouterr().err
