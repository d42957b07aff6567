import numpy as np
import pandas as pd
import pytest

from fastsets import InputError, match_sets, set_distances
from fastsets.validation import check_labels, check_sets

ROWS = np.arange(12.0).reshape(4, 3)


def frame(columns):
    return pd.DataFrame(ROWS, columns=list(columns))


@pytest.mark.parametrize(
    ("first", "second"), [("abc", "acb"), ("abc", "abd"), ([0, 1, 2], [0, 2, 1])]
)
def test_sets_must_agree_in_their_columns(first, second):
    with pytest.raises(InputError, match="Set 2 of sets has column"):
        check_sets([frame(first), ROWS, frame(second)])
    with pytest.raises(InputError, match="same order"):
        set_distances([frame(first)], [frame(second)])
    with pytest.raises(InputError, match="same order"):
        match_sets(frame(first), frame(second))


def test_numbered_columns_may_start_anywhere():
    np.testing.assert_array_equal(check_sets([frame([0, 1, 2]), frame([1, 2, 3])]), [ROWS, ROWS])


@pytest.mark.parametrize("y", [[0.5, 1.5], [[0, 1], [1, 0]], ["a", None], [1.0, np.nan]], ids=str)
def test_bad_labels_are_the_callers_mistake(y):
    with pytest.raises(InputError):
        check_labels(y, 2)
