"""AHISD, CHISD, SANP and RNP against closed forms, CVXPY and the RNP authors' program."""

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from fastsets.datasets import load_dataset
from fastsets.sets import AHISD, CHISD, RNP, SANP

SEEDS, SIZES = st.integers(0, 2**16), st.integers(1, 9)
# Images in each set, features and the gap between the means.
SHAPES = [(6, 9, 30, 1.0), (1, 7, 20, 1.0), (1, 1, 5, 1.0), (30, 40, 6, 2.5), (30, 25, 5, 0.0)]


def draw(p, q, width, gap=1.0, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(3, 1, (p, width)), rng.normal(3 + gap, 1, (q, width))


def distance(model, X, Y):
    return model.fit([Y + 1, Y], [0, 1]).distances([X[::-1] + 1, X])[1, 1]


def hull_axes(X, energy):
    _, values, axes = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)
    if len(X) == 1:
        return axes[:0]
    rank = np.searchsorted(np.cumsum(values**2), (energy - 1e-12) * values @ values) + 1
    return axes[: min(rank, (X.shape[1] - 1) // 2)]


@given(SEEDS, SIZES, SIZES, st.integers(1, 25), st.sampled_from([0.6, 0.98, 1.0]))
def test_ahisd_is_the_least_squares_residual(seed, p, q, width, energy):
    X, Y = draw(p, q, width, seed=seed)
    axes, gap = np.vstack([hull_axes(X, energy), hull_axes(Y, energy)]).T, X.mean(0) - Y.mean(0)
    expected = np.linalg.norm(gap - axes @ np.linalg.lstsq(axes, gap)[0])
    assert distance(AHISD(energy=energy, drop_constant=False), X, Y) == pytest.approx(
        expected, abs=1e-5
    )


def test_ahisd_of_hulls_that_share_directions():
    X = np.pad(draw(5, 1, 10)[0], ((0, 0), (0, 1)))
    model = AHISD(energy=1.0)
    assert distance(model, X, X) == pytest.approx(0, abs=1e-6)
    assert distance(model, X, X[:3] + 2 * np.eye(11)[-1]) == pytest.approx(2, abs=1e-6)


@pytest.mark.parametrize("shape", SHAPES, ids=str)
@pytest.mark.parametrize("cap", [1.0, 0.3, 0.01])
def test_chisd_agrees_with_cvxpy(shape, cap):
    X, Y = draw(*shape)
    a, b = (cp.Variable(len(Z), nonneg=True) for Z in (X, Y))
    rules = [rule for z in (a, b) for rule in (cp.sum(z) == 1, z <= max(cap, 1 / z.size))]
    expected = cp.Problem(cp.Minimize(cp.norm(a @ X - b @ Y)), rules).solve(cp.CLARABEL)
    assert distance(CHISD.as_published(max_weight=cap), X, Y) == pytest.approx(expected, abs=1e-5)


@given(SEEDS, SIZES, SIZES)
def test_chisd_lies_between_ahisd_and_the_closest_images(seed, p, q):
    X, Y = draw(p, q, 20, seed=seed)
    convex = distance(CHISD(), X, Y)
    assert distance(AHISD(energy=1.0), X, Y) - 1e-6 <= convex <= cdist(X, Y).min() + 1e-6
    assert distance(CHISD(), np.vstack([Y, Y]), X) == pytest.approx(convex)


@pytest.mark.parametrize("model", [AHISD(), CHISD()], ids=str)
def test_hull_distances_survive_a_far_origin(model):
    X, Y = draw(6, 8, 30)
    assert distance(model, X + 1e7, Y + 1e7) == pytest.approx(distance(model, X, Y), rel=1e-6)


def test_chisd_standardizes_long_vectors_unless_told_not_to():
    X, _ = draw(4, 1, 100)
    assert distance(CHISD(), 2 * X + 5, X) == pytest.approx(0, abs=1e-6)
    assert distance(CHISD(standardize=False), 2 * X + 5, X) > 1


@pytest.mark.parametrize("shape", SHAPES, ids=str)
@pytest.mark.parametrize(("fidelity", "sparsity"), [(0.01, 0.1), (0.5, 0.002)])
def test_sanp_agrees_with_cvxpy(shape, fidelity, sparsity):
    points, energy, penalty, dimensions = [], 0, 0, 0
    for X in draw(*shape):
        mean, axes, weights = X.mean(axis=0), hull_axes(X, 0.85), cp.Variable(len(X))
        points.append(mean + cp.Variable(len(axes)) @ axes if len(axes) else mean)
        energy += fidelity * cp.sum_squares(points[-1] - weights @ X)
        penalty += sparsity * np.abs(2 * fidelity * X @ mean).max() * cp.norm1(weights)
        dimensions += len(axes)
    energy += cp.sum_squares(points[0] - points[1])
    cp.Problem(cp.Minimize(energy + penalty)).solve(cp.CLARABEL)
    found = distance(
        SANP.as_published(limit_rank=True, fidelity=fidelity, sparsity=sparsity), *draw(*shape)
    )
    assert found == pytest.approx(max(dimensions, 1) * energy.value, rel=1e-4, abs=1e-5)


def test_rnp_converges_to_the_joint_ridge_solution():
    X, Y = (Z / np.linalg.norm(Z, axis=1, keepdims=True) for Z in draw(5, 7, 30))
    both = np.vstack([X, -Y]).T
    sums = np.repeat(np.eye(2), [5, 7], axis=1)
    ridge = np.diag(np.repeat([0.01, 0.1], [5, 7]))
    z = np.linalg.solve(both.T @ both + sums.T @ sums + ridge, np.ones(12))
    expected = np.sum((both @ z) ** 2) * (np.linalg.norm(X, "nuc") + np.linalg.norm(Y, "nuc"))
    assert distance(RNP(alpha_query=0.01, n_sweeps=300), X, Y) == pytest.approx(expected)


@pytest.mark.parametrize(
    "shape", [*SHAPES, (3, 40, 8, 1.0), (6, 7, 5, 1.0), (90, 100, 120, 1.0)], ids=str
)
@pytest.mark.parametrize("alpha", [1e-4, 0.1], ids=["ends early", "all sweeps"])
def test_rnp_alternates_ridge_solves(shape, alpha):
    X, Y = (Z / np.linalg.norm(Z, axis=1, keepdims=True) for Z in draw(*shape))
    a = np.full(len(X), 1 / len(X))
    for _ in range(4):
        b = np.linalg.solve(Y @ Y.T + 1 + alpha * np.eye(len(Y)), Y @ (a @ X) + 1)
        a = np.linalg.solve(X @ X.T + 1 + 1e-3 * np.eye(len(X)), X @ (b @ Y) + 1)
        residual = np.sum((a @ X - b @ Y) ** 2)
        if (
            residual + (1 - a.sum()) ** 2 + (1 - b.sum()) ** 2 + 1e-3 * a @ a + alpha * b @ b
            <= 1e-3
        ):
            break
    expected = residual * (np.linalg.norm(X, "nuc") + np.linalg.norm(Y, "nuc"))
    assert distance(RNP.as_published(alpha_train=alpha), *draw(*shape)) == pytest.approx(
        expected, rel=1e-5
    )


def test_rnp_reproduces_the_authors_distances(data_dir, unfetched):
    data = load_dataset("eth80-20", data_dir)
    expected = np.load(unfetched("sets/eth80_20_rnp_distances.npz"))["distances_test_by_train"]
    model = RNP().fit(data.X[data.is_train], data.y[data.is_train])
    assert_allclose(model.distances(data.X[~data.is_train]), expected, rtol=1e-7)


@pytest.mark.parametrize("kind", [AHISD, CHISD, SANP, RNP])
def test_a_pair_is_the_same_in_any_tile_and_thread(kind):
    rng = np.random.default_rng(0)
    sets = [rng.normal(rng.normal(size=60), size=(n, 60)) for n in rng.integers(1, 50, 45)]
    y = np.arange(45) % 2
    whole = kind().fit(sets, y).distances(sets)
    assert_array_equal(kind(n_jobs=2).fit(sets, y).distances(sets), whole)
    assert_allclose(kind().fit(sets[-4:], y[-4:]).distances(sets[:3]), whole[:3, -4:], rtol=1e-6)
