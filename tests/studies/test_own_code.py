import sys

import numpy as np
import pytest
from PIL import Image

from fastsets.studies import PerClass, Study, Task, run_study
from fastsets.studies.discovery import load_study
from fastsets.studies.methods import resolve_method
from fastsets.studies.records.provenance import describe
from fastsets.studies.running.preparation import gather

FILES = {
    "own_model.py": """
from sklearn.dummy import DummyClassifier

class Mine(DummyClassifier):
    def predict(self, X):
        from own_tools.inner import rule
        return rule.answer(X)
""",
    "own_tools/inner/rule.py": "from ..values import LABEL\nanswer = lambda X: [LABEL] * len(X)",
    "own_tools/values.py": "LABEL = 0",
    "own_tools/unused.py": "",
    "study.py": """
import numpy as np
import own_model
from fastsets.studies import *

class Local(own_model.Mine):
    pass

task = Task("toy", (np.arange(10.0)[:, None], [0] * 3 + [1] * 7), PerClass(2, n_splits=1))
STUDY = Study("own", "Own", tasks=[task], methods=[Method("Local", Local())])
""",
}


def forget():
    for name in [name for name in sys.modules if name.startswith(("own_model", "own_tools"))]:
        del sys.modules[name]


@pytest.fixture
def project(tmp_path, monkeypatch):
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield tmp_path
    forget()


def test_a_class_is_described_by_the_modules_that_it_reaches(project):
    model = resolve_method("own_model.Mine", "vectors").estimator
    before = describe(model)
    model.predict([1])
    (project / "own_tools/unused.py").write_text("LABEL = 1")
    assert describe(model) == before
    (project / "own_tools/values.py").write_text("LABEL = 1")
    assert describe(model) != before


def test_a_study_is_run_again_after_an_edit_to_a_module_that_it_calls(project):
    def accuracy():
        forget()
        return run_study(project / "study.py", project / "out").runs["accuracy"].item()

    assert accuracy() == accuracy() == pytest.approx(1 / 6)
    assert not (project / "out/superseded").exists()
    (project / "own_tools/values.py").write_text("LABEL = 1")
    assert accuracy() == pytest.approx(5 / 6)


def test_a_folder_comes_before_the_catalogue_except_in_a_paper(tmp_path, monkeypatch):
    for shade, label in enumerate("ab"):
        (tmp_path / "eth80" / label).mkdir(parents=True)
        Image.fromarray(np.full((4, 4), shade, np.uint8)).save(tmp_path / "eth80" / label / "1.png")
    monkeypatch.chdir(tmp_path)
    tasks, methods = [Task("task", "eth80", PerClass(1))], [resolve_method("SRC", "vectors")]
    own = Study("own", "Own", tasks=tasks, methods=methods)
    assert gather(own, None).data["task"].y.tolist() == ["a", "b"]
    paper = Study(load_study("dsrid").name, "Paper", tasks=tasks, methods=methods)
    assert gather(paper, tmp_path / "none").data["task"].is_stand_in
