import numpy as np
import pytest

from fastsets._core.arrays import unit_rows
from fastsets.dictionary import TADL
from fastsets.dictionary._kernels.atoms import coherence_barrier
from fastsets.dictionary.manifold import Pair, inner
from fastsets.dictionary.quotient import best_subspace, penalise
from fastsets.dictionary.sparlow import SynthesisQuotient
from fastsets.solvers.discriminant import class_scatters


def pose(name, X, y):
    if name == "SparLow":
        quotient = SynthesisQuotient(X, y, 0.05, 1e-3, None)
        return penalise(quotient, *quotient.start(unit_rows(X[:12] + X[12:24]), 1.0), 1.0, 10.0)
    return TADL(n_atoms=3, whiten=name == "whitened")._pose(X, y)[0]


@pytest.mark.parametrize("name", ["whitened", "raw", "SparLow"])
@pytest.mark.parametrize("moved", [(1, 0), (0, 1), (1, 1)], ids=["atoms", "basis", "both"])
def test_gradients_match_central_differences(samples, name, moved):
    problem = pose(name, *samples)
    objective = problem.objective
    rng = np.random.default_rng(1)
    point = Pair(*(part + 0.005 * rng.normal(size=part.shape) for part in problem.start))
    direction = Pair(*(on * rng.normal(size=p.shape) for on, p in zip(moved, point, strict=True)))

    def value(step):
        return objective(Pair(*(p + step * d for p, d in zip(point, direction, strict=True))))[0]

    slope = (value(1e-7) - value(-1e-7)) / 2e-7
    assert inner(objective(point)[1](), direction) == pytest.approx(slope, rel=1e-5)
    rounded = Pair(point.atoms.astype(problem.start.atoms.dtype), point.basis)
    assert inner(objective(rounded)[1](), direction) == pytest.approx(slope, rel=1e-3)


def test_the_objective_is_the_documented_formula(samples):
    X, y = samples
    problem, whitening = TADL(n_atoms=3)._pose(X, y)
    ascent = problem.solve(5, 0)
    (atoms, basis), origin = ascent.point, problem.start.atoms
    between, within = class_scatters(whitening.whiten(whitening.samples), y)
    guard = 0.1 * np.trace(origin @ within @ origin.T)

    def quotient(W):
        return np.trace(W @ between @ W.T) / (np.trace(W @ within @ W.T) + guard)

    barrier = -np.log(1 - (atoms @ atoms.T)[np.triu_indices(12, 1)] ** 2).sum()
    unit = quotient(problem.start.basis.T @ origin) / 12
    expected = quotient(basis.T @ atoms) - unit * (barrier + 50 * np.sum((atoms - origin) ** 2))
    assert ascent.values[-1] == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("spread", [1.0, 1e-3], ids=["apart", "underflowing"])
def test_the_barrier_is_the_sum_of_logarithms(spread):
    atoms = unit_rows(1.0 + spread * np.random.default_rng(0).normal(size=(100, 20)))
    gram = atoms @ atoms.T
    expected = -np.log1p(-(gram[np.triu_indices(100, 1)] ** 2)).sum()
    assert coherence_barrier(gram, 1e-14) == pytest.approx(expected)


def test_the_starting_subspace_is_within_a_percent_of_the_optimum():
    rng = np.random.default_rng(0)
    between, root = rng.normal(size=(4, 60)), rng.normal(size=(100, 60))
    within = root.T @ root
    guard = 0.1 * np.trace(within)
    _, value = best_subspace(between, within.__matmul__, guard, 3)

    def surplus(quotient):  # Positive exactly when some subspace exceeds the quotient.
        values = np.linalg.eigvalsh(between.T @ between - quotient * within)
        return values[-3:].sum() - quotient * guard

    assert surplus(value) >= 0 > surplus(1.01 * value)
