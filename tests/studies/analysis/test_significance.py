import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st
from scipy import stats

from fastsets.studies.analysis.significance import against_best, friedman, nemenyi, ranks


def test_the_critical_difference_is_the_published_one():
    # Demšar (2006), section 3.2.2: four classifiers on 14 data sets.
    table = pd.DataFrame(np.random.default_rng(0).random((14, 4)))
    assert friedman(table).at["Friedman", "critical_difference"] == pytest.approx(1.25, abs=0.005)


@settings(max_examples=10, deadline=None)
@given(st.integers(0, 999), st.integers(2, 20), st.integers(2, 6))
def test_pairs_differ_where_their_ranks_exceed_the_critical_difference(seed, n_tasks, n_methods):
    table = pd.DataFrame(
        np.random.default_rng(seed).normal(range(n_methods), 1, (n_tasks, n_methods))
    )
    mean, test = ranks(table).mean().to_numpy(), friedman(table).iloc[0]
    apart = abs(mean[:, None] - mean) > test["critical_difference"]
    assert np.array_equal(nemenyi(table) < 0.05, apart)
    spread = np.sum((mean - (n_methods + 1) / 2) ** 2)
    assert test["statistic"] == pytest.approx(12 * n_tasks / (n_methods**2 + n_methods) * spread)


@pytest.mark.parametrize("n_methods", [2, 3])
def test_equal_methods_tie_whatever_their_last_bits(n_methods):
    table = pd.DataFrame(90 + 1e-13 * np.tile(np.arange(n_methods), (9, 1)))
    assert friedman(table).at["Friedman", "p_value"] == 1
    assert (ranks(table) == (n_methods + 1) / 2).all(axis=None)


def test_each_method_meets_the_best_on_the_splits_that_both_ran():
    percents = pd.DataFrame(
        {"a": [70, 80, 75, np.nan], "b": [80, 80, 90, 85], "c": [81, 70, 80, 60]}
    )
    table = against_best(percents, overlap=0, step=0)
    assert table.index.tolist() == ["b", "a", "c"]
    assert table.loc[["a", "c"], ["wins", "ties", "losses"]].to_numpy().tolist() == [
        [0, 1, 2],
        [1, 0, 3],
    ]
    assert table.at["a", "p_value"] == pytest.approx(
        stats.ttest_rel([70, 80, 75], [80, 80, 90]).pvalue
    )
    assert table["p_holm"].min() == pytest.approx(2 * table["p_value"].min())
    assert against_best(percents, overlap=1, step=0).at["a", "p_value"] > table.at["a", "p_value"]
