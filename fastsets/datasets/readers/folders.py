"""Folders of images: ``class/image`` and ``class/set/image``."""

import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from fastsets.datasets.dataset import Dataset, as_collection
from fastsets.datasets.readers.images import is_image, read_images
from fastsets.datasets.readers.options import ReadOptions, listing, option
from fastsets.errors import InputError
from fastsets.typing import Array

_MASK_FOLDERS = {"map", "maps", "mask", "masks"}
_SYSTEM_FOLDERS = {"__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information"}


def natural_key(name: str) -> tuple[list[str | int], str]:
    """Sort ``frame2`` before ``frame10``, whatever the letter case."""
    parts = re.split(r"(\d+)", name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name


def _text(name: str) -> str:
    """Give a name one printable spelling: macOS stores accents apart from their letters."""
    return unicodedata.normalize("NFC", name.encode(errors="backslashreplace").decode())


def _contents(folder: Path, ignore: Iterable[str]) -> tuple[list[Path], list[Path]]:
    """Return the images and the subfolders, in natural order."""
    images, folders = [], []
    for path in sorted(folder.iterdir(), key=lambda path: natural_key(path.name)):
        if path.name.startswith(".") or any(map(path.match, ignore)):
            continue
        if path.is_dir():
            if path.name not in _SYSTEM_FOLDERS:
                folders.append(path)
        elif (path.is_file() or path.is_symlink()) and is_image(path):
            images.append(path)
    return images, folders


def _image_folders(folder: Path, depth: int, ignore: Iterable[str]) -> dict[Path, list[Path]]:
    """Map each folder that holds images, down to ``class/set``, to those images."""
    images, subfolders = _contents(folder, ignore)
    found = {folder: images} if images else {}
    for subfolder in subfolders:
        # "maps" is a fair name for a class, so it means masks only beside the images they mask.
        if depth > 0 and images and subfolder.name.lower() in _MASK_FOLDERS:
            continue
        if depth < 2:
            found |= _image_folders(subfolder, depth + 1, ignore)
        elif _contents(subfolder, ignore) != ([], []):
            raise InputError(
                f"{subfolder} lies too deep for class/image or class/set/image. If it holds no "
                f"samples, leave it out with {option('ignore', subfolder.name)}."
            )
    return found


def _common_depth(root: Path, found: dict[Path, list[Path]]) -> int:
    examples = {len(folder.relative_to(root).parts): files[0] for folder, files in found.items()}
    if not examples:
        raise InputError(f"{root} holds no images.")
    if len(examples) > 1:
        raise InputError(
            f"{root} has images at different depths, such as {listing(examples.values())}. Move "
            f"those that are not samples, or leave them out with {option('ignore', 'PATTERN')}."
        )
    return next(iter(examples))


def read_folder(root: Path, options: ReadOptions) -> Dataset:
    """Read a folder; queries (``options.like``) may lack the class level, or be one file."""
    if root.is_dir():
        found = _image_folders(root, 0, options.ignore)
    else:
        root, found = root.parent, {root.parent: [root]}
    depth = _common_depth(root, found)
    are_sets = options.kind == "sets" if options.kind else depth == 2
    labelled = depth > are_sets
    if not labelled and options.like is None:
        layout = "class/set/image" if are_sets else "class/image or class/set/image"
        raise InputError(f"{root} has no folder for each class; the layout is {layout}.")

    def names(paths: Iterable[Path]) -> Array:
        return np.array([_text(path.relative_to(root).as_posix()) for path in paths])

    files = [path for paths in found.values() for path in paths]
    images = read_images(files, options)
    name = _text(root.resolve().name)
    samples = names(found if are_sets else files) if depth or not are_sets else np.array([name])
    labels = np.array([sample.partition("/")[0] if labelled else "" for sample in samples])
    if not are_sets:
        return Dataset(name, "images", images, labels, samples)
    ends = np.cumsum([len(paths) for paths in found.values()])[:-1]
    sets, frame_names = (as_collection(np.split(each, ends)) for each in (images, names(files)))
    return Dataset(name, "sets", sets, labels, samples, frame_names=frame_names)
