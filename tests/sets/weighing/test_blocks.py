import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from fastsets import DSRID, InputError, SetFusion, load_model, save_model
from fastsets.sets.weighing.blocks import deal_blocks

both = pytest.mark.parametrize("kind", [DSRID, SetFusion])


def draw(counts, seed=0):
    y = np.random.default_rng(seed).permutation(np.repeat(np.arange(len(counts)), counts))
    means = np.random.default_rng(0).normal(size=(len(counts), 1, 24))
    return list(np.random.default_rng(seed + 1).normal(means[y], 0.5, (len(y), 6, 24))), y


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.lists(st.sampled_from([1, 2, 3, 30, 400]), min_size=2, max_size=6),
    st.sampled_from([1, 60]),
    st.integers(20, 500),
)
def test_blocks_cover_all_sets_and_each_has_several_classes(sizes, repeats, size):
    labels = np.repeat(np.arange(len(sizes) * repeats), sizes * repeats)
    blocks = deal_blocks(labels, size, 0)
    assert len(blocks) == max(1, int(len(labels) / size + 0.5))
    assert_array_equal(np.unique(np.concatenate([b.members for b in blocks])), range(len(labels)))
    for block in blocks:
        assert len(block.classes) > 1
        assert_array_equal(block.classes[block.labels], labels[block.members])


@both
@pytest.mark.parametrize("counts", [[40] * 3, [110, 3], [2] * 140, [1] * 140, [60] + [1, 3] * 70])
def test_blocks_classify_few_many_and_unequal_classes(kind, counts):
    model = kind(block_size=70).fit(*draw(counts))
    queries, truth = draw([1] * len(counts) if len(counts) > 9 else [8] * len(counts), seed=5)
    assert len(model._blocks) > 1
    assert np.mean(model.predict_proba(queries[:30]).argmax(axis=1) == truth[:30]) >= 0.95


@both
def test_enrolling_past_the_block_size_gives_the_model_of_fit(kind):
    (sets, y), (queries, truth) = draw([20] * 3), draw([1] * 3, seed=5)
    whole = kind(block_size=20).fit(sets, y)
    model = kind(block_size=20).fit(sets[:20], y[:20])
    model.enrol(sets[20:40], y[20:40]).enrol(sets[40:], y[40:])
    assert_allclose(model.class_scores(queries), whole.class_scores(queries), atol=0.02)
    assert [y[model.match(query).index] for query in queries] == truth.tolist()


def test_distances_and_matches_are_those_of_all_pairs():
    (sets, y), (queries, _) = draw([20, 20, 3]), draw([1] * 3, seed=5)
    model, exact = (DSRID(block_size=size).fit(sets, y) for size in (20, None))
    assert_allclose(model.view_distances(queries), exact.view_distances(queries), 2e-4, 1e-4)
    assert_allclose(model.distances_, exact.distances_, 2e-4, 1e-4)
    assert model.coef_.shape == exact.coef_.shape
    for index in None, *range(6):
        ours, theirs = model.match(queries[0], index), exact.match(queries[0], index)
        assert ours.index == theirs.index
        assert_allclose(ours.weights, theirs.weights, atol=1e-4)


def test_the_papers_classifier_has_no_blocks():
    sets, y = draw([15] * 3)
    ours, theirs = (DSRID.as_published(block_size=size).fit(sets, y) for size in (20, None))
    assert_array_equal(ours.coef_, theirs.coef_)


@both
def test_a_saved_model_of_blocks_loads_without_fitting(kind, tmp_path, monkeypatch):
    sets, y = draw([15] * 3)
    model = kind(block_size=20).fit(sets, y)
    save_model(model, tmp_path / "blocks.model")
    monkeypatch.setattr(kind, "_fit", None)
    loaded = load_model(tmp_path / "blocks.model")
    assert_allclose(loaded.class_scores(sets[:4]), model.class_scores(sets[:4]), atol=1e-6)


@both
def test_tiny_blocks_are_refused(kind):
    with pytest.raises(InputError, match="block_size"):
        kind(block_size=3).fit(*draw([3, 3]))
