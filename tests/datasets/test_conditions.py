import pickle

import numpy as np
import pytest

from fastsets.datasets.conditions import (
    STANDARD_CONDITIONS,
    BlackFrames,
    FewSets,
    ForeignFrames,
    NoisyQueries,
    SetSplit,
    ShortQueries,
    StillQueries,
    UnequalClasses,
)
from fastsets.errors import InputError


@pytest.fixture
def split():
    """Image j of set i is filled with 10 i + j + 1; set i has class i % 4 and group i."""
    sets = [np.full((10, 8, 8), 10 * i + 1 + np.arange(10)[:, None, None]) for i in range(18)]
    sets = [images.astype(np.uint8) for images in sets]
    for images in sets:
        images.flags.writeable = False
    return SetSplit(sets[:12], np.arange(12) % 4, np.arange(12), sets[12:])


def origins(images):
    return (images[:, 0, 0].astype(int) - 1) // 10


@pytest.mark.parametrize("condition", [*STANDARD_CONDITIONS.values(), NoisyQueries()], ids=repr)
def test_a_pickled_condition_repeats_and_keeps_labels_with_their_sets(condition, split):
    first, second = condition(split), pickle.loads(pickle.dumps(condition))(split)
    for a, b in zip([*first.train, *first.queries], [*second.train, *second.queries], strict=True):
        np.testing.assert_array_equal(a, b)
    assert len(first.queries) == 6
    assert [origins(images)[0] for images in first.train] == first.groups.tolist()
    np.testing.assert_array_equal(first.labels, first.groups % 4)


def test_short_queries_are_nested_and_follow_the_seed(split):
    two, five, other = (
        c(split).queries for c in (ShortQueries(2), ShortQueries(5), ShortQueries(5).with_seed(1))
    )
    for short, long in zip(two, five, strict=True):
        assert (len(short), len(long)) == (2, 5)
        assert set(short.ravel()) < set(long.ravel())
    assert not np.array_equal(list(five), list(other))
    np.testing.assert_array_equal(list(ShortQueries(99)(split).queries), split.queries)


def test_noise_is_relative_to_the_training_values(split):
    noise = np.array(list(NoisyQueries(0.5)(split).queries)) - split.queries
    assert noise.std() == pytest.approx(0.5 * np.std(split.train), rel=0.05)


def test_a_still_query_repeats_one_of_its_own_images(split):
    for still, own in zip(StillQueries(0)(split).queries, split.queries, strict=True):
        assert still.shape == own.shape
        assert np.ptp(still) == 0
        assert still[0, 0, 0] in own


def test_black_frames_join_both_sides(split):
    changed = BlackFrames(2)(split)
    for images in [*changed.train, *changed.queries]:
        assert images.any(axis=(1, 2)).tolist() == [True] * 10 + [False] * 2


def test_foreign_frames_come_from_other_queries(split):
    for index, query in enumerate(ForeignFrames(0.3)(split).queries, 12):
        assert np.count_nonzero(origins(query) != index) == 3
        assert origins(query).min() >= 12
    (lone,) = ForeignFrames(0.3)(split._replace(queries=split.queries[:1])).queries
    assert np.count_nonzero(origins(lone) < 12) == 3


def test_class_sizes(split):
    assert np.bincount(FewSets(2)(split).labels).tolist() == [2, 2, 2, 2]
    assert sorted(np.bincount(UnequalClasses()(split).labels)) == [1, 1, 3, 3]
    assert FewSets()(split._replace(groups=None)).groups is None


def test_a_bad_parameter_is_named():
    with pytest.raises(InputError, match="n_images must be an integer >= 1"):
        ShortQueries(0)
    with pytest.raises(InputError, match=r"share must be a number in \[0, 1\]"):
        ForeignFrames(20)
