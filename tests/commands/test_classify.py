import csv

import numpy as np
import pytest
from PIL import Image

from fastsets import DSRID
from fastsets.cli import main
from fastsets.commands._match_plot import draw_matches
from fastsets.datasets import Dataset, digit_images
from fastsets.studies.running.trial import Trial


@pytest.fixture
def classify(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        assert main(["classify", *arguments]) == 0
        return list(csv.DictReader(capsys.readouterr().out.splitlines()))

    return run


def save_images(folder, images):
    folder.mkdir(parents=True)
    for index, image in enumerate(images):
        Image.fromarray(image).save(folder / f"{index}.png")


def test_sets_are_labelled_and_plotted(classify, tmp_path):
    digits = digit_images(24, 12).X.reshape(10, 3, 8, 12, 12)
    for name, sets in zip(["=zero", "$one^$", "二"], digits, strict=False):
        save_images(tmp_path / "train" / name / "a", sets[0])
        save_images(tmp_path / "train" / name / "b", sets[1])
        save_images(tmp_path / "query" / name, sets[2])
    rows = classify("train", "query", "--plot", "matches.png")
    assert [row["label"] for row in rows] == ["$one^$", "'=zero", "二"]
    assert all(row["query"] == row["label"] and float(row["score"]) > 0 for row in rows)
    assert Image.open(tmp_path / "matches.png").format == "PNG"


def test_scores_are_the_estimators_own_unless_tuning_is_asked_for(classify, monkeypatch):
    sets, y = np.random.default_rng(0).random((9, 5, 12)), np.arange(6) % 2
    np.savez("train.npz", X=sets[:6], y=y)
    np.savez("query.npz", X=sets[6:])
    monkeypatch.setattr(Trial, "tune", lambda trial: setattr(trial, "parameters", {"ridge": 5.0}))
    for options, model in [((), DSRID()), (("--tune",), DSRID(ridge=5.0))]:
        rows = classify("train.npz", "query.npz", "--kind", "sets", "--method", "DSRID", *options)
        expected = model.fit(sets[:6], y).class_scores(sets[6:]).max(axis=1)
        assert [float(row["score"]) for row in rows] == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("shape", [(16,), (4, 4)])
def test_the_plot_shows_the_images_that_the_sets_share(shape):
    sets = np.random.default_rng(0).random((3, 4, *shape))
    sets[2, 0] = sets[1, 3]
    data = Dataset("toy", "sets", sets, np.array(["a", "b", "b"]))
    figure = draw_matches(data.subset([0, 1]), data.subset([2]), np.array(["b"]))
    firsts = [panel.axes[0] for panel in figure.subfigs[1].subfigs]
    captions = [(a.get_xlabel() or a.get_xticklabels()[0].get_text())[0] for a in firsts]
    assert captions == ["1", "4"]


@pytest.mark.parametrize("per_class", [1, 5])
def test_images_have_a_default_method(classify, tmp_path, per_class):
    images = digit_images(per_class, 16).X
    save_images(tmp_path / "train/zero", images[:per_class])
    save_images(tmp_path / "train/one", images[per_class : 2 * per_class])
    (row,) = classify("train", "train/one/0.png")
    assert (row["query"], row["label"]) == ("0.png", "one")


@pytest.mark.parametrize(
    "method",
    ["SRC", "sklearn.svm.LinearSVC", "sklearn.neighbors.KNeighborsClassifier(n_neighbors=1)"],
)
def test_any_classifier_scores_its_own_choice(classify, tmp_path, method):
    (tmp_path / "train.csv").write_text("label,u,v\n-1,1,0\n-1,2,0\n5,0,1\n5,0,2")
    (tmp_path / "query.csv").write_text("name;v;u\np;1,5;0\nq;0;1,5")
    rows = classify("train.csv", "query.csv", "--method", method)
    assert [(row["query"], row["label"]) for row in rows] == [("p", "5"), ("q", "-1")]
    assert float(rows[0]["score"]) == pytest.approx(float(rows[1]["score"]), abs=0.01)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent"], "no file or folder absent"),
        (["t.csv", "--plot", "m.png"], "between sets"),
        (["t.csv", "--plot", "t.csv"], "ending in .png"),
        (["t.csv", "--method", "DSRID"], "classifies sets"),
    ],
)
def test_mistakes_take_one_line(tmp_path, monkeypatch, capsys, arguments, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "t.csv").write_text("label,u\na,1\nb,2")
    assert main(["classify", "t.csv", *arguments]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
