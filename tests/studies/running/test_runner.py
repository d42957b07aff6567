import json
import signal
import subprocess
import sys
from contextlib import nullcontext, suppress
from dataclasses import replace

import psutil
import pytest
from sklearn.linear_model import RidgeClassifier
from threadpoolctl import threadpool_info, threadpool_limits

from fastsets.cli import main
from fastsets.datasets import digit_vectors
from fastsets.errors import InputError
from fastsets.studies import PerClass, compare, load_results
from fastsets.studies.records import provenance
from fastsets.studies.reporting.figures import Gallery
from fastsets.studies.running import worker

DATA, PROTOCOL = digit_vectors(8, size=6), PerClass(3, n_splits=2)


@pytest.fixture(autouse=True)
def no_plots(monkeypatch):
    monkeypatch.setattr(Gallery, "save", lambda *_: [])


def run(out, estimator=None, **options):
    estimator = estimator or RidgeClassifier()
    return compare(DATA, methods=[estimator], protocol=PROTOCOL, out=out, **options)


@pytest.fixture
def ctrl_c():
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield lambda: signal.raise_signal(signal.SIGINT)
    signal.signal(signal.SIGINT, before)


@pytest.mark.parametrize("fate", ["swallowed", "replaced", "wrapped"])
def test_ctrl_c_is_never_saved_as_a_run(tmp_path, ctrl_c, fate):
    class Deaf(RidgeClassifier):
        def fit(self, X, y):
            if fate == "wrapped":
                raise SystemError from KeyboardInterrupt()
            with suppress(KeyboardInterrupt):
                ctrl_c()
            if fate == "replaced":
                raise ImportError
            return super().fit(X, y)

    with pytest.raises(KeyboardInterrupt):
        run(tmp_path, Deaf())
    assert load_results(tmp_path).runs.empty


def test_a_folder_in_use_is_refused_and_is_free_afterwards(tmp_path):
    class Intruder(RidgeClassifier):
        def fit(self, X, y):
            with pytest.raises(InputError, match="Another fastsets command"):
                run(tmp_path)
            return super().fit(X, y)

    run(tmp_path, Intruder())
    saved = load_results(tmp_path)
    assert saved.rows()["method"].tolist() == ["Intruder"] * 2
    assert len(run(tmp_path).rows()) == 2


def test_runs_resume_with_another_number_of_jobs(tmp_path):
    spread = run(tmp_path, n_jobs=2).runs
    assert "local" not in set(spread["worker"])
    assert run(tmp_path).runs.equals(spread)


KILLED_PARENT = """
import os, joblib
from fastsets.studies.running.dispatch import dispatch
print(next(iter(list(dispatch([joblib.delayed(os.getpid)()], 2)))), flush=True)
input()
"""


def test_workers_end_when_their_parent_is_killed():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-c", KILLED_PARENT], **pipes) as parent:
        child = psutil.Process(int(parent.stdout.readline()))
        parent.kill()
        # The workers hold the pipe open for as long as any of them lives.
        parent.communicate(timeout=60)
    with suppress(psutil.NoSuchProcess, psutil.TimeoutExpired):
        child.wait(0.5)
    with suppress(psutil.NoSuchProcess):
        assert child.status() == psutil.STATUS_ZOMBIE


@pytest.mark.skipif(
    not any(pool["user_api"] == "blas" for pool in threadpool_info()), reason="BLAS has no limit"
)
def test_the_blas_threads_that_applied_are_recorded(tmp_path, monkeypatch):
    with threadpool_limits(2, user_api="blas"):
        free = provenance.blas_threads()
        assert run(None).environment["blas_threads"] == 1
        monkeypatch.setattr(worker, "single_threaded_blas", nullcontext)
        assert run(None).environment["blas_threads"] == free
    monkeypatch.setattr(provenance, "threadpool_info", list)
    run(tmp_path)
    assert load_results(tmp_path).environment["blas_threads"] is None
    assert "BLAS on a number that it chose" in (tmp_path / "README.md").read_text()


def test_only_an_unexpected_error_prints_a_traceback(capsys):
    class Buggy(RidgeClassifier):
        def fit(self, X, y):
            return X[:2] + X[:3]

    assert run(None, RidgeClassifier(alpha=-1)).runs["error"].str.startswith("InputError").all()
    assert "Traceback" not in capsys.readouterr().err
    assert run(None, Buggy()).runs["error"].str.startswith("ValueError").all()
    assert capsys.readouterr().err.count("Traceback") == 1


def test_runs_with_other_groups_are_not_reused():
    data, keys = digit_vectors(4), set()
    for n_groups in (2, 3):
        grouped = replace(data, groups=[index % n_groups for index in range(len(data))])
        keys |= set(compare(grouped, methods=[RidgeClassifier()], protocol=PerClass(2)).runs["key"])
    assert len(keys) == 2 * PerClass(2).n_splits


def test_an_edited_table_of_runs_loses_nothing_silently(tmp_path):
    n_runs, path = len(run(tmp_path).runs), tmp_path / "runs.csv"
    text = path.read_text()
    for cut, n_whole in [(1, n_runs), (2, n_runs - 1), (30, n_runs - 1)]:
        path.write_text(text[:-cut])
        assert len(load_results(tmp_path).runs) == n_whole
    path.write_text(text.replace("RidgeClassifier", "Mine"))
    with pytest.raises(InputError, match="the method Mine"):
        load_results(tmp_path)


@pytest.mark.parametrize("last_field", [",0\n", ",1\n"])
def test_a_run_that_stands_twice_is_refused(tmp_path, last_field):
    run(tmp_path)
    text = (tmp_path / "runs.csv").read_text()
    (tmp_path / "runs.csv").write_text(text + text.splitlines()[-1][:-2] + last_field)
    for use in load_results, run:
        with pytest.raises(InputError, match=r"split 1 of RidgeClassifier on .* twice"):
            use(tmp_path)


def without_one_key(facts):
    for key, value in facts.items():
        yield key, {other: facts[other] for other in facts if other != key}
        for inner, rest in without_one_key(value) if isinstance(value, dict) else ():
            yield inner, facts | {key: rest}


def test_an_environment_that_lacks_a_key_gives_the_report_or_names_the_key(tmp_path, capsys):
    run(tmp_path)
    path, statuses = tmp_path / "environment.json", set()
    for key, damaged in without_one_key(json.loads(path.read_text())):
        path.write_text(json.dumps(damaged))
        capsys.readouterr()
        statuses.add(status := main(["report", str(tmp_path)]))
        assert not status or key.startswith("format") or key in capsys.readouterr().err
    assert statuses == {0, 2}
