"""Loaders for catalogued files that need more than :func:`read_dataset` can infer."""

import re
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from fastsets.datasets.dataset import Dataset, as_collection, transfer_pair
from fastsets.datasets.readers.arrays.reader import from_variables
from fastsets.datasets.readers.arrays.variables import read_variables
from fastsets.datasets.readers.images.reader import read_images
from fastsets.datasets.readers.options import ReadOptions
from fastsets.datasets.readers.reading import read_dataset
from fastsets.errors import InputError
from fastsets.typing import Array

_ETH_CLASSES = ("apple", "car", "cow", "cup", "dog", "horse", "pear", "tomato")


def _squares(rows: Array) -> Array:
    """Turn rows that hold square images column by column, as MATLAB does, into images."""
    side = round(rows.shape[1] ** 0.5)
    return rows.reshape(-1, side, side).transpose(0, 2, 1).astype(np.uint8, order="C")


def square_faces(path: Path) -> Dataset:
    """Load one of Deng Cai's files, whose ``fea`` has a square image in each row."""
    data = read_dataset(path, samples="fea", labels="gnd", samples_in="rows")
    return replace(data, kind="images", X=_squares(data.X))


def eth80_cells(path: Path) -> Dataset:
    """Load ``demo-ETH.mat``. It has no labels: each half lists five objects of each class."""
    variables = read_variables(path)
    sets = [_squares(cell.T) for name in ("ETH_train", "ETH_test") for cell in variables[name]]
    labels = np.tile(np.repeat(_ETH_CLASSES, 5), 2)
    return Dataset(path.stem, "sets", as_collection(sets), labels, is_train=np.arange(80) < 40)


def coil_arcs(path: Path) -> Dataset:
    """Rebuild COIL-20 from ``COIL_1.mat``, whose two domains hold alternate quarter turns."""
    variables = read_variables(path)
    halves = [variables[name].T.reshape(20, 2, 18, -1) for name in ("X_src", "X_tar")]
    views = _squares(np.rint(255 * np.stack(halves, axis=2)).reshape(20 * 72, -1))
    labels = np.repeat([f"obj{number}" for number in range(1, 21)], 6)
    return Dataset(path.stem, "sets", as_collection(np.split(views, len(labels))), labels)


def plate_tiles(folder: Path, *, plates: tuple[int, ...], per_side: int, size: int) -> Dataset:
    """Cut the Brodatz plates ``D1.gif``, ``D2.gif``, ... into tiles; a plate is a class."""
    paths = [folder / f"D{plate}.gif" for plate in plates]
    images = read_images(paths, ReadOptions(size=per_side * size))
    tiles = images.reshape(-1, per_side, size, per_side, size).transpose(0, 1, 3, 2, 4)
    labels = np.repeat([path.stem for path in paths], per_side**2)
    return Dataset(folder.name, "images", tiles.reshape(-1, size, size), labels)


brodatz_tiles = partial(plate_tiles, plates=tuple(range(1, 113)), per_side=4, size=64)
skin_tiles = partial(plate_tiles, plates=(3, 10, 22, 24, 35, 36, 92, 93), per_side=6, size=40)


def clip_groups(folder: Path, names: Array) -> Array:
    """Return the groups of UCF11's clips. A name such as ``v_biking_07_02`` gives 7."""
    groups = []
    for name in names:
        if not (match := re.search(r"_(\d+)_\d+(\.\w+)?$", name)):
            raise InputError(f"{folder / name} is not named like v_biking_07_02, with its group.")
        groups.append(int(match[1]))
    return np.array(groups)


def grouped_clips(folder: Path) -> Dataset:
    """Load UCF11's frames, with their groups."""
    data = read_dataset(folder, kind="sets", size=20)
    return replace(data, groups=clip_groups(folder, data.sample_names))


def two_domains(path: Path, *, names: tuple[str, str], reverse: bool) -> Dataset:
    """Load one of Long's files, which hold ``X_src``, ``Y_src``, ``X_tar`` and ``Y_tar``."""
    variables = read_variables(path)
    domains = [
        from_variables(
            name, variables, ReadOptions(samples=f"X_{part}", labels=f"Y_{part}"), matlab=True
        )
        for name, part in zip(names, ("src", "tar"), strict=True)
    ]
    return transfer_pair(*(domains[::-1] if reverse else domains))


def domain_files(source: Path, target: Path, *, names: tuple[str, str]) -> Dataset:
    """Load a transfer task whose domains are in separate files."""
    return transfer_pair(
        replace(read_dataset(source), name=names[0]), replace(read_dataset(target), name=names[1])
    )
