"""Tests of differences in accuracy: on the splits of one task, and across tasks."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import special, stats

LEVEL = 0.05
# Means that differ by less are the same count of right answers, summed in another order.
_DECIMALS = 6


class Estimate(NamedTuple):
    """A mean difference with its standard error, which is infinite for a single difference."""

    mean: float
    error: float
    freedom: int

    @property
    def half_width(self) -> float:
        """Half the width of the 95% interval."""
        return float(special.stdtrit(self.freedom, 1 - LEVEL / 2) * self.error)

    def p_value(self, distance: float) -> float:
        """Return the two-sided p-value of a value that lies ``distance`` from the mean."""
        return float(2 * special.stdtr(self.freedom, -abs(distance) / self.error))


def corrected_mean(differences: Any, overlap: float = 0.0, step: float = 0.0) -> Estimate:
    """Estimate a mean as in the corrected resampled t-test of Nadeau and Bengio (2003).

    The variance of the mean of ``k`` differences is ``(1 / k + overlap) s^2``, where ``overlap``
    is the ratio of test to training samples. ``step`` is the accuracy that one test sample is
    worth: ``s^2`` is at least that of rounding to it, as few splits can agree by chance.
    """
    values = np.asarray(differences, dtype=np.float64)
    if (k := len(values)) < 2:
        return Estimate(float(values.mean()) if k else np.nan, np.inf, 1)
    variance = max(values.var(ddof=1), step**2 / 6, 1e-24)
    return Estimate(float(values.mean()), float(np.sqrt((1 / k + overlap) * variance)), k - 1)


def tally(differences: Any) -> tuple[int, int, int]:
    """Return the wins, ties and losses among some differences.

    >>> tally([2.5, 1e-12, -1, 3])
    (2, 1, 1)
    """
    signs = np.sign(np.round(np.asarray(differences, dtype=np.float64), _DECIMALS))
    return int(np.sum(signs > 0)), int(np.sum(signs == 0)), int(np.sum(signs < 0))


def holm(p_values: pd.Series) -> pd.Series:
    """Return p-values adjusted for their number by Holm's method; NaN is no test.

    >>> holm(pd.Series([0.04, 0.01, 0.03])).tolist()
    [0.06, 0.03, 0.06]
    """
    ordered = p_values.dropna().sort_values()
    scaled = ordered * np.arange(len(ordered), 0, -1)
    return scaled.cummax().clip(upper=1).reindex(p_values.index)


def against_best(percents: pd.DataFrame, overlap: float, step: float) -> pd.DataFrame:
    """Compare each column of accuracies by split with the one of the highest mean."""
    means = percents.mean().round(_DECIMALS).sort_values(ascending=False, kind="stable")
    rows: dict[str, list[float]] = {means.index[0]: [0.0, np.nan, np.nan, 0, 0, 0]}
    for method in means.index[1:]:
        differences = (percents[method] - percents[means.index[0]]).dropna()
        lead = corrected_mean(differences, overlap, step)
        rows[method] = [lead.mean, lead.half_width, lead.p_value(lead.mean), *tally(differences)]
    columns = ["difference", "half_width", "p_value", "wins", "ties", "losses"]
    table = pd.DataFrame.from_dict(rows, orient="index", columns=columns).rename_axis("method")
    table.insert(0, "accuracy", percents.mean())
    table.insert(4, "p_holm", holm(table["p_value"]))
    return table


def ranks(percents: pd.DataFrame) -> pd.DataFrame:
    """Rank the columns within each row, from 1 for the most accurate; ties share their ranks."""
    return percents.round(_DECIMALS).rank(axis=1, ascending=False)


def friedman(percents: pd.DataFrame) -> pd.DataFrame:
    """Return Friedman's test and Nemenyi's critical difference, for tasks by methods.

    Two methods take the sign test, which is the exact form of Friedman's for them.
    """
    ranked, (n_tasks, n_methods) = ranks(percents), percents.shape
    if (ranked.nunique(axis=1) == 1).all():
        statistic, p_value = 0.0, 1.0
    elif n_methods == 2:
        wins, _, losses = tally(ranked.iloc[:, 0] - ranked.iloc[:, 1])
        statistic = (wins - losses) ** 2 / (wins + losses)
        p_value = stats.binomtest(wins, wins + losses).pvalue
    else:
        statistic, p_value = stats.friedmanchisquare(*ranked.to_numpy().T)
    quantile = stats.studentized_range.ppf(1 - LEVEL, n_methods, np.inf)
    critical = quantile * np.sqrt(n_methods * (n_methods + 1) / (12 * n_tasks))
    facts = {"statistic": statistic, "p_value": p_value, "critical_difference": critical}
    return pd.DataFrame([facts | {"tasks": n_tasks, "methods": n_methods}], index=["Friedman"])


def nemenyi(percents: pd.DataFrame) -> pd.DataFrame:
    """Return the p-value of Nemenyi's test for each pair of columns."""
    from scikit_posthocs import posthoc_nemenyi_friedman  # Slow to import.

    p_values = posthoc_nemenyi_friedman(ranks(percents).to_numpy())
    return pd.DataFrame(np.asarray(p_values), percents.columns, percents.columns)
