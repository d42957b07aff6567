import json
import os
import pickle
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from fastsets import (
    DSRID,
    HOG,
    KATSC,
    RNP,
    InputError,
    NearestNeighbor,
    RidgeLDA,
    SetFusion,
    load_model,
    save_model,
)
from fastsets.datasets import Dataset, digit_images
from fastsets.models import archive, saving, train_model
from fastsets.models.recipes import from_recipe, to_recipe
from fastsets.sets.fusion.measures import Kernel
from fastsets.studies.discovery import load_study, study_names

pytestmark = pytest.mark.filterwarnings("error:.*does not give the scores")

LABELS = np.array(["cat", "dog", "émeu"] * 4)
SETS = np.random.default_rng(0).normal(np.eye(30)[np.arange(18) % 3, None], 0.4, (18, 7, 30))
ROWS = SETS.mean(axis=1)
# What the first release with models wrote. Never change this: add a new format beside it.
FORMAT_1 = """{"format":1,"fastsets":"0.2.0","form":"model","name":"NN","takes":"vectors",
"estimator":{"class":"sklearn.pipeline.Pipeline","parameters":{"steps":[
 {"tuple":["scale",{"class":"sklearn.preprocessing.StandardScaler","parameters":{}}]},
 {"tuple":["label",{"class":"fastsets.EuclideanNeighbor","parameters":{}}]}]}},
"data":{"name":"toy","kind":"sets","y":{"$list":["a","a","b","b"],"text":true},
 "sample_names":{"$list":["1","2","3","4"],"text":true},"groups":null,"feature_names":["u","v"],
 "credit":"","reading":{"frames":2},"dtype":"float64","lengths":[1,2,1,1],
 "X":{"$array":"arrays/1","dtype":"|u1","shape":[5,2]}},
"options":{"frames":2,"exif":true},"probe_scores":null,
"calibration":{"curve":{"sharpness":2.0,"power":1.0}}}"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "toy.model"


def write(path, text=FORMAT_1, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(path, "w") as file:
        file.writestr("fastsets-model.json", text, zipfile.ZIP_DEFLATED)
        file.writestr("arrays/1", bytes([0, 1, 1, 0, 1, 2, 9, 8, 8, 9]), compression)


def reloaded(model, path):
    save_model(model, path)
    return load_model(path)


def test_format_1_opens(path):
    write(path)
    model = load_model(path)
    assert model.predict([[[1, 1]], [[9, 9], [7, 7]]]).tolist() == ["a", "b"]
    assert model.data.X[1].tolist() == [[1, 0], [1, 2]]
    assert (model.options["frames"], model.data.feature_names) == (2, ("u", "v"))
    probabilities = model.predict_proba([[[1, 1]]])[0]
    scores = model.labels_and_scores([[[1, 1]]])[1][0]
    assert np.diff(np.log(probabilities)) == pytest.approx(2 * np.diff(scores))


@pytest.mark.parametrize("model", [SetFusion(), DSRID(), DSRID("spd")], ids=str)
def test_fusions_load_without_being_fitted_and_go_on_enrolling(model, path, monkeypatch):
    model.fit(SETS[:9], LABELS[:9], groups=np.arange(9) // 3).enrol(SETS[9:12], LABELS[9:])
    save_model(model, path)
    monkeypatch.delattr(type(model), "_fit")
    loaded = load_model(path)
    queries = [*SETS[12:], SETS[12, :1], SETS[13, :3]]
    np.testing.assert_allclose(loaded.predict_proba(queries), model.predict_proba(queries), 1e-4)
    ours, theirs = (
        m.enrol(SETS[12:14], ["new"] * 2).class_scores(queries) for m in (loaded, model)
    )
    np.testing.assert_allclose(ours, theirs, atol=1e-4)


@pytest.mark.parametrize("spoil", [lambda s: s.clear(), lambda s: s["weights"]["sizes"].fill(7)])
def test_a_shortcut_from_another_release_is_not_trusted(spoil, path):
    save_model(model := DSRID().fit(SETS[:12], LABELS), path)
    document = archive.read_archive(path)
    spoil(document["shortcut"])
    archive.write_archive(path, document)
    np.testing.assert_allclose(load_model(path).class_scores(SETS), model.class_scores(SETS))


def test_changed_answers_are_reported(path):
    save_model(RidgeLDA().fit(ROWS[:12], LABELS), path)
    document = archive.read_archive(path)
    archive.write_archive(path, document | {"probe_scores": -document["probe_scores"]})
    with pytest.warns(UserWarning, match="labels may differ"):
        load_model(path)


def test_other_classifiers_and_pipelines_keep_their_scores(path):
    digits = digit_images(2, 16)
    for model, X in [
        (RNP().fit(list(SETS[:12]), LABELS), SETS),
        (RidgeLDA().fit(ROWS[:12] + 1e6, np.arange(12) % 2 == 0), ROWS + 1e6),
        (KATSC().fit(ROWS[:12], LABELS, X_target=ROWS[12:]), ROWS),
        (make_pipeline(HOG(), NearestNeighbor()).fit(digits.X, digits.y), digits.X[:, ::-1]),
    ]:
        loaded = reloaded(model, path)
        assert type(loaded) is type(model)
        assert loaded.classes_.tolist() == model.classes_.tolist()
        np.testing.assert_array_equal(loaded.decision_function(X), model.decision_function(X))


def test_a_tables_columns_are_still_checked(path):
    table = pd.DataFrame(ROWS[:12, :3], columns=list("uvw"))
    loaded = reloaded(RidgeLDA().fit(table, pd.Series(LABELS)), path)
    with pytest.raises(InputError, match="feature names"):
        loaded.predict(table[list("wvu")])


def test_a_trained_model_keeps_probabilities_and_rejection(path):
    data = Dataset("toy", "vectors", ROWS[:12], LABELS)
    model = train_model(data, make_pipeline(StandardScaler(), SVC(), memory=None))
    loaded = reloaded(model, path)
    np.testing.assert_array_equal(loaded.predict_proba(ROWS), model.predict_proba(ROWS))
    np.testing.assert_array_equal(loaded.novelty.scores(ROWS), model.novelty.scores(ROWS))


def test_every_method_of_the_studies_can_be_described():
    for method in (m for name in study_names() for m in load_study(name).methods):
        assert repr(from_recipe(to_recipe(method.estimator))) == repr(method.estimator)


def test_the_file_is_under_three_times_its_data_in_single_precision(path):
    sets = np.random.default_rng(0).random((200, 4, 64))
    save_model(DSRID("euclidean").fit(sets, np.arange(200) % 40), path)
    assert path.stat().st_size <= 3 * 4 * sets.size


def test_what_loading_could_not_repeat_is_not_saved(path):
    X = ROWS[:12].copy()
    shuffled, other = RidgeLDA().fit(X, LABELS), ROWS[:12]
    X[[0, 1]] = X[[1, 0]]
    for model, message in [
        (shuffled, "have been changed"),
        (RidgeLDA(), "not fitted"),
        (pickle.loads(pickle.dumps(RidgeLDA().fit(other, LABELS))), "pickled"),
        (DSRID("spd").fit(SETS[:12], LABELS).set_params(ridge=1.0), "ridge has changed"),
        (DSRID("spd", random_state=None).fit(SETS[:12], LABELS), "integer random_state"),
        (make_pipeline(StandardScaler(), RidgeLDA()).fit(other, LABELS), "train_model"),
        (type("Mine", (RidgeLDA,), {})().fit(other, LABELS), "Mine cannot be saved"),
    ]:
        with pytest.raises(InputError, match=message):
            save_model(model, path)
    assert not path.exists()


def test_a_failed_save_leaves_the_old_file(path, monkeypatch):
    def fail(descriptor):
        raise OSError("No space left")

    write(path)
    before = path.read_bytes()
    monkeypatch.setattr(archive, "fsync", fail)
    with pytest.raises(OSError, match="No space"):
        save_model(RidgeLDA().fit(ROWS[:12], LABELS), path)
    assert (path.read_bytes(), os.listdir(path.parent)) == (before, [path.name])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format":1', '"format":2', "Upgrade fastsets"),
        ("fastsets.EuclideanNeighbor", "this.Zen", "does not allow"),
        ("fastsets.EuclideanNeighbor", "fastsets.run_study", "does not allow"),
        ("fastsets.EuclideanNeighbor", "sklearn.preprocessing.FunctionTransformer", "not allow"),
        ("|u1", "|O", "not a type of number"),
        ("[5,2]", "[5000000000,2]", "damaged"),
        ("[1,2,1,1]", "[1,2,1,2]", "damaged"),
        ('"exif":true', '"shell":true', "damaged"),
    ],
)
def test_strange_files_are_refused(path, old, new, message):
    write(path, FORMAT_1.replace(old, new))
    with pytest.raises(InputError, match=message):
        load_model(path)
    assert "this" not in sys.modules


def test_a_file_cannot_name_a_cache_folder(path):
    cache = path.with_name("cache")
    write(path, FORMAT_1.replace('{"steps"', f'{{"memory":{json.dumps(str(cache))},"steps"'))
    assert load_model(path).estimator.memory is None
    assert not cache.exists()


def test_what_unpacks_to_more_than_the_limit_is_refused(path, monkeypatch):
    write(path, compression=zipfile.ZIP_DEFLATED)
    with pytest.raises(InputError, match="larger than the file"):
        load_model(path)
    monkeypatch.setattr(archive, "MOST_DOCUMENT_BYTES", 100)
    with pytest.raises(InputError, match="exceeds the limit"):
        load_model(path)


def test_damage_is_refused_or_harmless(path):
    write(path)
    whole, expected = path.read_bytes(), load_model(path).predict_proba(SETS[:, :, :2])
    for place in range(0, len(whole), 3):
        flipped = whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :]
        for damaged in whole[:place], flipped:
            path.write_bytes(damaged)
            try:
                model = load_model(path)
            except InputError:
                continue
            np.testing.assert_array_equal(model.predict_proba(SETS[:, :, :2]), expected)


def test_another_programs_model_is_not_replaced(path):
    path.write_text("word vectors")
    with pytest.raises(InputError, match="not replaced"):
        save_model(RidgeLDA().fit(ROWS[:12], LABELS), path)
    assert path.read_text() == "word vectors"


@pytest.mark.parametrize(
    "spoil",
    [
        lambda learned: learned["curve"].clear(),
        lambda learned: learned["novelty"].clear(),
        lambda learned: learned["novelty"].update(usual=np.zeros(1)),
        lambda learned: learned["novelty"]["known"].fill(np.nan),
    ],
)
def test_an_edited_calibration_is_refused(spoil, path):
    save_model(train_model(Dataset("toy", "vectors", ROWS[:12], LABELS), RidgeLDA()), path)
    document = archive.read_archive(path)
    spoil(document["calibration"])
    archive.write_archive(path, document)
    with pytest.raises(InputError, match="damaged"):
        load_model(path)


@pytest.mark.parametrize("change", [np.negative, np.fliplr])
def test_changes_that_keep_the_sums_are_noticed(change, path):
    X = ROWS[:12].copy()
    model = RidgeLDA().fit(X, LABELS)
    X[:] = change(X)
    with pytest.raises(InputError, match="have been changed"):
        save_model(model, path)


def test_kernels_are_kept_only_where_there_is_room(path, monkeypatch):
    model = SetFusion([("raw", "kernel")]).fit(SETS[:12], LABELS)
    monkeypatch.delattr(SetFusion, "_fit")
    save_model(model, path)
    with monkeypatch.context() as patch:
        patch.delattr(Kernel, "fit")
        np.testing.assert_allclose(load_model(path).class_scores(SETS), model.class_scores(SETS))
    monkeypatch.setattr(saving, "_SMALL_FILE", 2**16)
    save_model(model, path)
    assert path.stat().st_size <= 2**16
    np.testing.assert_allclose(load_model(path).class_scores(SETS), model.class_scores(SETS))


def test_loading_does_without_the_slowest_imports():
    code = "import sys, fastsets.models.saving; sys.exit('scipy.stats' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
