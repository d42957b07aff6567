import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning

from fastsets._core.arrays import unit_rows
from fastsets._core.linalg.gram import gram_matrix
from fastsets.datasets import load_dataset
from fastsets.errors import TooLargeError
from fastsets.solvers.lasso.solver import bounded_lasso_gram, lasso_gram
from fastsets.sparse import sparse_encode


def violation(X, atoms, codes, alpha):
    """The worst breach of the optimality conditions, as a share of alpha."""
    products = (X - codes @ atoms) @ atoms.T
    breach = np.where(codes, np.abs(products - alpha * np.sign(codes)), np.abs(products) - alpha)
    return np.max(breach / alpha)


def problem(n_samples, n_atoms, n_features, seed=0, offset=0.0):
    rows = np.random.default_rng(seed).normal(offset, 1, (n_samples + n_atoms, n_features))
    return np.split(unit_rows(rows), [n_samples])


def with_awkward_atoms(atoms):
    nudged = atoms[:3] + 1e-9 * np.roll(atoms[:3], 1, axis=1)
    return np.vstack([atoms, atoms[:3], -atoms[:3], 0 * atoms[:2], nudged, atoms[:2].mean(axis=0)])


@given(
    n_atoms=st.sampled_from([1, 2, 5, 19, 20, 21, 33, 70, 200, 530]),
    n_features=st.sampled_from([1, 3, 17, 60]),
    alpha=st.sampled_from([1e-7, 1e-4, 0.02, 0.3, 1e9]),
    offset=st.sampled_from([0, 5]),
    seed=st.integers(0, 1000),
)
def test_codes_are_optimal_with_duplicate_opposite_and_zero_atoms(
    n_atoms, n_features, alpha, offset, seed
):
    X, atoms = problem(6, n_atoms, n_features, seed, offset)
    atoms = with_awkward_atoms(atoms)
    X = np.vstack([X, atoms[0], 0 * X[0]])
    assert violation(X, atoms, sparse_encode(X, atoms, alpha=alpha), alpha) < 1e-5


@given(seed=st.integers(0, 1000), alpha=st.sampled_from([0.01, 0.5, 1.0, 2.0]))
def test_exact_ties_do_not_cycle(seed, alpha):
    rng = np.random.default_rng(seed)
    X, atoms = rng.integers(-2, 3, (20, 6)), rng.integers(-1, 2, (60, 6))
    assert violation(X, atoms, sparse_encode(X, atoms, alpha=alpha), alpha) < 1e-5


@pytest.mark.parametrize("scale", [1e-60, 1e60])
def test_codes_do_not_depend_on_the_unit(scale):
    X, atoms = problem(5, 40, 30)
    scaled = sparse_encode(scale * X, scale * atoms, alpha=0.05 * scale**2)
    assert_allclose(scaled, sparse_encode(X, atoms, alpha=0.05), atol=1e-10)


def test_atoms_of_very_different_lengths():
    X, atoms = problem(10, 60, 30)
    atoms = atoms * np.geomspace(1e-3, 1e3, 60)[:, None]
    assert violation(X, atoms, sparse_encode(X, atoms, alpha=1e-3), 1e-3) < 1e-5


def test_a_penalty_below_rounding_gives_basis_pursuit():
    X, atoms = problem(3, 40, 12)
    for x, code in zip(X, sparse_encode(X, atoms, alpha=1e-300), strict=True):
        assert_allclose(code @ atoms, x, atol=1e-9)


def test_both_forms_agree_with_cvxpy():
    (x,), atoms = problem(1, 50, 20)
    c = cp.Variable(50)
    objective = cp.sum_squares(x - c @ atoms) / 2 + 0.03 * cp.norm1(c)
    cp.Problem(cp.Minimize(objective)).solve("CLARABEL", tol_gap_abs=1e-12, tol_gap_rel=1e-12)
    assert_allclose(sparse_encode([x], atoms, alpha=0.03)[0], c.value, atol=1e-5)
    for bound in [0.0, 0.2]:
        cp.Problem(cp.Minimize(cp.norm1(c)), [cp.norm2(x - c @ atoms) <= bound]).solve("CLARABEL")
        assert_allclose(sparse_encode([x], atoms, max_residual=bound)[0], c.value, atol=1e-4)


@given(seed=st.integers(0, 1000), bound=st.floats(0.01, 0.99), offset=st.sampled_from([0, 5]))
def test_a_bounded_code_is_the_lasso_whose_residual_meets_the_bound(seed, bound, offset):
    X, atoms = problem(5, 40, 15, seed, offset)
    atoms = with_awkward_atoms(atoms)
    codes = sparse_encode(X, atoms, max_residual=bound)
    residuals = X - codes @ atoms
    assert_allclose(np.linalg.norm(residuals, axis=1), bound, rtol=1e-6)
    assert violation(X, atoms, codes, np.abs(residuals @ atoms.T).max(axis=1)[:, None]) < 1e-5


def test_bounds_that_are_too_loose_or_too_tight():
    X, atoms = problem(4, 8, 30)
    assert not sparse_encode(X, atoms, max_residual=1.01).any()
    assert not sparse_encode(X, 0 * atoms, max_residual=0.1).any()
    assert_allclose(
        sparse_encode(X, atoms, max_residual=0.01), X @ np.linalg.pinv(atoms), atol=1e-6
    )


def test_few_samples_on_many_atoms_get_the_same_codes_without_the_gram_matrix():
    X, atoms = problem(2, 1000, 40, offset=1)
    gram, products = atoms @ atoms.T, X @ atoms.T
    expected = lasso_gram(gram, products, 1e-3).codes
    assert_allclose(sparse_encode(X, atoms, alpha=1e-3), expected, atol=1e-8)
    expected = bounded_lasso_gram(gram, products, np.ones(2), 0.05).codes
    assert_allclose(sparse_encode(X, atoms, max_residual=0.05, n_jobs=2), expected, atol=1e-7)


@pytest.mark.parametrize("goal", [{"alpha": 0.01}, {"alpha": 5.0}, {"max_residual": 0.3}])
def test_a_sample_is_fitted_alone_as_in_a_batch_despite_repeated_and_zero_atoms(goal):
    X, atoms = problem(4, 100, 120, offset=1)
    atoms = np.vstack([atoms, -atoms[:50], atoms[:50], np.zeros((5, 120))])
    alone = np.vstack([sparse_encode(x[None], atoms, **goal) for x in X])
    together = sparse_encode(X, atoms, **goal)
    assert_allclose(alone @ atoms, together @ atoms, atol=1e-6)
    assert_allclose(np.abs(alone).sum(axis=1), np.abs(together).sum(axis=1), rtol=1e-6)


def test_a_dictionary_whose_gram_matrix_would_not_fit():
    X, atoms = problem(2, 200_000, 8)
    assert violation(X, atoms, sparse_encode(X, atoms, alpha=0.01), 0.01) < 1e-5


def test_any_start_leads_to_the_solution_and_the_solution_needs_no_step():
    X, atoms = problem(8, 50, 20)
    gram, products = atoms @ atoms.T, X @ atoms.T
    cold = lasso_gram(gram, products, 0.02)
    noise = np.random.default_rng(1).normal(size=products.shape)
    assert_allclose(lasso_gram(gram, products, 0.02, start=noise).codes, cold.codes, atol=1e-8)
    assert cold.n_iter.all()
    assert not lasso_gram(gram, products, 0.02, start=cold.codes).n_iter.any()


def test_threads_and_batches_do_not_change_a_code():
    X, atoms = problem(300, 300, 40)
    assert_allclose(gram_matrix(atoms, n_jobs=2), atoms @ atoms.T, atol=1e-14)
    codes = sparse_encode(X, atoms, alpha=0.05)
    assert_array_equal(sparse_encode(X, atoms, alpha=0.05, n_jobs=2), codes)
    assert_allclose(sparse_encode(X[-1:], atoms, alpha=0.05), codes[-1:], atol=1e-12)


def test_long_solves_are_resumed_where_they_stopped():
    X, atoms = problem(8, 520, 450)
    assert violation(X, atoms, sparse_encode(X, atoms, alpha=1e-4), 1e-4) < 1e-5


def test_the_cap_gives_one_warning_with_the_count():
    X, atoms = problem(7, 30, 20)
    with pytest.warns(ConvergenceWarning, match="7 of 7 .*max_iter") as caught:
        codes = sparse_encode(X, atoms, alpha=0.01, max_iter=2)
    assert len(caught) == 1
    assert (np.count_nonzero(codes, axis=1) == 2).all()


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        ([[1, 2]], {}, "exactly one"),
        ([[1, 2]], {"alpha": 1, "max_residual": 1}, "exactly one"),
        ([[1, 2]], {"alpha": 0}, "alpha must be"),
        ([[1, 2, 3]], {"alpha": 1}, "3 features.*have 2"),
        ([[1, np.nan]], {"alpha": 1}, "NaN"),
    ],
)
def test_mistakes_are_named(X, options, message):
    with pytest.raises(ValueError, match=message):
        sparse_encode(X, np.eye(2), **options)


def test_codes_too_large_for_memory_are_refused():
    with pytest.raises(TooLargeError, match="1000000 samples"):
        sparse_encode(np.ones((10**6, 1)), np.ones((10**6, 1)), alpha=1)


def test_faces_are_coded_optimally(data_dir):
    faces = unit_rows(load_dataset("yaleb", data_dir).X.reshape(-1, 1024).astype(float))
    X, atoms = faces[1::60], faces[::2]
    assert violation(X, atoms, sparse_encode(X, atoms, alpha=1e-3), 1e-3) < 1e-5
