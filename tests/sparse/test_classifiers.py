from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_digits
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Lasso
from sklearn.neighbors import KNeighborsClassifier
from sklearn.utils.estimator_checks import check_estimator

from fastsets._core.arrays import unit_rows
from fastsets.datasets import load_dataset
from fastsets.sparse import SRC, NearestNeighbor, NearestSubspace, VolterraSRC, gallery
from fastsets.studies.protocols import PerClass

LABELS = np.array([1, 0, 2, 0, 1, 2, 2, 1, 0, 2])
IMAGES, QUERIES = np.split(np.random.default_rng(0).normal(1, 1, (16, 12, 16)), [10])
X, VECTORS = IMAGES.reshape(10, -1), QUERIES.reshape(6, -1)


def class_residuals(atoms, queries, alpha):
    lasso = Lasso(alpha=alpha / atoms.shape[1], fit_intercept=False, tol=1e-13, max_iter=10**5)
    codes = lasso.fit(atoms.T, queries.T).coef_
    rebuilt = np.stack([(codes * np.equal(LABELS, k)) @ atoms for k in range(3)], axis=1)
    return np.linalg.norm(queries[:, None] - rebuilt, axis=2)


@pytest.mark.parametrize("kind", [SRC, NearestNeighbor, NearestSubspace])
def test_scikit_learn_conventions(kind):
    check_estimator(kind(), on_skip=None)


@pytest.mark.parametrize("alpha", [1e-3, 0.4])
def test_src_scores_are_negated_class_residuals(alpha):
    expected = class_residuals(unit_rows(X), unit_rows(VECTORS), alpha)
    assert_allclose(SRC(alpha=alpha).fit(X, LABELS).class_scores(VECTORS), -expected, atol=1e-8)


def test_bounded_src_leaves_a_training_sample_that_residual():
    scores = SRC(max_residual=0.05).fit(X, LABELS).class_scores(X)
    assert_allclose(scores, np.where(LABELS[:, None] == np.arange(3), -0.05, -1), atol=1e-8)


def test_patches_are_summed_or_vote_with_ties_to_the_smallest_sum():
    model = VolterraSRC().fit(IMAGES, LABELS)
    atoms, queries = (np.split(model.features_.transform(x), 4, axis=1) for x in (IMAGES, QUERIES))
    residuals = np.array(
        [class_residuals(*pair, 0.02) for pair in zip(atoms, queries, strict=True)]
    )
    assert_allclose(model.class_scores(QUERIES), -residuals.mean(axis=0), atol=1e-8)
    votes = np.eye(3)[residuals.argmin(axis=2)].sum(axis=0)
    assert (np.ptp(np.sort(votes)[:, -2:], axis=1) == 0).any()
    winners = np.lexsort([residuals.sum(axis=0), -votes])[:, 0]
    assert_array_equal(model.set_params(combine="vote").predict(QUERIES), winners)


def test_black_patches_favour_no_class():
    model = VolterraSRC(combine="vote").fit(IMAGES, LABELS)
    assert np.ptp(model.class_scores(0 * QUERIES)) == 0


@pytest.mark.parametrize(
    ("model", "train", "test"), [(SRC(), X, VECTORS), (VolterraSRC(), IMAGES, QUERIES)]
)
def test_a_gallery_too_large_to_keep_its_gram_matrices(model, train, test, monkeypatch):
    expected = model.fit(train, LABELS).class_scores(test)
    monkeypatch.setattr(gallery, "_MOST_KEPT_BYTES", 0)
    monkeypatch.setattr(gallery, "_VALUES_PER_BATCH", 100)
    assert_allclose(model.fit(train, LABELS).class_scores(test), expected, atol=1e-10)


def test_all_patches_share_one_warning(monkeypatch):
    monkeypatch.setattr(gallery, "encode", partial(gallery.encode, max_iter=1))
    with pytest.warns(ConvergenceWarning, match="24 of 24") as caught:
        VolterraSRC().fit(IMAGES, LABELS).predict(QUERIES)
    assert len(caught) == 1


def test_nearest_neighbor_agrees_with_scikit_learn():
    expected = KNeighborsClassifier(1, metric="cosine").fit(X, LABELS).predict(VECTORS)
    assert_array_equal(NearestNeighbor().fit(X, LABELS).predict(VECTORS), expected)


def test_nearest_subspace_agrees_with_least_squares():
    queries = unit_rows(VECTORS)
    missed = [np.linalg.lstsq(X[np.equal(LABELS, k)].T, queries.T)[1] for k in range(3)]
    scores = NearestSubspace().fit(X, LABELS).class_scores(VECTORS)
    assert_allclose(scores, 1 - np.transpose(missed), atol=1e-9)


@pytest.mark.parametrize("model", [SRC(), NearestSubspace(), VolterraSRC()], ids=str)
def test_defaults_suit_classes_with_more_samples_than_features(model):
    digits = load_digits()
    samples, y = digits.images if isinstance(model, VolterraSRC) else digits.data, digits.target
    assert model.fit(samples[::2], y[::2]).score(samples[1::6], y[1::6]) > 0.9


@pytest.mark.parametrize(
    ("name", "protocol", "most"),
    [("orl", PerClass(2), 18.5), ("yaleb", PerClass(4, n_splits=4, max_test=300), 6.5)],
)
def test_default_error_on_faces_is_low_and_below_that_of_src(data_dir, name, protocol, most):
    data = load_dataset(name, data_dir)

    def error(model, X):
        scores = [
            model.fit(X[train], data.y[train]).score(X[test], data.y[test])
            for train, test in protocol.splits(data)
        ]
        return 100 * (1 - np.mean(scores))

    ours = error(VolterraSRC(), data.X)
    assert ours <= most
    assert ours < error(SRC(), data.X.reshape(len(data), -1))
