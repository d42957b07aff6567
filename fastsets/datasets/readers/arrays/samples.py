"""Turning an array or a cell array so that its samples come first, and telling their kind."""

from dataclasses import replace
from typing import Any

import numpy as np

from fastsets.datasets.dataset import Kind, as_collection
from fastsets.datasets.readers.arrays.values import as_numbers, describe, is_cell
from fastsets.datasets.readers.images.alpha import without_alpha
from fastsets.datasets.readers.options import ReadOptions, listing, option
from fastsets.errors import InputError
from fastsets.typing import Array


def in_rows(shown: str, fits_rows: bool, fits_columns: bool, options: ReadOptions) -> bool:
    """Decide whether samples run along the first axis or the last."""
    if options.samples_in:
        return options.samples_in == "rows"
    if fits_rows == fits_columns:
        raise InputError(
            f"Cannot tell whether {shown} has its samples in rows or in columns; say which with "
            f"{option('samples_in', 'rows|columns')}."
        )
    return fits_rows


def _channel_axis(images: Array) -> int | None:
    """Return the axis of a 4-D array of images that could hold their channels."""
    for axis, lengths in (3, (3,)), (1, (1, 3)), (3, (1, 2, 4)), (1, (4,)):
        if images.shape[axis] in lengths:
            return axis
    return None


def _grey_or_rgb(images: Array, name: str) -> Array:
    """Bring images with channels, first or last, to ``(n, h, w)`` or ``(n, h, w, 3)``."""
    if images.ndim < 4:
        return images
    if images.ndim > 4 or (axis := _channel_axis(images)) is None:
        raise InputError(f"{name} holds items of shape {images.shape[1:]}, which are not images.")
    images = np.moveaxis(images, axis, 3)
    if images.shape[3] in (2, 4):
        top = images.max()
        white = 255 if images.dtype == np.uint8 else 1 if top <= 1 else 255 if top <= 255 else 65535
        if images[..., -1].min() < 0 or top > white:
            raise InputError(f"The last channel of {name} is not alpha; save 1 or 3 channels.")
        images = np.array([without_alpha(image, white) for image in images])
    return images[..., 0] if images.shape[3] == 1 else images


def _is_sets(array: Array, shown: str, options: ReadOptions) -> bool:
    """Tell sets of equal length from images, in an array whose samples come first."""
    if array.ndim != 4:
        return array.ndim > 4 or (array.ndim == 3 and options.kind == "sets")
    if options.kind:
        return options.kind == "sets"
    if (axis := _channel_axis(array)) is None:
        return True
    if array.shape[axis] == 1 or array.shape[3] == 3:
        return False
    raise InputError(
        f"{shown} may hold images of {array.shape[axis]} channels, or sets; say which with "
        f"{option('kind', 'images|sets')}."
    )


def _from_array(
    name: str, value: Any, count: int | None, options: ReadOptions, matlab: bool
) -> tuple[Kind, Array]:
    array = as_numbers(value, name)
    shown, like = describe(name, array), options.like
    if like is not None and array.shape == like.item_shape:
        return "vectors" if array.ndim == 1 else "images", array[None]
    if array.ndim < 2:
        raise InputError(f"{shown} is not a matrix of samples.")
    rows, columns = array.shape[0] == count, array.shape[-1] == count
    if count is None and like is not None:
        n_axes = len(like.item_shape)
        rows, columns = (
            s == like.item_shape for s in (array.shape[-n_axes:], array.shape[:n_axes])
        )
    elif not (rows or columns):
        raise InputError(f"{shown} does not hold one sample for each of {count} labels.")
    if rows == columns and not matlab:  # NumPy's convention breaks a tie; MATLAB has none.
        rows, columns = True, False
    is_in_rows = in_rows(shown, rows, columns, options)
    array = array if is_in_rows else np.moveaxis(array, -1, 0)
    if array.ndim == 4 and array.shape[3] == 1:
        array = array[..., 0]
    if not _is_sets(array, shown, options):
        return "vectors" if array.ndim == 2 else "images", _grey_or_rgb(array, name)
    sets = array if is_in_rows else np.moveaxis(array, -1, 1)  # A set's images lie as the sets do.
    return "sets", as_collection([_grey_or_rgb(images, name) for images in sets])


def _cell_numbers(name: str, cells: Array) -> list[Array]:
    return [as_numbers(cell, f"Cell {index} of {name}") for index, cell in enumerate(cells, 1)]


def cell_sets(name: str, cells: Array, options: ReadOptions) -> Array:
    """Return a cell array's sets with the images first."""
    sets = _cell_numbers(name, cells)
    ndim = max(2, *(images.ndim for images in sets))
    # The reader drops axes of length one, so a set of one image has an axis fewer.
    whole = [images for images in sets if images.ndim == ndim]
    shapes = [{images.shape[1:] for images in whole}, {images.shape[:-1] for images in whole}]
    known = {images.shape for images in sets if images.ndim < ndim}
    if options.like is not None:
        known.add(options.like.item_shape)
    rows, columns = (len(each | known) == 1 for each in shapes)
    is_in_rows = not whole or in_rows(
        describe(f"a cell of {name}", whole[0]), rows, columns, options
    )
    sets = [
        images[None] if images.ndim < ndim else images if is_in_rows else np.moveaxis(images, -1, 0)
        for images in sets
    ]
    if len(found := {images.shape[1:] for images in sets}) > 1:
        raise InputError(f"The sets in {name} hold items of shapes {listing(sorted(found))}.")
    return as_collection([_grey_or_rgb(images, name) for images in sets])


def _joined_views(name: str, cells: Array, count: int | None, options: ReadOptions) -> Array:
    """Join the features that several cells hold for the same samples."""
    views = [np.atleast_1d(view) for view in _cell_numbers(name, cells)]
    if count is None:  # Queries have no labels to count.
        shared = set.intersection(*({len(view), view.shape[-1]} for view in views))
        widths = options.like.item_shape if options.like is not None else ()
        count = next((n for n in shared if (sum(v.size for v in views) / n,) == widths), None)
    matrices = []
    for index, view in enumerate(map(np.atleast_2d, views), 1):
        shown = describe(f"cell {index} of {name}", view)
        if view.ndim > 2 or count not in view.shape:
            raise InputError(f"Not all views hold the same samples: see {shown}.")
        if len(view) == view.shape[1]:  # A square view lies as the others do.
            rows, columns = (all(v.shape[axis] == count for v in views) for axis in (0, -1))
            view = view if in_rows(shown, rows, columns, options) else view.T
        matrices.append(view if len(view) == count else view.T)
    return np.hstack(matrices)


def read_samples(
    name: str, value: Any, count: int | None, options: ReadOptions, matlab: bool
) -> tuple[Kind, Array]:
    """Return the kind of the samples in a variable, and the samples; ``count`` are expected."""
    if not is_cell(value):
        return _from_array(name, value, count, options, matlab)
    cells = value.ravel(order="F")
    if any(map(is_cell, cells)):
        raise InputError(
            f"The cells of {name} hold cells. If each is a class, give {option('class_axis', '1')}."
        )
    if options.views:
        return "vectors", _joined_views(name, cells, count, options)
    if count not in (None, len(cells)):
        raise InputError(
            f"{describe(name, value)} does not have a cell for each of {count} labels. If each "
            f"cell holds other features of the same samples, join them with {option('views', '')}."
        )
    if options.kind != "images" and not all(len(cell.shape) == 1 for cell in cells):
        return "sets", cell_sets(name, cells, options)
    items = _cell_numbers(name, cells)
    if len(shapes := {item.shape for item in items}) > 1:
        raise InputError(f"The cells of {name} have shapes {listing(sorted(shapes))}.")
    return _from_array(name, np.array(items), count, replace(options, samples_in="rows"), matlab)
