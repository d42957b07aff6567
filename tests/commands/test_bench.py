import numpy as np
import pandas as pd
import pytest

from fastsets.cli import main
from fastsets.datasets import digit_sets, digit_vectors
from fastsets.studies import comparison, load_results, resolve_method
from fastsets.studies.reporting import figures

RIDGE = "sklearn.linear_model.RidgeClassifier"


def test_our_method_and_an_imported_one_share_splits_and_a_report(tmp_path, capsys):
    methods = f"DSRID-G,{RIDGE}(alpha=2, tol=0.1)"
    assert main(["bench", "--methods", methods, "--splits", "2", "--out", str(tmp_path)]) == 0
    runs = pd.read_csv(tmp_path / "runs.csv")
    required = ["study", "dataset", "method", "split", "accuracy", "train_seconds", "test_seconds"]
    assert runs.columns[:7].tolist() == required
    assert runs["method"].tolist() == ["DSRID-G", "RidgeClassifier(alpha=2, tol=0.1)"] * 2
    assert runs["accuracy"].between(0.5, 1).all()
    out, err = capsys.readouterr()
    assert f"{100 * runs['accuracy'][::2].mean():.1f} ±" in out
    assert "[0/4]" in err


def test_a_failing_method_gives_status_1_after_the_others_ran(tmp_path, capsys):
    data = digit_vectors(6, size=4)
    np.savez(tmp_path / "mine.npz", features=data.X, labels=data.y)
    methods = f"{RIDGE}(alpha=-1),{RIDGE}"
    assert main(["bench", str(tmp_path / "mine.npz"), "--methods", methods, "--train", "2"]) == 1
    out, err = capsys.readouterr()
    assert "20 training and 40 test samples" in out
    assert out.count("failed") == 1
    assert "RidgeClassifier(alpha=-1) failed in 5 runs" in err


CRASHER = """
import os
from sklearn.svm import SVC

class Crasher(SVC):
    def fit(self, X, y):
        os._exit(1)
"""


def test_a_scheduler_gets_the_runs_and_a_crash_there_does_not_hang(tmp_path, monkeypatch, capsys):
    (tmp_path / "crasher.py").write_text(CRASHER)
    monkeypatch.syspath_prepend(tmp_path)
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0"}
    command = ["bench", "--methods", RIDGE, "--splits", "2", "--out"]
    options |= {"n_workers": 1, "threads_per_worker": 1}
    with distributed.LocalCluster(**options, scheduler_kwargs={"allowed_failures": 0}) as cluster:
        address = ["--scheduler", cluster.scheduler_address]
        assert main([*command, str(tmp_path / "far"), *address]) == 0
        assert main(["bench", "--methods", "crasher.Crasher", "--splits", "1", *address]) == 2
    assert "crashed its worker" in capsys.readouterr().err
    assert main([*command, str(tmp_path / "near")]) == 0
    far, near = (pd.read_csv(tmp_path / name / "runs.csv") for name in ("far", "near"))
    assert far["accuracy"].tolist() == near["accuracy"].tolist()
    assert "local" not in set(far["worker"])
    assert "127.0.0.1" not in (tmp_path / "far" / "environment.json").read_text()


OWN_MODELS = """
from sklearn.linear_model import RidgeClassifier
from fastsets.studies import Method

class OwnFit(RidgeClassifier):
    def fit(self, X, y):
        return super().fit(X, y)

DECLARED = Method("Declared", OwnFit(), takes="vectors", grid={"alpha": [1, 10]})
"""


def test_several_data_sets_with_the_default_methods_and_ones_own(tmp_path, monkeypatch, capsys):
    (tmp_path / "own_models.py").write_text(OWN_MODELS)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(figures.Gallery, "save", lambda *_: [])
    monkeypatch.setattr(comparison, "default_methods", lambda _: [resolve_method("CDL")])
    paths = [tmp_path / name / "sets.npz" for name in "ab"]
    for size, path in enumerate(paths, start=4):
        data = digit_sets(4, size=size, n_classes=3)
        path.parent.mkdir()
        frames = np.array([images[:20].reshape(20, -1) for images in data.X])
        np.savez(path, features=frames, labels=data.y)
    methods = "default,own_models.OwnFit(takes='vectors'),own_models:DECLARED"
    options = ["--kind", "sets", "--splits", "1", "--robustness", "--out", str(tmp_path / "out")]
    assert main(["bench", *map(str, paths), "--methods", methods, *options]) == 0
    results = load_results(tmp_path / "out")
    assert results.rows()[["method", "tuned", "mean_images"]].to_numpy().tolist() == 2 * [
        ["CDL", 1, 0],
        ["OwnFit", 0, 1],
        ["Declared", 1, 1],
    ]
    assert len(results.tasks()) == 2
    assert results.swept("query length", "CDL", results.tasks()[1]).shape == (1, 5)
    assert str(tmp_path) not in (tmp_path / "out" / "environment.json").read_text()
    assert "Declared [tuned, on means]" in capsys.readouterr().out
