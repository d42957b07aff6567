"""Conditions that make a split of image sets harder, to show where a classifier breaks down.

A condition is called with a :class:`SetSplit` and returns another. The queries keep their number
and order, so their labels still apply and are never seen here. Under one ``seed``, a sweep of a
parameter is nested: the images or sets chosen for a small value are among those of a larger one.

Examples
--------
>>> sets = list(np.arange(24.0).reshape(4, 3, 2))
>>> split = SetSplit(sets[:2], np.array(["a", "b"]), None, sets[2:])
>>> [len(query) for query in ShortQueries(2, seed=7)(split).queries]
[2, 2]
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import ClassVar, NamedTuple, Self

import numpy as np
from numpy.random import Generator

from fastsets.datasets.dataset import as_collection
from fastsets.parameters import COUNT, FRACTION, NON_NEGATIVE, Rule, check_parameters, integer
from fastsets.typing import Array, Ints

_SHARE = Rule("a number in [0, 1]", lambda v: NON_NEGATIVE.accepts(v) and v <= 1)


class SetSplit(NamedTuple):
    """Training sets with their labels and optional groups, and the sets to be labelled."""

    train: Array | list[Array]
    labels: Array
    groups: Array | None
    queries: Array | list[Array]


@dataclass(frozen=True)
class Condition(ABC):
    """A seeded change to a split. It never writes to the arrays that it is given."""

    seed: int = field(default=0, kw_only=True)
    _rules: ClassVar[dict[str, Rule]] = {}

    def __post_init__(self) -> None:
        check_parameters({"seed": integer(0), **self._rules}, **vars(self))

    def __call__(self, split: SetSplit) -> SetSplit:
        """Return the changed split, with its sets in object arrays."""
        train, labels, groups, queries = split
        groups = None if groups is None else np.asarray(groups)
        whole = SetSplit(_collect(train), np.asarray(labels), groups, _collect(queries))
        changed = self._change(whole, np.random.default_rng(self.seed))
        return changed._replace(train=_collect(changed.train), queries=_collect(changed.queries))

    def with_seed(self, seed: int) -> Self:
        """Return the same condition with other random choices, as for the next split."""
        return replace(self, seed=seed)

    @abstractmethod
    def _change(self, split: SetSplit, rng: Generator) -> SetSplit: ...


def _collect(sets: Array | list[Array]) -> Array:
    return as_collection([np.asarray(images) for images in sets])


def _add_noise(queries: list[Array], level: float, split: SetSplit, rng: Generator) -> SetSplit:
    """Put in noisy ``queries``; ``level`` is relative to the deviation of the training values."""
    sizes = [images.size for images in split.train]
    mean = np.average([images.mean(dtype=float) for images in split.train], weights=sizes)
    squares = [np.mean((images - mean) ** 2) for images in split.train]
    deviation = level * np.sqrt(np.average(squares, weights=sizes))
    return split._replace(queries=[q + deviation * rng.standard_normal(q.shape) for q in queries])


def _keep_sets(split: SetSplit, n_sets: int, share: float, rng: Generator) -> SetSplit:
    """Leave at most ``n_sets`` training sets to a random ``share`` of the classes."""
    classes, codes = np.unique(split.labels, return_inverse=True)
    members: list[Ints] = [rng.permutation(np.flatnonzero(codes == c)) for c in range(len(classes))]
    for code in rng.permutation(len(classes))[: round(share * len(classes))]:
        members[code] = members[code][:n_sets]
    rows = np.sort(np.concatenate(members))
    groups = None if split.groups is None else split.groups[rows]
    return SetSplit([split.train[row] for row in rows], split.labels[rows], groups, split.queries)


@dataclass(frozen=True)
class Plain(Condition):
    """The split as it is."""

    def _change(self, split: SetSplit, rng: Generator) -> SetSplit:
        return split


@dataclass(frozen=True)
class ShortQueries(Condition):
    """Each query keeps at most ``n_images`` of its images, drawn at random, in their order."""

    n_images: int = 1
    _rules: ClassVar[dict[str, Rule]] = {"n_images": COUNT}

    def _change(self, split: SetSplit, rng: Generator) -> SetSplit:
        queries = [q[np.sort(rng.permutation(len(q))[: self.n_images])] for q in split.queries]
        return split._replace(queries=queries)


@dataclass(frozen=True)
class NoisyQueries(Condition):
    """Queries get Gaussian noise, ``level`` times the standard deviation of the training values."""

    level: float = 0.5
    _rules: ClassVar[dict[str, Rule]] = {"level": NON_NEGATIVE}

    def _change(self, split: SetSplit, rng: Generator) -> SetSplit:
        return _add_noise(list(split.queries), self.level, split, rng)


@dataclass(frozen=True)
class StillQueries(Condition):
    """Each query repeats one of its images, with noise at ``level`` as in :class:`NoisyQueries`."""

    level: float = 0.02
    _rules: ClassVar[dict[str, Rule]] = {"level": NON_NEGATIVE}

    def _change(self, split: SetSplit, rng: Generator) -> SetSplit:
        stills = [q[np.full(len(q), rng.integers(len(q)))] for q in split.queries]
        return _add_noise(stills, self.level, split, rng)


@dataclass(frozen=True)
class BlackFrames(Condition):
    """Every training set and query ends with ``n_frames`` more images, of zeros."""

    n_frames: int = 1
    _rules: ClassVar[dict[str, Rule]] = {"n_frames": integer(0)}

    def _change(self, split: SetSplit, rng: Generator) -> SetSplit:
        train, queries = (
            [np.concatenate([s, np.zeros_like(s[:1]).repeat(self.n_frames, axis=0)]) for s in sets]
            for sets in (split.train, split.queries)
        )
        return split._replace(train=train, queries=queries)


@dataclass(frozen=True)
class ForeignFrames(Condition):
    """A ``share`` of each query's images, rounded, is replaced by images of the other queries.

    Each comes from a random query, of any class. A lone query draws on the training sets.
    """

    share: float = 0.2
    _rules: ClassVar[dict[str, Rule]] = {"share": _SHARE}

    def _change(self, split: SetSplit, rng: Generator) -> SetSplit:
        queries = []
        for index, own in enumerate(split.queries):
            others = np.delete(split.queries, index) if len(split.queries) > 1 else split.train
            donors = [others[other] for other in rng.integers(len(others), size=len(own))]
            foreign = np.array([images[rng.integers(len(images))] for images in donors])
            replaced = rng.permutation(len(own)) < round(self.share * len(own))
            queries.append(np.where(replaced.reshape(-1, *[1] * (own.ndim - 1)), foreign, own))
        return split._replace(queries=queries)


@dataclass(frozen=True)
class FewSets(Condition):
    """Every class keeps at most ``n_sets`` training sets."""

    n_sets: int = 1
    _rules: ClassVar[dict[str, Rule]] = {"n_sets": COUNT}

    def _change(self, split: SetSplit, rng: Generator) -> SetSplit:
        return _keep_sets(split, self.n_sets, 1.0, rng)


@dataclass(frozen=True)
class UnequalClasses(Condition):
    """A ``share`` of the classes keeps at most ``n_sets`` training sets, and the rest keep all."""

    n_sets: int = 1
    share: float = 0.5
    _rules: ClassVar[dict[str, Rule]] = {"n_sets": COUNT, "share": FRACTION}

    def _change(self, split: SetSplit, rng: Generator) -> SetSplit:
        return _keep_sets(split, self.n_sets, self.share, rng)


#: The eight conditions under which the default classifier of sets is measured.
STANDARD_CONDITIONS: Mapping[str, Condition] = {
    "plain": Plain(),
    "one image": ShortQueries(1),
    "three images": ShortQueries(3),
    "still clips": StillQueries(),
    "black frame": BlackFrames(),
    "foreign frames": ForeignFrames(),
    "one set a class": FewSets(1),
    "unequal classes": UnequalClasses(),
}
