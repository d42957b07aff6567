"""The nearest-neighbour graph, built in tiles so that memory stays linear."""

from itertools import combinations_with_replacement

import numpy as np
from scipy.sparse import csr_array

from fastsets._core.alignment import aligned_zeros
from fastsets._core.arrays import squared_lengths
from fastsets._core.threads import chunks
from fastsets.transfer._kernels.diffusion import COLUMN_PADDING, add_sparse_product
from fastsets.transfer._kernels.shortlists import Shortlists, keep_nearest
from fastsets.typing import Array, Floats, Ints

_TILE = 512


def _shortlists(n_rows: int, n_neighbors: int) -> Shortlists:
    closeness = np.full((n_rows, n_neighbors), -np.inf, np.float32)
    return closeness, np.zeros(closeness.shape, np.int64), np.full(n_rows, -np.inf, np.float32)


class NeighborIndex:
    """Exhaustive Euclidean search among the rows of ``X``, in single precision.

    Two extra columns make one product give ``-|x - y|^2 / 2`` with no further pass over it.
    """

    def __init__(self, X: Floats) -> None:
        self.origin = X.mean(axis=0)
        self.keys = self._extend(X, -2)

    def _extend(self, X: Floats, length_column: int) -> Array:
        centred = X - self.origin
        extended = np.ones((len(X), X.shape[1] + 2), np.float32)
        extended[:, :-2] = centred
        extended[:, length_column] = -0.5 * squared_lengths(centred)
        return extended

    def _compare(self, X: Floats, of_queries: Shortlists, of_keys: Shortlists | None) -> None:
        queries = self._extend(X, -1)
        lists = of_keys is not None, of_queries, of_keys or of_queries
        for rows in chunks(len(X), _TILE):
            for columns in chunks(len(self.keys), _TILE**2 // min(len(X), _TILE)):
                tile = queries[rows] @ self.keys[columns].T
                keep_nearest(tile, rows.start, columns.start, *lists)

    def search(self, X: Floats, n_neighbors: int) -> Ints:
        """Return the nearest rows of each of ``X``, nearest first."""
        lists = _shortlists(len(X), min(n_neighbors, len(self.keys)))
        self._compare(X, lists, None)
        return lists[1]

    def search_both_ways(self, X: Floats, n_neighbors: int) -> tuple[Ints, Ints]:
        """Return :meth:`search` and, from the same products, each own row's nearest in ``X``."""
        of_queries = _shortlists(len(X), min(n_neighbors, len(self.keys)))
        of_keys = _shortlists(len(self.keys), min(n_neighbors, len(X)))
        self._compare(X, of_queries, of_keys)
        return of_queries[1], of_keys[1]

    def search_own(self, n_neighbors: int) -> Ints:
        """Return the nearest other rows of each own row, measuring each pair once."""
        queries = self.keys.copy()
        queries[:, -2:] = self.keys[:, :-3:-1]
        lists = _shortlists(len(queries), min(n_neighbors, len(queries) - 1))
        for rows, columns in combinations_with_replacement(chunks(len(queries), _TILE), 2):
            tile = queries[rows] @ self.keys[columns].T
            if rows == columns:
                np.fill_diagonal(tile, -np.inf)
            keep_nearest(tile, rows.start, columns.start, rows != columns, lists, lists)
        return lists[1]


def directed_edges(neighbors: Ints, n_columns: int, weights: Floats | float = 1.0) -> csr_array:
    """Return the matrix whose row ``i`` holds ``weights`` in the columns ``neighbors[i]``."""
    n_rows, n_neighbors = neighbors.shape
    starts = np.arange(n_rows + 1) * n_neighbors
    values = np.full(neighbors.shape, weights).ravel()
    return csr_array((values, neighbors.flatten(), starts), (n_rows, n_columns))


def adjacency(neighbors: Ints) -> csr_array:
    """Return the 0/1 matrix that joins two rows if either is among the other's ``neighbors``."""
    edges = directed_edges(neighbors, len(neighbors))
    return edges.maximum(edges.T)


def pad_columns(values: Floats) -> Floats:
    """Return a copy with the zero columns that :class:`SparseOperator` needs."""
    result = aligned_zeros((len(values), -(-values.shape[1] // COLUMN_PADDING) * COLUMN_PADDING))
    result[:, : values.shape[1]] = values
    return result


class SparseOperator:
    """A square sparse matrix, made ready for many products with :func:`pad_columns` output."""

    def __init__(self, matrix: csr_array) -> None:
        self.parts = matrix.indptr.astype(np.int64), matrix.indices.astype(np.int64), matrix.data

    def __call__(self, values: Floats, constant: Floats, out: Floats) -> Floats:
        """Write ``constant + matrix @ values`` to ``out``, which is not ``values``; return it."""
        add_sparse_product(self.parts, values, constant, out)
        return out
