import math

import pytest

from fastsets.cli import main
from fastsets.tracking.history import timing_series
from fastsets.tracking.results import read_runs

TRAIN, TEST = "paper / A|B_1 / training time", "paper / A|B_1 / test time"


def test_tables_name_the_commit_where_a_time_changed(record, tmp_path, capsys):
    record("cccc", {TRAIN: 0.010, TEST: 0.002})
    record("bbbb", {TRAIN: math.nan, TEST: 0.0021})
    folder = record("aaaa", {TRAIN: 0.020, TEST: 0.001})
    out = tmp_path / "out"
    for _ in range(2):
        assert main(["history", "--results", str(folder), "--out", str(out)]) == 0
    printed = " ".join(capsys.readouterr().out.split())
    assert f"{TRAIN} cccc aaaa 2.00x slower" in printed
    assert f"{TEST} bbbb aaaa 2.10x faster" in printed
    assert r"| A\|B\_1 | 2 ms | 2.1 ms | **1 ms** |" in (out / "README.md").read_text("utf-8")
    assert r"B\_1 & 10 ms &  & \textbf{20 ms}" in (out / "tables.tex").read_text("utf-8")
    assert (out / "plots/paper.png").stat().st_size > 0


def test_scattered_samples_and_other_versions_are_no_change(record):
    record("a", {TRAIN: 1.0}, spread=0.2)
    record("b", {TRAIN: 1.5}, spread=0.2)
    (series,) = timing_series(read_runs(record("c", {TRAIN: 9.0}, version="0")))["paper"]
    assert series.steps(1.2) == []
    assert series.points[2] is None


def test_machines_are_not_mixed(record, capsys):
    record("a", {TRAIN: 1.0}, machine="laptop")
    command = ["history", "--results", str(record("b", {TRAIN: 2.0}, machine="server"))]
    assert main(command) == 2
    assert "laptop, server; choose with --machine" in capsys.readouterr().err
    assert main([*command, "--machine", "server"]) == 0
    assert "1 s" not in capsys.readouterr().out


def test_others_folders_are_left_alone(record, tmp_path):
    folder = record("a", {TRAIN: 1.0})
    assert main(["history", "--results", str(folder), "--out", str(tmp_path)]) == 2


@pytest.mark.parametrize("content", ["", "[]", "{}"])
def test_a_damaged_file_is_named(record, content):
    folder = record("a", {TRAIN: 1.0})
    (folder / "box/a.json").write_text(content)
    with pytest.raises(ValueError, match=r"a\.json is not in asv's format"):
        read_runs(folder)
