import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_digits
from sklearn.linear_model import Ridge
from sklearn.preprocessing import normalize

from fastsets import DSRID, set_distances
from fastsets.sets.dsrid import admm

X, DIGIT = load_digits(return_X_y=True)
Y = np.tile([0, 1, 2, 3], 5)
SETS = [X[label == DIGIT][12 * (i // 4) :][: 8 + i % 5] for i, label in enumerate(Y)]
TRAIN, QUERIES = SETS[:16], SETS[16:]


def test_the_papers_classifier_is_ridge_on_unit_rows_of_distances():
    train, queries = [normalize(s) for s in TRAIN], [normalize(s) for s in QUERIES]
    scores = []
    for space in ["euclidean", "spd", "grassmann"]:
        options = {"space": space, "alpha": 0.01, "n_substructures": 2}
        ridge = Ridge(1e-4, fit_intercept=False)
        ridge.fit(normalize(set_distances(train, **options)), np.eye(4)[Y[:16]])
        scores.append(ridge.predict(normalize(set_distances(queries, train, **options))))
    paper = DSRID.as_published(alpha=0.01, n_substructures=2, unit_trace=True)
    assert_allclose(
        paper.fit(TRAIN, Y[:16]).decision_function(QUERIES), np.mean(scores, 0), atol=1e-3
    )


def test_the_two_sides_take_their_own_penalties():
    model = DSRID("euclidean", alpha=0.1, query_alpha=1.0, normalize=False).fit(TRAIN, Y[:16])
    expected = set_distances(SETS, TRAIN, alpha=1.0, other_alpha=0.1)
    assert_allclose(model.view_distances(QUERIES)[0], expected[16:], rtol=2e-4)
    assert_allclose(model.distances_[0], expected[:16], rtol=2e-4, atol=1e-3)


@pytest.mark.parametrize(("jitter", "mixed"), [(1.0, True), (1e-7, False)])
def test_views_mixed_from_the_images_products_equal_their_own(jitter, mixed, monkeypatch):
    rng = np.random.default_rng(0)
    sets = [rng.normal(1, 1, (n, 300)) for n in [1, 2, 9, 17, 23, *rng.integers(1, 24, 70)]]
    sets[2] = sets[2][0] + jitter * sets[2]
    sets[5] = np.tile(sets[0], (4, 1))
    n_tiles, mix = [], admm.mix_products
    monkeypatch.setattr(admm, "mix_products", lambda *given: n_tiles.append(mix(*given)))
    model = DSRID(alpha=0.01, normalize=False).fit(sets, np.arange(len(sets)) % 3)
    assert n_tiles or not mixed
    queried = model.view_distances(sets[:7])
    for index, (space, count) in enumerate(model.views_):
        alone = set_distances(sets, space=space, n_substructures=count, alpha=0.01)
        tolerance = 1e-9 if count == 1 and space != "euclidean" else 2e-4
        assert_allclose(model.distances_[index], alone, rtol=tolerance, atol=1e-5)
        assert_allclose(queried[index], alone[:7], rtol=tolerance, atol=1e-4)


def test_a_ridge_lost_in_rounding_is_named():
    with pytest.raises(ValueError, match="ridge=1e-300 is too small"):
        DSRID(ridge=1e-300).fit(TRAIN[:8] * 3, Y[:8].tolist() * 3)


@pytest.mark.parametrize("query_alpha", [None, 0.05])
def test_enrolling_equals_refitting_and_solves_only_new_pairs(query_alpha, monkeypatch):
    labels = np.array(["b", "c", "d", "a long name"])[Y[:16]]
    order = np.argsort(Y[:16] == 3, kind="stable")
    sets, labels = [TRAIN[i] for i in order], labels[order]
    whole = DSRID(query_alpha=query_alpha).fit(sets, labels)
    model = DSRID(query_alpha=query_alpha).fit(sets[:10], labels[:10].astype("U1"))
    shapes, pair_matrix = set(), admm.pair_matrix

    def recording(*arguments, **options):
        matrix = pair_matrix(*arguments, **options)
        shapes.add(matrix.shape[-2:])
        return matrix

    monkeypatch.setattr(admm, "pair_matrix", recording)
    model.enrol(sets[10:], labels[10:])
    assert (6, 10) in shapes
    assert not shapes & {(10, 10), (16, 16)}
    assert_array_equal(model.classes_, whole.classes_)
    assert_allclose(model.distances_, whole.distances_, rtol=2e-4, atol=1e-4)
    assert_allclose(model.decision_function(QUERIES), whole.decision_function(QUERIES), atol=5e-3)


def test_a_refused_enrolment_leaves_the_model_whole():
    model = DSRID("spd").fit(TRAIN, Y[:16])
    before = model.decision_function(QUERIES)
    with pytest.raises(ValueError, match="Mix of label"):
        model.enrol(QUERIES, list("abcd"))
    assert_array_equal(model.decision_function(QUERIES), before)


def test_a_match_names_the_nearest_set_and_its_images():
    model = DSRID().fit(TRAIN, Y[:16])
    distances = model.view_distances(QUERIES[:1])[model.views_.index(("euclidean", 4)), 0]
    match = model.match(QUERIES[0])
    assert match.index == distances.argmin()
    gap = match.weights @ normalize(QUERIES[0]) - match.other_weights @ normalize(
        TRAIN[match.index]
    )
    assert_allclose(np.linalg.norm(gap), distances.min(), rtol=2e-4)
    assert Y[model.match(QUERIES[0], label=2).index] == 2
    assert model.match(TRAIN[5], 5, view=("spd", 1)).distance < 1e-5
    for options in [{"index": 16}, {"label": 9}, {"view": ("spd", 2)}]:
        with pytest.raises(ValueError, match=f"{next(iter(options))} must be one of"):
            model.match(QUERIES[0], **options)
