import signal
import sys
import threading

import pytest

from fastsets._core.progress import report_progress
from fastsets._core.threads import cluster_map, thread_map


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


def test_progress_counts_finished_tasks():
    seen = []
    with report_progress(lambda *counts: seen.append(counts)):
        assert list(cluster_map(abs, [-1, -2], 2)) == [1, 2]
    assert seen == [(1, 2), (2, 2)]
