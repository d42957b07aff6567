import csv

import numpy as np
import pytest
from PIL import Image

from fastsets import DSRID, load_model, save_model
from fastsets.cli import main


@pytest.fixture
def run(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(line):
        assert main(line.split()) == 0
        return list(csv.DictReader(capsys.readouterr().out.splitlines()))

    return run


def save_clips(folder, pattern, seeds, side=12):
    folder.mkdir(parents=True, exist_ok=True)
    base = np.random.default_rng(pattern).uniform(40, 215, (12, 12))
    for seed in seeds:
        frames = np.random.default_rng([pattern, seed]).normal(base, 10, (6, 12, 12))
        first, *rest = (Image.fromarray(f.astype(np.uint8)).resize((side, side), 0) for f in frames)
        first.save(folder / f"{pattern}-{seed}.gif", save_all=True, append_images=rest)


def test_clips_are_trained_ranked_rejected_and_enrolled(run, tmp_path):
    for pattern, name in enumerate(["cat", "dog", "eel"]):
        save_clips(tmp_path / ("more" if name == "eel" else "clips") / name, pattern, range(5))
        save_clips(tmp_path / "new", pattern, [9], side=24)
    run("train clips --frames 4 --out pets")
    rows = run("classify pets new --top 3 --reject 0.05")
    assert rows == run("classify clips new --frames 4 --top 3 --reject 0.05")
    assert [row["label_1"] for row in rows[:2]] == ["cat", "dog"]
    assert rows[2]["label"] == ""
    assert "label_3" not in rows[0]
    assert float(rows[0]["probability_1"]) + float(rows[0]["probability_2"]) == pytest.approx(1)
    for _ in range(2):
        run("train more --update pets")
    assert [row["label"] for row in run("classify pets new")] == ["cat", "dog", "eel"]
    assert [len(images) for images in load_model("pets").data.X] == [4] * 15


def test_one_class_is_enrolled_with_its_groups_but_no_wrapper_as_a_class(run, tmp_path):
    for pattern, name in enumerate(["clips/cat", "clips/dog", "more/eel/pond", "wrapped/all/cat"]):
        save_clips(tmp_path / name, pattern, range(2))
    run("train clips --method RNP --out pets")
    run("train more --update pets")
    assert main(["train", "wrapped", "--update", "pets"]) == 2
    data = load_model("pets").data
    assert (data.y[-1], data.groups[-1]) == ("eel", "pond")


def test_a_tables_reading_options_are_kept(run, tmp_path):
    (tmp_path / "t.csv").write_text("sort,u,v\né,1,0\né,2,0\nb,0,8\nb,0,9", "latin-1")
    (tmp_path / "more.csv").write_text("v,sort,u\n0,ç,30", "latin-1")
    (tmp_path / "q.csv").write_text("name,v,u\nü,0,1.5\nq,0,29", "latin-1")
    run("train t.csv --labels sort --encoding latin-1 --out a.model")
    run("train more.csv --update a.model --out b.model")
    assert [row["label"] for row in run("classify a.model q.csv --top 1")] == ["é", "é"]
    assert [row["label"] for row in run("classify b.model q.csv")] == ["é", "ç"]


def test_an_estimator_saved_from_python_labels_files(run):
    sets = np.random.default_rng(0).random((9, 5, 12))
    save_model(model := DSRID().fit(sets[:6], np.arange(6) % 2), "a.model")
    np.savez("q.npz", X=sets[6:])
    rows = run("classify a.model q.npz --top 1")
    expected = model.predict_proba(sets[6:]).max(axis=1)
    assert [float(row["probability_1"]) for row in rows] == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train t.csv", "--out"),
        ("train t.csv --out t.csv", "is not a model"),
        ("train t.csv --out absent/m", "no folder"),
        ("train t.csv --update absent", "no model file"),
        ("train t.csv --out m --method sklearn.dummy.DummyClassifier", "cannot be saved"),
        ("train t.csv --update a.model --method SRC", "--method was settled"),
        ("classify a.model t.csv --frames 3", "--frames was settled"),
        ("classify cut.model t.csv", "damaged"),
    ],
)
def test_mistakes_take_one_line(run, tmp_path, capsys, line, message):
    (tmp_path / "t.csv").write_text("label,u\na,1\nb,2")
    run("train t.csv --out a.model")
    (tmp_path / "cut.model").write_bytes((tmp_path / "a.model").read_bytes()[:-30])
    assert main(line.split()) == 2
    (printed,) = capsys.readouterr().err.splitlines()
    assert message in printed
