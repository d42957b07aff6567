import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax
from sklearn import config_context
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from fastsets.errors import InputError
from fastsets.transfer import GSC, KATSC, SC, TSC, SphericalPCA


def domain(n_rows, shift, seed):
    """Four classes stored in order, all moved along a fifth axis and towards the first class."""
    y = np.arange(n_rows) * 4 // n_rows
    noise = np.random.default_rng(seed).normal(0, 0.15, (n_rows, 10))
    return np.eye(10)[y] + noise + shift * (np.eye(10)[0] + np.eye(10)[4]), y


X, Y = domain(120, 0.0, 0)
TARGET, TRUTH = domain(100, 1.2, 1)


@pytest.mark.parametrize(
    "estimator",
    [*(kind(n_atoms=16, n_iter=3) for kind in (SC, GSC, TSC, KATSC)), SphericalPCA()],
    ids=lambda estimator: type(estimator).__name__,
)
def test_scikit_learn_conventions(estimator):
    check_estimator(estimator, on_skip=None)


def test_adaptation_undoes_a_shift_for_the_target_and_for_new_rows():
    assert np.mean(SC(n_atoms=8).fit(X, Y, TARGET).transduction_ == TRUTH) < 0.7
    model = KATSC(n_atoms=32).fit(X, Y, TARGET)
    assert np.mean(model.transduction_ == TRUTH) > 0.97
    assert model.score(*domain(80, 1.2, 2)) > 0.95
    assert 0 < model.beta_ <= model.beta


@pytest.mark.parametrize("kind", [SC, GSC, TSC, KATSC])
def test_the_papers_solvers_give_the_same_fit(kind):
    fast = kind(n_atoms=8, n_iter=3, tol=1e-6).fit(X, Y, TARGET)
    paper = kind(
        **fast.get_params() | {"code_solver": "feature-sign", "dictionary_solver": "lagrange-dual"}
    )
    paper.fit(X, Y, TARGET)
    assert_allclose(paper.codes_, fast.codes_, atol=2e-4)
    assert_allclose(paper.dictionary_, fast.dictionary_, atol=2e-4)
    assert_allclose(paper.objective_, fast.objective_, rtol=1e-5)


@pytest.mark.parametrize(
    ("larger", "smaller"),
    [
        (KATSC(mmd_weight=0, init="random"), GSC()),
        (TSC(mmd_weight=0), GSC()),
        (GSC(graph_weight=0, alpha=0.2), SC()),
        (
            KATSC(n_iter=1, mmd_weight=50, pseudo_labels="ridge"),
            TSC(n_iter=1, mmd_weight=50, init="kmeans"),
        ),
    ],
)
def test_each_method_contains_the_one_before(larger, smaller):
    codes = [m.set_params(n_atoms=12).fit(X, Y, TARGET).codes_ for m in (larger, smaller)]
    assert_allclose(*codes, atol=1e-9)


def test_the_discrepancy_terms_bring_mean_codes_together():
    def gaps(model):
        source, target = np.split(model.fit(X, Y, TARGET).codes_, [len(X)])
        by_class = [source[c == Y].mean(axis=0) - target[c == TRUTH].mean(axis=0) for c in range(4)]
        return np.linalg.norm(np.mean(by_class, axis=0)), np.linalg.norm(by_class)

    plain, marginal, joint = (gaps(kind(n_atoms=16, init="kmeans")) for kind in (GSC, TSC, KATSC))
    assert marginal[0] < 0.1 * plain[0]
    assert joint[1] < 0.3 * plain[1]


def test_storage_order_leaks_no_labels():
    source, target = np.random.default_rng(0).normal(size=(2, 400, 10))
    y = np.arange(400) // 100
    for model in TSC(n_atoms=16, mmd_weight=1e6), KATSC(n_atoms=16):
        assert np.mean(model.fit(source, y, target).transduction_ == y) < 0.35


def test_codes_are_in_the_callers_order_and_new_ones_are_optimal():
    model = GSC(n_atoms=12, n_neighbors=3, graph_weight=0.5).fit(X, Y, TARGET)
    fitted, new = np.vstack([X, TARGET]), domain(20, 1.2, 2)[0]
    assert np.mean((model.codes_ @ model.dictionary_ * model.scale_ - fitted) ** 2) < 0.05
    codes, nearest = model.transform(new), np.linalg.norm(new[:, None] - fitted, axis=2).argsort()
    pull = (new / model.scale_ - codes @ model.dictionary_) @ model.dictionary_.T
    pull += 0.5 * (model.codes_[nearest[:, :3]] - codes[:, None]).sum(axis=1)
    assert np.abs(pull).max() <= model.alpha + 1e-8
    assert_allclose(pull[codes != 0], model.alpha * np.sign(codes[codes != 0]), atol=1e-8)


@pytest.mark.parametrize("kind", [SC, KATSC])
def test_the_classifier_is_logistic_regression_on_the_sources_codes(kind):
    model = kind(n_atoms=12, C=3.0).fit(X, Y, TARGET)
    peer = LogisticRegression(alpha=1 / 3, tol=1e-10, max_iter=10**4).fit(model.codes_[: len(X)], Y)
    later = domain(40, 1.2, 2)[0]
    expected = peer.predict_proba(model.transform(later))
    if kind is KATSC:  # Half of its answer is the vote of the five nearest fitted rows.
        nearest = np.linalg.norm(later[:, None] - np.vstack([X, TARGET]), axis=2).argsort()[:, :5]
        beliefs = np.vstack([np.eye(4)[Y], model.label_distributions_])[nearest]
        expected = (expected + np.average(beliefs, axis=1, weights=1 / np.arange(1, 6))) / 2
    assert_allclose(softmax(model.class_scores(later), axis=1), expected, atol=0.01)


def test_the_unit_of_the_features_does_not_matter():
    codes = [KATSC(n_atoms=12).fit(X * unit, Y, TARGET * unit).codes_ for unit in (1, 2.0**80)]
    assert_allclose(*codes, atol=1e-9)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("rows", [[60], [10, 90], [5, 30, 55, 80]], ids=str)
def test_tiny_targets_are_labelled(rows):
    target, truth = domain(100, 0.0, 1)
    assert_array_equal(KATSC(n_atoms=16).fit(X, Y, target[rows]).transduction_, truth[rows])


def test_class_balance_sets_how_far_the_target_follows_the_sources_shares():
    target, truth = domain(200, 0.0, 1)
    kept = truth < 2
    models = (KATSC(n_atoms=16, class_balance=b, class_shares="source") for b in (0, 1))
    free, forced = (model.fit(X, Y, target[kept]) for model in models)
    assert np.mean(free.transduction_ == truth[kept]) > 0.95
    assert set(forced.transduction_) == {0, 1, 2, 3}


@pytest.mark.parametrize(
    "sizes", [(0, 50, 0, 0), (50, 0, 50, 0), (50, 8, 8, 0), (50,) * 4], ids=str
)
def test_the_targets_class_shares_are_estimated(sizes):
    target, truth = domain(200, 0.1, 1)
    kept = np.arange(200) % 50 < np.repeat(sizes, 50)
    model = KATSC().fit(X, Y, target[kept])
    assert np.mean(model.transduction_ == truth[kept]) > 0.95
    assert (model.mmd_weight_ > 0) == (len(set(sizes)) == 1)
    assert_allclose(model.class_shares_, np.divide(sizes, sum(sizes)), atol=0.1)


@pytest.mark.parametrize("kind", [SC, GSC, TSC, KATSC])
@pytest.mark.parametrize("offset", [100.0, 1e9])
def test_rows_far_from_the_origin_are_told_apart(kind, offset):
    target, truth = domain(100, 0.0, 1)
    model = kind().fit(X + offset, Y, target + offset)
    assert np.mean(model.transduction_ == truth) > 0.95
    assert model.score(target + offset, truth) > 0.95


def test_a_small_class_is_still_predicted():
    X, y = load_digits(return_X_y=True)
    big, small = X[y == 3], X[y == 8]
    model = KATSC().fit(np.vstack([big[:100], small[:5]]), [3] * 100 + [8] * 5)
    assert np.mean(model.predict(small[5:]) == 8) > 0.5


@pytest.mark.parametrize("kind", [SC, GSC, TSC, KATSC])
def test_the_published_variants_keep_their_size_on_few_rows(kind):
    model = kind.as_published().set_params(n_iter=2).fit(X, Y, TARGET)
    assert (len(model.dictionary_), getattr(model, "mmd_weight_", 1e5)) == (128, 1e5)


def test_the_published_katsc_propagates_nothing():
    model = KATSC.as_published().set_params(n_atoms=12).fit(X, Y, TARGET)
    peer = LogisticRegression(alpha=0.01, tol=1e-10, max_iter=10**4).fit(model.codes_[: len(X)], Y)
    assert model.alpha == 0.01
    assert_allclose(
        model.label_distributions_, peer.predict_proba(model.codes_[len(X) :]), atol=0.05
    )


def test_without_a_target_katsc_is_graph_regularised_coding():
    model = KATSC(n_atoms=12).fit(X, Y, TARGET).fit(X, Y)
    assert (model.transduction_.shape, model.beta_) == ((0,), 0)
    assert_allclose(model.codes_, GSC(n_atoms=12, init="kmeans").fit(X, Y).codes_)


def test_divergence_is_an_error_and_the_cap_prevents_it():
    settings = {"n_atoms": 32, "beta": 5.0, "mmd_weight": 1e3, "n_iter": 40}
    with pytest.raises(ValueError, match=r"diverged.*beta"):
        KATSC(beta_mode="rescaled", **settings).fit(X, Y, TARGET)
    assert (KATSC(**settings).fit(X, Y, TARGET).objective_ > 0).all()


@pytest.mark.parametrize(
    ("target", "cause"),
    [(TARGET[:, 1:], "9 features"), (TARGET * np.nan, "NaN"), (TARGET[:0], "0 sample")],
)
def test_a_bad_target_is_named(target, cause):
    with pytest.raises(ValueError, match=f"X_target .*{cause}"):
        KATSC().fit(X, Y, target)


def test_a_target_with_other_columns_is_refused():
    columns = list("abcdefghij")
    with pytest.raises(ValueError, match=r"X_target .*feature names"):
        TSC().fit(pd.DataFrame(X, columns=columns), Y, pd.DataFrame(TARGET, columns=columns[::-1]))


@pytest.mark.parametrize("unit", [0.01, 255])
def test_a_target_that_a_pipeline_left_untransformed_is_refused(unit):
    target, truth = domain(80, 0.1, 1)
    with pytest.raises(InputError, match="transform_input"):
        make_pipeline(StandardScaler(), SC()).fit(unit * X, Y, sc__X_target=unit * target)
    with config_context(enable_metadata_routing=True):
        last = SC().set_fit_request(X_target=True)
        steps = make_pipeline(StandardScaler(), last, transform_input=["X_target"])
        steps.fit(unit * X, Y, X_target=unit * target)
    assert np.mean(last.transduction_ == truth) > 0.9
