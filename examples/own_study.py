"""A new classifier of image sets, against four others on three data sets.

Run it with ``fastsets run own_study.py``. It needs no download.
"""

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics import pairwise_distances

from fastsets.datasets import digit_sets, digit_vectors, photo_textures
from fastsets.studies import (
    Claim,
    Method,
    PerClass,
    Study,
    Task,
    more_accurate,
    resolve_method,
    robustness_sweeps,
)


class NearestFrames(ClassifierMixin, BaseEstimator):
    """Scores a class by the distances to it of the best ``share`` of a query's frames."""

    def __init__(self, share=0.5, metric="cosine"):
        self.share = share
        self.metric = metric

    def fit(self, sets, y):
        self.classes_ = np.unique(y)
        self.frames_ = [
            np.vstack([rows(each) for each, own in zip(sets, y, strict=True) if own == label])
            for label in self.classes_
        ]
        return self

    def decision_function(self, sets):
        frames = np.vstack([rows(each) for each in sets])
        gaps = [pairwise_distances(frames, f, self.metric).min(axis=1) for f in self.frames_]
        queries = np.split(np.transpose(gaps), np.cumsum([len(each) for each in sets])[:-1])
        best = [np.sort(q, axis=0)[: max(1, round(self.share * len(q)))] for q in queries]
        return -np.array([each.mean(axis=0) for each in best])

    def predict(self, sets):
        return self.classes_[self.decision_function(sets).argmax(axis=1)]


def rows(images):
    return np.asarray(images, dtype=float).reshape(len(images), -1)


def in_sets(data, size):
    """Return ``(sets, y)``, cut from samples that are sorted by class."""
    return np.split(data.X, len(data) // size), data.y[::size]


SPLITS = PerClass(3, n_splits=4)

STUDY = Study(
    "nearest-frames",
    "Nearest frames against other classifiers of sets",
    proposed="NearestFrames",
    tasks=[
        Task("Tracked digits", digit_sets(), SPLITS),
        Task("Coarse digits", in_sets(digit_vectors(40, size=4), 4), SPLITS),
        Task("Textures", in_sets(photo_textures(8, 48, size=8), 6), SPLITS),
    ],
    methods=[
        Method("NearestFrames", NearestFrames(), takes="sets", grid={"share": [0.25, 0.5, 1.0]}),
        *map(resolve_method, ["AHISD", "CDL", "DSRID-S"]),
        Method("Ridge", RidgeClassifier(), grid={"alpha": [1.0, 1e2, 1e4]}),
    ],
    sweeps=robustness_sweeps(tasks=["Tracked digits"], n_splits=2),
    claims=[
        Claim("Frames are more accurate than their mean.", more_accurate("NearestFrames", "Ridge"))
    ],
)
