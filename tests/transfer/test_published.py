"""Accuracy on the real pairs of domains, with the study's preprocessing and one seed."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import Normalizer

from fastsets.datasets import load_dataset
from fastsets.studies.papers.ka_tsc import STUDY
from fastsets.studies.running.features import with_features
from fastsets.transfer import GSC, KATSC, TSC


def domains(task, data_dir):
    data = with_features(task, load_dataset(task.data, data_dir))
    source = data.is_train
    return data.X[source], data.y[source], data.X[~source], data.y[~source]


@cache
def accuracies(name, data_dir):
    """Of KA-TSC and of TSC, in percent."""
    X, y, target, truth = domains(STUDY.task(name), data_dir)
    return [100 * np.mean(kind().fit(X, y, target).transduction_ == truth) for kind in (KATSC, TSC)]


@pytest.mark.parametrize(
    ("name", "published"),
    [("USPS→MNIST", 44.70), ("MNIST→USPS", 65.94), ("C→A", 23.70), ("D→W", 63.39)],
)
def test_nearest_neighbours_give_the_published_figures(name, published, data_dir):
    task = STUDY.task(name)
    task = replace(task, features=[] if task.domain_features else [Normalizer()])
    X, y, target, truth = domains(task, data_dir)
    assert round(100 * KNeighborsClassifier(1).fit(X, y).score(target, truth), 2) == published


def test_the_digits_are_within_a_point_of_meda_or_above(data_dir):
    assert accuracies("USPS→MNIST", data_dir)[0] >= 72.1 - 1
    assert accuracies("MNIST→USPS", data_dir)[0] >= 89.5 - 1


def test_coil_is_no_worse_than_with_tsc(data_dir):
    for name in "COIL1→COIL2", "COIL2→COIL1":
        ours, baseline = accuracies(name, data_dir)
        assert ours >= baseline


def test_coil_with_half_its_classes_missing_from_the_target(data_dir):
    X, y, target, truth = domains(STUDY.task("COIL1→COIL2"), data_dir)
    kept = np.isin(truth, np.unique(y)[::2])
    estimated, assumed = (
        np.mean(KATSC(class_shares=shares).fit(X, y, target[kept]).transduction_ == truth[kept])
        for shares in ("auto", "source")
    )
    assert estimated > max(0.75, assumed + 0.1)


@pytest.mark.parametrize("name", ["MNIST→USPS", "COIL2→COIL1", "VOC→MSRC"])
def test_a_dominant_class_leaves_katsc_near_gsc_and_neighbours(name, data_dir):
    X, y, target, truth = domains(STUDY.task(name), data_dir)
    kept = (truth == np.unique(y)[0]) | (np.random.default_rng(0).random(len(truth)) < 0.1)
    target, truth = target[kept], truth[kept]
    ours, rival = (np.mean(m().fit(X, y, target).transduction_ == truth) for m in (KATSC, GSC))
    assert ours >= max(rival, KNeighborsClassifier(1).fit(X, y).score(target, truth)) - 0.05


def test_the_mean_of_the_sixteen_tasks(data_dir):
    ours, baseline = np.mean([accuracies(task.name, data_dir) for task in STUDY.tasks[:16]], axis=0)
    assert ours >= max(54, baseline + 3)
