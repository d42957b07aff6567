import signal
import subprocess
import sys
from contextlib import closing
from types import SimpleNamespace

import psutil
import pytest
from sklearn.svm import SVC

import fastsets
from fastsets._core import cache
from fastsets._core.linalg.blockwise import block_scatters
from fastsets.cli import main
from fastsets.compiling import helpers, jobs
from fastsets.datasets import digit_sets
from fastsets.features._kernels.equalize import equalize_sorted
from fastsets.sets.baselines._kernels.rnp import residuals_by_points
from fastsets.studies import Method
from fastsets.studies.running.progress import Monitor

METHODS = [
    Method("CDL", fastsets.CDL()),
    Method("Mine", SVC()),
    Method("DSRID", fastsets.DSRID()),
]
PARENT = """
import signal, time
from contextlib import closing
from fastsets.compiling.helpers import run_jobs
signal.signal(signal.SIGINT, signal.default_int_handler)
with closing(run_jobs(["first"], 1)) as results:
    print(next(results), flush=True)
    time.sleep(60)
"""


def test_every_job_is_answered_and_no_helper_remains():
    before = psutil.Process().children()
    answers = dict(helpers.run_jobs(["unknown", "estimator NearestNeighbor", "other"], 2))
    assert answers.pop("estimator NearestNeighbor") == ""
    assert answers == {job: f"ValueError: Unknown job {job!r}." for job in ("unknown", "other")}
    assert set(psutil.Process().children()) <= set(before)


def test_the_jobs_of_a_dead_helper_are_reported(monkeypatch):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    monkeypatch.setattr(
        helpers, "_start_helper", lambda: subprocess.Popen([sys.executable, "-c", ""], **pipes)
    )
    with closing(helpers.run_jobs(["a", "b", "c"], 2)) as results:
        assert [job for job, error in results if "ended early" in error] == ["a", "b", "c"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"])
def test_helpers_end_with_their_parent(name):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-c", PARENT], **streams) as parent:
        parent.stdout.readline()
        (helper,) = psutil.Process(parent.pid).children()
        parent.send_signal(getattr(signal, name))
    assert all(p.status() == psutil.STATUS_ZOMBIE for p in psutil.wait_procs([helper], 5)[1])


def test_helpers_start_at_the_first_miss_alone_and_get_only_our_methods(monkeypatch):
    started = []

    def run_jobs(given, n_helpers):
        started.append(given)
        yield given[0], ""

    monkeypatch.setattr(helpers, "run_jobs", run_jobs)
    monkeypatch.setattr(helpers, "helper_count", lambda: 2)
    study, supply = SimpleNamespace(methods=METHODS), SimpleNamespace(data={"a": digit_sets()})
    with helpers.compiling_ahead(study, supply, Monitor(quiet=True)):
        assert started == []
        for callback in cache._miss_callbacks * 2:
            callback()
    assert started == [["method sets CDL", "method sets DSRID"]]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("job", jobs.all_jobs())
def test_each_job_of_the_command_runs(job):
    jobs.run_job(job)  # It raises if a new estimator does not take the job's data.


def test_the_jobs_reach_paths_that_the_defaults_do_not():
    for job in "functions sets", "functions images":
        jobs.run_job(job)
    assert all(f.signatures for f in (equalize_sorted, residuals_by_points, block_scatters))


def test_the_command_names_a_cache_that_cannot_be_written(tmp_path, monkeypatch, capsys):
    (tmp_path / "file").touch()
    monkeypatch.setattr(cache, "cache_roots", lambda: [tmp_path / "file" / "cache"])
    assert main(["compile"]) == 2
    assert "set NUMBA_CACHE_DIR" in capsys.readouterr().err
