"""The paper's six protocols, and further tasks on public data."""

from collections.abc import Sequence

import numpy as np

from fastsets.features import HOG, LBP, Equalize, Resize
from fastsets.studies import Fixed, Folds, LeaveOneGroupOut, PerClass, Task
from fastsets.typing import Array

PIXELS, FEATURES, OBJECTS = "Raw pixels", "Features", "The paper's objects"
TUNED, FACES, ACTIONS = "Objects, tuned", "Faces", "Actions"
TIMED, SEARCHED = "ETH-80 LBP", "ETH-80 LBP, tuned"
_N_FRAMES = 12
_THINNED = f"{_N_FRAMES} evenly spaced frames a clip"
_SUBSET = (
    "274 clips of 9 actions, at most {} evenly spaced frames a clip; three of the five groups "
    "test in turn. No figure for the whole of UCF11 applies."
)


def spaced_frames(clips: Sequence[Array]) -> list[Array]:
    """Keep a few frames of each clip, since a pair's cost grows with the square of their number."""
    return [
        c[np.linspace(0, len(c) - 1, min(len(c), _N_FRAMES)).round().astype(int)] for c in clips
    ]


TASKS = [
    Task(
        TIMED,
        "eth80",
        PerClass(5),
        features=[LBP()],
        table=OBJECTS,
        tune=False,
        note="The paper's data, splits and features (here the roots of 4 x 4 block histograms).",
    ),
    Task(
        SEARCHED,
        "eth80",
        PerClass(5, n_splits=1),
        features=[LBP()],
        table=TUNED,
        pooled=False,
        note="With the paper's grid search, on only the first split of ETH-80 LBP, for its cost. "
        "One test set is worth 2.5 points, so this shows whether tuning closes a large gap, and "
        "cannot order close methods. No verdict, rank or opening sentence uses it.",
    ),
    Task("RGB-D", "rgbd", PerClass(3), table=TUNED, optional=True),
    *(
        Task(name, data, PerClass(n, n_splits=5), features=features, table=table, tune=False)
        for name, data, n, features, table in [
            ("ETH-80", "eth80-20", 5, [], PIXELS),
            ("Virus", "virus", 3, [], PIXELS),
            ("COIL-20", "coil20", 2, [], PIXELS),
            ("Virus LBP", "virus", 3, [LBP(blocks=1)], FEATURES),
            ("ETH-80 DINOv2", "eth80-dinov2", 5, [], FEATURES),
        ]
    ),
    Task("Honda", "honda", PerClass(1), features=[Equalize()], table=FACES, optional=True),
    Task("MoBo", "mobo", PerClass(1), features=[LBP()], table=FACES, optional=True),
    Task(
        "YTC", "ytc", Folds(size=9, n_train=3), features=[LBP(blocks=2)], table=FACES, optional=True
    ),
    Task(
        "UCF11",
        "ucf11",
        LeaveOneGroupOut(n_splits=25),
        features=[HOG()],
        table=ACTIONS,
        optional=True,
        tune=False,
    ),
    Task(
        "UCF11 subset HOG",
        "ucf11-subset",
        LeaveOneGroupOut(n_splits=3),
        features=[spaced_frames, HOG()],
        table=ACTIONS,
        tune=False,
        note=f"{_SUBSET.format(_N_FRAMES)} Frames are whole, where the paper crops them to the "
        "action.",
    ),
    Task(
        "UCF11 subset DINOv2",
        "ucf11-subset-dinov2",
        LeaveOneGroupOut(n_splits=3),
        features=[spaced_frames],
        table=ACTIONS,
        tune=False,
        note=_SUBSET.format(8),
    ),
    Task(
        "UTD-MHAD",
        "utd-mhad",
        Fixed(),
        features=[spaced_frames, Resize(16)],
        table=ACTIONS,
        tune=False,
        note=f"Odd subjects train and even ones test; {_THINNED}, at 16x16.",
    ),
]
