"""The data sets, and their splits."""

from collections.abc import Iterator

import numpy as np
from scipy.ndimage import shift

from fastsets.datasets import Dataset, load_dataset
from fastsets.datasets.conditions import SetSplit
from fastsets.typing import Array

#: Training sets a class. UTD-MHAD has its own split, by subject.
TRAINING_SETS = {"eth80-20": 5, "eth80-dinov2": 5, "yaleb-clips": 3, "virus": 3, "coil20": 2}
#: Sets of single images that played no part in the design: source, most classes, sets a class and
#: images a set. Keep them out of any tuning.
UNSEEN = {
    "orl-sets": ("orl", 40, 3, 3),
    "brodatz-sets": ("brodatz", 25, 4, 4),
    "weather-sets": ("weather", 4, 20, 4),
}
TRAINING_SETS |= {"orl-sets": 2, "brodatz-sets": 2, "weather-sets": 5}


def yaleb_clips(seed: int, n_people: int = 20, n_clips: int = 6, length: int = 15) -> Dataset:
    """Make clips in which a face drifts while the light passes through three photographs.

    No photograph is in two clips.
    """
    faces, rng = load_dataset("yaleb"), np.random.default_rng(seed)
    people = rng.permutation(np.unique(faces.y))[:n_people]
    blend = np.maximum(1 - np.abs(np.linspace(0, 2, length)[:, None] - np.arange(3)), 0)
    clips = []
    for person in people:
        photographs = rng.permutation(faces.X[faces.y == person])[: 3 * n_clips].astype(float)
        for lights in np.split(photographs, n_clips):
            path = rng.normal(0, 1, 2) + rng.normal(0, 0.4, (length, 2)).cumsum(axis=0)
            frames = zip(np.tensordot(blend, lights, 1), path, strict=True)
            clips.append(np.array([shift(*frame, order=1, mode="nearest") for frame in frames]))
    return Dataset("yaleb-clips", "sets", clips, people.repeat(n_clips))


def dealt_sets(seed: int, source: str, n_classes: int, n_sets: int, length: int) -> Dataset:
    """Deal each class's images at random to sets, which share none."""
    data, rng = load_dataset(source), np.random.default_rng(seed)
    classes = rng.permutation(np.unique(data.y))[:n_classes]
    dealt = [rng.permutation(data.X[data.y == label])[: n_sets * length] for label in classes]
    sets = [part for images in dealt for part in np.split(images, n_sets)]
    return Dataset(f"{source}-sets", "sets", sets, classes.repeat(n_sets))


def _load(name: str, seed: int) -> Dataset:
    if name in UNSEEN:
        return dealt_sets(seed, *UNSEEN[name])
    return yaleb_clips(seed) if name == "yaleb-clips" else load_dataset(name)


def splits(name: str, seeds: range) -> Iterator[tuple[int, SetSplit, Array]]:
    """Yield a seed, its split and the queries' labels."""
    for seed in seeds if name in TRAINING_SETS else seeds[:1]:
        data = _load(name, seed)
        chosen = data.is_train
        if name in TRAINING_SETS:
            rng, chosen = np.random.default_rng(seed), np.zeros(len(data), bool)
            for label in np.unique(data.y):
                chosen[rng.permutation(np.flatnonzero(data.y == label))[: TRAINING_SETS[name]]] = 1
        train, test = data.subset(chosen), data.subset(~chosen)
        yield seed, SetSplit(train.X, train.y, train.groups, test.X), test.y
