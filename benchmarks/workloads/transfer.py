"""Workloads for the kernels of k-means and transfer sparse coding."""

from collections.abc import Callable
from functools import partial

import numpy as np

from fastsets._core.arrays import unit_rows
from fastsets.sets.dsrid._kernels.small_kmeans import cluster_points
from fastsets.solvers.kmeans import kmeans
from fastsets.transfer.atoms import DICTIONARY_SOLVERS, moments
from fastsets.transfer.coding import Solver
from fastsets.transfer.compliance import Compliance
from fastsets.transfer.discrepancy import marginal
from fastsets.transfer.graph import NeighborIndex, SparseOperator, adjacency, pad_columns
from fastsets.typing import Floats
from fastsets.validation import readonly

_SCALE = {"small": 1, "large": 10}


def clustered_rows(n_rows: int, seed: int = 0) -> Floats:
    """Return unit rows in 100 dimensions; row ``i`` lies in cluster ``i % 10``."""
    centers = np.random.default_rng(0).standard_normal((10, 100)) + 1.0
    noise = np.random.default_rng([1, seed]).standard_normal((n_rows, 100))
    return readonly(
        unit_rows(centers[np.arange(n_rows) % 10] + 6.0 * noise / np.arange(1, 101) ** 0.5)
    )


def _kmeans(size: str) -> Callable[[], object]:
    return partial(kmeans, clustered_rows(800 * _SCALE[size]), 128)


def _tiny_kmeans(size: str) -> Callable[[], object]:
    rng = np.random.default_rng(0)
    problems, draws = rng.standard_normal((600 * _SCALE[size], 40, 4)), rng.random(4)
    return lambda: [cluster_points(points, 4, draws) for points in problems]


def _neighbors(size: str) -> Callable[[], object]:
    index = NeighborIndex(clustered_rows({"small": 1300, "large": 4800}[size]))
    return partial(index.search_own, 5)


def _code_pass(code_solver: str, n_rows: int, size: str) -> Callable[[], object]:
    X = clustered_rows(n_rows * _SCALE[size])
    graph, atoms = adjacency(NeighborIndex(X).search_own(5)), clustered_rows(128, seed=1)
    solver = Solver(0.1, 1e-3, code_solver, graph=graph, graph_weight=1.0)
    coupling = marginal(len(X) // 2, len(X) // 2, 1e3)
    return lambda: solver.update_codes(X, atoms, np.zeros((len(X), len(atoms))), coupling)


def _sparse_codes(n_rows: int, n_atoms: int) -> Floats:
    rng = np.random.default_rng(0)
    return rng.random((n_rows, n_atoms)) * (rng.random((n_rows, n_atoms)) < 5 / n_atoms)


def _moments(size: str) -> Callable[[], object]:
    codes, X = _sparse_codes(10_000, 128), clustered_rows(10_000)
    return lambda: [moments(codes, X) for _ in range(3 * _SCALE[size])]


def _atoms(solver: str, size: str) -> Callable[[], object]:
    n_atoms = {"small": 100, "large": 300}[size]
    problem = moments(_sparse_codes(2000, n_atoms), clustered_rows(2000))
    start = clustered_rows(n_atoms, seed=1)
    return lambda: DICTIONARY_SOLVERS[solver](start.copy(), *problem, 1e-10)


def _diffusion(size: str) -> Callable[[], object]:
    X = clustered_rows(400 * _SCALE[size])
    operator = SparseOperator(adjacency(NeighborIndex(X).search_own(5)))
    values, out = pad_columns(X[:, :20]), pad_columns(X[:, :20])
    return lambda: [operator(values, values, out) for _ in range(1000)]


def _compliance(size: str) -> Callable[[], object]:
    X = clustered_rows(400 * _SCALE[size])
    graph = adjacency(NeighborIndex(X).search_own(5))
    return lambda: Compliance(graph)(np.arange(len(X)) % 20, 20)


WORKLOADS: dict[str, Callable[[str], Callable[[], object]]] = {
    "kmeans": _kmeans,
    "tiny_kmeans": _tiny_kmeans,
    "neighbor_search": _neighbors,
    "coupled_codes": partial(_code_pass, "auto", 500),
    "feature_sign": partial(_code_pass, "feature-sign", 16),
    "code_moments": _moments,
    "cyclic_atoms": partial(_atoms, "coordinate"),
    "graph_compliance": _compliance,
    "sparse_product": _diffusion,
}
