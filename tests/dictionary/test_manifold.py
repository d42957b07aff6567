import numpy as np
import pytest
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose

from fastsets._core.arrays import unit_rows
from fastsets.dictionary.manifold import Pair, maximize


@given(st.integers(0, 1000), st.sampled_from([1e-6, 1.0, 1e6]), st.sampled_from([0.2, 1.0, 3.0]))
def test_ascent_stays_on_the_manifold_and_finds_a_known_optimum(seed, scale, pace):
    """Atoms should align with their targets, and the basis with the leading eigenvectors."""
    rng = np.random.default_rng(seed)
    targets, root = scale * rng.normal(size=(7, 4)), rng.normal(size=(7, 7))
    matrix = scale * (root + root.T)

    def objective(point):
        atoms, basis = point
        assert_allclose(np.linalg.norm(atoms, axis=1), 1)
        assert_allclose(basis.T @ basis, np.eye(2), atol=1e-12)
        value = np.vdot(atoms, targets) + np.vdot(basis, matrix @ basis)
        return value, lambda: Pair(targets.copy(), 2 * matrix @ basis)

    start = Pair(unit_rows(rng.normal(size=(7, 4))), np.eye(7, 2))
    ascent = maximize(objective, start, max_iter=500, tol=1e-13, basis_pace=pace)
    best = np.linalg.norm(targets, axis=1).sum() + np.linalg.eigvalsh(matrix)[-2:].sum()
    assert ascent.converged
    assert (np.diff(ascent.values) > 0).all()
    assert ascent.values[-1] == pytest.approx(best, rel=1e-8)
    assert not maximize(objective, start, max_iter=2, tol=0).converged
