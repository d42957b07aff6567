import json
import sys
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

from fastsets.cli import main
from fastsets.studies import load_results, papers
from fastsets.studies.records import provenance
from fastsets.studies.reporting.figures import Gallery
from fastsets.studies.running.trial import Trial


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


@pytest.mark.usefixtures("only_the_toy_paper")
@pytest.mark.parametrize("lesser", ["no data", "no data --restart", "--quick", "--splits 1"])
def test_a_lesser_run_leaves_full_real_results_alone(tmp_path, monkeypatch, lesser):
    monkeypatch.setattr(Gallery, "save", lambda *_: [])
    (tmp_path / "data" / "faces").mkdir(parents=True)
    pixels = np.random.default_rng(0).integers(256, size=(400, 1024), dtype=np.uint8)
    savemat(tmp_path / "data/faces/ORL_32x32.mat", {"fea": pixels, "gnd": np.arange(400) // 10})
    out, data = tmp_path / "out", ["--data", str(tmp_path / "data")]
    command = ["reproduce", "toy", "--out", str(out)]
    assert main([*command, *data]) == 0
    made = {path: path.read_bytes() for path in out.rglob("*.*")}

    options = lesser.split()[2:] if "no data" in lesser else [*data, *lesser.split()]
    assert main([*command, *options]) == 0
    assert {path: path.read_bytes() for path in made} == made
    assert not (out / "toy" / "superseded").exists()
    assert len(pd.read_csv(out / "trial" / "toy" / "runs.csv")) > 0
    assert main(["bench", "--methods", "NN", "--out", str(out / "toy")]) == 2


ADDED = "sklearn.neighbors.NearestCentroid"


@pytest.mark.usefixtures("only_the_toy_paper")
@pytest.mark.parametrize("made", ["here", "elsewhere", "without predictions"])
def test_an_added_row_is_all_that_runs(tmp_path, monkeypatch, made):
    monkeypatch.setattr(Gallery, "save", lambda *_: [])
    command, folder = ["reproduce", "toy", "--quick", "--out", str(tmp_path)], tmp_path / "toy"
    with monkeypatch.context() as patch:
        if made != "here":
            other = provenance.machine() | {"cpu": "Another CPU"}
            patch.setattr(provenance, "machine", lambda: other)
        assert main(command) == 0
    if made == "without predictions":
        for path in folder.glob("predictions*"):
            path.unlink()
    before, fitted, measure = load_results(folder), [], Trial.measure
    monkeypatch.setattr(Trial, "measure", lambda t: fitted.append(t.method.name) or measure(t))

    for added in (ADDED, "sklearn.svm.SVC", ADDED):
        assert main([*command, "--add", added]) == 0
    assert fitted == ["NearestCentroid"] * 2 + ["SVC"] * 2
    after = load_results(folder)
    old = after.runs.set_index("key").loc[before.runs["key"]]
    pd.testing.assert_frame_equal(old, before.runs.set_index("key"))
    assert len(after.runs) == len(before.runs) + 4
    assert len(after.predictions) == len(before.predictions) + 4
    assert not (folder / "superseded").exists()

    page = (folder / "README.md").read_text()
    assert "| NearestCentroid " in page
    assert "| SVC " in page
    assert ("compare their times with care" in page) == (made != "here")
    assert after.environment["cpu"] == before.environment["cpu"]
    assert main(["report", str(tmp_path)]) == 0
    assert (folder / "README.md").read_text() == page

    assert main([*command, "--add", ADDED, "--restart"]) == 0
    assert fitted[4:] == ["NearestCentroid"] * 2
    assert len(load_results(folder).runs) == len(after.runs)


@pytest.mark.usefixtures("only_the_toy_paper")
def test_a_row_is_never_added_to_runs_on_other_splits(tmp_path, monkeypatch):
    monkeypatch.setattr(Gallery, "save", lambda *_: [])
    command = ["reproduce", "toy", "--quick", "--out", str(tmp_path)]
    assert main(command) == 0
    before = set(load_results(tmp_path / "toy").runs["key"])
    assert main([*command, "--seed", "1", "--add", ADDED]) == 0
    after = set(load_results(tmp_path / "toy").runs["key"])
    assert (len(after), after & before) == (len(before) + 2, set())
