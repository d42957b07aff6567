import sys

import pytest
from sklearn.pipeline import Pipeline
from sklearn.svm import SVC

import fastsets
from fastsets.datasets import CATALOGUE, digit_images
from fastsets.errors import InputError
from fastsets.studies import Method, PerClass, Study, Task, load_study, study_names
from fastsets.studies.inputs import input_kind
from fastsets.studies.methods import default_methods, resolve_method
from fastsets.studies.running.trial import Trial


def test_sets_get_the_methods_of_the_timing_table_and_ours():
    baselines = "AHISD CHISD SANP RNP DCC MMD MDA RSR CDL HERML DARG"
    expected = f"DSRID-E DSRID-S DSRID-G DSRID SetFusion {baselines}".split()
    assert sorted(method.name for method in default_methods("sets")) == sorted(expected)


def test_images_get_the_methods_for_vectors_and_their_own():
    vectors, images = ({m.name for m in default_methods(kind)} for kind in ("vectors", "images"))
    assert {"SRC", "TADL"} <= vectors < images
    assert {"Volterra-SRC", "RMKL-RFE"} <= images - vectors


def test_names_ignore_case_and_take_parameters():
    assert resolve_method("volterrasrc", "images").name == "Volterra-SRC"
    method = resolve_method("dsrid-e(alpha=0.5)", "sets")
    assert (method.name, method.estimator.alpha) == ("DSRID-E(alpha=0.5)", 0.5)
    assert "alpha" not in method.grid
    assert resolve_method("DSRID-E", "sets").estimator.alpha != 0.5


def test_an_import_path_finds_a_module_in_the_working_folder(tmp_path, monkeypatch):
    (tmp_path / "my_models.py").write_text("from sklearn.svm import SVC\nstrict = SVC(C=50)\n")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [entry for entry in sys.path if entry])
    method = resolve_method("my_models:strict", "images")
    images = digit_images(3, size=8)
    assert (method.name, method.estimator.C) == ("strict", 50)
    trial = Trial(method, Task("", "", PerClass(1)), images, images)
    trial.fit()
    assert trial.error_rate() == 0


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Nonesuch", "no method 'Nonesuch'"),
        ("DSRID", "classifies sets, but the data holds vectors"),
        ("sklearn.svm.Nonesuch", "Cannot import"),
        ("HOG", "not a classifier"),
        ("1.5", "no method"),
        ("a:b:c", "no method"),
        ("SRC(n_jobs=0)", "n_jobs must be"),
        ("math.sqrt", "not a scikit-learn classifier"),
        ("sklearn.decomposition.PCA", "not a classifier"),
        ("sklearn.svm.SVR", "not a classifier"),
        ("sklearn.ensemble.VotingClassifier", "needs arguments"),
        ("sklearn.svm.SVC(D=1)", "Invalid parameter 'D'"),
        ("sklearn.svm.SVC(C=len('ab'))", "Cannot read the parameters"),
    ],
)
def test_mistakes_are_named(text, message):
    with pytest.raises(InputError, match=message):
        resolve_method(text, "vectors")


def test_a_declaration_refuses_names_that_it_does_not_define():
    method = Method("SVM", SVC(), by_task={"Typo": {}})
    with pytest.raises(InputError, match="task 'Typo'"):
        Study("toy", "", tasks=[Task("ORL", "orl", PerClass(2))], methods=[method])


@pytest.mark.parametrize("name", study_names())
def test_every_study_names_real_data_and_real_parameters(name):
    study = load_study(name)
    assert study.name == name
    assert {task.data for task in study.tasks} <= set(CATALOGUE)
    uses = [(m, names) for m in study.methods for names in (m.grid, *m.by_task.values())]
    for sweep in study.sweeps:
        swept = {*sweep.grid, *sweep.fixed} - set(vars(sweep.condition) if sweep.condition else ())
        uses += [(study.method(method), swept) for method in sweep.methods]
    for method, names in uses:
        assert set(names) <= set(method.estimator.get_params()), method.name


def test_every_exported_classifier_is_found_by_its_class_name():
    exported = {name: getattr(fastsets, name) for name in fastsets.__all__}
    classes = {n: c for n, c in exported.items() if isinstance(c, type) and hasattr(c, "predict")}
    assert len(classes) > 25
    for name, found in classes.items():
        estimator = resolve_method(name, input_kind(Method(name, found()))).estimator
        assert type(estimator[-1] if isinstance(estimator, Pipeline) else estimator) is found
    assert resolve_method("nearestneighbor(n_jobs=2)", "vectors").estimator.n_jobs == 2
