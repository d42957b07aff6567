"""Sweeps over the data: the standard ones, and how a condition is applied to a split."""

from collections.abc import Sequence

import numpy as np

from fastsets.datasets import Dataset
from fastsets.datasets.conditions import (
    Condition,
    FewSets,
    ForeignFrames,
    NoisyQueries,
    SetSplit,
    ShortQueries,
    UnequalClasses,
)
from fastsets.errors import InputError
from fastsets.studies.declaration import Sweep

# Name, condition, its parameter, the values, the axis label, and what the caption is against.
_STANDARD: list[tuple[str, Condition, str, list[float], str, str]] = [
    (
        "query length",
        ShortQueries(),
        "n_images",
        [1, 2, 4, 8, 16],
        "Most images in a query",
        "the number of images kept of each query",
    ),
    (
        "training sets",
        FewSets(),
        "n_sets",
        [1, 2, 3, 5],
        "Most training sets a class",
        "the number of training sets kept of each class",
    ),
    (
        "foreign frames",
        ForeignFrames(),
        "share",
        [0.0, 0.2, 0.4, 0.6],
        "Share of foreign frames",
        "the share of each query's images that are replaced by those of other queries",
    ),
    (
        "noise",
        NoisyQueries(),
        "level",
        [0.0, 0.5, 1.0, 2.0],
        "Noise (standard deviations)",
        "Gaussian noise in the queries, relative to the deviation of the training values",
    ),
    (
        "unequal classes",
        UnequalClasses(),
        "share",
        [0.25, 0.5, 0.75],
        "Share of classes with one set",
        "the share of the classes that keep only one training set",
    ),
]


def robustness_sweeps(
    methods: Sequence[str] = (), tasks: Sequence[str] = (), n_splits: int = 3
) -> list[Sweep]:
    """Return the five standard sweeps over image sets, by default for all methods and tasks.

    >>> [sweep.name for sweep in robustness_sweeps()]
    ['query length', 'training sets', 'foreign frames', 'noise', 'unequal classes']
    """
    return [
        Sweep(
            name,
            f"Accuracy against {against}.",
            methods=methods,
            tasks=tasks,
            grid={parameter: values},
            condition=condition,
            labels={parameter: label},
            n_splits=n_splits,
        )
        for name, condition, parameter, values, label, against in _STANDARD
    ]


def conditioned(condition: Condition, train: Dataset, test: Dataset) -> list[Dataset]:
    """Return both sides of a split under a condition, which sees no test label."""
    if train.kind != "sets":
        raise InputError(f"A sweep over the data needs sets, but {train.name} holds {train.kind}.")
    split = condition(SetSplit(train.X, train.y, train.groups, test.X))
    return [
        Dataset(train.name, "sets", np.asarray(split.train), split.labels, groups=split.groups),
        Dataset(test.name, "sets", np.asarray(split.queries), test.y, groups=test.groups),
    ]
