"""Sparse coding, and classification of single images by sparse representation."""

from fastsets.sparse.encoding import sparse_encode
from fastsets.sparse.nearest import NearestNeighbor, NearestSubspace
from fastsets.sparse.src import SRC
from fastsets.sparse.volterra_src import VolterraSRC

__all__ = ["SRC", "NearestNeighbor", "NearestSubspace", "VolterraSRC", "sparse_encode"]
