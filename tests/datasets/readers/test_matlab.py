"""Each case is written both as version 5 and as version 7.3."""

import struct
from itertools import count

import h5py
import numpy as np
import pytest
from scipy.io import savemat

from fastsets.datasets import as_collection, read_dataset
from fastsets.errors import InputError

RNG = np.random.default_rng(0)
X, Y = RNG.random((4, 3)), np.array([1, 2, 2, 1])
STRING = object()


def write_node(group, name, value, numbers):
    if isinstance(value, dict):
        node, kind = group.create_group(name), "struct"
        for key, field in value.items():
            write_node(node, key, field, numbers)
    elif value is STRING:
        node, kind = group.create_dataset(name, data=np.ones((6, 1), "u4")), "string"
    elif (array := np.asarray(value)).dtype.kind == "U":
        letters = [list(map(ord, row)) for row in array.ravel()]
        node, kind = group.create_dataset(name, data=np.array(letters, "u2").T), "char"
    elif array.dtype == object:
        cells = np.atleast_2d(array)
        node, kind = group.create_dataset(name, cells.T.shape, h5py.ref_dtype), "cell"
        for index, cell in np.ndenumerate(cells.T):
            node[index] = write_node(group.file, f"#refs#/{next(numbers)}", cell, numbers).ref
    else:
        node, kind = group.create_dataset(name, data=np.atleast_2d(array).T), "double"
        if not array.size:
            node.attrs["MATLAB_empty"] = 1
    node.attrs["MATLAB_class"] = np.bytes_(kind)
    return node


def element(kind, payload):
    return struct.pack("<II", kind, len(payload)) + payload + bytes(-len(payload) % 8)


def string_object(name):
    """A ``string`` in a version 7 file: an opaque array, which has no dimensions."""
    handle = element(6, struct.pack("<II", 13, 0)) + element(5, struct.pack("<ii", 1, 1))
    handle += element(1, b"") + element(6, struct.pack("<I", 0xDD000000))
    texts = b"".join(element(1, text) for text in (name.encode(), b"MCOS", b"string"))
    return element(14, element(6, struct.pack("<II", 17, 0)) + texts + element(14, handle))


@pytest.fixture(params=["5", "7.3"])
def read(request, tmp_path):
    path = tmp_path / "data.mat"

    def write_and_read(variables, **options):
        if request.param == "5":
            savemat(path, {key: value for key, value in variables.items() if value is not STRING})
            objects = [string_object(key) for key, value in variables.items() if value is STRING]
            path.write_bytes(path.read_bytes() + b"".join(objects))
        else:
            with h5py.File(path, "w", userblock_size=512) as file:
                numbers = count()
                for name, value in variables.items():
                    write_node(file, name, value, numbers)
            with path.open("r+b") as file:
                file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
        return read_dataset(path, **options)

    return write_and_read


def grid_of(labels):
    """Sets of 5 features, each filled with its label; 0 makes an empty cell."""
    grid = np.empty(np.shape(labels), object)
    for number, (index, label) in enumerate(np.ndenumerate(labels)):
        grid[index] = np.full((5, 7 + number) if label else (0, 0), float(label))
    return grid


BY_ROW = np.array([[1, 1, 1], [2, 2, 2]])
SQUARE = np.array([[1, 1], [2, 2]])


@pytest.mark.parametrize(
    ("truth", "labels", "options"),
    [
        (BY_ROW, [1, 2] * 3, {}),
        (BY_ROW, BY_ROW, {}),
        (BY_ROW, BY_ROW.astype(object), {}),
        (BY_ROW, [1, 2], {}),
        (BY_ROW.T, [1, 2], {}),
        (BY_ROW, [1, 1, 1, 2, 2, 2], {"label_order": "rows"}),
        (SQUARE, [1, 2], {"label_order": "rows"}),
        (SQUARE, [1, 2, 1, 2], {"label_order": "columns"}),
        (BY_ROW, None, {"class_axis": 1}),
        (BY_ROW.T, None, {"class_axis": 2}),
        ([[1, 1, 0], [2, 2, 2]], [1, 2], {}),
        ([[1, 1, 0], [2, 2, 2]], None, {"class_axis": 1}),
    ],
)
def test_labels_land_on_their_cells(read, truth, labels, options):
    data = read({"sets": grid_of(truth)} | ({} if labels is None else {"y": labels}), **options)
    assert (len(data), data.item_shape) == (np.count_nonzero(truth), (5,))
    assert [images[0, 0] for images in data.X] == data.y.tolist()


@pytest.mark.parametrize(
    ("truth", "labels"), [(BY_ROW, [1, 1, 1, 2, 2, 2]), (SQUARE, [1, 2]), (SQUARE, [1, 1, 2, 2])]
)
def test_an_unclear_order_of_cells_is_asked_for(read, truth, labels):
    with pytest.raises(InputError, match="--label-order"):
        read({"sets": grid_of(truth), "y": labels})


def test_a_cell_of_sets_for_each_class(read):
    data = read({"sets": as_collection([grid_of([1, 1]), grid_of([2, 2, 2])])}, class_axis=1)
    assert [images[0, 0] for images in data.X] == data.y.tolist() == [1, 1, 2, 2, 2]


def test_a_cell_of_vectors_for_each_class(read):
    data = read({"X": grid_of([1, 2])}, class_axis=1)
    assert data.X[:, 0].tolist() == data.y.tolist() == [1] * 7 + [2] * 8


@pytest.mark.parametrize("item_shape", [(16,), (6, 5)])
def test_classes_along_an_axis(read, item_shape):
    cube = RNG.random((*item_shape, 10, 3))
    with pytest.raises(InputError, match=r"no labels.*--class-axis.*--samples-in"):
        read({"data": cube})
    data = read({"data": cube}, class_axis=cube.ndim, samples_in="columns")
    np.testing.assert_array_equal(data.X[data.y == 2], np.moveaxis(cube[..., 1], -1, 0))


@pytest.mark.parametrize("turn", [np.asarray, np.transpose])
@pytest.mark.parametrize("labels", [Y, as_collection([Y] * 3)])
def test_views_are_joined_when_asked(read, turn, labels):
    views = [RNG.random((4, width)) for width in (4, 7, 1)]
    variables = {"X": as_collection([turn(view) for view in views]), "Y": labels}
    with pytest.raises(InputError, match="--views"):
        read(variables)
    data = read(variables, views=True)
    np.testing.assert_array_equal(data.X, np.hstack(views))
    np.testing.assert_array_equal(read(variables | {"Y": 0}, views=True, like=data).X, data.X)


@pytest.mark.parametrize("names", [list("abba"), ["ab", "cd", "cd", "äb"]])
@pytest.mark.parametrize("dtype", [str, object])
def test_text_labels(read, names, dtype):
    assert read({"s": {"X": X, "labels": np.array(names, dtype)}}).y.tolist() == names


def test_a_string_matters_only_if_it_is_needed(read):
    data = read({"X": X, "classes_of": Y, "note": STRING, "names": STRING, "size": [4, 3, 1, 1, 1]})
    assert data.y.tolist() == Y.tolist()
    with pytest.raises(InputError, match=r"labels is a MATLAB object.*cellstr"):
        read({"X": X, "labels": STRING, "age": Y})


def test_sets_along_the_last_axis_have_their_images_before_it(read):
    sets = RNG.random((8, 7, 5, 4))
    np.testing.assert_array_equal(read({"X": sets, "y": Y}).X[1][2], sets[:, :, 2, 1])
