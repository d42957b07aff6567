import numpy as np
import pytest
from PIL import Image
from scipy.io import savemat
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import normalize

from fastsets.datasets import (
    CATALOGUE,
    Dataset,
    MissingDataError,
    digit_sets,
    load_dataset,
    load_stand_in,
)

NAMES = [name for name in CATALOGUE if not name.startswith("pie") or name == "pie05-pie07"]


@pytest.mark.parametrize("name", NAMES)
def test_every_entry_has_a_stand_in_and_advice(name, tmp_path):
    entry, data = CATALOGUE[name], load_stand_in(name)
    assert (data.name, data.kind, data.is_stand_in) == (name, entry.kind, True)
    assert np.unique(data.y, return_counts=True)[1].min() >= 4
    with pytest.raises(MissingDataError, match=r"fastsets fetch|sets/|faces/|textures/|transfer/"):
        entry.load(tmp_path)


def test_digit_sets_share_no_image_and_are_repeatable():
    data = digit_sets()
    frames = np.concatenate(data.frame_names)
    assert len(set(frames)) == len(frames) == sum(map(len, data.X))
    np.testing.assert_array_equal(np.concatenate(data.X), np.concatenate(digit_sets().X))


def test_a_dataset_checks_its_lengths_and_keeps_equal_sets_apart():
    data = Dataset("toy", "sets", np.zeros((3, 2, 4)), np.arange(3))
    assert data.subset([2, 0]).sample_names.tolist() == ["3", "1"]
    assert data.X.shape == (3,)
    with pytest.raises(ValueError, match="y has 2 entries for 3 samples"):
        Dataset("toy", "vectors", np.eye(3), np.arange(2))


def test_a_misspelt_name_gets_a_suggestion():
    with pytest.raises(ValueError, match="Did you mean yaleb"):
        load_dataset("YaleB")


def put_images(folder, names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (9, 7)).save(folder / name)


@pytest.mark.parametrize(
    ("name", "side"), [("honda", 20), ("mobo", 40), ("ytc", 20), ("rgbd", 32), ("virus", 41)]
)
def test_own_copies_of_sets(tmp_path, name, side):
    put_images(tmp_path / "sets" / name, ["a/1/1.png", "a/1/2.png", "b/1/1.png"])
    put_images(tmp_path / "sets/rgbd", ["a/1/1_depthcrop.png", "a/1/1_maskcrop.png"])
    data = load_dataset(name, tmp_path)
    assert [images.shape for images in data.X] == [(2, side, side), (1, side, side)]


def test_own_copy_of_ucf11_has_groups(tmp_path):
    put_images(tmp_path / "sets/ucf11", ["a/v_biking_07_02/1.png", "b/v_walk_dog_25_01/1.png"])
    assert load_dataset("ucf11", tmp_path).groups.tolist() == [7, 25]
    put_images(tmp_path / "sets/ucf11", ["a/clip/1.png"])
    with pytest.raises(ValueError, match="clip is not named like"):
        load_dataset("ucf11", tmp_path)


def test_own_copies_of_faces_and_features(tmp_path):
    put_images(tmp_path / "faces/ar", ["m1/1.bmp", "w1/1.bmp"])
    assert load_dataset("ar", tmp_path).X.shape == (2, 40, 40)
    features, labels = np.arange(15.0).reshape(3, 5), np.array([1, 2, 2])
    published = {"featureMat": features.T, "labelMat": np.eye(2)[labels - 1].T}
    savemat(tmp_path / "faces/randomfaces4ar.mat", published)
    savemat(tmp_path / "faces/spatialpyramidfeatures4scene15.mat", published)
    for name in ("ar-540", "scene15-3000"):
        data = load_dataset(name, tmp_path)
        assert (data.X.tolist(), data.y.tolist()) == (features.tolist(), labels.tolist())
    (tmp_path / "transfer").mkdir()
    savemat(tmp_path / "transfer/PIE05.mat", {"fea": features, "gnd": labels})
    savemat(tmp_path / "transfer/PIE27.mat", {"fea": features[:2], "gnd": labels[:2]})
    pair = load_dataset("pie27-pie05", tmp_path)
    assert pair.groups[pair.is_train].tolist() == ["PIE27"] * 2


def test_plates_are_cut_into_tiles(tmp_path):
    folder = tmp_path / "textures/brodatz_skins"
    folder.mkdir(parents=True)
    plate = np.kron(np.arange(36).reshape(6, 6), np.ones((40, 40))).astype(np.uint8)
    for number in (3, 10, 22, 24, 35, 36, 92, 93):
        Image.fromarray(plate).save(folder / f"D{number}.gif")
    data = load_dataset("brodatz-skins", tmp_path)
    assert data.X[data.y == "D10"].mean(axis=(1, 2)).tolist() == list(range(36))


@pytest.mark.parametrize(
    ("name", "description"),
    [
        ("eth80-dinov2", "80 sets of 41 images of 384 features, 8 classes"),
        ("virus", "75 sets of 20 images of 41x41 pixels, 15 classes"),
        ("orl", "400 images of 32x32 pixels, 40 classes"),
        ("car-logos", "210 images of 40x40x3 pixels, 7 classes"),
        ("voc-msrc", "2799 vectors of 240 features, 6 classes"),
        ("dslr-webcam", "452 vectors of 800 features, 10 classes"),
    ],
)
def test_real_data(data_dir, name, description):
    assert load_dataset(name, data_dir).describe() == description


@pytest.mark.parametrize("name", ["eth80-20", "coil20"])
def test_fetched_files_give_the_same_sets_as_their_conversions(data_dir, name):
    if not (data_dir / CATALOGUE[name].sources[0].paths[0]).exists():
        pytest.skip("the data folder has no conversion to compare with")
    converted, fetched = (
        source.loader(data_dir / source.paths[0]) for source in CATALOGUE[name].sources
    )
    np.testing.assert_array_equal(np.stack(fetched.X), np.stack(converted.X))
    np.testing.assert_array_equal(fetched.y, converted.y)
    np.testing.assert_array_equal(fetched.is_train, converted.is_train)


@pytest.mark.parametrize(("name", "published"), [("usps-mnist", 44.70), ("mnist-usps", 65.94)])
def test_nearest_neighbour_matches_the_published_accuracy(data_dir, name, published):
    data = load_dataset(name, data_dir)
    X, source = normalize(data.X), data.is_train
    model = KNeighborsClassifier(1).fit(X[source], data.y[source])
    assert 100 * model.score(X[~source], data.y[~source]) == pytest.approx(published, abs=0.01)
