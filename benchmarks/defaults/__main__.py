"""Print the tables of docs/set-fusion.md. FASTSETS_DATA must name the data folder.

``python -m benchmarks.defaults TABLE [DATA ...]``, where TABLE is one of:

accuracy     SetFusion and DSRID on the data as it is, their calibration and the cost of fitting
regret       the best of five rivals less SetFusion, under the eight conditions
views        DSRID's best single view less DSRID, also for other lengths and spreads of queries
ingredients  SetFusion with one ingredient switched off
"""

import argparse
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from benchmarks.defaults import rivals
from benchmarks.defaults.problems import splits
from fastsets import CDL, DSRID, MMD, RNP, SetFusion
from fastsets.datasets.conditions import (
    STANDARD_CONDITIONS,
    Condition,
    SetSplit,
    ShortQueries,
    StillQueries,
)
from fastsets.sets.dsrid.views import SPACES
from fastsets.typing import Array

Row = list[Any]
THREE = ["eth80-20", "eth80-dinov2", "yaleb-clips"]


def _fit(method: Any, split: SetSplit) -> Any:
    groups = {"groups": split.groups} if has_fit_parameter(method, "groups") else {}
    return clone(method).fit(split.train, split.labels, **groups)


def accuracies(
    methods: Mapping[str, Any], conditions: Mapping[str, Condition], data: str, seeds: range
) -> dict[str, dict[str, float]]:
    """Return the mean percentage for each condition and method."""
    found: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for seed, split, truth in splits(data, seeds):
        fitted: dict[bytes, dict[str, Any]] = {}
        for name, condition in conditions.items():
            changed = condition.with_seed(seed)(split)
            # Conditions that change only the queries share their models.
            if (key := b"".join(images.tobytes() for images in changed.train)) not in fitted:
                fitted[key] = {label: _fit(method, changed) for label, method in methods.items()}
            for label, model in fitted[key].items():
                found[name][label].append(100 * model.score(changed.queries, truth))
    return {name: {k: float(np.mean(v)) for k, v in row.items()} for name, row in found.items()}


def calibration_error(confidence: Array, right: Array, n_bins: int = 10) -> float:
    """Return the expected calibration error, over bins of equal width."""
    bins = np.minimum(confidence * n_bins, n_bins - 1).astype(int)
    return float(np.abs(np.bincount(bins, confidence - right)).sum() / len(right))


def accuracy(names: list[str], seeds: range) -> Iterator[Row]:
    """Yield accuracies, calibration errors over all splits' queries, and a ratio of fit times."""
    yield ["Data", "SetFusion", "DSRID", "SetFusion's error", "DSRID's error", "Fit, over DSRID's"]
    for data in names or ["virus", "eth80-20", "eth80-dinov2", "yaleb-clips", "utd-mhad", "coil20"]:
        confidence, right, seconds = [[], []], [[], []], [[], []]
        for _, split, truth in splits(data, seeds):
            for index, method in enumerate([SetFusion(), DSRID()]):
                _fit(method, SetSplit(split.train[:4], np.arange(4) % 2, None, []))  # Compiles.
                start = time.process_time()
                model = _fit(method, split)
                seconds[index].append(time.process_time() - start)
                chances = model.predict_proba(split.queries)
                confidence[index].extend(chances.max(axis=1))
                right[index].extend(model.classes_[chances.argmax(axis=1)] == truth)
        errors = map(calibration_error, np.array(confidence), np.array(right), strict=True)
        ratio = np.median(np.divide(*seconds))
        yield [data, *100 * np.mean(right, axis=1), *(f"{error:.3f}" for error in errors), ratio]


def _regrets(
    ours: Any, others: Mapping[str, Any], conditions: Any, names: list[str], seeds: range
) -> Iterator[Row]:
    yield ["Data", "Condition", type(ours).__name__, "Best other", "Its accuracy", "Regret"]
    regrets = []
    for data in names or THREE:
        for name, row in accuracies({"ours": ours, **others}, conditions, data, seeds).items():
            best = max(others, key=row.__getitem__)
            regrets.append(row[best] - row["ours"])
            yield [data, name, row["ours"], best, row[best], regrets[-1]]
    yield from (["", f.__name__, "", "", "", f(regrets)] for f in (max, np.mean))


def regret(names: list[str], seeds: range) -> Iterator[Row]:
    """Yield SetFusion's regrets."""
    others = {"RNP": RNP(), "CDL": CDL(), "MMD": MMD()}
    others |= {"image vote": rivals.ImageVote(), "image ridge": rivals.ImageRidge()}
    return _regrets(SetFusion(), others, STANDARD_CONDITIONS, names, seeds)


def views(names: list[str], seeds: range) -> Iterator[Row]:
    """Yield DSRID's regrets against its own views."""
    others = {f"{s} {n}": DSRID(s, n_substructures=n) for s in SPACES for n in (1, 4)}
    conditions = {k: v for k, v in STANDARD_CONDITIONS.items() if k != "black frame"}
    conditions |= {f"{n} images": ShortQueries(n) for n in (2, 5, 12)}
    conditions |= {f"still, noise {level}": StillQueries(level) for level in (0.1, 0.3)}
    return _regrets(DSRID(), others, conditions, names, seeds)


def ingredients(names: list[str], seeds: range) -> Iterator[Row]:
    """Yield accuracies with each ingredient switched off, averaged over the data sets."""
    methods = {
        "nothing": SetFusion(),
        "patches": rivals.without("patches"),
        "whitening": rivals.without("whitened"),
        "vote and kernel": rivals.without("vote", "kernel"),
        "DSRID's spaces": rivals.without(*SPACES),
        "learned weights": rivals.EqualWeights(),
        "weights by length": rivals.OneLength(),
        "least squares": rivals.LogisticAlone(),
        "shorter queries' weights": rivals.SeparateLengths(),
        "balanced ridge": rivals.PlainRidge(),
    }
    shown = ["plain", "one image", "three images", "foreign frames", "unequal classes"]
    conditions = {name: STANDARD_CONDITIONS[name] for name in shown}
    tables = [accuracies(methods, conditions, data, seeds) for data in names or THREE[::2]]
    yield ["Switched off", *shown]
    for label in methods:
        yield [label, *(np.mean([table[name][label] for table in tables]) for name in shown)]


def main() -> None:
    """Print one table in Markdown."""
    tables = {table.__name__: table for table in (accuracy, regret, views, ingredients)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("table", choices=tables)
    parser.add_argument("data", nargs="*")
    parser.add_argument("--splits", type=int, default=10)
    parser.add_argument("--seed", type=int, default=9000, help="that of the first split")
    given = parser.parse_args()
    rows = tables[given.table](given.data, range(given.seed, given.seed + given.splits))
    for index, row in enumerate(rows):
        cells = [cell if isinstance(cell, str) else f"{cell:.1f}" for cell in row]
        print("|", " | ".join(cells), "|", flush=True)
        if not index:
            print("|" + " --- |" * len(cells))


if __name__ == "__main__":
    main()
