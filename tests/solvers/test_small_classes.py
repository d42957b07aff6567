import numpy as np
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from fastsets.solvers.small_classes import class_weights, scores_at_equal_ranks


def test_only_classes_of_half_the_size_or_less_weigh_more():
    labels = np.repeat(range(4), [100, 51, 50, 7])
    assert_array_equal(class_weights(labels), [1, 1, 2, 14])
    assert_array_equal(class_weights(labels, protect=False), 1)


@given(st.lists(st.integers(1, 4), min_size=2, max_size=5))
def test_each_pair_is_compared_at_its_smaller_rank(ranks):
    ranks = np.array(ranks)
    gains = np.random.default_rng(0).random((6, len(ranks), 4)) * (np.arange(4) < ranks[:, None])
    scores = scores_at_equal_ranks(gains, ranks)
    for k, rank in enumerate(ranks):
        leads = [(gains[:, k] - gains[:, j])[:, : min(rank, r)].sum(1) for j, r in enumerate(ranks)]
        assert_allclose(scores[:, k], gains.sum(2).max(1) + np.min(leads, axis=0))
