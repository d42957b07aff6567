"""From the folders of public repositories to data sets. ``docs/public-data.md`` gives the rules.

A change to what one of these returns needs a new record in ``recipes.py``.
"""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from fastsets.datasets.catalogue.loaders import clip_groups
from fastsets.datasets.dataset import Dataset, as_collection
from fastsets.datasets.readers.images.reader import read_images
from fastsets.datasets.readers.names import natural_key
from fastsets.datasets.readers.options import ReadOptions
from fastsets.datasets.readers.reading import read_dataset
from fastsets.typing import Array, Bools, Floats

# In grey levels. The weather photographs' closest pairs differ by up to 4.1, or by 6.0 and more.
_DUPLICATE_DIFFERENCE = 5
_SCENE_BANDS, _SCENES_AT_ONCE = 4, 64


def eth80_views(folder: Path, **options: Any) -> Dataset:
    """Read ETH-80. Its classes are numbered folders, whose files are named as ``apple1-...``."""
    data = read_dataset(folder, kind="sets", **options)
    firsts = [next((folder / name).glob("*.png")).name for name in data.sample_names]
    return replace(data, y=np.array([re.split(r"\d", name)[0] for name in firsts]))


def ucf11_clips(folder: Path, **options: Any) -> Dataset:
    """Read ``action/group/clip``. A group's number spans the actions, as in UCF11's protocol."""
    data = read_dataset(folder, kind="sets", **options)
    # Basketball has group 6 in place of 5, which would make a fold of four clips.
    return replace(data, groups=np.minimum(clip_groups(folder, data.sample_names), 5))


def depth_frames(depths: Array) -> Array:
    """Turn ``(n_frames, height, width)`` millimetres, 0 where empty, into 32x32 grey frames."""
    depths = np.ascontiguousarray(depths[::2])
    rows, columns = (np.flatnonzero(depths.any(axis=axes)) for axes in ((0, 2), (0, 1)))
    depths = depths[:, rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    behind = np.arange(int(depths.max()) + 1) - np.median(depths[depths > 0])
    shades = np.clip(96 - behind / 5, 1, 255).astype(np.uint8)
    shades[0] = 0
    frames = shades[depths]
    return np.array(
        [Image.fromarray(f).resize((32, 32), Image.Resampling.BILINEAR) for f in frames]
    )


def utd_depth_clips(folder: Path) -> Dataset:
    """Read UTD-MHAD's ``a<action>_s<subject>_t<trial>_depth.mat``. Odd subjects train."""
    from scipy.io import loadmat

    paths = sorted(folder.glob("*.mat"), key=lambda path: natural_key(path.name))
    sets = [depth_frames(np.moveaxis(loadmat(path)["d_depth"], 2, 0)) for path in paths]
    actions = np.array([path.name.split("_")[0] for path in paths])
    subjects = np.array([int(path.name.split("_")[1][1:]) for path in paths])
    names = np.array([path.name for path in paths])
    return Dataset(
        folder.name, "sets", as_collection(sets), actions, names, subjects, subjects % 2 > 0
    )


def _pooled(folder: Path) -> tuple[list[Path], Array, Array]:
    """Return the files of ``part/class/file`` by class and name, their labels and their names."""
    paths = sorted(
        folder.glob("*/*/*"), key=lambda p: (p.parent.name, natural_key(p.name), p.parts[-3])
    )
    names = [path.relative_to(folder).as_posix() for path in paths]
    return paths, np.array([path.parent.name for path in paths]), np.array(names)


def are_repeats(images: Array) -> Bools:
    """Mark the images within a root mean square difference of 5 levels of an earlier one."""
    rows = images.reshape(len(images), -1).astype(np.float64)  # Sums of these are exact.
    products = rows @ rows.T
    squares = np.add.outer(products.diagonal(), products.diagonal()) - 2 * products
    return np.tril(squares < _DUPLICATE_DIFFERENCE**2 * rows.shape[1], -1).any(axis=1)


def distinct_weather(folder: Path) -> Dataset:
    """Read the weather photographs, of which many occur twice or more at different sizes."""
    paths, labels, names = _pooled(folder)
    images = read_images(paths, ReadOptions(size=40, colour=True, exif=False))
    return Dataset(folder.name, "images", images, labels, names).subset(~are_repeats(images))


def scene_features(images: Array) -> Floats:
    """Describe 256x256 grey images by LBP and HOG in horizontal bands, at several scales.

    Nothing is learned: no image affects another's features, and no clustering can magnify the
    rounding of one CPU.
    """
    from fastsets.features import HOG, LBP  # The catalogue loads without scikit-learn.

    parts = []
    for side in 256, 128, 64:
        step = 256 // side
        scaled = images.reshape(-1, side, step, side, step).mean(axis=(2, 4))
        parts.append(LBP(blocks=(_SCENE_BANDS, 1)).transform(scaled))
        if side < 256:
            blocks = np.reshape(HOG().transform(scaled), (len(images), side // 4 - 1, -1, 36))
            bands = np.array_split(blocks**2, _SCENE_BANDS, axis=1)
            parts += [np.sqrt(band.mean(axis=(1, 2))) for band in bands]
    return np.hstack(parts)


def scene_pyramids(folder: Path) -> Dataset:
    """Compute Scene15's features from its images."""
    paths, labels, names = _pooled(folder)
    features = [
        scene_features(read_images(paths[start : start + _SCENES_AT_ONCE], ReadOptions(size=256)))
        for start in range(0, len(paths), _SCENES_AT_ONCE)
    ]
    return Dataset(folder.name, "vectors", np.vstack(features), labels, names)
