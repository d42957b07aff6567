import json
import os
import platform
import shutil
import signal
import sys
from pathlib import Path
from typing import ClassVar

import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from fastsets.datasets import digit_images, digit_sets, digit_vectors, photo_textures
from fastsets.studies import Method, PerClass, compare, load_results
from fastsets.studies.records import provenance
from fastsets.studies.reporting.figures import Gallery

DATA = digit_vectors(8, size=6)
PROTOCOL = PerClass(3, n_splits=4)


class Counted(RidgeClassifier):
    fits: ClassVar[list] = []
    stop_at = None

    def fit(self, X, y):
        if self.random_state == Counted.stop_at:
            raise KeyboardInterrupt
        self.fits.append(self.random_state)
        return super().fit(X, y)


class Broken(RidgeClassifier):
    def fit(self, X, y):
        raise RuntimeError(f"cannot open\n{Path.home() / 'secret' / 'weights.bin'}")


@pytest.fixture(autouse=True)
def no_plots(monkeypatch):
    monkeypatch.setattr(Gallery, "save", lambda *_: [])


def splits_fitted(out, data=DATA, estimator=None, **options):
    Counted.fits.clear()
    compare(data, methods=[estimator or Counted()], out=out, **{"protocol": PROTOCOL} | options)
    return sorted(set(Counted.fits))


def test_accuracies_equal_a_plain_loop_over_the_same_splits():
    model = make_pipeline(StandardScaler(), KNeighborsClassifier(1))
    results = compare(DATA.X, DATA.y, [model], protocol=PROTOCOL)
    expected = [
        model.fit(DATA.X[train], DATA.y[train]).score(DATA.X[test], DATA.y[test])
        for train, test in PROTOCOL.splits(DATA)
    ]
    assert results.runs["accuracy"].tolist() == pytest.approx(expected)
    assert results.summary()["deviation"].item() == pytest.approx(np.std(expected, ddof=1))


def test_a_classifier_of_vectors_gets_flat_images_and_averaged_sets():
    def accuracies(X, y):
        return compare(X, y, [RidgeClassifier()]).runs["accuracy"]

    images, sets = digit_images(6, size=8), digit_sets(4, size=8, n_classes=3)
    assert_array_equal(
        accuracies(images.X, images.y), accuracies(images.X.reshape(60, -1), images.y)
    )
    means = np.array([each.mean(axis=0).ravel() for each in sets.X])
    assert_array_equal(accuracies(list(sets.X), sets.y), accuracies(means, sets.y))


def test_the_default_methods_for_colour_images_all_take_colour():
    results = compare(photo_textures(2, 6, 16, colour=True), protocol=PerClass(3, n_splits=1))
    assert results.failures().empty
    assert {"RMKL-RFE", "SRC"} <= set(results.runs["method"])


def test_methods_of_one_name_are_kept_apart():
    results = compare(DATA, methods=[RidgeClassifier(1), RidgeClassifier(1e9)])
    assert results.summary().loc[DATA.name].index.tolist() == [
        "RidgeClassifier",
        "RidgeClassifier 2",
    ]


def test_an_interrupted_run_resumes_even_from_a_torn_line(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Counted, "stop_at", 3)
        with pytest.raises(KeyboardInterrupt):
            splits_fitted(tmp_path)
    saved = (tmp_path / "runs.csv").read_text()
    assert len(saved.splitlines()) == 1 + 3
    (tmp_path / "runs.csv").write_text(saved[:-30])
    assert splits_fitted(tmp_path) == [2, 3]
    assert (tmp_path / "runs.csv").read_text().splitlines()[:3] == saved.splitlines()[:3]
    assert splits_fitted(tmp_path) == []
    assert splits_fitted(tmp_path, protocol=PerClass(3, n_splits=5)) == [4]
    assert not (tmp_path / "superseded").exists()


@pytest.mark.parametrize("change", ["parameter", "seed", "data", "code", "threads", "restart"])
def test_other_results_are_set_aside_and_never_reused(tmp_path, monkeypatch, change):
    splits_fitted(tmp_path)
    before = (tmp_path / "runs.csv").read_text()
    if change == "code":
        edited = shutil.copytree(
            provenance._PACKAGE, tmp_path / "copy", ignore=lambda *_: ["__pycache__"]
        )
        (edited / "errors.py").write_text("")
        monkeypatch.setattr(provenance, "_PACKAGE", edited)
        provenance.code_digest.cache_clear()
    options = {
        "parameter": {"estimator": Counted(alpha=2)},
        "seed": {"seed": 1},
        "data": {"data": digit_vectors(8, size=7)},
        "threads": {"threads": 2},
        "restart": {"restart": True},
    }
    try:
        assert len(splits_fitted(tmp_path, **options.get(change, {}))) == 4
    finally:
        provenance.code_digest.cache_clear()
    assert len(pd.read_csv(tmp_path / "runs.csv")) == 4
    assert (tmp_path / "superseded" / "1" / "runs.csv").read_text() == before


def test_a_file_browsers_litter_does_not_take_a_folder(tmp_path):
    (tmp_path / ".DS_Store").touch()
    splits_fitted(tmp_path)
    assert (tmp_path / "runs.csv").exists()


@pytest.mark.parametrize("name", ["notes.txt", "runs.csv", "environment.json"])
def test_a_folder_of_other_files_is_refused_untouched(tmp_path, name):
    (tmp_path / name).write_text("[]")
    with pytest.raises(ValueError, match="did not make"):
        splits_fitted(tmp_path)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(name, "[]")]


def test_a_failure_is_recorded_without_paths_and_the_rest_finish(tmp_path):
    results = compare(DATA, methods=[Broken(), RidgeClassifier()], protocol=PROTOCOL, out=tmp_path)
    assert set(results.failures()["error"]) == {"RuntimeError: cannot open weights.bin"}
    assert results.rows()["method"].tolist() == ["RidgeClassifier"] * 4
    assert "4 runs failed" in (tmp_path / "README.md").read_text()
    pd.testing.assert_frame_equal(load_results(tmp_path).runs, results.runs)
    environment = (tmp_path / "environment.json").read_text()
    assert json.loads(environment)["format_version"] == 2
    for private in str(tmp_path), sys.prefix, f'"{platform.node()}"':
        assert private not in environment


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((DATA.X, None, ["SRC"]), "requires y"),
        ((DATA.X, DATA.y * 0, ["SRC"]), "two classes"),
        ((DATA.y, DATA.y, ["SRC"]), "X must hold"),
        ((DATA.X, DATA.y, [RidgeClassifier]), "classifier instance"),
        ((DATA.X, DATA.y, []), "No method"),
    ],
)
def test_mistakes_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        compare(*arguments)


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
def test_a_dask_cluster_gives_the_same_results_although_a_worker_is_killed(tmp_path):
    distributed = pytest.importorskip("distributed")
    fuse, parent = tmp_path / "fuse", os.getpid()
    fuse.touch()

    def die_once(X):
        if os.getpid() != parent:
            try:
                fuse.unlink()
            except FileNotFoundError:
                return X
            os.kill(os.getpid(), signal.SIGKILL)
        return X

    methods = [
        make_pipeline(FunctionTransformer(die_once), RidgeClassifier()),
        KNeighborsClassifier(),
    ]
    alone = compare(DATA, methods=methods)
    options = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        distributed.Client(cluster),
        joblib.parallel_config(backend="dask"),
    ):
        spread = compare(DATA, methods=methods, out=tmp_path / "out")
    assert not fuse.exists()
    columns = ["method", "split", "accuracy", "error"]
    pd.testing.assert_frame_equal(spread.runs[columns], alone.runs[columns])
    workers = load_results(tmp_path / "out").environment["workers"]
    assert set(alone.runs["worker"]) == {"local"}
    assert set(spread.runs["worker"]) == set(workers)
    assert all(worker["cpu"] for worker in workers.values())


@pytest.mark.parametrize(
    ("own", "tune", "tuned"),
    [
        (RidgeClassifier(), None, [0, 0]),
        (RidgeClassifier(), True, [1, 0]),
        (Method("Own", RidgeClassifier(), grid={"alpha": [1, 2]}), None, [1, 1]),
        (Method("Own", RidgeClassifier(), grid={"alpha": [1, 2]}), False, [0, 0]),
        (GridSearchCV(RidgeClassifier(), {"alpha": [1, 2]}, cv=2), None, [1, 1]),
    ],
)
def test_all_methods_with_a_grid_are_tuned_or_none(own, tune, tuned):
    data, protocol = digit_sets(4, size=4, n_classes=3), PerClass(2, n_splits=1)
    runs = compare(data, methods=["CDL", own], protocol=protocol, tune=tune).runs
    assert runs["tuned"].tolist() == tuned


def test_on_several_data_sets_each_method_runs_where_it_can():
    data = {"Sets": digit_sets(4, size=4, n_classes=3), "Vectors": (DATA.X, DATA.y)}
    runs = compare(data, methods=["CDL", RidgeClassifier()], protocol=PerClass(2, n_splits=1)).runs
    assert runs[["dataset", "method", "error"]].to_numpy().tolist() == [
        ["Sets", "CDL", ""],
        ["Sets", "RidgeClassifier", ""],
        ["Vectors", "RidgeClassifier", ""],
    ]
