"""One entry point for users' own data."""

from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from fastsets.datasets.dataset import Dataset, Kind, as_collection
from fastsets.datasets.readers.arrays.reader import read_arrays
from fastsets.datasets.readers.clips.files import is_video
from fastsets.datasets.readers.clips.spacing import evenly_spaced
from fastsets.datasets.readers.embedding import embed_dataset, pinned
from fastsets.datasets.readers.folders.reader import read_folder
from fastsets.datasets.readers.images.files import is_image
from fastsets.datasets.readers.options import ReadOptions
from fastsets.datasets.readers.scales import on_scale_of
from fastsets.datasets.readers.splits import checked_split
from fastsets.datasets.readers.tables.reader import read_table
from fastsets.errors import InputError, TooLargeError
from fastsets.typing import Array

_FILE_READERS = {
    **dict.fromkeys((".npz", ".mat"), read_arrays),
    **dict.fromkeys((".csv", ".tsv", ".txt"), read_table),
}


def _read(path: Path, options: ReadOptions) -> Dataset:
    suffix = path.suffix.lower()
    if path.is_dir() or (
        options.like is not None
        and suffix not in _FILE_READERS
        and (is_video(path) or is_image(path))
    ):
        return read_folder(path, options)
    if suffix not in _FILE_READERS:
        raise InputError(f"{path} is not a folder of samples, nor a .npz, .mat or .csv file.")
    try:
        return _FILE_READERS[suffix](path, options)
    except InputError as error:
        kind = TooLargeError if isinstance(error, TooLargeError) else InputError
        raise kind(f"{path}: {error}") from error


def _thinned(data: Dataset, n_frames: int | None) -> Dataset:
    if data.kind != "sets" or n_frames is None:
        return data

    def thin(sets: Array) -> Array:
        return as_collection([each[evenly_spaced(len(each), n_frames)] for each in sets])

    names = None if data.frame_names is None else thin(data.frame_names)
    return replace(data, X=thin(data.X), frame_names=names)


def _finished(data: Dataset, options: ReadOptions, *, is_embedded: bool) -> Dataset:
    data, reading = _thinned(data, options.frames), options.for_queries()
    if not options.embed:
        return replace(data, reading=reading)
    data = data if is_embedded else embed_dataset(data, options)
    kind: Kind = "sets" if data.kind == "sets" else "vectors"
    return replace(data, kind=kind, reading=reading | {"kind": data.kind})


def as_if_read(data: Dataset, **options: Any) -> Dataset:
    """Apply the options ``frames``, ``embed`` and ``revision`` to data that is in memory."""
    settings = ReadOptions(**options)
    return _finished(data, pinned(settings) if settings.embed else settings, is_embedded=False)


def read_dataset(path: str | PathLike[str], **options: Any) -> Dataset:
    """Read a folder of images or clips, a .npz file, a MATLAB file or a CSV table.

    Nothing ambiguous is guessed: the error says what was found and which option settles it.
    ``docs/data.md`` describes the layouts.

    Parameters
    ----------
    path : str or path
    samples, labels, sets, names : str, optional
        The variable or column that holds the samples (in a table, the image paths), their
        labels, the set of each, and their names.
    groups : str, optional
        The variable or column that gives each sample's group, such as its subject.
    split : str, optional
        The variable or column that says which samples train. ``"none"`` pools the parts of the
        data's own split.
    ignore : list of str
        Names or wildcard patterns of the files, folders, variables or columns to leave out.
    kind : {"vectors", "images", "sets"}, optional
        What the samples are, where the layout allows more than one reading.
    samples_in : {"rows", "columns"}, optional
        Whether samples run along the first or the last axis of an array or cell.
    label_order : {"natural", "text", "appearance", "rows", "columns"}, optional
        How one label for each set follows the sets' names, or a two-dimensional cell array.
    class_axis : int, optional
        For an array or cell array without labels, the axis of the classes, counted from 1.
    views : bool, default False
        Whether the cells of a cell array are views of the same samples, to join side by side.
    size : int or (height, width), optional
        What image files are resized to; by default their commonest size, shrunk to at most
        64 pixels a side.
    colour : bool, default False
        Read image files as RGB rather than grey.
    exif : bool, default True
        Turn photographs and videos as their orientation tag says.
    frames : int, optional
        The most frames to take from each set, evenly spaced. By default 64 from a clip, or 8
        with ``embed``, and all of any other set.
    embed, revision : str, optional
        Replace each image by its embedding under this model; see :class:`fastsets.Embed`. Files
        are then read in colour and at the model's size.
    n_jobs : int, default -1
        How many videos are decoded at once; -1 is one on each core.
    decimal : {".", ","}, optional
        A table's decimal mark; the other mark may then set off thousands.
    encoding : str, default UTF-8
        A table's text encoding.
    like : Dataset, optional
        Read queries for a model trained on this data: they take its kind, image size,
        feature columns, ``frames`` and embedding, and need no labels.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     table = Path(folder, "toy.csv")
    ...     _ = table.write_text("label;a;b\\ncat;0,5;1\\ndog;2;0,25\\n")
    ...     read_dataset(table).X.tolist()
    [[0.5, 1.0], [2.0, 0.25]]
    """
    if isinstance(like := options.get("like"), Dataset):
        options = options | {"kind": like.kind} | like.reading
    settings, path = ReadOptions(**options), Path(path)
    if not path.exists():
        raise FileNotFoundError(f"There is no file or folder {path}.")
    settings = pinned(settings) if settings.embed else settings
    found = _read(path, settings)
    # Image files and clips are embedded as they are read, so that their pixels never pile up.
    holds_values = found.feature_names or _FILE_READERS.get(path.suffix.lower()) is read_arrays
    data = _finished(found, settings, is_embedded=path.is_dir() or not holds_values)
    if like is not None and (data.kind, data.item_shape) != (like.kind, like.item_shape):
        raise InputError(
            f"{path} holds {data.describe()}, but the training data holds {like.describe()}."
        )
    if settings.kind not in (None, found.kind):
        raise InputError(f"{path} holds {data.describe()}, not {settings.kind}.")
    return checked_split(data if like is None else on_scale_of(like, data), settings)
