"""The DSRID study's rows, and its protocols for the user's own data, on small made-up folders."""

import numpy as np
import pytest
from PIL import Image
from sklearn.base import clone

from fastsets.datasets import digit_sets
from fastsets.studies import Study, load_study
from fastsets.studies.papers.dsrid.ablations import NearestSetRule
from fastsets.studies.papers.dsrid.methods import PAPER
from fastsets.studies.papers.dsrid.tasks import spaced_frames
from fastsets.studies.running.features import with_features
from fastsets.studies.running.preparation import gather
from fastsets.studies.running.trial import Trial

STUDY = load_study("dsrid")
# Folder, sets per class, features per image, splits, and training and test sets per class.
PROTOCOLS = {
    "Honda": ("honda", 3, 400, 10, 1, 2),
    "MoBo": ("mobo", 4, 944, 10, 1, 3),
    "YTC": ("ytc", 11, 236, 5, 3, 6),
    "UCF11": ("ucf11", 6, 576, 3, 4, 2),
    "RGB-D": ("rgbd", 4, 1024, 10, 3, 1),
}


def write_videos(folder, n_videos):
    """Two classes of drifting stripes, upright and level, with two clips in each group."""
    rng = np.random.default_rng(0)
    for name, ramp in zip(["level", "upright"], np.mgrid[:48, :48], strict=True):
        for video in range(n_videos):
            clip = folder / name / f"v_{name}_{video // 2 + 1:02}_{video % 2 + 1:02}"
            clip.mkdir(parents=True)
            for frame in range(4):
                pixels = 128 + 90 * np.sin(0.4 * (ramp + frame)) + rng.normal(0, 4, ramp.shape)
                Image.fromarray(pixels.astype(np.uint8)).save(clip / f"{frame}.png")


@pytest.mark.parametrize("name", PROTOCOLS)
def test_a_protocol_runs_on_the_users_copy(name, tmp_path):
    folder, n_videos, width, n_splits, n_train, n_test = PROTOCOLS[name]
    task = STUDY.task(name)
    alone = Study("alone", "", tasks=[task], methods=[STUDY.method("DSRID")])
    assert not gather(alone, tmp_path).data
    write_videos(tmp_path / "sets" / folder, n_videos)
    data = with_features(task, gather(alone, tmp_path).data[name])
    splits = task.protocol.splits(data)
    assert (data.X[0][0].size, len(splits)) == (width, n_splits)
    assert {(len(train), len(test)) for train, test in splits} == {(2 * n_train, 2 * n_test)}
    for method in map(STUDY.method, STUDY.bench):
        trial = Trial.on(data, splits[0], method, task)
        trial.fit()
        assert trial.error_rate() == 0, method.name


def test_the_fifteen_methods_are_benchmarked_and_their_grids_are_valid():
    assert STUDY.bench == [*PAPER, "SetFusion"]
    assert len(PAPER) == 15
    for method in map(STUDY.method, [*PAPER, *PAPER.values()]):
        assert method.grid
        for parameter, values in method.grid.items():
            for value in values:
                clone(method.estimator).set_params(**{parameter: value})._check_parameters()


@pytest.mark.parametrize("name", PAPER)
def test_a_papers_row_has_none_of_our_additions_and_bench_has_our_defaults(name):
    ours, published = STUDY.method(name), STUDY.method(PAPER[name])
    kind, space = type(ours.estimator), ours.estimator.get_params().get("space")
    given = {"space": space} if space else {}
    assert ours.estimator.get_params() == kind(**given).get_params()
    assert published.estimator.get_params() == kind.as_published(**given).get_params()
    assert not {"unit_trace", "standardize", "matching", "metric"} & published.grid.keys()
    assert (ours.shown, published.shown) == (f"{name} (fastsets)", f"{name} (paper)")


def test_the_nearest_set_rule_gives_the_nearest_sets_label():
    data = digit_sets(4, 8, 3)
    labels = np.random.default_rng(0).permutation(data.y[::2])
    model = NearestSetRule("euclidean").fit(data.X[::2], labels)
    nearest = model.view_distances(data.X[1::2])[0].argmin(axis=1)
    assert model.predict(data.X[1::2]).tolist() == labels[nearest].tolist()


def test_spaced_frames_span_a_long_clip_and_leave_a_short_one():
    long, short = spaced_frames([np.arange(23), np.arange(5)])
    assert (long.tolist(), short.tolist()) == (list(range(0, 23, 2)), list(range(5)))
