import json
import sys
from types import SimpleNamespace

import pandas as pd
import pytest

from fastsets.cli import main
from fastsets.studies import papers


@pytest.fixture
def only_the_toy_paper(toy_study, tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("papers")
    (folder / "toy.py").touch()
    monkeypatch.setattr(papers, "__path__", [str(folder)])
    monkeypatch.setitem(sys.modules, f"{papers.__name__}.toy", SimpleNamespace(STUDY=toy_study))
    monkeypatch.delenv("FASTSETS_DATA", raising=False)


@pytest.mark.usefixtures("only_the_toy_paper")
def test_a_quick_run_without_data_uses_stand_ins_and_then_resumes(tmp_path, capsys):
    command = ["reproduce", "all", "--quick", "--out", str(tmp_path)]
    assert main(command) == 0
    err = capsys.readouterr().err
    assert "stand-ins take the place of More" in err
    assert "Not found: orl: Run `fastsets fetch" in err

    runs = pd.read_csv(tmp_path / "toy" / "runs.csv")
    assert (set(runs["dataset"]), set(runs["n_test"]), set(runs["stand_in"])) == (
        {"More"},
        {10},
        {1},
    )
    assert runs["sweep"].fillna("").value_counts().to_dict() == {"": 3 * 2, "k": 3}
    assert json.loads((tmp_path / "toy" / "environment.json").read_text())["quick"] is True
    assert len(pd.read_csv(tmp_path / "runs.csv")) == 3 * 2
    assert "(toy/README.md) | 1, quick run, 1 on stand-ins" in (tmp_path / "README.md").read_text()

    made = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    assert main(command) == 0
    assert "9 of 9 runs are already" in capsys.readouterr().err
    assert main(["report", str(tmp_path)]) == 0
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == made
