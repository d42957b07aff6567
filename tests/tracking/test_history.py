import json
import math
from pathlib import Path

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
    (series,) = timing_series(read_runs(record("c", {TRAIN: 9.0}, version="0")), 1.2)["paper"]
    assert series.steps == []
    assert series.points[2] is None


def test_machines_are_not_mixed(record, capsys):
    record("a", {TRAIN: 1.0}, machine="laptop")
    command = ["history", "--results", str(record("b", {TRAIN: 2.0}, machine="server"))]
    assert main(command) == 0
    out, err = capsys.readouterr()
    assert "1 s" not in out
    assert "Showing server; --machine can be laptop." in err
    assert main([*command, "--machine", "laptop"]) == 0
    assert "2 s" not in capsys.readouterr().out
    assert main([*command, "--machine", "desk"]) == 2
    assert "laptop, server; choose with --machine" in capsys.readouterr().err


def test_environments_are_not_mixed(record, capsys):
    record("a" * 8, {"time": 0.002}, env="old")
    command = ["history", "--results", str(record("b" * 8, {"time": 5e-6}, env="new"))]
    assert main(command) == 0
    out, err = capsys.readouterr()
    assert "5 \N{GREEK SMALL LETTER MU}s" in out
    assert "2 ms" not in out
    assert "Showing new; --environment can be old." in err
    assert main([*command, "--environment", "old"]) == 0
    assert "2 ms" in capsys.readouterr().out
    assert main([*command, "--environment", "other"]) == 2


def test_others_folders_are_left_alone(record, tmp_path):
    folder = record("a", {TRAIN: 1.0})
    assert main(["history", "--results", str(folder), "--out", str(tmp_path)]) == 2


@pytest.mark.parametrize("content", ["", "[]", "{}"])
def test_a_damaged_file_is_named(record, content):
    folder = record("a", {TRAIN: 1.0})
    (folder / "box/a.json").write_text(content)
    with pytest.raises(ValueError, match=r"a\.json is not in asv's format"):
        read_runs(folder)


def test_a_slow_climb_is_found_before_the_commits_shown(record, capsys):
    for index in range(16):
        folder = record(f"c{index:02}", {TRAIN: 1.03 ** min(index, 10)})
    assert main(["history", "--results", str(folder), "--last", "2"]) == 0
    table, _, change = capsys.readouterr().out.partition("Times that changed")
    assert "c13" not in table
    assert change.count("x slower") == 1


def test_another_project_gets_its_own_folder_and_words(record, tmp_path, monkeypatch, capsys):
    record("a", {"sorting.time_sort": 1.0})
    record("b", {"sorting.time_sort": 2.0}).rename(tmp_path / "kept")
    config = '{"version": 1, "repo": ".", // Comment\n "results_dir": "kept"}'
    (tmp_path / "asv.conf.json").write_text(config)
    assert main(["history", "--config", str(tmp_path / "asv.conf.json")]) == 0
    assert "sorting.time_sort a b 2.00x slower" in " ".join(capsys.readouterr().out.split())
    monkeypatch.chdir(tmp_path)
    assert main(["history", "--out", "out"]) == 0
    page = Path("out/README.md").read_text("utf-8")
    assert "## sorting" in page
    assert "embedded" not in page


def test_rows_follow_pretty_names_and_outlive_their_benchmarks(record, capsys):
    folder = record("a", {"m.time_a": 1.0, "m.time_b": 2.0, "m.time_retired": 3.0})
    about = {"pretty_name": "paper / KA-TSC (fastsets) / test time", "unit": "seconds"}
    listed = dict.fromkeys(["m.time_a", "m.time_b"], about | {"version": "1"})
    (folder / "benchmarks.json").write_text(json.dumps(listed))
    assert main(["history", "--results", str(folder)]) == 0
    printed = " ".join(capsys.readouterr().out.split())
    assert "KA-TSC (fastsets) 1 s KA-TSC (fastsets) 2 s" in printed
    assert "m.time_retired 3 s" in printed


def test_the_released_history_opens_whole():
    folder = Path(__file__).parents[2] / "benchmarks/results"
    (path,) = folder.glob("*/378126b1-*.json")
    stored = json.loads(path.read_text("utf-8"))["results"]
    (run,) = (run for run in read_runs(folder) if run.commit.startswith("378126b1"))
    assert {name: [each.value] for name, each in run.measurements.items()} == {
        name: row[0] for name, row in stored.items()
    }


def test_a_setting_of_the_wrong_type_is_named(tmp_path, capsys):
    (tmp_path / "asv.conf.json").write_text('{"version": 1, "repo": ".", "pythons": 3.14}')
    assert main(["history", "--config", str(tmp_path / "asv.conf.json")]) == 2
    assert "pythons must be a list" in capsys.readouterr().err
