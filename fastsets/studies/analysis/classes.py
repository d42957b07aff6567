"""What saved predictions say of each class and of the runners-up, in percent."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from fastsets.studies.predictions import Predictions

#: The column of a confusion matrix for predictions that are none of the classes.
NO_CLASS = "(no class)"


def balanced_accuracy(run: Predictions) -> float:
    """Return the mean recall of the classes that were tested."""
    tested = np.bincount(run.true)
    right = np.bincount(run.true, weights=run.true == run.predicted)
    return float(100 * np.mean(right[tested > 0] / tested[tested > 0]))


def confusion(runs: Sequence[Predictions]) -> pd.DataFrame:
    """Return the counts of true (rows) against predicted classes, summed over ``runs``."""
    classes = np.unique(np.concatenate([run.classes for run in runs]))
    counts = np.zeros((len(classes), len(classes) + 1), dtype=np.int64)
    for run in runs:
        places = np.append(np.searchsorted(classes, run.classes), -1)
        np.add.at(counts, (places[run.true], places[run.predicted]), 1)
    table = pd.DataFrame(counts[:, :-1], classes, classes)
    if counts[:, -1].any():
        table[NO_CLASS] = counts[:, -1]
    return table.rename_axis(index="true", columns="predicted")


def recall(runs: Sequence[Predictions]) -> pd.Series:
    """Return the share of each class's test samples that were labelled rightly."""
    true = np.concatenate([run.classes[run.true] for run in runs])
    right = np.concatenate([run.true == run.predicted for run in runs])
    return 100 * pd.Series(right).groupby(true).mean().rename_axis("class")


def rank_curve(runs: Iterable[Predictions], n_classes: int) -> pd.Series:
    """Return how often the true class is among the first ``k``, as the mean over ``runs``."""
    shares = [
        np.bincount(run.ranks, minlength=n_classes + 1)[1 : n_classes + 1] / len(run.ranks)
        for run in runs
        if run.ranks is not None
    ]
    curve = 100 * np.mean(shares, axis=0).cumsum() if shares else np.nan
    return pd.Series(curve, pd.RangeIndex(1, n_classes + 1, name="k"))
