"""Workloads for the kernels of dictionary learning."""

from collections.abc import Callable

import numpy as np

from fastsets._core.arrays import unit_rows
from fastsets.dictionary._kernels import (
    atoms as kernels,
    dpl as pairs,
    scoring as gallery,
    supports,
)
from fastsets.dictionary._kernels.tridiagonal import solve_root
from fastsets.typing import Floats

_SCALE = {"small": 1, "large": 10}


def _atoms(n_atoms: int, width: int, seed: int = 0) -> Floats:
    return unit_rows(np.random.default_rng(seed).standard_normal((n_atoms, width)))


def _repeated(call: Callable[[], object], times: int) -> Callable[[], object]:
    return lambda: [call() for _ in range(times)]


def _barrier(size: str) -> Callable[[], object]:
    atoms = _atoms({"small": 300, "large": 1000}[size], 500)
    gram = (atoms @ atoms.T).astype(np.float32)
    return _repeated(lambda: kernels.coherence_barrier(gram.copy(), 1e-5), 50)


def _penalties(size: str) -> Callable[[], object]:
    gradient, shift = (_atoms(100 * _SCALE[size], 500, seed) for seed in (0, 1))
    repulsion = shift.astype(np.float32)
    return _repeated(
        lambda: kernels.subtract_penalties(gradient, 1.0, repulsion, 1.0, shift, shift), 250
    )


def _tridiagonal(size: str) -> Callable[[], object]:
    columns = _atoms(150 * _SCALE[size], 300)
    diagonal, beside, out = np.full(len(columns), 3.0), np.ones(len(columns) - 1), columns.copy()
    return _repeated(lambda: solve_root(diagonal, beside, 0.1, columns, out), 300)


def _tangent(size: str) -> Callable[[], object]:
    atoms, vectors = (_atoms(100 * _SCALE[size], 500, seed) for seed in (0, 1))
    return _repeated(lambda: kernels.remove_radial_parts(atoms, vectors), 300)


def _retraction(size: str) -> Callable[[], object]:
    atoms, direction, out = (_atoms(100 * _SCALE[size], 500, seed) for seed in (0, 1, 2))
    return _repeated(lambda: kernels.step_on_spheres(atoms, direction, 0.1, out), 200)


def _bounded_atoms(size: str) -> Callable[[], object]:
    n_atoms = {"small": 30, "large": 75}[size]
    codes, start = _atoms(2 * n_atoms, n_atoms), _atoms(n_atoms, 2 * n_atoms, 1)
    energies, axes = np.linalg.eigh(codes.T @ codes)
    targets = 3 * (codes @ axes).T @ np.eye(2 * n_atoms)
    return _repeated(
        lambda: pairs.fit_bounded_atoms(energies, axes, targets, start.copy(), 1e-8), 20
    )


def _pair_round(size: str) -> Callable[[], object]:
    n_atoms = {"small": 30, "large": 90}[size]
    start, lengths = _atoms(n_atoms, 2 * n_atoms), 1.0 / np.arange(1, 2 * n_atoms + 1)
    hat, codes = 0.9 * np.eye(len(lengths)), start.T.copy()
    return _repeated(
        lambda: pairs.renew_pair(lengths, hat, 0.05, 1e-5, codes, start.T.copy(), start.copy()), 50
    )


def _support_solves(size: str) -> Callable[[], object]:
    atoms, vectors = _atoms(300, 200), _atoms(300 * _SCALE[size], 300, 1)
    gram, codes = atoms @ atoms.T, np.where(vectors > 0.06, vectors, 0.0)
    return lambda: supports.solve_on_supports(gram, codes, vectors.copy())


def _turn(size: str) -> Callable[[], object]:
    atoms, direction, gradient = (_atoms(100 * _SCALE[size], 500, seed) for seed in (0, 1, 2))
    return _repeated(lambda: kernels.turn_direction(atoms, direction, 0.5, gradient), 200)


def _shift(size: str) -> Callable[[], object]:
    atoms, origin = (_atoms(100 * _SCALE[size], 500, seed).astype(np.float32) for seed in (0, 1))
    return _repeated(lambda: kernels.squared_shift(atoms, origin), 1000)


def _directions(size: str) -> Callable[[], object]:
    points = _atoms(500 * _SCALE[size], 40)
    return _repeated(lambda: gallery.directions_from_above(points, points[0], 0.1), 250)


def _block_shares(size: str) -> Callable[[], object]:
    responses, starts = _atoms(100 * _SCALE[size], 400), np.arange(0, 400, 10)
    scores = np.zeros((len(responses), len(starts)))
    return _repeated(lambda: gallery.add_block_shares(responses, starts, 1.0, scores), 100)


def _unit_rounding(size: str) -> Callable[[], object]:
    X = _atoms(100 * _SCALE[size], 500)
    rounded, scales = X.astype(np.float32), np.empty(len(X))
    return _repeated(lambda: gallery.round_unit_rows(X, rounded, scales), 500)


def _maxima(size: str) -> Callable[[], object]:
    products = _atoms(1000 * _SCALE[size], 64)
    bounds = np.arange(0, len(products) + 1, 50)
    out = np.empty((64, len(bounds) - 1))
    return _repeated(lambda: gallery.best_per_class_transposed(products, bounds, out), 500)


WORKLOADS: dict[str, Callable[[str], Callable[[], object]]] = {
    "coherence_barrier_rows": _barrier,
    "subtract_penalties": _penalties,
    "solve_root": _tridiagonal,
    "remove_radial_parts": _tangent,
    "step_on_spheres": _retraction,
    "fit_bounded_atoms": _bounded_atoms,
    "renew_pair": _pair_round,
    "solve_on_supports": _support_solves,
    "turn_direction": _turn,
    "squared_shift": _shift,
    "directions_from_above": _directions,
    "add_block_shares": _block_shares,
    "round_unit_rows": _unit_rounding,
    "class_maxima": _maxima,
}
