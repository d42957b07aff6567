import subprocess
import sys

import numpy as np
import pytest

from fastsets.cli import main


def output_and_imports(*words):
    command = [sys.executable, "-X", "importtime", "-m", "fastsets", *words]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return done.stdout, {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def test_listing_the_data_loads_no_heavy_library():
    out, imported = output_and_imports("list", "data")
    assert "ORL" in out
    assert not imported & {"numba", "sklearn", "pandas", "matplotlib"}


def test_a_reader_that_stops_early_causes_no_message():
    command = [sys.executable, "-m", "fastsets", "list", "data"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


def test_help_names_the_commands_and_loads_no_numerical_library():
    out, imported = output_and_imports("--help")
    assert all(name in out for name in ("bench", "reproduce", "classify", "fetch", "list"))
    assert "argparse" in imported
    assert not imported & {"numba", "sklearn", "numpy"}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "COMMAND"),
        (["dance"], "dance"),
        (["bench", "--splits", "0"], "--splits"),
        (["bench", "--train", "most"], "--train"),
        (["bench", "--train", "99"], "99 are to train"),
        (["bench", "--train", "given"], "no split of its own"),
        (["bench", "--methods", "Nonesuch"], "Nonesuch"),
        (["bench", "absent.npz"], "absent.npz"),
        (["bench", "--methods", "DSRID(alpha=-1)"], "alpha must be"),
        (["bench", "--methods", "sklearn.svm.SVC(D=1)"], "Invalid parameter"),
        (["bench", "--out", "taken"], "did not make"),
        (["bench", "--out", "taken/notes.txt"], "is a file"),
        (["reproduce", "nonesuch"], "choose from"),
        (["reproduce", "tadl", "--data", "absent"], "absent"),
        (["reproduce", "tadl", "--out", "taken"], "did not make"),
        (["report", "taken"], "does not hold the runs"),
    ],
)
def test_a_mistake_is_one_line_and_status_2(arguments, cause, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "taken").mkdir()
    (tmp_path / "taken" / "notes.txt").touch()
    with pytest.raises(SystemExit) as stop:
        sys.exit(main(arguments))
    out, err = capsys.readouterr()
    assert (stop.value.code, out, err.count("\n")) == (2, "", 1)
    assert cause in err
    assert [path.name for path in tmp_path.rglob("*")] == ["taken", "notes.txt"]


def test_list_names_papers_methods_and_data(capsys, tmp_path):
    (tmp_path / "faces").mkdir()
    (tmp_path / "faces" / "ORL_32x32.mat").touch()
    assert main(["list", "--data", str(tmp_path)]) == 0
    lines = {line.split()[0]: line for line in capsys.readouterr().out.splitlines() if line.strip()}
    assert {"volterra-src", "DSRID-E", "TADL"} <= set(lines)
    assert "present" in lines["orl"]
    assert "fetch" in lines["yaleb"]


def test_a_bug_is_not_shown_as_the_users_mistake(monkeypatch):
    monkeypatch.setattr("fastsets.commands.report.run", lambda _: int("bug"))
    with pytest.raises(ValueError, match="bug"):
        main(["report", "anywhere"])


def test_ctrl_c_that_became_another_error_is_status_130(monkeypatch):
    def run(_):
        raise SystemError from KeyboardInterrupt()

    monkeypatch.setattr("fastsets.commands.report.run", run)
    assert main(["report", "anywhere"]) == 130


@pytest.mark.parametrize("command", ["bench a.npz --methods", "classify a.npz a.npz --method"])
@pytest.mark.parametrize(
    ("method", "cause"),
    [("svm.SVC(C=-1)", "'C' parameter"), ("naive_bayes.MultinomialNB", "Negative values")],
)
def test_scikit_learns_complaints_are_status_2(
    command, method, cause, capsys, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    np.savez("a.npz", X=-np.eye(8), y=np.arange(8) % 2)
    assert main([*command.split(), f"sklearn.{method}"]) == 2
    err = capsys.readouterr().err
    assert cause in err.splitlines()[-1]
    assert "Traceback" not in err
