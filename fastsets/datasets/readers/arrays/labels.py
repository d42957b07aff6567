"""Bringing labels into the order of the samples, or refusing where that order is unclear."""

from dataclasses import replace
from typing import Any

import numpy as np

from fastsets.datasets.dataset import Kind, as_collection
from fastsets.datasets.readers.arrays.samples import cell_sets, in_rows, read_samples
from fastsets.datasets.readers.arrays.values import as_numbers, as_vector, dense, describe, is_cell
from fastsets.datasets.readers.grouping import set_numbers
from fastsets.datasets.readers.options import SET_ORDERS, ReadOptions, listing, option
from fastsets.errors import InputError
from fastsets.typing import Array, Ints


def _one_hot(name: str, matrix: Array, options: ReadOptions, matlab: bool) -> Array | None:
    """Return a one-hot matrix with a row for each sample, or ``None`` if it is not one."""
    if matrix.ndim != 2 or matrix.dtype.kind not in "fiub" or not np.isin(matrix, (-1, 0, 1)).all():
        return None
    if not (hot := matrix == 1).any():
        return None
    rows, columns = (bool((hot.sum(axis) == 1).all()) for axis in (1, 0))
    if rows and columns and (hot != hot.T).any() and (matlab or options.samples_in):
        rows = in_rows(describe(name, matrix), rows, columns, options)
    return hot if rows else hot.T if columns else None


def read_labels(
    name: str, value: Any, class_names: Array | None, options: ReadOptions, matlab: bool
) -> Array:
    """Return a vector of labels, from a one-hot matrix too, with their ``class_names``."""
    array = np.squeeze(dense(value, name))
    if is_cell(array):  # Files of views often repeat the labels for each.
        first, *others = (dense(cell, name) for cell in array.flat)
        if not any(is_cell(first) or is_cell(y) or not np.array_equal(y, first) for y in others):
            array = first
    if (hot := _one_hot(name, array, options, matlab)) is not None:
        if class_names is None:
            return np.asarray(hot.argmax(axis=1) + 1)
        if hot.shape[1] != len(class_names):
            raise InputError(
                f"{name} has {hot.shape[1]} classes, but class_names has another number."
            )
        return class_names[hot.argmax(axis=1)]
    y = as_vector(array, name)
    if matlab or class_names is None or y.dtype.kind != "i":
        return y
    if y.min() < 0 or y.max() >= len(class_names):
        raise InputError(f"{name} must number the {len(class_names)} class_names from 0.")
    return class_names[y]


def per_item(name: str, values: Array, keys: Array, options: ReadOptions) -> Array:
    """Give each image its set's entry in ``values``, which has one for each set."""
    if len(values) != (n_sets := len(np.unique(keys))):
        raise InputError(
            f"{name} has {len(values)} entries for {n_sets} sets of {len(keys)} images."
        )
    if options.label_order in SET_ORDERS:
        return values[set_numbers(keys, options.label_order)]
    orders = SET_ORDERS if keys.dtype.kind == "U" else ("natural",)
    first, *others = (values[set_numbers(keys, order)] for order in orders)
    if any((first != other).any() for other in others):
        raise InputError(
            f"{name} has one entry for each set, but the sets {listing(dict.fromkeys(keys), 3)} "
            f"have no single order. Give {option('label_order', '|'.join(SET_ORDERS))}: natural "
            "puts v2 before v10, text puts v10 first as np.unique does, and appearance follows "
            "the images."
        )
    return first


def _follows_an_axis(grid: Array) -> bool:
    return bool((grid == grid[:1]).all() or (grid == grid[:, :1]).all())


def grid_labels(name: str, y: Array, shape: tuple[int, ...], options: ReadOptions) -> Array:
    """Lay labels over a two-dimensional cell array: one for each cell, row or column."""
    if len(y) == shape[0] * shape[1]:
        readings = {"columns": y.reshape(shape, order="F"), "rows": y.reshape(shape)}
        # MATLAB's order, sets(:), holds unless the other one puts each class in a row or column.
        if not options.label_order and (
            not _follows_an_axis(readings["rows"])
            or (readings["rows"] == readings["columns"]).all()
        ):
            return readings["columns"]
    else:
        spread = {"rows": y[:, None], "columns": y[None]}
        readings = {
            order: np.broadcast_to(labels, shape)
            for (order, labels), length in zip(spread.items(), shape, strict=True)
            if len(y) == length
        }
        if not readings:
            raise InputError(f"{name} has {len(y)} entries for {shape[0]}x{shape[1]} cells.")
        if len(readings) == 1:
            return next(iter(readings.values()))
    if options.label_order not in readings:
        raise InputError(
            f"Cannot tell whether {name} follows the {shape[0]}x{shape[1]} cells by rows or by "
            f"columns; say which with {option('label_order', 'rows|columns')}."
        )
    return readings[options.label_order]


def _cells_by_class(name: str, cells: Array, axis: int, options: ReadOptions) -> tuple[Array, Ints]:
    """Return the samples of a cell array, still to be turned, and the class of each."""
    if cells.ndim > 1:
        classes = [each.ravel(order="F") for each in np.moveaxis(cells, axis, 0)]
    elif any(map(is_cell, cells)):
        classes = [each.ravel(order="F") if is_cell(each) else [each] for each in cells]
    else:
        blocks = cell_sets(name, cells, options)
        return np.concatenate(blocks), np.arange(len(cells)).repeat(list(map(len, blocks)))
    kept = [(cell, c) for c, each in enumerate(classes) for cell in each if 0 not in cell.shape]
    return as_collection([cell for cell, _ in kept]), np.array([c for _, c in kept])


def classes_along_axis(
    name: str, value: Any, options: ReadOptions, matlab: bool
) -> tuple[Kind, Array, Ints]:
    """Return the kind, the samples and their classes, from 0, of a variable without labels."""
    axis = (options.class_axis or 1) - 1
    if axis >= max(2, len(value.shape)) or not (is_cell(value) or len(value.shape) > 2):
        raise InputError(f"{describe(name, value)} cannot have classes along axis {axis + 1}.")
    if is_cell(value):
        samples, classes = _cells_by_class(name, value, axis, options)
        options = options if is_cell(samples) else replace(options, samples_in="rows")
    else:
        blocks = np.moveaxis(as_numbers(value, name), axis, 0)
        shown = describe(f"a class of {name}", blocks[0])
        is_in_rows = in_rows(shown, True, matlab or axis > 0, options)
        samples = np.concatenate(blocks, axis=0 if is_in_rows else -1)
        classes = np.arange(len(blocks)).repeat(blocks.shape[1 if is_in_rows else -1])
        options = replace(options, samples_in="rows" if is_in_rows else "columns")
    return *read_samples(name, samples, len(classes), options, matlab), classes
