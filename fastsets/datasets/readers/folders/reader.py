"""A data set from ``class/image`` or ``class/set/image`` folders, with or without a split."""

import unicodedata
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from fastsets.datasets.dataset import Dataset, as_collection
from fastsets.datasets.readers.folders.levels import common_depth, take_split
from fastsets.datasets.readers.folders.walk import Leaf, Tree, walk
from fastsets.datasets.readers.images.reader import read_images
from fastsets.datasets.readers.options import NO_SPLIT, ReadOptions
from fastsets.errors import InputError
from fastsets.typing import Array


def _text(name: str) -> str:
    """Give a name one printable spelling: macOS stores accents apart from their letters."""
    return unicodedata.normalize("NFC", name.encode(errors="backslashreplace").decode())


def read_folder(root: Path, options: ReadOptions) -> Dataset:
    """Read a folder; queries (``options.like``) may lack the class level, or be one file."""
    named = options.groups or (options.split != NO_SPLIT and options.split)
    if named and options.like is None:
        raise InputError(f"{root} is a folder, so it has no column or variable {named}.")
    if root.is_dir():
        tree = walk(root, options)
    else:
        root, tree = root.parent, Tree([Leaf(root.parent, (), [root])], [])
    leaves, is_train = take_split(root, tree.leaves, options)
    depth = common_depth(root, leaves)
    are_sets = options.kind == "sets" if options.kind else depth == 2
    labelled = depth > are_sets
    if not labelled and options.like is None:
        layout = "class/set/image" if are_sets else "class/image or class/set/image"
        raise InputError(f"{root} has no folder for each class; the layout is {layout}.")
    tree.refuse_unsupported(are_sets=are_sets)

    name = _text(root.resolve().name)

    def names(paths: Iterable[Path]) -> Array:
        return np.array(
            [name if p == root else _text(p.relative_to(root).as_posix()) for p in paths]
        )

    files = [path for leaf in leaves for path in leaf.images]
    images = read_images(files, options)
    lengths = [len(leaf.images) for leaf in leaves]
    labels = np.array([_text(leaf.levels[0]) if labelled else "" for leaf in leaves])
    if not are_sets:
        is_train = None if is_train is None else is_train.repeat(lengths)
        return Dataset(
            name, "images", images, labels.repeat(lengths), names(files), is_train=is_train
        )
    ends = np.cumsum(lengths)[:-1]
    sets, frame_names = (as_collection(np.split(each, ends)) for each in (images, names(files)))
    set_names = names(leaf.path for leaf in leaves)
    return Dataset(
        name, "sets", sets, labels, set_names, is_train=is_train, frame_names=frame_names
    )
