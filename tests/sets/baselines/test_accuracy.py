"""Default settings on ETH-80, at 20x20 raw pixels."""

import numpy as np
import pytest

import fastsets.sets
from fastsets.datasets import load_dataset
from fastsets.studies.protocols import PerClass

FLOORS = {
    "AHISD": 68.5,
    "CHISD": 75.7,
    "SANP": 74,
    "RNP": 68,
    "DCC": 87,
    "MMD": 81.7,
    "MDA": 83.7,
    "RSR": 87.5,
    "CDL": 89.9,
    "HERML": 87,
    "DARG": 85,
}


@pytest.fixture(scope="module")
def eth(data_dir):
    return load_dataset("eth80-20", data_dir)


def accuracy(model, data, train, test):
    return 100 * model.fit(data.X[train], data.y[train]).score(data.X[test], data.y[test])


@pytest.mark.parametrize("name", FLOORS)
def test_ten_random_splits(eth, name):
    model = getattr(fastsets.sets, name)()
    assert (
        np.mean([accuracy(model, eth, *rows) for rows in PerClass(5).splits(eth)]) >= FLOORS[name]
    )


@pytest.mark.parametrize(
    ("parameters", "expected"),
    [({}, 95.0), ({"form": "pls"}, 92.5), ({"form": "pls", "n_components": 9}, 95.0)],
    ids=str,
)
def test_cdl_matches_the_released_program_on_the_fixed_split(eth, parameters, expected):
    model = fastsets.sets.CDL(**parameters)
    assert accuracy(model, eth, eth.is_train, ~eth.is_train) == pytest.approx(expected)
