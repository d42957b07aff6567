import os
import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from fastsets.kernels import runtime
from fastsets.kernels.runtime import cluster_map, report_progress, single_threaded_blas, thread_map

KERNEL = "from fastsets.kernels.runtime import jit\n{}\n@jit\ndef {}():\n    return {}\n"
PROBE = "from fastsets.kernels.top import top; print(top(), len(top.stats.cache_hits))"


@pytest.fixture
def kernels(tmp_path):
    """A package of three kernels that call each other across files."""
    folder = tmp_path / "fastsets" / "kernels"
    folder.mkdir(parents=True)
    (folder.parent / "__init__.py").touch()
    shutil.copy(runtime.__file__, folder)
    (folder / "leaf.py").write_text(KERNEL.format("", "leaf", 1))
    (folder / "middle.py").write_text(
        KERNEL.format("from fastsets.kernels import leaf", "middle", "leaf.leaf()")
    )
    (folder / "top.py").write_text(
        KERNEL.format("from fastsets.kernels.middle import middle", "top", "middle()")
    )
    return folder


def probe(kernels, **variables):
    environment = {k: v for k, v in os.environ.items() if k != "NUMBA_CACHE_DIR"} | variables
    command = [sys.executable, "-B", "-c", PROBE]
    return subprocess.check_output(
        command, cwd=kernels.parents[1], env=environment, text=True
    ).split()


def test_the_cache_is_used_until_any_callee_changes(kernels):
    assert probe(kernels) == ["1", "0"]
    assert probe(kernels) == ["1", "1"]
    (kernels / "leaf.py").write_text(KERNEL.format("", "leaf", 2))
    assert probe(kernels) == ["2", "0"]


@pytest.mark.skipif(sys.platform == "win32", reason="the cache folder ignores HOME")
def test_kernels_run_with_nowhere_to_write(kernels):
    # A file in place of each folder stops even a superuser.
    blocked = kernels / "__pycache__"
    blocked.touch()
    assert probe(kernels, HOME=str(blocked), XDG_CACHE_HOME=str(blocked)) == ["1", "0"]


def test_all_compiled_code_lies_where_the_cache_key_sees_it():
    package = Path(runtime.__file__).parents[1]
    compiled = [p for p in package.rglob("*.py") if "\n@jit" in p.read_text("utf-8")]
    assert {path.parent for path in compiled} == {package / "kernels"}


@pytest.mark.parametrize("n_jobs", [None, 2, -1])
def test_results_keep_their_order_and_errors_reach_the_caller(n_jobs):
    assert thread_map(abs, range(0, -50, -1), n_jobs) == list(range(50))
    with pytest.raises(ZeroDivisionError):
        thread_map(lambda item: 1 / item, [2, 1, 0, 3], n_jobs)


@pytest.mark.skipif(sys.platform == "win32", reason="needs pthread_kill")
@pytest.mark.parametrize("n_jobs", [None, 2])
def test_ctrl_c_drops_the_remaining_tasks(n_jobs):
    started, caller = [], threading.get_ident()

    def task(item):
        started.append(item)
        if item == 3:
            signal.pthread_kill(caller, signal.SIGINT)
        threading.Event().wait(0.01)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        thread_map(task, range(2000), n_jobs)
    signal.signal(signal.SIGINT, previous)
    assert len(started) < 2000


def test_overlapping_blas_limits_restore_the_original():
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    with threadpool_limits(2):
        original = threads()
        first, second = single_threaded_blas(), single_threaded_blas()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert 1 in threads()
        second.__exit__(None, None, None)
        assert threads() == original


def test_progress_counts_finished_tasks():
    seen = []
    with report_progress(lambda *counts: seen.append(counts)):
        assert list(cluster_map(abs, [-1, -2], 2)) == [1, 2]
    assert seen == [(1, 2), (2, 2)]
