import hashlib
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from scipy.io import savemat

from fastsets.datasets import Dataset, read_dataset
from fastsets.datasets.catalogue import conversions
from fastsets.datasets.catalogue.downloads import VIRUS
from fastsets.datasets.catalogue.fingerprint import Fingerprint
from fastsets.datasets.catalogue.recipes import RECIPES


@pytest.mark.parametrize("seed", range(5))
def test_a_fingerprint_forgives_rounding_and_nothing_else(seed):
    rng = np.random.default_rng(seed)
    data = Dataset("toy", "sets", rng.normal(size=(6, 20, 30)), np.arange(6) // 2)
    values = np.stack(data.X)
    rounded = replace(data, X=values.astype(np.float16))
    record = Fingerprint.of(data, 0.01)
    assert record.matches(rounded)
    assert not Fingerprint.of(data).matches(rounded)
    for change in (
        {"X": values + rng.normal(0, 0.1, values.shape)},
        {"X": values[:, ::-1]},
        {"X": values.reshape(6, 30, 20)},
        {"X": values * np.nan},
        {"y": data.y[::-1]},
        {"groups": data.y},
        {"is_train": data.y > 0},
    ):
        assert not record.matches(replace(data, **change))


def test_weather_keeps_the_first_of_each_photograph_across_parts(tmp_path):
    for name, shade, side in (
        ("val/rain/r2", 100, 50),
        ("train/rain/r10", 104, 80),
        ("train/rain/r11", 110, 50),
        ("train/shine/s1", 110, 50),
    ):
        (path := tmp_path / f"{name}.png").parent.mkdir(parents=True, exist_ok=True)
        Image.new("L", (side, side), shade).save(path)
    data = conversions.distinct_weather(tmp_path)
    assert data.sample_names.tolist() == ["val/rain/r2.png", "train/rain/r11.png"]
    assert data.is_train is None


def test_depth_clips_are_cropped_shaded_and_split_by_subject(tmp_path):
    depths = np.zeros((60, 80, 5), np.uint16)
    depths[10:42, 20:52] = 2000
    depths[10, 20:23] = np.array([[1900], [9000], [0]])
    for name in "a10_s2_t1", "a2_s3_t1":
        savemat(tmp_path / f"{name}_depth.mat", {"d_depth": depths})
    data = conversions.utd_depth_clips(tmp_path)
    assert data.X[0][:, 0, :4].tolist() == [[116, 1, 0, 96]] * 3
    assert data.y.tolist() == ["a2", "a10"]
    assert (data.groups.tolist(), data.is_train.tolist()) == ([3, 2], [True, False])


def test_a_scenes_features_do_not_depend_on_other_scenes():
    images = np.random.default_rng(0).integers(0, 256, (3, 256, 256), np.uint8)
    features = conversions.scene_features(images)
    assert features.shape == (3, 996)
    np.testing.assert_allclose(conversions.scene_features(images[1:2])[0], features[1])


def test_the_features_behind_scene15s_record_have_not_changed():
    # If LBP or HOG changes on purpose, this record and Scene15's both need renewing.
    images = np.frombuffer(hashlib.shake_128().digest(2 * 256**2), np.uint8).reshape(2, 256, 256)
    record = Fingerprint(
        "0653b31b0a17bf2ea9c8ba0064cdb50a1465c3380651ca68b003a1705a6e8536",
        0.001,
        (-0.0063, -0.0116, 0.0908, -0.0051, -0.126, -0.0841),
    )
    assert record.matches(
        Dataset("noise", "vectors", conversions.scene_features(images), np.arange(2))
    )


def test_archives_have_their_own_server_unless_a_mirror_is_named():
    assert VIRUS.url() == f"https://codeload.github.com/chenchkx/Virus/tar.gz/{VIRUS.commit}"
    assert VIRUS.url("http://mirror/").startswith("http://mirror/chenchkx/")


@pytest.mark.parametrize("name", ["eth80_32", "virus", "utd_mhad"])
def test_records_match_the_real_data(data_dir, name):
    path = f"sets/{name}.npz"
    assert RECIPES[path].record.matches(read_dataset(data_dir / path))
