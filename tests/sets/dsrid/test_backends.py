"""Tiles give the same distances wherever joblib sends them."""

import os
import signal
import sys

import joblib
import numpy as np
import pytest
from numpy.testing import assert_allclose

from fastsets import CHISD, DARG, DSRID, MMD, set_distances
from fastsets._core.progress import report_progress
from fastsets._core.stacks import Ragged
from fastsets._core.tiles import pair_matrix

SETS = list(np.random.default_rng(0).normal(size=(36, 40, 100)))
LABELS = np.arange(6) % 2
# A worker may compile a function for itself, with sums in another order.
ROUNDING = {"rtol": 1e-5, "atol": 1e-5}


def results():
    models = [kind().fit(SETS[:6], LABELS) for kind in (DSRID, CHISD, MMD, DARG)]
    return [set_distances(SETS, space="spd"), *(m.decision_function(SETS[6:24]) for m in models)]


def processes():
    def tile(left, right, diagonal):
        return np.full((len(left), len(right)), os.getpid())

    return set(pair_matrix(tile, Ragged.pack(SETS)).flat)


def assert_runs_elsewhere(expected):
    assert os.getpid() not in processes()
    for found, wanted in zip(results(), expected, strict=True):
        assert_allclose(found, wanted, **ROUNDING)


@pytest.fixture(scope="module")
def expected():
    return results()


def test_processes_give_the_same_results(expected):
    with joblib.parallel_config(backend="loky", n_jobs=2):
        assert_runs_elsewhere(expected)


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
def test_a_dask_cluster_gives_the_same_results_although_a_worker_is_killed(expected):
    distributed = pytest.importorskip("distributed")
    alone = set_distances(SETS * 2)
    options = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        distributed.Client(cluster) as client,
        joblib.parallel_config(backend="dask"),
    ):
        assert_runs_elsewhere(expected)
        victims = list(client.run(os.getpid).values())[:1]

        def kill_once(done, total):
            if victims and done < total:
                os.kill(victims.pop(), signal.SIGKILL)

        with report_progress(kill_once):
            assert_allclose(set_distances(SETS * 2), alone, **ROUNDING)
        assert not victims
