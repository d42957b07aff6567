import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import random_array
from sklearn.neighbors import NearestNeighbors, kneighbors_graph

from fastsets.transfer.graph import NeighborIndex, SparseOperator, adjacency, pad_columns


@pytest.mark.parametrize(("n_rows", "shift"), [(7, 0), (513, 0), (1300, 1e6)])
def test_neighbours_are_as_near_as_scikit_learns(n_rows, shift):
    X, queries = np.random.default_rng(0).normal(size=(2, n_rows, 12))
    index, peer = NeighborIndex(X + shift), NearestNeighbors().fit(X)
    for rows, found, expected in [
        (X, index.search_own(5), peer.kneighbors()[0]),
        (queries, index.search(queries + shift, 5), peer.kneighbors(queries)[0]),
    ]:
        assert_allclose(np.linalg.norm(X[found] - rows[:, None], axis=2), expected, rtol=1e-5)


@pytest.mark.parametrize(("n_rows", "n_queries"), [(3, 700), (1100, 600), (600, 2)])
def test_one_search_serves_both_sides(n_rows, n_queries):
    rng = np.random.default_rng(0)
    X, queries = rng.normal(size=(n_rows, 12)), rng.normal(size=(n_queries, 12))
    distances = np.linalg.norm(queries[:, None] - X, axis=2)
    found = NeighborIndex(X).search_both_ways(queries, 5)
    for table, nearest in zip((distances, distances.T), found, strict=True):
        assert_allclose(np.take_along_axis(table, nearest, 1), np.sort(table)[:, :5], rtol=1e-5)


def test_the_graph_joins_rows_that_either_one_chose():
    X = np.random.default_rng(0).normal(size=(60, 3))
    chosen = kneighbors_graph(X, 5).toarray()
    graph = adjacency(NeighborIndex(X).search_own(5))
    assert_array_equal(graph.toarray(), np.maximum(chosen, chosen.T))


@pytest.mark.parametrize("n_rows", [1, 2, 4])
def test_few_equal_rows_are_all_joined_but_not_to_themselves(n_rows):
    graph = adjacency(NeighborIndex(np.ones((n_rows, 2))).search_own(5))
    assert_array_equal(graph.toarray(), 1 - np.eye(n_rows))


@pytest.mark.parametrize("width", [1, 8, 10, 20, 30, 70])
def test_the_sparse_product_is_scipys(width):
    matrix = random_array((50, 50), density=0.05, format="csr", random_state=0)
    values, constant = np.random.default_rng(0).normal(size=(2, 50, width))
    result = SparseOperator(matrix)(
        pad_columns(values), pad_columns(constant), pad_columns(0 * values)
    )
    assert_allclose(result[:, :width], constant + matrix @ values)
