from concurrent.futures import ThreadPoolExecutor

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from fastsets._core.blas_limit import single_threaded_blas


def counts():
    """Return the thread counts of NumPy's and SciPy's BLAS."""
    pools = [pool for pool in threadpool_info() if pool.get("threading_layer") == "pthreads"]
    return {pool["num_threads"] for pool in pools if "scipy_openblas" in pool["prefix"]}


@pytest.fixture
def other_thread():
    """Start from two BLAS threads that no thread owns, and run functions in a second thread."""
    if not counts():
        pytest.skip("needs an OpenBLAS with one pool for the process")
    with ThreadPoolExecutor(1) as pool:
        original = pool.submit(threadpool_limits, 2).result()
    with ThreadPoolExecutor(1) as pool:
        yield lambda function, *arguments: pool.submit(function, *arguments).result()
    with original:
        pass


def test_the_last_of_overlapping_threads_restores_the_count(other_thread):
    second = single_threaded_blas()
    with single_threaded_blas():
        other_thread(second.__enter__)
    assert counts() == {1}
    other_thread(second.__exit__, None, None, None)
    assert counts() == {2}


def test_other_threads_can_limit_blas_afterwards(other_thread):
    def limited():
        with threadpool_limits(1):
            return counts()

    with single_threaded_blas():
        pass
    assert other_thread(limited) == {1}
    assert counts() == {2}


def test_another_threads_limit_is_not_taken_for_the_original(other_thread):
    theirs = other_thread(lambda: threadpool_limits(1).__enter__())
    with single_threaded_blas():
        other_thread(theirs.__exit__, None, None, None)
    assert counts() == {2}
