import numpy as np
import pytest
from hypothesis import given, strategies as st
from numpy.testing import assert_array_equal

from fastsets.datasets import Dataset
from fastsets.studies import (
    Fixed,
    Folds,
    Fraction,
    GroupFraction,
    LeaveOneGroupOut,
    PerClass,
    Transfer,
)


def labelled(counts, **extras):
    y = np.repeat(np.arange(len(counts)), counts)
    return Dataset("toy", "vectors", np.zeros((len(y), 1)), y, **extras)


@given(st.lists(st.integers(3, 12), min_size=2, max_size=5), st.floats(0.01, 0.99), st.integers(0))
def test_random_splits_partition_the_data_with_every_class_on_both_sides(counts, share, seed):
    data = labelled(counts)
    for protocol in PerClass(2, n_splits=2), Fraction(share, n_splits=2):
        for train, test in protocol.splits(data, seed):
            assert sorted([*train, *test]) == list(range(len(data)))
            assert set(data.y[train]) == set(data.y[test]) == set(data.y)


@pytest.mark.parametrize("groups", [np.arange(24) // 2, np.arange(24) % 4])
def test_group_halves_keep_groups_whole_whether_or_not_classes_share_them(groups):
    data = Dataset("toy", "vectors", np.eye(24), np.arange(24) // 8, groups=groups)
    splits = GroupFraction(n_splits=5).splits(data)
    assert len({tuple(train) for train, _ in splits}) > 1
    for train, test in splits:
        assert not set(groups[train]) & set(groups[test])
        assert np.bincount(data.y[train]).tolist() == np.bincount(data.y[test]).tolist() == [4] * 3


@pytest.mark.parametrize("share", [0.05, 0.3, 0.7, 0.95])
@pytest.mark.parametrize("groups", [np.arange(60) // 2, np.arange(60) % 10])
def test_any_share_is_met_in_whole_groups_with_every_class_on_both_sides(share, groups):
    data = Dataset("toy", "vectors", np.eye(60), np.arange(60) // 20, groups=groups)
    for train, test in GroupFraction(share, n_splits=5).splits(data):
        assert not set(groups[train]) & set(groups[test])
        assert set(data.y[train]) == set(data.y[test]) == {0, 1, 2}
        assert abs(len(train) / 60 - share) <= 0.101


def test_every_group_is_left_out_and_the_first_few_cover_the_classes():
    data = Dataset("toy", "vectors", np.eye(150), np.arange(150) // 50, groups=np.arange(150))
    tested = np.concatenate([test for _, test in LeaveOneGroupOut().splits(data)])
    assert sorted(tested) == list(range(150))
    assert set(data.y[tested[:3]]) == {0, 1, 2}


def test_splits_differ_and_fewer_are_a_prefix_of_more():
    data = labelled([10, 12])
    few, many = (PerClass(4, n_splits=n).splits(data) for n in (2, 5))
    assert_array_equal([s.train for s in few], [s.train for s in many[:2]])
    assert len({tuple(s.train) for s in many}) == 5
    assert np.bincount(data.y[few[0].train]).tolist() == [4, 4]
    assert set(PerClass(4).splits(data, seed=1)[0].train) != set(few[0].train)


def test_a_capped_test_side_leaves_the_training_side_alone():
    data = labelled([20, 20])
    whole, capped = (PerClass(4, max_test=cap).splits(data)[0] for cap in (None, 7))
    assert_array_equal(whole.train, capped.train)
    assert len(capped.test) == 7
    assert set(capped.test) < set(whole.test)


def test_a_fraction_can_draw_classes_and_samples():
    data = labelled([20] * 6)
    train, test = Fraction(0.7, n_classes=3, per_class=10).splits(data)[0]
    assert np.unique(data.y[train], return_counts=True)[1].tolist() == [7] * 3
    assert len(test) == 9
    assert set(data.y[train]) == set(data.y[test])


def test_each_group_is_left_out_once():
    data = labelled([3, 3], groups=np.array(list("abcabc")))
    splits = LeaveOneGroupOut().splits(data)
    assert [s.test.tolist() for s in splits] == [[0, 3], [1, 4], [2, 5]]
    assert splits[0].train.tolist() == [1, 2, 4, 5]


def test_folds_are_disjoint_where_a_class_is_large_enough():
    data = labelled([45, 13])
    splits = Folds(9, 3).splits(data)
    for train, test in splits:
        assert np.bincount(data.y[train]).tolist() == [3, 3]
        assert np.bincount(data.y[test]).tolist() == [6, 6]
        assert not set(train) & set(test)
    assert {row for split in splits for side in split for row in side} == set(range(58))


def test_fixed_and_transfer_follow_the_data():
    data = labelled([2, 2], is_train=np.array([True, False, False, True]))
    assert [s.train.tolist() for s in Fixed().splits(data)] == [[0, 3]]
    assert [s.test.tolist() for s in Transfer().splits(data)] == [[1, 2]] * 3


@pytest.mark.parametrize(
    ("protocol", "message"),
    [
        (PerClass(4), "Class 0 has 3 samples"),
        (PerClass(3), "one side empty"),
        (Fixed(), "no split of its own"),
        (LeaveOneGroupOut(), "groups"),
    ],
)
def test_impossible_splits_are_explained(protocol, message):
    with pytest.raises(ValueError, match=message):
        protocol.splits(labelled([3, 3]))


@pytest.mark.parametrize(
    ("make", "name"),
    [
        (lambda: Fraction(70), "train"),
        (lambda: PerClass(-1), "n_train"),
        (lambda: Folds(n_splits=0), "n_splits"),
    ],
)
def test_bad_settings_are_named(make, name):
    with pytest.raises(ValueError, match=f"^{name} must be"):
        make()
