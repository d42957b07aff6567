import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose
from scipy.sparse.csgraph import laplacian
from sklearn.exceptions import ConvergenceWarning

from fastsets._core.arrays import unit_rows
from fastsets.transfer import learn_dictionary
from fastsets.transfer.atoms import DICTIONARY_SOLVERS, moments
from fastsets.transfer.coding import Coupling, Solver
from fastsets.transfer.graph import NeighborIndex, adjacency

CODE_SOLVERS = ["auto", "feature-sign"]


def problem(seed=0, n_rows=24, n_atoms=9):
    """Rows, atoms, a graph and a coupling, with the dense Q that the last two stand for."""
    rng = np.random.default_rng(seed)
    X, atoms = (unit_rows(rng.normal(0.5, 1, (n, 6))) for n in (n_rows, n_atoms))
    graph, factor = adjacency(NeighborIndex(X).search_own(3)), rng.normal(0, 0.2, (4, 2))
    cohorts, matrix = coupling = Coupling(np.arange(n_rows) % 4, factor @ factor.T)
    return X, atoms, graph, coupling, 0.5 * laplacian(graph.toarray()) + matrix[cohorts][:, cohorts]


@pytest.mark.parametrize("code_solver", CODE_SOLVERS)
def test_repeated_passes_reach_the_minimum_that_cvxpy_finds(code_solver):
    X, atoms, graph, coupling, Q = problem()
    best = cp.Variable((len(X), len(atoms)))
    ties = cp.sum_squares(np.linalg.cholesky(Q + 1e-12 * np.eye(len(Q))).T @ best)
    cost = (cp.sum_squares(X - best @ atoms) + ties) / 2 + 0.1 * cp.sum(cp.abs(best))
    cp.Problem(cp.Minimize(cost)).solve(cp.CLARABEL)
    codes, solver = np.zeros(best.shape), Solver(0.1, 1e-6, code_solver, "coordinate", graph, 0.5)
    for _ in range(300):
        solver.update_codes(X, atoms, codes, coupling)
    assert_allclose(codes, best.value, atol=1e-4)


@given(st.integers(0, 999), st.integers(1, 40), st.sampled_from([0.01, 0.1, 5.0]))
def test_one_pass_is_the_same_with_either_solver(seed, n_atoms, alpha):
    X, atoms, graph, coupling, _ = problem(seed, n_atoms=n_atoms)
    start = np.random.default_rng(seed).normal(0, 0.1, (len(X), n_atoms))
    results = start, start.copy()
    for name, codes in zip(CODE_SOLVERS, results, strict=True):
        solver = Solver(alpha, 1e-6, name, "coordinate", graph, 0.5)
        assert solver.update_codes(X, atoms, codes, coupling)[0] == 0
    assert_allclose(*results, atol=2e-5)


@pytest.mark.parametrize("code_solver", CODE_SOLVERS)
@pytest.mark.parametrize("alpha", [1e-4, 0.1, 1e6])
def test_duplicate_opposite_and_zero_atoms_give_optimal_codes(code_solver, alpha):
    X, atoms, *_ = problem()
    atoms = np.vstack([atoms, atoms[0], -atoms[1], 0 * atoms[0]])
    codes = np.zeros((len(X), len(atoms)))
    assert Solver(alpha, 1e-6, code_solver).update_codes(X, atoms, codes, None)[0] == 0
    pull = (X - codes @ atoms) @ atoms.T
    assert np.abs(pull).max() <= alpha + 1e-7
    assert_allclose(pull[codes != 0], alpha * np.sign(codes[codes != 0]), atol=1e-7)


@pytest.mark.parametrize("solve", DICTIONARY_SOLVERS.values())
@pytest.mark.parametrize(("n_rows", "size"), [(24, 0.1), (24, 0.25), (24, 3.0), (5, 0.3)])
def test_atoms_reach_the_minimum_that_cvxpy_finds(solve, n_rows, size):
    X, atoms, *_ = problem(n_rows=n_rows)
    codes = np.random.default_rng(1).normal(0, size, (len(X), len(atoms)))
    codes[:, 2] = 0
    best, unused = cp.Variable(atoms.shape), atoms[2].copy()
    cost = cp.Minimize(cp.sum_squares(X - codes @ best))
    least = cp.Problem(cost, [cp.norm(best, axis=1) <= 1]).solve(cp.CLARABEL)
    assert solve(atoms, *moments(codes, X), 1e-5)
    assert np.sum((X - codes @ atoms) ** 2) == pytest.approx(least, abs=1e-5)
    assert np.linalg.norm(atoms, axis=1).max() <= 1 + 1e-12
    assert_allclose(atoms[2], unused)


def test_the_history_holds_the_objective_and_falls():
    X, atoms, graph, coupling, Q = problem()
    solver = Solver(0.1, 1e-5, graph=graph, graph_weight=0.5)
    atoms, codes, history, _ = solver.alternate(
        X, atoms, 8, np.random.default_rng(0), lambda _: coupling
    )
    value = np.sum((X - codes @ atoms) ** 2) / 2 + 0.1 * np.abs(codes).sum()
    assert history[-1] == pytest.approx(value + np.trace(codes.T @ Q @ codes) / 2)
    assert (np.diff(history) < 0).all()


def test_solves_that_reach_their_cap_give_one_warning():
    X, atoms, graph, *_ = problem(n_atoms=30)
    solver = Solver(1e-6, 1e-12, graph=graph, graph_weight=1e-6)
    with pytest.warns(ConvergenceWarning, match=r"\d+ of 50 .*tol") as caught:
        solver.alternate(X, atoms, 2, np.random.default_rng(0))
    assert len(caught) == 1


@pytest.mark.parametrize("init", ["kmeans", "random"])
def test_planted_atoms_are_recovered(init):
    rng = np.random.default_rng(0)
    planted = unit_rows(rng.normal(size=(20, 400)))
    X = planted[rng.integers(20, size=600)] + 0.4 * planted[rng.integers(20, size=600)]
    atoms, codes, history, _ = learn_dictionary(X, 40, alpha=0.25, n_iter=20, init=init)
    assert np.abs(planted @ atoms.T).max(axis=1).min() > 0.95
    assert history[-1] == pytest.approx(
        np.sum((X - codes @ atoms) ** 2) / 2 + np.abs(codes).sum() / 4
    )


def test_a_dictionary_too_large_for_memory_is_refused():
    with pytest.raises(MemoryError, match="1000000 atoms"):
        learn_dictionary(np.eye(3), 10**6, alpha=0.1, init="random")
