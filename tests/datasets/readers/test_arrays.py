import h5py
import numpy as np
import pytest
import scipy.sparse
from scipy.io import savemat

from fastsets.datasets import as_collection, read_dataset
from fastsets.errors import TooLargeError

RNG = np.random.default_rng(0)
X, IMAGES, Y = RNG.random((4, 3)), RNG.random((4, 5, 6)), np.array([1, 2, 2, 1])
SETS = [RNG.random((length, 6)) for length in (2, 1, 5, 3)]


@pytest.fixture
def read(tmp_path):
    def write_and_read(suffix, variables, **options):
        path = tmp_path / f"data.{suffix}"
        savemat(path, variables) if suffix == "mat" else np.savez(path, **variables)
        return read_dataset(path, **options)

    return write_and_read


@pytest.mark.parametrize("suffix", ["npz", "mat"])
@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({"X": X, "y": Y}, X),
        ({"anything": X.T, "other": Y[:, None].astype(float)}, X),
        ({"featureMat": X.T, "labelMat": np.eye(2)[Y - 1].T}, X),
        ({"images": IMAGES, "labels": Y, "version": 3}, IMAGES),
        ({"images": np.moveaxis(IMAGES, 0, -1), "gnd": Y}, IMAGES),
    ],
)
def test_variables_and_orientation_are_found(read, suffix, variables, expected):
    data = read(suffix, variables)
    np.testing.assert_array_equal(data.X, expected)
    np.testing.assert_array_equal(data.y, Y)


def test_sparse_variables_structs_and_cells_of_names(read):
    sparse = {"X": scipy.sparse.csc_array(X), "Y": scipy.sparse.csc_array(Y[:, None] * 1.0)}
    data = read("mat", {"data": sparse})
    np.testing.assert_array_equal(data.X, X)
    np.testing.assert_array_equal(data.y, Y)
    names = ["cat", "horse", "horse", "cat"]
    for labels in (np.array(names, dtype=object), np.array(names)):
        assert read("mat", {"X": X, "labels": labels}).y.tolist() == names


@pytest.mark.parametrize("turn", [np.asarray, np.transpose])
def test_cells_of_sets_in_either_orientation(read, turn):
    data = read("mat", {"sets": as_collection([turn(images) for images in SETS]), "y": Y})
    for found, expected in zip(data.X, SETS, strict=True):
        np.testing.assert_array_equal(found, expected)


def test_cells_of_one_shape_need_an_option(read):
    variables = {"cells": as_collection(IMAGES), "y": Y}
    with pytest.raises(ValueError, match=r"cells \(5x6\).*--samples-in"):
        read("mat", variables)
    assert read("mat", variables, samples_in="columns").X[0].shape == (6, 5)
    np.testing.assert_array_equal(read("mat", variables, kind="images").X, IMAGES)


def test_version_7_3_with_a_cell_array(tmp_path):
    path = tmp_path / "new.mat"
    with h5py.File(path, "w", userblock_size=512) as file:
        cells = [file.create_dataset(f"#refs#/{i}", data=s.T) for i, s in enumerate(SETS)]
        file.create_dataset("sets", data=[[cell.ref for cell in cells]], dtype=h5py.ref_dtype)
        file["sets"].attrs["MATLAB_class"] = np.bytes_("cell")
        for numbers in [*cells, file.create_dataset("labels", data=Y[None] * 1.0)]:
            numbers.attrs["MATLAB_class"] = np.bytes_("double")
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
    data = read_dataset(path)
    np.testing.assert_array_equal(np.concatenate(data.X), np.concatenate(SETS))
    np.testing.assert_array_equal(data.y, Y)


@pytest.mark.parametrize("labels", [{"set_labels": [1, 0]}, {"labels": [0, 1, 0, 1]}])
def test_a_set_index_groups_the_rows(read, labels):
    data = read("npz", {"X": X, "set_index": [7, 3, 7, 3], "class_names": ["a", "b"], **labels})
    assert (data.sample_names.tolist(), data.y.tolist()) == (["3", "7"], ["b", "a"])
    np.testing.assert_array_equal(data.X[0], X[[1, 3]])


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"A": X, "B": X, "y": Y}, r"A \(4x3\), B \(4x3\), y \(4\).*--samples NAME"),
        ({"X": X, "u": Y, "v": Y}, "--labels NAME"),
        ({"X": np.eye(4), "y": Y}, "--samples-in"),
        ({"X": X, "y": [1, 2]}, "each of 2 labels"),
        ({"X": X, "y": Y + 0.5}, "1.5 at index 0"),
        ({"X": X * np.nan, "y": Y}, "nan at index"),
        ({"X": X * 1j, "y": Y}, "real numbers"),
        ({"X": X, "y": Y, "set_index": [0, 0, 1, 1]}, "set 0 has several labels"),
    ],
)
def test_what_is_unclear_or_wrong_is_named(read, variables, message):
    with pytest.raises(ValueError, match=rf"data\.mat: .*{message}"):
        read("mat", variables)


def test_options_settle_the_choice(read):
    variables = {"A": np.eye(4), "B": np.tri(4), "u": Y, "v": -Y}
    data = read("mat", variables, samples="B", labels="v", samples_in="columns")
    np.testing.assert_array_equal(data.X, np.tri(4).T)
    np.testing.assert_array_equal(data.y, -Y)


def test_queries_are_oriented_like_the_training_data(read):
    train = read("mat", {"X": X, "y": Y})
    np.testing.assert_array_equal(read("mat", {"Q": X[:2].T}, like=train).X, X[:2])
    np.testing.assert_array_equal(read("mat", {"Q": X[:1]}, like=train).X, X[:1])
    with pytest.raises(ValueError, match="4 vectors of 2 features, but the training data"):
        read("npz", {"Q": X[:, :2]}, like=train)


def test_pickles_are_not_loaded(read):
    with pytest.raises(ValueError, match="Pickled objects"):
        read("npz", {"sets": as_collection(SETS), "y": Y})


def test_a_vast_sparse_variable_is_refused(read):
    vast = scipy.sparse.csc_array(([1.0], ([0], [0])), shape=(2**31 - 1, 1000))
    with pytest.raises(TooLargeError, match="made dense"):
        read("mat", {"X": vast, "y": Y})


@pytest.mark.parametrize("suffix", ["npz", "mat"])
@pytest.mark.parametrize("kept", [0, 150])
def test_a_cut_off_file_is_named(read, tmp_path, suffix, kept):
    read(suffix, {"X": X, "y": Y})
    path = tmp_path / f"data.{suffix}"
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(ValueError, match=rf"data\.{suffix}: It cannot be read"):
        read_dataset(path)


NUMBERS = np.arange(1, 13)
CLIPS = {
    "X": np.repeat(NUMBERS, 2)[:, None] * np.ones(5),
    "set_id": np.repeat([f"v{n}" for n in NUMBERS], 2),
}


@pytest.mark.parametrize(
    ("order", "labels"),
    [("natural", NUMBERS), ("appearance", NUMBERS), ("text", sorted(NUMBERS, key=str))],
)
def test_the_order_of_named_sets_is_asked_for(read, order, labels):
    variables = CLIPS | {"set_labels": labels, "groups": labels}
    with pytest.raises(ValueError, match="--label-order"):
        read("npz", variables)
    data = read("npz", variables, label_order=order)
    assert [images[0, 0] for images in data.X] == data.y.tolist() == data.groups.tolist()
    assert data.sample_names.tolist() == [f"v{n}" for n in NUMBERS]


def test_named_sets_need_no_option_where_all_orders_agree(read):
    data = read("npz", {"X": X, "set": list("aabb"), "y": [5, 3], "names": ["p", "q"]})
    assert (data.y.tolist(), data.sample_names.tolist()) == ([5, 3], ["p", "q"])


@pytest.mark.parametrize("suffix", ["npz", "mat"])
@pytest.mark.parametrize("turn", [np.asarray, np.transpose])
def test_one_hot_labels_take_their_class_names(read, suffix, turn):
    variables = {"X": X, "y": turn(np.eye(3)[[0, 2, 2, 1]]), "class_names": ["ant", "bee", "cow"]}
    assert read(suffix, variables).y.tolist() == ["ant", "cow", "cow", "bee"]


COLOURS = RNG.integers(0, 256, (4, 8, 7, 3), np.uint8)
RGBA = np.concatenate([COLOURS, np.full((4, 8, 7, 1), 255, np.uint8)], axis=3)


@pytest.mark.parametrize("images", [np.moveaxis(COLOURS, 3, 1), RGBA, np.moveaxis(RGBA, 3, 1)])
def test_channels_are_never_taken_for_sets_in_silence(read, images):
    with pytest.raises(ValueError, match=r"--kind images\|sets"):
        read("npz", {"X": images, "y": Y})
    data = read("npz", {"X": images, "y": Y}, kind="images")
    np.testing.assert_array_equal(data.X, COLOURS)
    np.testing.assert_array_equal(read("npz", {"X": images}, like=data).X, COLOURS)
    np.testing.assert_array_equal(read("npz", {"X": images, "y": Y}, kind="sets").X[1], images[1])
    indexed = read("npz", {"X": images, "y": Y, "set_index": Y})
    np.testing.assert_array_equal(indexed.X[1], COLOURS[1:3])


def test_one_channel_is_grey(read):
    np.testing.assert_array_equal(read("npz", {"X": IMAGES[:, None], "y": Y}).X, IMAGES)


def test_objects_matter_only_if_they_are_needed(read):
    text = np.array(list("abba"), object)
    data = read("npz", {"X": X, "y": Y, "meta": {"a": 1}, "names": text, "class_names": text})
    assert data.y.tolist() == Y.tolist()
    for name in "y", "species":
        with pytest.raises(ValueError, match=rf"{name} holds Python objects.*astype\(str\)"):
            read("npz", {"X": X, name: text})


@pytest.mark.parametrize("name", ["groups", "is_train"])
def test_a_split_or_groups_that_do_not_fit_are_not_dropped(read, name):
    with pytest.raises(ValueError, match=f"{name} has 3 entries for 4 samples"):
        read("npz", {"X": X, "y": Y, name: [1, 0, 1]})


def test_matrices_that_cannot_be_the_samples_are_passed_over(read):
    variables = {
        "X": X,
        "y": Y,
        "rotation": np.eye(3),
        "split": 0.8,
        "notes": np.empty((4, 2), object),
    }
    np.testing.assert_array_equal(read("npz", variables).X, X)


def test_labels_name_the_classes_along_an_axis(read):
    data = read("npz", {"X": IMAGES, "labels": list("pqrs")}, class_axis=1)
    np.testing.assert_array_equal(data.X[data.y == "q"], IMAGES[1])
