import cvxpy as cp
import numpy as np
import pytest
import scipy.linalg
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import ElasticNet
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from fastsets._core.arrays import unit_rows
from fastsets.datasets import load_dataset
from fastsets.dictionary import ADLSVM, DPL, TADL, RidgeLDA, SparLow
from fastsets.dictionary._kernels.dpl import fit_bounded_atoms
from fastsets.dictionary.adl import keep_largest
from fastsets.errors import TooLargeError
from fastsets.solvers.discriminant import class_scatters
from fastsets.studies.papers.tadl import random_faces
from fastsets.studies.protocols import PerClass

MODELS = [TADL(), DPL(n_rounds=3), ADLSVM(n_atoms=30), RidgeLDA(), SparLow(n_atoms=5)]


@pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)
class TestEveryEstimator:
    def test_scikit_learn_conventions(self, model):
        check_estimator(model, on_skip=None)

    @pytest.mark.filterwarnings("error")
    @given(st.integers(0, 1000), st.integers(1, 12), st.integers(1, 5), st.integers(0, 3))
    def test_degenerate_data_gives_finite_scores(self, model, seed, width, per_class, n_zero):
        X = np.random.default_rng(seed).integers(-1, 2, (3 * per_class, width))
        y = np.arange(len(X)) % 3
        X[y < n_zero] = 0
        assert np.isfinite(model.fit(X, y).decision_function(np.eye(width))).all()

    def test_the_length_of_a_sample_is_ignored(self, model, samples):
        X, y = samples
        scaled = X * 2.0 ** np.arange(-25, 25)[:, None]
        model = clone(model).set_params(lift=False)
        expected = model.fit(X, y).decision_function(X)
        assert_allclose(model.fit(scaled, y).decision_function(scaled), expected)


@pytest.mark.parametrize("kind", [TADL, RidgeLDA, SparLow])
def test_the_nearest_rule_is_one_nearest_neighbour(kind, samples):
    X, y = samples
    model = kind(rule="nearest").fit(X[:30], y[:30])
    peer = KNeighborsClassifier(1).fit(model.transform(X[:30]), y[:30])
    queries = model.transform(X[30:])
    assert_array_equal(model.predict(X[30:]), peer.predict(queries))
    assert_allclose(-model.class_scores(X[30:]).max(axis=1), peer.kneighbors(queries)[0][:, 0] ** 2)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_angle_rule_separates_classes_along_a_line(n_classes):
    rng = np.random.default_rng(0)
    y = np.arange(1200) % n_classes
    X = rng.normal(size=(len(y), 5)) + np.c_[3.0 * y, np.full(len(y), 50), np.zeros((len(y), 3))]
    assert RidgeLDA().fit(X[:600], y[:600]).score(X[600:], y[600:]) > 0.85


def test_tadl_starts_from_the_structured_dictionary(samples):
    X, y = samples
    model = TADL(n_atoms=3, suppression=0.01, ridge=1e-3, whiten=False, max_iter=0).fit(X, y)
    for label, block in enumerate(np.split(model.dictionary_, model.block_starts_[1:])):
        own, others = X[y == label], X[y != label]
        system = own.T @ own + 0.01 * others.T @ others + 1e-3 * np.eye(X.shape[1])
        expected = unit_rows(np.linalg.svd(own)[2][:3] @ own.T @ own @ np.linalg.inv(system))
        assert_allclose(np.abs(np.sum(block * expected, axis=1)), 1)


def test_tadl_scores_follow_the_documented_rule(samples):
    X, y = samples
    model = TADL(n_atoms=3, block_weight=0.7).fit(X, y)
    embedded = model.transform(X) - model.transform(X).mean(axis=0)
    shares = unit_rows(np.linalg.norm((X @ model.dictionary_.T).reshape(-1, 4, 3), axis=2))
    moved = (embedded + np.array([embedded[y == label].mean(axis=0) for label in y])) / 2
    height = np.full(len(y), np.sqrt(np.mean(moved**2)))
    cosines = unit_rows(np.c_[embedded, height]) @ unit_rows(np.c_[moved, height]).T
    for label in range(4):
        expected = cosines[:, y == label].max(axis=1) + 0.7 * shares[:, label]
        assert_allclose(model.class_scores(X)[:, label], expected)


def test_screened_predictions_are_the_best_scores_even_for_close_calls():
    X, y = load_digits(return_X_y=True)
    model = TADL().fit(X[:500], y[:500])
    near, far = X[500:1100].copy(), X[1100:1700].copy()
    labels = model.class_scores(near).argmax(axis=1)
    for _ in range(35):  # Bisection ends on either side of a boundary, too close for float32.
        middle = (near + far) / 2
        same = model.class_scores(middle).argmax(axis=1) == labels
        near[same], far[~same] = middle[same], middle[~same]
    queries = np.vstack([near, far, X * 1e100, X * 1e-100, 0 * X[:1]])
    assert_array_equal(model.predict(queries), model.class_scores(queries).argmax(axis=1))


def test_sparlow_is_the_same_on_two_threads():
    X, y = load_digits(return_X_y=True)
    one, two = (SparLow(n_steps=1, n_jobs=n).fit(X[:400], y[:400]) for n in (1, 2))
    assert_array_equal(one.class_scores(X[400:600]), two.class_scores(X[400:600]))


def test_tadl_reports_its_ascent(samples):
    model = TADL().fit(*samples)
    assert model.converged_
    assert len(model.objective_) == model.n_iter_ + 1 > 2
    assert (np.diff(model.objective_) > 0).all()
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        assert not TADL(max_iter=1).fit(*samples).converged_


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_the_papers_objective_collapses_the_embedding_and_the_default_does_not():
    X, y = load_digits(return_X_y=True)

    def effective_dimension(model):
        variances = np.linalg.eigvalsh(np.cov(model.fit(X[:400], y[:400]).transform(X).T))
        return variances.sum() ** 2 / np.sum(variances**2)

    assert effective_dimension(TADL(whiten=False, anchor=0, tol=0)) < 2
    assert effective_dimension(TADL()) > 5


@pytest.mark.parametrize("kind", [TADL, SparLow])
def test_a_dictionary_beyond_memory_is_refused(kind):
    with pytest.raises(TooLargeError, match="400000 atoms"):
        kind.as_published(n_atoms=10**6, pca=None, ridge=1.0).fit(
            np.ones((400_000, 2)), np.arange(400_000) % 2
        )


def test_lda_equals_the_dense_generalised_eigenvectors(samples):
    X, y = samples
    between, within = class_scatters(X, y)
    vectors = scipy.linalg.eigh(between, within + 0.3 / len(X) * np.eye(X.shape[1]))[1][:, -3:]
    components = RidgeLDA(ridge=0.3).fit(X, y).components_
    assert_allclose(components.T @ components, vectors @ vectors.T, atol=1e-8)


def test_dpls_atom_update_matches_cvxpy():
    rng = np.random.default_rng(0)
    codes, X = rng.normal(size=(12, 5)), rng.normal(size=(12, 8))
    atoms = unit_rows(rng.normal(size=(5, 8)))
    energies, axes = np.linalg.eigh(codes.T @ codes)
    fit_bounded_atoms(energies, axes, (codes @ axes).T @ X, atoms, 1e-14)
    D = cp.Variable((5, 8))
    best = cp.Problem(cp.Minimize(cp.sum_squares(X - codes @ D)), [cp.norm(D, axis=1) <= 1]).solve()
    assert np.linalg.norm(atoms, axis=1).max() == pytest.approx(1)
    assert np.sum((X - codes @ atoms) ** 2) == pytest.approx(best, rel=1e-3)


def test_dpl_scores_are_reconstruction_errors(samples):
    X, y = samples
    model = DPL.as_published(n_atoms=10).fit(X, y)
    rebuilt = X @ model.analysis_.transpose(0, 2, 1) @ model.synthesis_
    assert_allclose(model.class_scores(X), -np.sum((X - rebuilt) ** 2, axis=2).T, atol=1e-10)


def test_an_unpenalised_dpl_projects_on_each_classs_principal_subspace(samples):
    X, y = samples
    model = DPL.as_published(n_atoms=2, suppression=1e-9, ridge=1e-10, n_rounds=500).fit(X, y)
    for label in range(4):
        discarded = np.sum(scipy.linalg.svdvals(X[y == label])[2:] ** 2)
        error = -model.class_scores(X[y == label])[:, label].sum()
        assert error == pytest.approx(discarded, rel=1e-3)


def test_the_threshold_keeps_the_largest_magnitudes():
    assert_array_equal(keep_largest(np.array([[1.0, -4, 3, -2]]), 0.5), [[0, -4, 3, 0]])


def test_sparlow_climbs_and_embeds_elastic_net_codes(samples):
    X, y = samples
    model = SparLow(n_atoms=4, alpha=0.02, ridge=0.01).fit(X, y)
    peer = ElasticNet(0.03 / X.shape[1], l1_ratio=2 / 3, fit_intercept=False, tol=1e-12)
    codes = peer.set_params(max_iter=10**5).fit(model.dictionary_.T, X[:5].T).coef_
    assert_allclose(model.transform(X[:5]), codes @ model.basis_, atol=1e-7)
    assert model.n_iter_ == 3
    assert (np.diff(model.objective_) > 0).all()


@pytest.mark.parametrize(
    ("name", "per_class", "floors"),
    [("yaleb", 32, {TADL: 0.968, DPL: 0.968}), ("scene15", 100, {TADL: 0.76})],
)
def test_default_accuracy_on_real_data(data_dir, name, per_class, floors):
    data = load_dataset(name, data_dir)
    X = random_faces(data.X, 504) if name == "yaleb" else data.X
    splits = PerClass(per_class, n_splits=3).splits(data)
    for kind, floor in floors.items():
        scores = [kind().fit(X[a], data.y[a]).score(X[b], data.y[b]) for a, b in splits]
        assert np.mean(scores) >= floor


@pytest.mark.parametrize("size", [5, 0.8])
@pytest.mark.parametrize("kind", [TADL, RidgeLDA, SparLow])
def test_the_pca_step_is_that_of_scikit_learn(kind, size, samples):
    X, y = samples
    peer = PCA(size, svd_solver="full").fit(X[:40])
    model = kind(pca=size, lift=False).fit(X[:40], y[:40])
    assert_allclose(np.abs(model.pca_[1]), np.abs(peer.components_), atol=1e-7)
    plain = kind(lift=False).fit((X[:40] - peer.mean_) @ model.pca_[1].T, y[:40])
    expected = plain.class_scores((X[40:] - peer.mean_) @ model.pca_[1].T)
    assert_allclose(model.class_scores(X[40:]), expected, atol=1e-3)


def test_the_published_lda_is_the_classical_one():
    X, y = load_digits(return_X_y=True)
    model = RidgeLDA.as_published().fit(X[:400], y[:400])
    reduced = unit_rows(PCA(0.99).fit(unit_rows(X[:400])).transform(unit_rows(X[:700])))
    peer = make_pipeline(LinearDiscriminantAnalysis(), KNeighborsClassifier(1))
    expected = peer.fit(reduced[:400], y[:400]).predict(reduced[400:])
    assert_array_equal(model.predict(X[400:700]), expected)


@pytest.mark.parametrize("ridges", [(1e-9, 1.0), (1.0, 1e-9)], ids=str)
def test_cross_validation_finds_the_ridge_that_noise_needs(ridges):
    rng, y = np.random.default_rng(0), np.arange(90) % 3
    X = rng.normal(size=(90, 60)) + 0.5 * rng.normal(size=(3, 60))[y]
    model = TADL(suppression=(0.1, 0.3), ridge=ridges).fit(X, y)
    assert model.ridge_ == pytest.approx(1.0)
    chosen = TADL(suppression=model.suppression_, ridge=1.0).fit(X, y)
    assert_array_equal(model.class_scores(X), chosen.class_scores(X))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_the_published_tadl_chooses_from_the_papers_grid(samples):
    model = TADL.as_published(n_atoms=3).fit(*samples)
    assert model.suppression_ in (3e-3, 8e-3, 1e-2)
    assert round(model.ridge_, 12) in (1e-7, 1e-4, 8e-4)
    assert (model.n_atoms, model.anchor, model.whiten, model.rule) == (3, 0, False, "nearest")
