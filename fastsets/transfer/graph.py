"""The nearest-neighbour graph, built in tiles so that memory stays linear."""

import numpy as np
from scipy.sparse import csr_array

from fastsets.kernels.diffusion import LANES, add_sparse_product
from fastsets.kernels.neighbors import keep_nearest
from fastsets.kernels.runtime import chunks
from fastsets.solvers.arrays import squared_lengths
from fastsets.typing import Array, Floats, Ints

_TILE = 512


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

    def search(self, X: Floats | None, n_neighbors: int) -> Ints:
        """Return the nearest rows of each of ``X``, nearest first; for None, of each own row."""
        own = X is None
        if X is None:
            queries = self.keys.copy()
            queries[:, -2:] = self.keys[:, :-3:-1]
        else:
            queries = self._extend(X, -1)
        shape = len(queries), min(n_neighbors, len(self.keys) - own)
        closeness = np.full(shape, -np.inf, np.float32)
        indices = np.zeros(shape, np.int64)
        bars = np.full(len(queries), -np.inf, np.float32)
        width = _TILE if own else _TILE**2 // min(len(queries), _TILE)
        for rows in chunks(len(queries), _TILE):
            for columns in chunks(len(self.keys), width):
                if own and columns.start < rows.start:
                    continue
                tile = queries[rows] @ self.keys[columns].T
                if own and rows == columns:
                    np.fill_diagonal(tile, -np.inf)
                mirrored = own and rows != columns
                keep_nearest(tile, rows.start, columns.start, mirrored, closeness, indices, bars)
        return indices


def directed_edges(neighbors: Ints, n_columns: int) -> csr_array:
    """Return the 0/1 matrix whose row ``i`` is one in the columns ``neighbors[i]``."""
    n_rows, n_neighbors = neighbors.shape
    starts = np.arange(n_rows + 1) * n_neighbors
    return csr_array((np.ones(neighbors.size), neighbors.flatten(), starts), (n_rows, n_columns))


def adjacency(neighbors: Ints) -> csr_array:
    """Return the 0/1 matrix that joins two rows if either is among the other's ``neighbors``."""
    edges = directed_edges(neighbors, len(neighbors))
    return edges.maximum(edges.T)


def padded(values: Floats) -> Floats:
    """Return a copy with the zero columns that :class:`SparseOperator` needs."""
    result = np.zeros((len(values), -(-values.shape[1] // LANES) * LANES))
    result[:, : values.shape[1]] = values
    return result


class SparseOperator:
    """A square sparse matrix, made ready for many products with a few :func:`padded` columns."""

    def __init__(self, matrix: csr_array) -> None:
        self.parts = matrix.indptr.astype(np.int64), matrix.indices.astype(np.int64), matrix.data

    def __call__(self, values: Floats, constant: Floats) -> Floats:
        """Return ``constant + matrix @ values``."""
        out = np.empty(values.shape)
        add_sparse_product(*self.parts, values, constant, out)
        return out
