import csv

import numpy as np
import pytest
from PIL import Image
from scipy.io import savemat

from fastsets.cli import main
from fastsets.datasets import read_dataset
from fastsets.errors import InputError

CLASSES = ("cat", "dog")
X, Y = np.random.default_rng(0).random((8, 3)), np.arange(8) % 2
IS_TRAIN = [True] * 6 + [False] * 2


def plant(root, pattern, parts=("train", "test"), classes=CLASSES):
    """Write two noisy images at each ``pattern``: the first class dark on the left."""
    rng = np.random.default_rng(0)
    for part in parts:
        for side, label in enumerate(classes):
            folder = root / pattern.format(part=part, label=label)
            folder.mkdir(parents=True, exist_ok=True)
            for number in range(2):
                pixels = rng.integers(0, 30, (8, 8), np.uint8)
                pixels[:, 4 * side : 4 * side + 4] += 200
                Image.fromarray(pixels).save(folder / f"{label}{number}.png")
    return root


@pytest.mark.parametrize(
    ("training", "tested"),
    [
        (["train"], "test"),
        (["Training"], "Testing"),
        (["train"], "val"),
        (["TRAIN"], "Validation"),
        (["train", "valid"], "test"),
        (["training_set"], "test_set"),
        (["trainset"], "testset"),
        (["Train Data"], "Test Data"),
        (["seg_train"], "seg_test"),
        (["train2017"], "val2017"),
        (["trainval"], "test"),
        (["gallery"], "probe"),
    ],
)
@pytest.mark.parametrize(
    ("pattern", "kind"),
    [
        ("{part}/{label}", "images"),
        ("{part}/{label}/clip", "sets"),
        ("{label}/{part}", "images"),
        ("{label}/{part}/clip", "sets"),
        ("archive/{part}/{part}/{label}", "images"),
    ],
)
def test_trees_with_a_split(tmp_path, training, tested, pattern, kind):
    data = read_dataset(plant(tmp_path, pattern, [*training, tested]))
    assert (data.kind, len(data)) == (kind, (len(training) + 1) * (2 if kind == "sets" else 4))
    for name, label, is_train in zip(data.sample_names, data.y, data.is_train, strict=True):
        assert label in CLASSES
        assert label in name.split("/")
        assert is_train == (tested not in name.split("/"))


@pytest.mark.parametrize("pattern", ["{label}", "{label}/clip"])
@pytest.mark.parametrize(
    "classes", [("car", "train"), ("car", "test_tube", "train"), ("test1", "test2")]
)
def test_classes_may_have_such_names(tmp_path, pattern, classes):
    data = read_dataset(plant(tmp_path, pattern, [""], classes))
    assert (tuple(np.unique(data.y)), data.is_train) == (classes, None)


def test_numbered_parts_inside_a_class_are_sets(tmp_path):
    data = read_dataset(plant(tmp_path, "{label}/{part}", ["train1", "train2", "test1"]))
    assert (data.kind, data.is_train.tolist()) == ("sets", [False, True, True] * 2)


@pytest.mark.parametrize(
    ("trees", "message"),
    [
        ([("{part}", ["train", "test"])], "in no class's folder"),
        ([("{part}/{label}", ["train"]), ("{part}", ["test"])], "--ignore test"),
        ([("{part}/{label}", ["train", "test", "extra"])], "--ignore extra"),
        ([("{part}/{label}{part}", ["train", "test"])], "--split none"),
        (
            [("{part}/{label}", ["train"]), ("{part}/{label}", ["test"], ["Cat"])],
            "'cat' but tests 'Cat'",
        ),
    ],
)
def test_trees_that_are_no_whole_split_are_explained(tmp_path, trees, message):
    for tree in trees:
        plant(tmp_path, *tree)
    with pytest.raises(InputError, match=message):
        read_dataset(tmp_path)


@pytest.mark.parametrize(("options", "count"), [({"split": "none"}, 8), ({"ignore": ["test"]}, 4)])
def test_a_split_can_be_dropped(tmp_path, options, count):
    data = read_dataset(plant(tmp_path, "{part}/{label}"), **options)
    assert (len(data), set(data.y), data.is_train) == (count, set(CLASSES), None)


@pytest.mark.parametrize(
    ("header", "training", "tested"),
    [
        ("split", "train", "test"),
        ("Subset", "Training", "Validation"),
        ("set", "train", "test"),
        ("is_train", "1", "0"),
        ("Is Train", "TRUE", "FALSE"),
        ("is_test", "no", "yes"),
    ],
)
def test_a_column_gives_the_split(tmp_path, header, training, tested):
    rows = [f"{Y[i]},{training if IS_TRAIN[i] else tested},{X[i, 0]}" for i in range(8)]
    (path := tmp_path / "t.csv").write_text("\n".join([f"label,{header},a", *rows]))
    data = read_dataset(path)
    assert (data.kind, data.feature_names, data.is_train.tolist()) == ("vectors", ("a",), IS_TRAIN)
    pooled = read_dataset(path, split="none")
    assert (pooled.feature_names, pooled.is_train) == (("a",), None)


def test_paths_in_a_table_give_the_split(tmp_path):
    plant(tmp_path, "images/{part}")
    rows = [f"images/{part}/{c}0.png,{c}" for part in ("train", "test") for c in CLASSES]
    (path := tmp_path / "t.csv").write_text("\n".join(["path,label", *rows]))
    assert read_dataset(path).is_train.tolist() == [True, True, False, False]


@pytest.mark.parametrize("suffix", ["npz", "mat"])
@pytest.mark.parametrize(
    "variables",
    [
        {"x_train": X[:6], "y_train": Y[:6], "x_test": X[6:], "y_test": Y[6:]},
        {"Xtrain": X[:6].T, "Ytrain": Y[:6], "Xtest": X[6:].T, "Ytest": np.eye(2)[Y[6:]].argmax(1)},
        {
            **{"train_images": X[:4], "val_images": X[4:6], "test_images": X[6:]},
            **{"train_labels": Y[:4], "val_labels": Y[4:6], "test_labels": Y[6:]},
        },
        {"X": X, "y": Y, "split": ["train"] * 4 + ["val"] * 2 + ["test"] * 2},
        {"X": X, "y": Y, "is_train": np.array(IS_TRAIN).astype(str)},
        {"X": X, "y": Y, "train_idx": np.arange(6)[::-1], "test_idx": [7, 6]},
        {"X": X, "y": Y, "trainInd": np.arange(1, 7), "testInd": [7, 8]},
        {"X": X, "y": Y, "train_mask": IS_TRAIN, "test_mask": np.logical_not(IS_TRAIN)},
    ],
)
def test_variables_give_the_split(tmp_path, suffix, variables):
    path = tmp_path / f"data.{suffix}"
    savemat(path, variables) if suffix == "mat" else np.savez(path, **variables)
    data = read_dataset(path)
    np.testing.assert_array_equal(data.X, X)
    assert (data.y.tolist(), data.is_train.tolist()) == (Y.tolist(), IS_TRAIN)


def test_bench_takes_the_split_unless_told_otherwise(tmp_path, capsys):
    command = ["bench", str(plant(tmp_path, "{part}/{label}")), "--methods", "NN"]
    assert main(command) == 0
    assert "own split" in capsys.readouterr().err
    assert main([*command, "--train", "0.5"]) == 0
    assert "at random" in capsys.readouterr().err


@pytest.mark.parametrize("query", ["", "test"])
def test_classify_trains_on_one_part_and_labels_the_other(tmp_path, capsys, query):
    plant(tmp_path, "{part}/{label}", ["train"])
    plant(tmp_path, "{part}/{label}", ["test"], CLASSES[::-1])  # These would find themselves.
    assert main(["classify", str(tmp_path), str(tmp_path / query), "--method", "NN"]) == 0
    rows = list(csv.DictReader(capsys.readouterr().out.splitlines()))
    assert [row["label"] for row in rows] == ["dog", "dog", "cat", "cat"]


def test_a_queried_part_needs_no_classes(tmp_path, capsys):
    plant(tmp_path, "{part}/{label}", ["train"])
    plant(tmp_path, "{part}", ["test"])
    assert main(["classify", str(tmp_path), str(tmp_path / "test"), "--method", "NN"]) == 0
    rows = list(csv.DictReader(capsys.readouterr().out.splitlines()))
    assert [row["label"] for row in rows] == ["cat", "cat", "dog", "dog"]


@pytest.mark.parametrize("pattern", ["{part}dir/{label}", "{part}/Images/{label}"])
def test_other_ways_to_hold_the_classes_of_a_part(tmp_path, pattern):
    data = read_dataset(plant(tmp_path, pattern))
    assert data.y.tolist() == ["cat", "cat", "dog", "dog"] * 2
    assert data.is_train.tolist() == [False] * 4 + [True] * 4


@pytest.mark.parametrize("parts", [("train", "unseen"), ("learn", "Test"), ("train", "vali")])
def test_a_part_of_unknown_name_is_not_a_class(tmp_path, parts):
    with pytest.raises(InputError, match=r"both hold cat, dog.*--split none"):
        read_dataset(plant(tmp_path, "{part}/{label}", parts))
    assert set(read_dataset(tmp_path, split="none").y) == set(parts)


def test_folds_are_not_classes(tmp_path):
    for fold in "Fold_1", "Fold_2":
        plant(tmp_path / fold, "{part}/{label}")
    with pytest.raises(InputError, match="Fold_1, Fold_2 are splits"):
        read_dataset(tmp_path)


@pytest.mark.parametrize(
    "variables",
    [
        {"TrainSet": X[:6], "TrainLabel": Y[:6], "TestSet": X[6:], "TestLabel": Y[6:]},
        {"trainfea": X[:6], "traingnd": Y[:6], "testfea": X[6:], "testgnd": Y[6:]},
        {"X_train": X[:6], "y_train": np.eye(2)[Y[:6]], "X_test": X[6:], "y_test": Y[6:]},
        {"X": X, "y": Y, "set": np.where(IS_TRAIN, "train", "test")},
        {"X": X, "y": Y, "is_training": IS_TRAIN},
    ],
)
def test_other_ways_to_save_the_parts(tmp_path, variables):
    savemat(tmp_path / "data.mat", variables)
    np.savez(tmp_path / "data.npz", **variables)
    for data in map(read_dataset, tmp_path.iterdir()):
        np.testing.assert_array_equal(data.X, X)
        assert (data.y.tolist(), data.is_train.tolist()) == (Y.tolist(), IS_TRAIN)


def test_one_hot_labels_count_as_those_of_the_other_part(tmp_path):
    path, parts = tmp_path / "data.npz", {"X_train": X[:6], "X_test": X[6:]}
    np.savez(path, **parts, y_train=np.eye(2)[Y[:6]], y_test=Y[6:] + 1)
    assert read_dataset(path).y.tolist() == (Y + 1).tolist()
    np.savez(path, **parts, y_train=np.eye(2)[Y[:6]], y_test=[1, 1])
    with pytest.raises(InputError, match="in one form"):
        read_dataset(path)


def test_a_test_part_beside_unmarked_samples_does_not_vanish(tmp_path):
    np.savez(path := tmp_path / "data.npz", X=X[:6], y=Y[:6], X_test=X[6:], y_test=Y[6:])
    with pytest.raises(InputError, match=r"labelled test part, and also X.*--samples"):
        read_dataset(path)
    assert len(read_dataset(path, samples="X", labels="y")) == 6
