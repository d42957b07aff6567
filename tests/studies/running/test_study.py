import json
import shutil
import sys
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import RidgeClassifier
from sklearn.neighbors import NearestCentroid

import fastsets
from fastsets.cli import main
from fastsets.compiling import helpers
from fastsets.datasets import digit_sets, digit_vectors
from fastsets.datasets.conditions import FewSets, SetSplit, ShortQueries
from fastsets.errors import InputError
from fastsets.studies import Method, PerClass, Study, Sweep, Task, load_results, run_study
from fastsets.studies.inputs import average_sets
from fastsets.studies.reporting import figures, report

EXAMPLE = Path(__file__).parents[3] / "examples" / "own_study.py"
SPLITS, RIDGE = PerClass(3, n_splits=2), Method("Ridge", RidgeClassifier())
STUDY_FILE = """
from pathlib import Path
from beside import ALPHA
from sklearn.linear_model import RidgeClassifier
from fastsets.studies import *

Path("was-run").touch()

class Mine(RidgeClassifier):
    pass

def draw(results, figure):
    figure.add_subplot().plot(results.accuracy("Mine", "File"))

STUDY = Study(
    "tadl",
    "Named as a paper is",
    proposed="Mine",
    shows="error",
    tasks=[Task("File", "digits.npz", PerClass(3, n_splits=3), table="Own", note="Ours.")],
    methods=[
        Method("Mine", Mine(ALPHA), grid={"alpha": [1, 2]}, note="New."),
        Method("Blunt", RidgeClassifier(1e9), control=True),
    ],
    sweeps=[Sweep("alpha", "Ridges.", methods=["Mine"], grid={"alpha": [1, 1e6]})],
    ablations=[Ablation("the intercept", "paper", of="Mine", off={"fit_intercept": False})],
    plots=[Plot("own", "Drawn here.", draw)],
    published=[Published("A source", {"File": {"Mine": (80.5, 1.25), "Theirs": 99.0}})],
    claims=[Claim("Mine leads.", more_accurate("Mine", "Blunt")), Claim("Never.", lambda r: [])],
    summary=[lambda results: f"There were {len(results.runs)} runs."],
    notes=["A *note*."],
)
"""


@pytest.fixture
def home(tmp_path, monkeypatch):
    """A folder with a study file, its data and a module, away from the working folder."""
    (home := tmp_path / "home").mkdir()
    data = digit_vectors(6, size=4)
    np.savez(home / "digits.npz", features=data.X, labels=data.y)
    (home / "mine.py").write_text(STUDY_FILE)
    (home / "beside.py").write_text("ALPHA = 2.0\n")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield home
    sys.modules.pop("beside", None)


@pytest.fixture
def no_report(monkeypatch):
    monkeypatch.setattr(report, "write_report", lambda *_: None)


def test_a_report_is_the_same_without_the_study_and_never_runs_its_copy(home, monkeypatch):
    for name in ("usual_plots", "class_plots"):
        monkeypatch.setattr(figures, name, lambda *_: [])
    assert main(["run", str(home / "mine.py")]) == 0
    out = Path("mine-report")
    assert (out / "study.py").read_text() == STUDY_FILE
    assert json.loads((out / "environment.json").read_text())["command"] == "fastsets run mine.py"
    page = (out / "README.md").read_text()
    for part in ("plots/own.png", "Mine leads.", "There were 15 runs.", "Theirs", "run mine.py"):
        assert part in page

    made = {path: path.read_bytes() for path in out.rglob("*.*")}
    shutil.rmtree(home)
    for path in [Path("was-run"), *out.glob("*.md"), out / "tables.tex"]:
        path.unlink()
    assert main(["report", str(out)]) == 0
    assert {path: path.read_bytes() for path in out.rglob("*.*")} == made
    assert not Path("was-run").exists()


@pytest.mark.usefixtures("no_report")
def test_a_class_in_the_file_resumes_until_the_file_changes(home, capsys):
    run_study(home / "mine.py", "out")
    run_study(home / "mine.py", "out")
    assert "15 of 15 runs are already" in capsys.readouterr().err
    (home / "mine.py").write_text(STUDY_FILE.replace("pass", "other = 1"))
    run_study(home / "mine.py", "out")
    assert "3 of 15 runs are already" in capsys.readouterr().err
    assert Path("out/superseded/1/study.py").read_text() == STUDY_FILE


def test_a_class_in_the_file_reaches_the_workers_of_a_cluster(home):
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=1, threads_per_worker=1, **options) as cluster,
        distributed.Client(cluster),
        joblib.parallel_config(backend="dask"),
    ):
        far = run_study(home / "mine.py")
    near = run_study(home / "mine.py")
    assert "local" not in set(far.runs["worker"])
    assert far.runs["accuracy"].tolist() == near.runs["accuracy"].tolist()
    for key, answers in near.predictions.items():
        np.testing.assert_array_equal(far.predictions[key].scores, answers.scores)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x = 1", "must define STUDY"),
        ("\nimport nonesuch", "line 2: ModuleNotFoundError"),
        ("def", "SyntaxError"),
        (STUDY_FILE.replace("digits.npz", "gone.npz"), "gone.npz"),
        (STUDY_FILE.replace("digits.npz", "eth-80"), "Did you mean eth80"),
        (STUDY_FILE.replace("Mine(ALPHA)", "Mine"), "needs a classifier instance"),
        (STUDY_FILE.replace('note="New."', 'takes="sets"'), "classifies sets, but"),
    ],
    ids=range(7),
)
def test_a_mistake_in_the_file_is_named_and_leaves_no_folder(home, capsys, text, message):
    (home / "mine.py").write_text(text)
    assert main(["run", str(home / "mine.py")]) == 2
    assert message in capsys.readouterr().err.splitlines()[-1]
    assert not Path("mine-report").exists()


def test_a_path_a_data_set_and_arrays_give_the_same_runs(home):
    data = digit_vectors(6, size=4)
    forms = {"path": home / "digits.npz", "set": data, "arrays": (data.X, data.y)}
    tasks = [Task(name, form, SPLITS) for name, form in forms.items()]
    results = fastsets.run_study(Study("forms", "", tasks=tasks, methods=[RIDGE]))
    assert results.runs["accuracy"].tolist() == results.runs["accuracy"][:2].tolist() * 3


@pytest.mark.parametrize(
    ("condition", "grid"), [(ShortQueries(), {"n_images": [1]}), (FewSets(), {"n_sets": [2]})]
)
def test_a_sweep_over_the_data_equals_a_loop_and_moves_no_other_figure(condition, grid):
    data, method = digit_sets(6, size=6), Method("Centroid", NearestCentroid())
    plain = Study("sweep", "", tasks=[Task("Digits", data, SPLITS)], methods=[method])
    results = run_study(replace(plain, sweeps=[Sweep("s", "", grid=grid, condition=condition)]))
    expected = []
    for index, (train, test) in enumerate(SPLITS.splits(data)):
        changed = replace(condition, seed=index, **{k: v[0] for k, v in grid.items()})
        split = changed(SetSplit(data.X[train], data.y[train], None, data.X[test]))
        model = NearestCentroid().fit(average_sets(split.train), split.labels)
        expected.append(100 * model.score(average_sets(split.queries), data.y[test]))
    assert results.swept("s", "Centroid", "Digits").iloc[:, 0].tolist() == pytest.approx(expected)
    assert results.rows("s")["n_train"].tolist() == [len(split.labels)] * 2
    assert results.overlap("Digits") == run_study(plain).overlap("Digits")


def test_a_sweep_over_the_data_needs_sets():
    sweep = Sweep("s", "", grid={"n_sets": [1]}, condition=FewSets())
    tasks = [Task("Digits", digit_vectors(6, size=4), SPLITS)]
    with pytest.raises(InputError, match="need image sets"):
        run_study(Study("sweep", "", tasks=tasks, methods=[RIDGE], sweeps=[sweep]))


def test_the_example_ends_with_all_that_a_reviewer_asks_for(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    assert main(["run", str(EXAMPLE), "--out", str(tmp_path), "--splits", "2"]) == 0
    results = load_results(tmp_path)
    table = results.table()
    assert len(table) == 3 * 5
    assert table["tuned"].all()
    assert set(table[table["mean_images"]].index.get_level_values(1)) == {"Ridge"}
    assert results.accuracy("NearestFrames", "Tracked digits").mean() > 80
    assert set(results.predictions) == set(pd.read_csv(tmp_path / "runs.csv", dtype=str)["key"])
    drawn = {path.stem for path in (tmp_path / "plots").glob("*.pdf")}
    assert {"critical-difference", "rank-curves", "confusions"} <= drawn
    assert len([stem for stem in drawn if stem.startswith("sweep")]) == 5


def test_the_command_compiles_ahead_unless_workers_run(home, monkeypatch, no_report):
    asked = []

    def compiling_ahead(study, supply, monitor, wanted):
        asked.append((study.proposed, wanted))
        return nullcontext()

    monkeypatch.setattr(helpers, "compiling_ahead", compiling_ahead)
    for jobs in "1", "2":
        assert main(["run", str(home / "mine.py"), "--jobs", jobs]) == 0
    assert asked == [("Mine", True), ("Mine", False)]
