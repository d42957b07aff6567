"""Ways to split a data set into training and test samples.

Split ``i`` depends on the seed and ``i`` alone, so fewer splits are a prefix of more.
Random splits are drawn among the distinct samples, and each copy follows its original.
"""

import itertools
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from fastsets.datasets import Dataset
from fastsets.errors import InputError
from fastsets.parameters import COUNT, FRACTION, NONE, check_parameters
from fastsets.studies.copies import first_copies, with_copies
from fastsets.typing import Array, Ints

_RULES = {
    **dict.fromkeys(["n_splits", "n_train", "size"], COUNT),
    **dict.fromkeys(["max_test", "n_classes", "per_class"], COUNT | NONE),
    "train": FRACTION,
}


class Split(NamedTuple):
    """Indices of the training and the test samples."""

    train: Ints
    test: Ints


@dataclass(frozen=True, kw_only=True)
class Protocol(ABC):
    """A rule for ``n_splits`` splits; ``max_test`` caps the test samples by a random draw."""

    n_splits: int = 10
    max_test: int | None = None

    transductive: ClassVar[bool] = False
    #: False where every split holds the same samples, and only the methods' seeds differ.
    resamples: ClassVar[bool] = True
    #: False where the data itself says which samples go together.
    is_random: ClassVar[bool] = True

    def __post_init__(self) -> None:
        check_parameters(_RULES, **{k: v for k, v in vars(self).items() if k in _RULES})

    @abstractmethod
    def _draw(self, data: Dataset, index: int, seed: int) -> Split: ...

    @abstractmethod
    def describe(self) -> str:
        """Return the rule as a phrase for a report."""

    def count(self, data: Dataset) -> int:
        """Return the number of splits of ``data``."""
        return self.n_splits

    def splits(self, data: Dataset, seed: int = 0) -> list[Split]:
        """Return the splits of ``data``."""
        firsts = first_copies(data) if self.is_random else np.arange(len(data))
        distinct = np.unique(firsts)
        if len(distinct) < len(data):
            data = data.subset(distinct)
        splits = []
        for index in range(self.count(data)):
            train, test = self._draw(data, index, seed)
            if len(test) == 0 or len(train) == 0:
                n_copies = len(firsts) - len(distinct)
                why = f", as {n_copies} samples are copies of others" if n_copies else ""
                raise InputError(f"The split ({self.describe()}) leaves one side empty{why}.")
            if len(distinct) < len(firsts):
                train, test = (with_copies(firsts, distinct[side]) for side in (train, test))
            if self.max_test is not None and len(test) > self.max_test:
                test = np.random.default_rng([seed, index, 1]).permutation(test)[: self.max_test]
            splits.append(Split(np.sort(train), np.sort(test)))
        return splits


def _shuffled_classes(labels: Array, rng: np.random.Generator) -> dict[object, Ints]:
    return {c: rng.permutation(np.flatnonzero(labels == c)) for c in np.unique(labels).tolist()}


def _join(parts: list[tuple[Ints, Ints]]) -> Split:
    train, test = zip(*parts, strict=True)
    return Split(np.concatenate(train), np.concatenate(test))


@dataclass(frozen=True)
class PerClass(Protocol):
    """``n_train`` random samples of each class train, and the rest test."""

    n_train: int

    def _draw(self, data: Dataset, index: int, seed: int) -> Split:
        classes = _shuffled_classes(data.y, np.random.default_rng([seed, index]))
        for label, rows in classes.items():
            if len(rows) < self.n_train:
                raise InputError(
                    f"Class {label!r} has {len(rows)} samples, not counting copies, "
                    f"but {self.n_train} are to train."
                )
        return _join([(rows[: self.n_train], rows[self.n_train :]) for rows in classes.values()])

    def describe(self) -> str:
        return f"{self.n_train} per class for training, at random"


@dataclass(frozen=True)
class Fraction(Protocol):
    """A share of each class trains: at least one sample, and never all of several.

    Each split may first draw ``n_classes`` of the classes, and ``per_class`` samples of each.
    """

    train: float
    _: KW_ONLY
    n_classes: int | None = None
    per_class: int | None = None

    def _draw(self, data: Dataset, index: int, seed: int) -> Split:
        rng = np.random.default_rng([seed, index])
        classes = list(_shuffled_classes(data.y, rng).values())
        parts = []
        for chosen in rng.permutation(len(classes))[: self.n_classes]:
            rows = classes[chosen][: self.per_class]
            n_train = max(1, min(round(self.train * len(rows)), len(rows) - 1))
            parts.append((rows[:n_train], rows[n_train:]))
        return _join(parts)

    def describe(self) -> str:
        classes = f"{self.n_classes} classes drawn; " if self.n_classes else ""
        samples = f"{self.per_class} per class drawn; " if self.per_class else ""
        return f"{classes}{samples}{self.train:.0%} of each class for training, at random"


@dataclass(frozen=True)
class Fixed(Protocol):
    """The split that comes with the data. Further splits repeat it with other seeds."""

    n_splits: int = 1
    resamples: ClassVar[bool] = False
    is_random: ClassVar[bool] = False

    def _draw(self, data: Dataset, index: int, seed: int) -> Split:
        if data.is_train is None:
            raise InputError("This data comes with no split of its own.")
        return Split(np.flatnonzero(data.is_train), np.flatnonzero(~data.is_train))

    def describe(self) -> str:
        return "the data's own split"


@dataclass(frozen=True)
class Transfer(Fixed):
    """The source domain trains and the target tests, once for each seed.

    A method whose ``fit`` takes ``X_target`` gets the unlabelled target and is scored on its
    ``transduction_``; any other is scored on ``predict``.
    """

    n_splits: int = 3
    transductive: ClassVar[bool] = True

    def describe(self) -> str:
        return "labelled source, unlabelled target"


@dataclass(frozen=True)
class LeaveOneGroupOut(Protocol):
    """Each group tests in turn: by default all of them, or else the first ``n_splits``."""

    n_splits: int = 1_000_000
    is_random: ClassVar[bool] = False

    def count(self, data: Dataset) -> int:
        if data.groups is None:
            raise InputError("Leaving one group out needs data with groups.")
        return min(self.n_splits, len(np.unique(data.groups)))

    def _draw(self, data: Dataset, index: int, seed: int) -> Split:
        _, firsts, groups = np.unique(
            np.asarray(data.groups), return_index=True, return_inverse=True
        )
        # Groups take turns by class, or a few splits could test one class alone.
        seen: defaultdict[object, Iterator[int]] = defaultdict(itertools.count)
        turns = [next(seen[label]) for label in data.y[firsts].tolist()]
        held_out = groups == np.argsort(turns, kind="stable")[index]
        return Split(np.flatnonzero(~held_out), np.flatnonzero(held_out))

    def describe(self) -> str:
        return "leave one group out"


@dataclass(frozen=True)
class GroupFraction(Protocol):
    """About a share of each class trains, in whole groups drawn at random. Every class trains."""

    train: float = 0.5

    def _draw(self, data: Dataset, index: int, seed: int) -> Split:
        if data.groups is None:
            raise InputError("Splitting by group needs data with groups.")
        rng = np.random.default_rng([seed, index])
        groups = list(_shuffled_classes(data.groups, rng).values())
        classes, labels = np.unique(data.y, return_inverse=True)
        counts, is_train = np.zeros((2, len(classes)), int), np.zeros(len(data), bool)
        for chosen in rng.permutation(len(groups)):
            rows = groups[chosen]
            tested, trained = counts[:, labels[rows]]
            is_behind = trained.sum() <= self.train * (trained + tested).sum()
            is_train[rows] = trains = not trained.all() or bool(is_behind and tested.any())
            np.add.at(counts[int(trains)], labels[rows], 1)
        if is_train.all():
            raise InputError(
                "Every class must train, which leaves no whole group to test. To ignore the "
                "groups, give --train a count, or use the protocol Fraction."
            )
        return Split(np.flatnonzero(is_train), np.flatnonzero(~is_train))

    def describe(self) -> str:
        return f"{self.train:.0%} of each class for training, in whole groups at random"


@dataclass(frozen=True)
class Folds(Protocol):
    """The YouTube Celebrities protocol: folds of ``size`` samples a class, ``n_train`` to train.

    Folds follow each other through a shuffled class, and overlap only if it is too small.
    """

    size: int = 9
    n_train: int = 3
    _: KW_ONLY
    n_splits: int = 5

    def _draw(self, data: Dataset, index: int, seed: int) -> Split:
        parts = []
        rng = np.random.default_rng([seed, index, 2])
        for rows in _shuffled_classes(data.y, np.random.default_rng(seed)).values():
            fold = rng.permutation(np.roll(rows, -index * self.size)[: self.size])
            parts.append((fold[: self.n_train], fold[self.n_train :]))
        return _join(parts)

    def describe(self) -> str:
        return f"folds of {self.size} per class, {self.n_train} of them for training"


def share_protocol(data: Dataset, train: float, n_splits: int | None = None) -> Protocol:
    """Return random splits with a share ``train`` of each class, by group if the data has any."""
    has_groups = data.groups is not None and len(np.unique(data.groups)) > 1
    return (GroupFraction if has_groups else Fraction)(train, n_splits=n_splits or 5)


def default_protocol(data: Dataset, n_splits: int | None = None) -> Protocol:
    """Return the data's own split if it has one, or else random halvings, by group if it can."""
    if data.is_train is not None and 0 < np.count_nonzero(data.is_train) < len(data):
        return Fixed(n_splits=n_splits or 1)
    return share_protocol(data, 0.5, n_splits)
