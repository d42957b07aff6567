"""CDL, RSR, HERML and DARG against dense formulas, pyRiemann, scikit-learn and CVXPY."""

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose
from pyriemann.geometry.base import logm
from pyriemann.geometry.distance import pairwise_distance
from scipy.special import softmax
from scipy.stats import multivariate_normal
from sklearn.cross_decomposition import PLSRegression
from sklearn.linear_model import Lasso

from fastsets._core.stacks import Ragged
from fastsets._core.threads import chunks
from fastsets.sets import CDL, DARG, HERML, RSR
from fastsets.sets.baselines._descriptions.gaussians import Gaussians
from fastsets.sets.baselines._descriptions.logarithms import (
    covariance_logarithms,
    embedding_logarithms,
    logarithm_distances,
)
from fastsets.sets.baselines._descriptions.mixtures import (
    fit_mixtures,
    mahalanobis_sums,
    precisions,
)
from fastsets.sets.baselines._kernels.bregman import project_pairs

SEEDS = st.integers(0, 2**16)
LABELS = np.arange(9) % 3


def draw(seed=0, width=8):
    """Sets both shorter and longer than their dimension."""
    rng = np.random.default_rng(seed)
    return [
        rng.normal(rng.normal(size=width), rng.uniform(0.2, 3, width), (n, width))
        for n in rng.integers(2, 14, 9)
    ]


def covariance(X, weights=None, unit_trace=False):
    C = np.cov(X.T, bias=True, aweights=weights)
    return (C + 1e-3 * np.trace(C) * np.eye(len(C))) / (np.trace(C) if unit_trace else 1)


def gaussians(sets):
    return Gaussians.of_sets(Ragged.pack(sets), 1.0, 1e-3)


def embedding(X):
    C, m = covariance(X), X.mean(axis=0)[:, None]
    return np.block([[C + m @ m.T, m], [m.T, np.eye(1)]]) / np.linalg.det(C) ** (1 / (len(C) + 1))


@given(SEEDS)
def test_logarithms_agree_with_pyriemann(seed):
    sets = draw(seed)
    sets[0] -= sets[0].mean(axis=0)
    for low_rank, dense in (
        (covariance_logarithms, covariance),
        (embedding_logarithms, embedding),
    ):
        matrices = np.array([dense(X) for X in sets])
        expected = pairwise_distance(matrices, metric="logeuclid", squared=True)
        every, few = low_rank(gaussians(sets)), low_rank(gaussians(sets[:2]))
        assert_allclose(logarithm_distances(every, None, None), expected, atol=1e-6)
        assert_allclose(logarithm_distances(few, every, None), expected[:2], atol=1e-6)


@pytest.mark.parametrize("width", [4, 30], ids=["full", "low rank"])
@given(SEEDS, st.booleans())
def test_stein_divergences_agree_with_pyriemann(width, seed, unit_trace):
    sets = draw(seed, width)
    matrices = np.array([covariance(X, unit_trace=unit_trace) for X in sets])
    expected = pairwise_distance(matrices, metric="logdet", squared=True)
    assert_allclose(RSR(unit_trace=unit_trace).fit(sets, LABELS).divergences_, expected, atol=1e-8)


@pytest.mark.parametrize(("width", "gamma"), [(8, 0.5), (30, 0.1)], ids=["full", "low rank"])
def test_rsr_scores_are_the_class_residuals_of_a_lasso(width, gamma):
    sets, query = draw(0, width), draw(1, width)[0]
    matrices = np.array([covariance(X, unit_trace=True) for X in [*sets, query]])
    kernel = np.exp(-gamma * pairwise_distance(matrices, metric="logdet", squared=True))
    points = np.linalg.cholesky(kernel)
    lasso = Lasso(0.002 / (2 * len(points)), fit_intercept=False, tol=1e-12)
    code = lasso.fit(points[:-1].T, points[-1]).coef_
    residuals = [points[-1] - (code * (label == LABELS)) @ points[:-1] for label in range(3)]
    scores = RSR(gamma=gamma).fit(sets, LABELS).decision_function([query])
    assert np.count_nonzero(code) > 2
    assert_allclose(-scores[0], np.sum(np.square(residuals), axis=1), atol=1e-8)


@pytest.mark.parametrize("n_components", [1, 2, 5])
def test_cdl_pls_is_pls_on_the_logarithms(n_components):
    train, test = (
        logm(np.array([covariance(X) for X in draw(seed)])).reshape(9, -1) for seed in (0, 1)
    )
    peer = PLSRegression(n_components, scale=False, tol=1e-20, max_iter=5000)
    expected = peer.fit(train, np.eye(3)[LABELS]).predict(test)
    model = CDL(form="pls", n_components=n_components).fit(draw(0), LABELS)
    assert_allclose(model.decision_function(draw(1)), expected, atol=1e-6)


@pytest.mark.parametrize("kind", [CDL, RSR, HERML, DARG])
@pytest.mark.parametrize("scale", [1e-6, 1e6])
def test_the_unit_of_the_data_does_not_matter(kind, scale):
    sets, queries = [*draw()[:-1], np.ones((3, 8))], draw(1)
    expected = kind().fit(sets, LABELS).decision_function(queries)
    model = kind().fit([scale * X for X in sets], LABELS)
    assert_allclose(model.decision_function([scale * X for X in queries]), expected, atol=1e-4)


@pytest.mark.parametrize("gamma", [0.5, 10.0])
def test_projections_reach_the_joint_optimum(gamma):
    points = np.random.default_rng(0).normal(size=(5, 3, 3))
    pairs = np.column_stack(np.triu_indices(5, 1))
    signs = np.where(pairs.sum(axis=1) % 2, -1.0, 1.0)
    start = 18 - 6 * signs
    unknowns, slack = [cp.Variable((3, 3), PSD=True) for _ in range(3)], cp.Variable(len(pairs))
    cost = sum(cp.trace(B) - cp.log_det(B) for B in unknowns)
    cost += gamma * cp.sum(slack / start - cp.log(slack))
    rules = [
        sign
        * (sum(z @ B @ z for z, B in zip(points[i] - points[j], unknowns, strict=True)) - bound)
        <= 0
        for (i, j), sign, bound in zip(pairs, signs, slack, strict=True)
    ]
    cp.Problem(cp.Minimize(cost), rules).solve(cp.CLARABEL)
    metrics, bounds, duals = np.array([np.eye(3)] * 3), start.copy(), np.zeros(len(pairs))
    pairs = np.ascontiguousarray(pairs)
    changes = [
        project_pairs(points, pairs, signs, gamma, metrics, bounds, duals) for _ in range(500)
    ]
    assert changes[-1] < 1e-8
    assert_allclose(metrics, [B.value for B in unknowns], atol=2e-3)
    assert_allclose(bounds, slack.value, rtol=2e-3)


def test_projections_in_blocks_equal_one_at_a_time():
    points = np.random.default_rng(0).normal(size=(10, 3, 4))
    pairs = np.ascontiguousarray(np.column_stack(np.triu_indices(10, 1)))
    signs = np.where(pairs.sum(axis=1) % 2, -1.0, 1.0)

    def sweep(runs):
        metrics, bounds, duals = np.array([np.eye(4)] * 3), 24 - 6 * signs, np.zeros(len(pairs))
        for run in runs:
            project_pairs(points, pairs[run], signs[run], 2.0, metrics, bounds[run], duals[run])
        return metrics

    assert_allclose(sweep([slice(None)]), sweep(chunks(len(pairs), 1)), atol=1e-12)


@pytest.mark.parametrize("limits", [{}, {"max_pairs": 30, "n_components": 6}], ids=str)
def test_herml_draws_classes_together(limits):
    def spread(model):
        distances, same = model.fit(draw(), LABELS).distances(draw()), LABELS[:, None] == LABELS
        assert model.converged_
        return distances[same].sum() / distances[~same].sum()

    assert spread(HERML(**limits)) < 0.75 * spread(HERML(gamma=1e-9, **limits))


def test_an_em_step_agrees_with_the_dense_formulas():
    points = np.random.default_rng(0).normal(size=(40, 3))
    patches = [np.arange(15), np.arange(15, 40)]
    densities = [
        np.log(len(p))
        + multivariate_normal(points[p].mean(0), covariance(points[p])).logpdf(points)
        for p in patches
    ]
    weights = softmax(densities, axis=0)
    priors, found = fit_mixtures(Ragged(points, np.array([0, 15, 40])), np.array([0, 2]), 1e-3, 1)
    assert_allclose(priors.rows, weights.mean(axis=1))
    factors = found.factors(found.variances).blocks()
    for mean, floor, F, row in zip(found.means, found.floors, factors, weights, strict=True):
        assert_allclose(mean, np.average(points, axis=0, weights=row), atol=1e-6)
        dense = floor * np.eye(3) + F.T @ F
        assert_allclose(dense, covariance(points, row), atol=1e-6)


def test_mahalanobis_sums_agree_with_the_dense_formula():
    sets = [np.random.default_rng(n).normal(3, 1, (n, 6)) for n in (2, 4, 30)]
    means = [images.mean(axis=0) for images in sets]
    one_way = np.array(
        [
            [(m - mean) @ np.linalg.solve(covariance(images), m - mean) for m in means]
            for images, mean in zip(sets, means, strict=True)
        ]
    )
    described = precisions(gaussians(sets))
    for others in (None, described):
        assert_allclose(mahalanobis_sums(described, others, None), one_way + one_way.T, atol=1e-7)


def test_darg_finds_the_modes_of_a_set_and_uses_them():
    rng = np.random.default_rng(0)

    def two_modes(axis):
        return rng.normal(0, 0.3, (40, 4)) + np.outer(np.repeat([-5, 5], 20), np.eye(4)[axis])

    y = np.arange(8) % 2
    model = DARG().fit([two_modes(axis) for axis in y], y)
    assert len(model.component_labels_) == 16
    assert model.score([two_modes(axis)[:20] for axis in y], y) == 1
