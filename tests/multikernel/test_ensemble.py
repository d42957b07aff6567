import pickle
from concurrent.futures import ThreadPoolExecutor

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_blobs
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import euclidean_distances, pairwise_kernels
from sklearn.model_selection import GridSearchCV
from sklearn.preprocessing import KernelCenterer
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import check_estimator

from fastsets._core.linalg.gram import gram_matrix
from fastsets.errors import TooLargeError
from fastsets.multikernel import KernelEnsembleSVM, matrices, one_against_one as pairs, solver
from fastsets.multikernel._kernels import smo

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def problem(n=40, n_classes=2, seed=0, spread=4.0):
    """Training kernels, labels, and the kernels of 15 queries."""
    X, y = make_blobs(n + 15, 4, centers=n_classes, cluster_std=spread, random_state=seed)
    kernels = np.dstack([pairwise_kernels(X / 5, X[:n] / 5, m) for m in ("linear", "rbf", "poly")])
    return kernels[:n], y[:n], kernels[n:]


def normalised(train, queries):
    for K, rows in zip(train.transpose(2, 0, 1), queries.transpose(2, 0, 1), strict=True):
        centerer = KernelCenterer().fit(K)
        scale = centerer.transform(K).diagonal().mean()
        yield centerer.transform(K) / scale, centerer.transform(rows) / scale


@pytest.mark.parametrize(("C", "sharing", "normalize"), [(10, 1, True), (1, 40, False)])
def test_the_optimum_is_that_of_the_full_primal(C, sharing, normalize):
    train, y, queries = problem()
    model = KernelEnsembleSVM(C=C, sharing=sharing, normalize=normalize, tol=1e-9).fit(train, y)
    given_kernels = zip(train.transpose(2, 0, 1), queries.transpose(2, 0, 1), strict=True)
    Ks, rows = zip(*(normalised(train, queries) if normalize else given_kernels), strict=True)
    w, n = model.weights_, len(y)
    shared, own, biases = cp.Variable(n), cp.Variable((3, n)), cp.Variable(3)
    slacks = cp.Variable((3, n), nonneg=True)

    def f(kernels):
        return sum(w[i] * (kernels[i] @ (shared + own[i]) + biases[i]) for i in range(3))

    norms = sum(cp.quad_form(own[i], cp.psd_wrap((Ks[i] + Ks[i].T) / 2)) for i in range(3))
    cost = C * cp.sum(w @ slacks) + (norms + cp.sum_squares(shared) * n / sharing) / 2
    primal = cp.Problem(cp.Minimize(cost), [cp.multiply(2 * y - 1, f(Ks)) >= 1 - w @ slacks])
    assert model.objective_ == pytest.approx(primal.solve(cp.CLARABEL), rel=1e-6)
    assert_allclose(model.decision_function(queries), f(rows).value, atol=1e-4)


@given(
    st.integers(3, 7), st.sampled_from([3.0, 100.0]), st.sampled_from([0, 1]), st.integers(0, 99)
)
def test_many_classes_agree_with_libsvm_on_the_effective_kernel(n_classes, C, sharing, seed):
    train, y, queries = problem(70, n_classes, seed)
    model = KernelEnsembleSVM(C=C, sharing=sharing, tol=1e-8).fit(train, y)
    Ks, rows = map(np.array, zip(*normalised(train, queries), strict=True))
    w = model.weights_

    def effective(stack):
        shared = np.tensordot(w, stack, 1) @ np.tensordot(w, Ks, 1)
        return sharing / len(y) * shared + np.tensordot(w**2, stack, 1)

    svc = SVC(kernel="precomputed", C=C, tol=1e-8, decision_function_shape="ovo")
    svc.fit(effective(Ks), y)
    assert_allclose(model.pair_values(queries), svc.decision_function(effective(rows)), atol=2e-3)
    votes = svc.set_params(decision_function_shape="ovr").decision_function(effective(rows))
    assert np.mean(np.abs(model.decision_function(queries) - votes) < 2e-3) > 0.95


def test_the_weights_minimise_the_penalised_objective(monkeypatch):
    monkeypatch.setattr(solver, "_WEIGHT_TOL", 1e-7)
    train, y, _ = problem(60, 3)
    order = np.argsort(y)
    best = KernelEnsembleSVM(tol=1e-9, max_solves=200).fit(train, y).weights_

    def penalised(weights):
        fixed = solver.EnsembleSolver(y[order], 3, solver.EnsembleSettings(max_solves=1, tol=1e-9))
        fixed.use(train[order][:, order].transpose(2, 0, 1))
        fixed.weights = weights
        fixed.fit(10.0)
        return np.log(fixed.objective) + 4 * weights @ np.log(3 * weights)

    assert best.sum() == pytest.approx(1)
    assert 0.15 < best.min() < best.max() < 0.6
    for move in [(1, -1, 0), (0, 1, -1), (-1, 0, 1), (-1, 1, 0), (0, -1, 1), (1, 0, -1)]:
        assert penalised(best + 1e-3 * np.array(move)) > penalised(best)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_working_sets_tiles_bursts_and_threads_change_nothing(monkeypatch, n_classes):
    train, y, queries = problem(300, n_classes, spread=2.0)
    expected = KernelEnsembleSVM(tol=1e-8).fit(train, y).decision_function(queries)
    sizes = []
    monkeypatch.setattr(
        solver, "gram_matrix", lambda X, *a, **k: sizes.append(len(X)) or gram_matrix(X, *a, **k)
    )
    monkeypatch.setattr(solver, "_MANY_SAMPLES", 1)
    monkeypatch.setattr("fastsets._core.linalg.gram._TILE", 32)
    monkeypatch.setattr(matrices, "_VALUES_PER_TASK", 200)
    monkeypatch.setattr(solver, "_SUPPORT_PER_TASK", 7)
    monkeypatch.setattr(pairs, "_SAMPLES_PER_TASK", 1)
    monkeypatch.setattr(pairs, "_WORK_PER_CALL", 3000)
    one, two = (KernelEnsembleSVM(tol=1e-8, n_jobs=n).fit(train, y) for n in (None, 2))
    assert max(sizes) < len(y)
    assert_allclose(one.decision_function(queries), expected, atol=1e-5)
    assert_array_equal(two.decision_function(queries), one.decision_function(queries))


def test_every_dtype_and_layout_gives_one_result_without_recompiling(tmp_path):
    X = np.random.default_rng(0).integers(0, 6, (24, 8))
    train, y = np.dstack([X[:, :4] @ X[:, :4].T, X[:, 4:] @ X[:, 4:].T]), np.arange(24) % 3
    expected = KernelEnsembleSVM().fit(train, y).decision_function(train)
    np.save(tmp_path / "kernels.npy", train.astype(float))
    forms = [train.astype(kind) for kind in ("u1", "f4", ">f8")]
    forms += [np.asfortranarray(train), np.repeat(train, 2, axis=2)[..., ::2], train.tolist()]
    for form in [*forms, np.load(tmp_path / "kernels.npy", mmap_mode="r"), train + 1e6]:
        model = pickle.loads(pickle.dumps(KernelEnsembleSVM().fit(form, y)))
        assert_allclose(model.decision_function(form), expected, atol=2e-3)
    assert len(smo.solve_class_pairs.signatures) == 1


@pytest.mark.parametrize("labels", [["a", "b", "é"], [-7, -1, 40], np.uint8([3, 200, 255])])
def test_labels_come_back_as_given_and_model_selection_splits_kernels(labels):
    train, y, _ = problem(45, 3, spread=1.0)
    names = np.asarray(labels)[y]
    search = GridSearchCV(KernelEnsembleSVM(), {"C": [1, 10]}, cv=3, error_score="raise")
    assert search.fit(train, names).best_score_ > 0.9
    assert_array_equal(search.predict(train), names)
    assert search.predict(train).dtype == names.dtype


@pytest.mark.parametrize("rows", [[0, 1, 2], [0, 0, 0, 1, 1, 2], [0, 1]], ids=str)
@pytest.mark.parametrize("C", [100.0, 1e9])
def test_lone_and_repeated_samples_with_a_constant_kernel(rows, C):
    train, y, _ = problem(12, 3)
    rows = np.unique(y, return_index=True)[1][rows]
    train = np.dstack([train, np.full((12, 12), 0.1)])[rows][:, rows]
    assert_array_equal(KernelEnsembleSVM(C=C).fit(train, y[rows]).predict(train), y[rows])


def test_kernels_that_say_nothing_give_finite_scores():
    model = KernelEnsembleSVM().fit(np.zeros((6, 6, 2)), [0, 1, 2] * 2)
    assert np.isfinite(model.decision_function(np.ones((2, 6, 2)))).all()
    assert_allclose(model.weights_, 0.5)


def test_the_callers_kernels_are_neither_changed_nor_kept_by_concurrent_fits():
    train, y, queries = problem(30, 3)
    copy = train.copy()
    with ThreadPoolExecutor(2) as pool:
        models = list(pool.map(lambda X: KernelEnsembleSVM().fit(X, y), [train, copy]))
    assert_array_equal(train, copy)
    copy[...] = 0
    assert_array_equal(*(model.decision_function(queries) for model in models))


def test_the_iteration_cap_gives_one_warning():
    train, y, _ = problem(40, 4)
    with pytest.warns(ConvergenceWarning, match=r"\d+ of \d+ .*max_iter") as caught:
        model = KernelEnsembleSVM(max_iter=1).fit(train, y)
    assert len(caught) == 1
    assert not model.converged_


def test_bad_input_is_named():
    train, y, queries = problem()
    lopsided, holed = train.copy(), train.copy()
    lopsided[0, 1, 2] += 5
    holed[3, 4, 1] = np.nan
    for X, message in [
        (train.transpose(2, 0, 1), "np.dstack"),
        (lopsided, "Kernel 2 .*not symmetric"),
        (holed, r"NaN at index \(3, 4, 1\)"),
        (euclidean_distances(train[..., 0]), "distances"),
    ]:
        with pytest.raises(ValueError, match=message):
            KernelEnsembleSVM().fit(X, y)
    model = KernelEnsembleSVM().fit(train, y)
    with pytest.raises(ValueError, match="2 kernels, expected 3"):
        model.predict(queries[..., :2])
    with pytest.raises(ValueError, match="39 features"):
        model.predict(queries[:, 1:])
    for name in model.get_params():
        with pytest.raises(ValueError, match=f"{name} .*nan"):
            KernelEnsembleSVM(**{name: np.nan}).fit(train, y)


def test_kernels_too_large_are_refused():
    with pytest.raises(TooLargeError, match=r"1000000 samples would need \d+"):
        matrices.require_kernel_memory(np.arange(10**6) % 2, 4, None, "samples")


def test_scikit_learn_conventions():
    check_estimator(KernelEnsembleSVM(), on_skip=None)


def test_slow_pairs_reach_the_optimum_after_shrinking():
    X, y = make_blobs(150, 4, centers=3, cluster_std=9.0, random_state=0)
    X, y = X[np.argsort(y)] / 5, np.sort(y)
    svm, effort, kernel = pairs.PairwiseSVM(y), pairs.Effort(), X @ X.T
    svm.solve(kernel, 50.0, 1e-8, 10**7, effort, None)
    assert effort.n_steps > 20 * len(y)
    svc = SVC(kernel="precomputed", C=50.0, tol=1e-8, decision_function_shape="ovo").fit(kernel, y)
    assert_allclose(svm.pair_values(kernel).T, svc.decision_function(kernel), atol=2e-3)


def test_small_classes_are_weighted_as_in_libsvm():
    y = np.repeat([0, 1], [80, 8])
    X = np.random.default_rng(0).normal(y[:, None], 1, (len(y), 2))
    kernel = X @ X.T
    model = KernelEnsembleSVM(C=1, sharing=0, normalize=False, tol=1e-8).fit(kernel, y)
    peer = SVC(kernel="precomputed", class_weight={1: 10}, tol=1e-8).fit(kernel, y)
    assert_allclose(model.decision_function(kernel), peer.decision_function(kernel), atol=2e-3)
    assert model.predict(kernel)[y == 1].mean() > 0.7
    assert model.set_params(protect_small=False).fit(kernel, y).predict(kernel)[y == 1].mean() < 0.4


@pytest.mark.parametrize("seed", range(3))
def test_the_published_weights_are_a_local_minimum_of_the_printed_objective(seed, monkeypatch):
    monkeypatch.setattr(solver, "_WEIGHT_TOL", 1e-5)
    train, y, _ = problem(seed=seed)
    model = KernelEnsembleSVM.as_published(tol=1e-9, max_solves=500).fit(train, y)
    Ks = np.array([K for K, _ in normalised(train, train)])

    def optimum(w):
        mixed = np.tensordot(w, Ks, 1)
        K = mixed @ mixed + np.tensordot(w**2, Ks, 1)
        svc = SVC(kernel="precomputed", C=10, tol=1e-9).fit(K, y)
        beta = svc.dual_coef_[0]
        return np.abs(beta).sum() - beta @ K[np.ix_(svc.support_, svc.support_)] @ beta / 2

    assert model.objective_ == pytest.approx(optimum(model.weights_), rel=1e-4)
    assert model.objective_ < optimum(np.full(3, 1 / 3))
    for corner in np.eye(3):
        assert optimum(0.97 * model.weights_ + 0.03 * corner) > (1 - 1e-4) * model.objective_


@pytest.mark.parametrize("max_solves", [1, 2, 3, 5])
def test_a_short_descent_ends_no_higher_than_it_began(max_solves):
    train, y, _ = problem()
    even, short = (
        KernelEnsembleSVM.as_published(max_solves=n).fit(train, y) for n in (1, max_solves)
    )
    assert short.n_solves_ <= max_solves
    assert short.objective_ <= 1.001 * even.objective_
