import numpy as np
import pytest
from numpy.testing import assert_allclose

from fastsets import AHISD, CHISD, DSRID, SetFusion
from fastsets.datasets import digit_sets
from fastsets.sets.constant_frames import shared_frames, without_shared_frames


@pytest.mark.parametrize("kind", [AHISD, CHISD, DSRID, SetFusion])
def test_a_title_card_changes_nothing(kind):
    data, card = digit_sets(n_classes=3), 200 * np.eye(12)[None]
    train, queries = data.subset(data.groups < 3), data.subset(data.groups > 7)
    titled, asked = ([np.vstack([card, card, s]) for s in part.X] for part in (train, queries))
    expected = kind().fit(train.X, train.y).class_scores(queries.X)
    assert_allclose(kind().fit(titled, train.y).class_scores(asked), expected, atol=1e-6)


def test_frames_stay_that_one_class_repeats_or_that_are_all_of_a_set():
    frames = np.random.default_rng(0).random((4, 64))
    sets = [frames[[0, 1]], frames[[1, 2]], frames[[0, 3]], frames[[0, 0]]]
    kept = without_shared_frames(sets, shared_frames(sets, np.array([0, 0, 1, 1])))
    for found, rows in zip(kept, [[1], [1, 2], [3], [0, 0]], strict=True):
        assert_allclose(found, frames[rows])
