import numpy as np
import pytest
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose
from scipy.sparse.csgraph import laplacian

from fastsets.transfer.compliance import Compliance
from fastsets.transfer.discrepancy import JointDiscrepancy
from fastsets.transfer.graph import NeighborIndex, adjacency

SOURCE = np.repeat([0, 1, 2], [10, 20, 30])


def dense_terms(guesses):
    """M0, the sum of Mc, and Mb, straight from their definitions."""

    def distance(first, second):
        difference = first / first.sum() - second / second.sum()
        return np.outer(difference, difference)

    labels = np.r_[SOURCE, guesses]
    source = np.arange(len(labels)) < len(SOURCE)
    return (
        distance(source, ~source),
        sum(distance(source & (labels == c), ~source & (labels == c)) for c in set(guesses)),
        sum(distance(source & (labels == c), source & (labels != c)) for c in range(3)),
    )


@given(
    seed=st.integers(0, 999),
    n_guessed=st.integers(1, 3),
    separation=st.sampled_from([0.0, 2.0, 20.0]),
    graph_weight=st.sampled_from([0.0, 0.1, 1.0]),
    weight=st.sampled_from([1e2, 1e5]),
)
def test_the_cap_is_where_the_objective_loses_its_bound(
    seed, n_guessed, separation, graph_weight, weight
):
    rng = np.random.default_rng(seed)
    guesses = rng.integers(n_guessed, size=40)
    X = rng.normal(size=(100, 3)) + separation * np.eye(3)[np.r_[SOURCE, guesses]]
    graph = graph_weight * adjacency(NeighborIndex(X).search_own(4))
    discrepancy = JointDiscrepancy(SOURCE, weight, 1e9, Compliance(graph))
    discrepancy(rng.integers(3, size=40))  # What it remembers must not matter.
    (cohorts, matrix), beta = discrepancy(guesses)
    marginal, conditional, between = (weight * term for term in dense_terms(guesses))
    assert_allclose(matrix[cohorts][:, cohorts], marginal + conditional - beta * between, atol=1e-9)
    added = laplacian(graph.toarray()) + 1e-6 * np.eye(100) + marginal + conditional
    least = [np.linalg.eigvalsh(added - share * beta / 0.9 * between)[0] for share in (0.98, 1.02)]
    assert least[0] > 0 > least[1]


def test_a_beta_below_the_cap_is_kept():
    graph = adjacency(NeighborIndex(np.random.default_rng(0).random((70, 3))).search_own(4))
    assert JointDiscrepancy(SOURCE, 10.0, 1e-3, Compliance(graph))(np.arange(10) % 3)[1] == 1e-3


def test_the_rescaled_matrix_has_the_norm_of_the_marginal_one():
    guesses = np.arange(25) % 3
    (cohorts, matrix), beta = JointDiscrepancy(SOURCE, 7.0, 0.1, None)(guesses)
    marginal, conditional, between = dense_terms(guesses)
    full = marginal + conditional - 0.1 * between
    assert beta == pytest.approx(0.1)
    assert_allclose(
        matrix[cohorts][:, cohorts], 7 * full * np.linalg.norm(marginal) / np.linalg.norm(full)
    )
