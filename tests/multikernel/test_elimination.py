from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_classification
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.utils.estimator_checks import check_estimator

from fastsets.multikernel import KernelRFE
from fastsets.multikernel.bank import KernelBank
from fastsets.multikernel.selection import as_given, make_folds, start_solver
from fastsets.multikernel.solver import EnsembleSettings


def problem(n=60, n_features=9, seed=0):
    """Three classes, in order; the first three features are the informative ones."""
    X, y = make_classification(
        n, n_features, n_informative=3, n_redundant=0, n_classes=3, n_clusters_per_class=1,
        class_sep=2, flip_y=0, shuffle=False, random_state=seed,
    )  # fmt: skip
    return X, y


def test_the_kernels_agree_with_scikit_learn():
    X, _ = problem()
    bank, V = KernelBank.fit(X, 5), (X - X.mean(axis=0)) / X.std(axis=0)
    queries = np.vstack([X[:4], 8 * X[4], 1e4 * X[5]])
    W, Z = (queries - X.mean(axis=0)) / X.std(axis=0), (X - X.mean(axis=0))[:, 5:]
    expected = [pairwise_kernels(W, V, name) for name in ("linear", "rbf", "poly")]
    expected.append((queries - X.mean(axis=0))[:, 5:] @ Z.T)
    assert_allclose(bank.kernels(queries), expected, rtol=1e-10, atol=1e-200)


@pytest.mark.parametrize(("tangent_start", "joint"), [(None, True), (5, True), (5, False)])
def test_features_are_ranked_by_their_part_in_the_margin_term(tangent_start, joint):
    X, y = problem()
    bank, solver = start_solver(X, y, tangent_start, EnsembleSettings(sharing=5.0, joint=joint))
    solver.fit(10.0)
    B, centre = solver.svm.expand(np.eye(len(y))), np.eye(len(y)) - 1 / len(y)

    def margin_term(gates):
        gated = replace(bank, train=bank.train * np.sqrt(gates))
        K = centre @ gated.training_kernels(None) @ centre * solver.gains[:, None, None]
        mixed = np.tensordot(solver.weights, K, 1)
        return np.trace(
            B @ (solver.mu * mixed @ mixed + np.tensordot(solver.weights**2, K, 1)) @ B.T
        )

    slopes = [(margin_term(1 + step) - margin_term(1 - step)) / 2e-5 for step in 1e-5 * np.eye(9)]
    changes = [margin_term(1 - gate) - margin_term(np.ones(9)) for gate in np.eye(9)]
    assert_allclose(bank.deletion_costs(solver), np.abs(changes), rtol=1e-6)
    assert_allclose(bank.importances(solver), np.abs(slopes), rtol=1e-5)


def test_the_published_kernels_keep_the_two_kinds_of_column_apart():
    X, y = problem()
    apart = KernelBank.fit(X, 5, joint=False).kernels(X)
    assert_allclose(apart[:3], KernelBank.fit(X[:, :5], None).kernels(X[:, :5]))
    assert_allclose(apart[3], KernelBank.fit(X, 5).kernels(X)[3])
    kept = KernelRFE.as_published(tangent_start=5, n_rounds=50).fit(X, y).support_
    assert (kept[:5].sum(), kept[5:].sum()) == (1, 1)


def test_noise_features_go_first_and_are_then_ignored():
    X, y = problem(150, 30)
    model = KernelRFE(n_rounds=3, step=0.5).fit(X, y)
    assert_array_equal(np.bincount(model.ranking_), [0, 4, 4, 7, 15])
    assert_array_equal(model.support_, model.ranking_ == 1)
    assert model.support_[:3].all()
    assert_array_equal(model.decision_function(X * model.support_), model.decision_function(X))


@pytest.mark.parametrize("n_jobs", [None, 2])
def test_validation_chooses_elimination_and_a_penalty_where_they_help(n_jobs, monkeypatch):
    monkeypatch.setattr("fastsets.multikernel.selection._FEWEST_SHARED", 0)
    X = np.random.default_rng(0).normal(size=(240, 12))
    y = X[:, 0] * X[:, 1] > 0
    model = KernelRFE(C=[1e-4, 10], n_rounds=[0, 2, 3], step=0.5, n_jobs=n_jobs)
    model.fit(X[:180], y[:180])
    assert (model.C_, model.n_rounds_) == (10, 3)
    assert model.score(X[180:], y[180:]) > 0.9


@pytest.mark.parametrize("n_rounds", [50, [0, 30, 50]], ids=str)
def test_a_tangent_coordinate_outlasts_better_features(n_rounds):
    X, y = problem()
    model = KernelRFE(n_rounds=n_rounds, tangent_start=7).fit(X, y)
    assert model.support_[7:].any()
    assert model.support_.sum() == (1 if n_rounds == 50 else 9)


@given(st.lists(st.integers(1, 7), min_size=2, max_size=5), st.integers(2, 40))
def test_folds_hold_each_sample_out_once_and_train_on_every_class(sizes, n_folds):
    codes = np.repeat(np.arange(len(sizes)), sizes)
    folds, _, _ = make_folds(np.arange(len(codes)), codes, as_given, n_folds, 0)
    held = sorted(index for fold in folds for index in fold.held_X)
    assert held == [i for i, code in enumerate(codes) if sizes[code] > 1]
    for fold in folds:
        assert len(set(fold.labels)) == len(sizes)
        assert not set(fold.X) & set(fold.held_X)


def test_tangent_start_past_the_last_column_is_named():
    with pytest.raises(ValueError, match=r"tangent_start .*got 9"):
        KernelRFE(tangent_start=9).fit(*problem())


def test_scikit_learn_conventions():
    check_estimator(KernelRFE(), on_skip=None)
