import time
from typing import ClassVar

import numba
import numpy as np
import pytest
from numba.core.compiler_lock import global_compiler_lock
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from fastsets.datasets import Dataset, digit_domains, digit_vectors
from fastsets.studies import Fixed, Method, PerClass, Task, Transfer
from fastsets.studies.running.features import with_features
from fastsets.studies.running.timing import work_clock
from fastsets.studies.running.trial import Trial


class Spy(ClassifierMixin, BaseEstimator):
    seen: ClassVar[list] = []

    def __init__(self, label=0, random_state=None):
        self.label = label
        self.random_state = random_state

    def fit(self, X, y, X_target=None):
        self.seen.append(X)
        self.classes_, self.target_ = np.unique(y), X_target
        self.transduction_ = None if X_target is None else np.full(len(X_target), -1)
        return self

    def predict(self, X):
        self.seen.append(X)
        return np.full(len(X), self.label)


def trial_of(method, protocol, data, **options):
    task = Task("task", "", protocol)
    return Trial.on(data, protocol.splits(data)[0], method, task, **options)


def test_tuning_sees_only_training_samples_and_ties_go_to_the_default():
    trial = trial_of(Method("", Spy(1), grid={"label": [0, 1, 2]}), PerClass(3), digit_vectors(6))
    Spy.seen.clear()
    trial.tune()
    assert {row.tobytes() for X in Spy.seen for row in X} == {r.tobytes() for r in trial.train.X}
    assert trial.parameters == {"label": 1}


@pytest.mark.parametrize(("n_train", "chosen"), [(6, {"n_neighbors": 1}), (1, {})])
def test_tuning_picks_the_best_setting_if_it_can_hold_samples_out(n_train, chosen):
    method = Method("", KNeighborsClassifier(9), grid={"n_neighbors": [40, 1]})
    measured = trial_of(method, PerClass(n_train), digit_vectors(8)).measure()
    assert (measured["parameters"], measured["tuned"]) == (chosen, bool(chosen))


def test_each_split_seeds_the_method_and_tasks_override_parameters():
    method = Method("", make_pipeline(StandardScaler(), Spy()), by_task={"task": {"spy__label": 4}})
    trial = trial_of(method, PerClass(3), digit_vectors(6), seed=10, split=2)
    trial.fit()
    assert trial.model[-1].get_params() == {"label": 4, "random_state": 12}
    assert trial.error_rate() == pytest.approx(0.9)


def test_only_a_transfer_task_shows_the_target_and_scores_the_transduction():
    data, method = digit_domains(3), Method("", make_pipeline(StandardScaler(), Spy()))
    transfer, plain = (trial_of(method, protocol, data) for protocol in (Transfer(), Fixed()))
    assert transfer.measure()["accuracy"] == 0
    assert_array_equal(transfer.model[-1].target_, transfer.model[0].transform(transfer.test.X))
    assert plain.measure()["accuracy"] == pytest.approx(0.1)
    assert plain.model[-1].target_ is None


def test_domain_features_treat_each_domain_alone():
    data = digit_domains(3).subset(np.random.default_rng(0).permutation(60))
    task = Task("", "", Transfer(), domain_features=[StandardScaler(with_std=False)])
    prepared = with_features(task, data)
    for rows in data.is_train, ~data.is_train:
        assert_allclose(prepared.X[rows], data.X[rows] - data.X[rows].mean(axis=0), atol=1e-9)


def test_the_clock_stands_still_while_the_compiler_works(monkeypatch):
    moment = [0.0]
    monkeypatch.setattr(time, "perf_counter", lambda: moment[0])
    with work_clock() as clock:
        moment[0] += 1
        with global_compiler_lock:
            moment[0] += 10
            with global_compiler_lock:
                moment[0] += 100
            assert clock.now() == 1
        moment[0] += 2
        assert (clock.now(), clock.compiling_seconds) == (3, 110)


def test_real_compilation_stops_the_clock_once():
    kernel = numba.njit(lambda x: x + 1)
    with work_clock() as clock:
        kernel(1)
        compiling = clock.compiling_seconds
        kernel(2)
    assert 0 < compiling == clock.compiling_seconds


class Grouped(Spy):
    def fit(self, X, y, groups=None):
        self.seen.append(np.array_equal(groups, X[:, 0] // 2))
        self.classes_ = np.unique(y)
        return self

    def predict(self, X):
        return np.full(len(X), self.label)


NUMBERED = Dataset(
    "", "vectors", np.arange(40.0)[:, None], np.arange(40) % 2, groups=np.arange(40) // 2
)


@pytest.mark.parametrize("is_piped", [False, True])
def test_a_fit_that_takes_groups_gets_those_of_its_samples_also_in_tuning(is_piped):
    estimator = make_pipeline("passthrough", make_pipeline(Grouped())) if is_piped else Grouped()
    grid = {"pipeline__grouped__label" if is_piped else "label": [0, 1]}
    trial = trial_of(Method("", estimator, grid=grid), PerClass(9), NUMBERED)
    Spy.seen.clear()
    trial.tune()
    trial.fit()
    assert Spy.seen == [True] * (2 * 3 + 1)


def test_a_search_over_group_folds_gets_the_groups():
    search = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [1]}, cv=GroupKFold(2))
    trial = trial_of(Method("", search), PerClass(9), NUMBERED)
    trial.fit()
    assert trial.model.n_splits_ == 2


def test_tuning_folds_keep_groups_whole():
    data = Dataset("", "vectors", NUMBERED.X, NUMBERED.y, groups=np.arange(40) // 8)
    trial = trial_of(Method("", Spy(), grid={"label": [0]}), PerClass(15), data)
    Spy.seen.clear()
    assert trial.tune()
    fitted, tested = ([set(X[:, 0] // 8) for X in Spy.seen[side::2]] for side in (0, 1))
    assert [a & b for a, b in zip(fitted, tested, strict=True)] == [set()] * 3
