"""A data set from ``class/image``, ``class/set`` or ``class/group/set``, perhaps split."""

import unicodedata
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from fastsets.datasets.dataset import Dataset, as_collection
from fastsets.datasets.readers.clips.files import is_animation, is_video
from fastsets.datasets.readers.clips.spacing import evenly_spaced
from fastsets.datasets.readers.folders.levels import common_depth, take_split
from fastsets.datasets.readers.folders.walk import Leaf, Tree, walk
from fastsets.datasets.readers.media import read_sets, read_stills
from fastsets.datasets.readers.options import NO_SPLIT, ReadOptions
from fastsets.datasets.readers.scales import with_depth
from fastsets.errors import InputError
from fastsets.typing import Array


def _text(name: str) -> str:
    """Give a name one printable spelling: macOS stores accents apart from their letters."""
    return unicodedata.normalize("NFC", name.encode(errors="backslashreplace").decode())


def _source(leaf: Leaf, n_frames: int | None) -> Path | list[Path]:
    """Return a set's clip, or the image files to take from its folder."""
    if leaf.is_clip:
        return leaf.path
    return [leaf.images[index] for index in evenly_spaced(len(leaf.images), n_frames)]


def read_folder(root: Path, options: ReadOptions) -> Dataset:
    """Read a folder; queries (``options.like``) may lack the class level, or be one file."""
    named = options.groups or (options.split != NO_SPLIT and options.split)
    if named and options.like is None:
        raise InputError(f"{root} is a folder, so it has no column or variable {named}.")
    lone_image = ""
    if root.is_dir():
        tree = walk(root, options)
    elif is_video(root) or (options.kind == "sets" and is_animation(root)):
        if options.kind != "sets":
            raise InputError(f"{root} is a clip, which is a set, but the training data has none.")
        root, tree = root.parent, Tree([Leaf(root, (root.name,), [root])], [])
    else:
        lone_image = root.name
        root, tree = root.parent, Tree([Leaf(root.parent, (), [root])], [])
    if not tree.leaves:
        tree.refuse_unsupported(are_sets=False)
        raise InputError(f"{root} holds no images.")
    leaves, is_train = take_split(root, tree.leaves, options)
    depth = common_depth(root, leaves, options)
    has_clips = any(leaf.is_clip for leaf in leaves)
    if has_clips and options.kind == "vectors":
        raise InputError(f"{root} holds clips, which are sets, not vectors.")
    are_sets = options.kind == "sets" if options.kind else depth > 1 or has_clips
    labelled = depth > are_sets
    if not labelled and options.like is None:
        layout = "class/clip or class/set/image" if are_sets else "class/image or class/set/image"
        raise InputError(f"{root} has no folder for each class; the layout is {layout}.")
    tree.refuse_unsupported(are_sets=are_sets)

    name = _text(lone_image or root.resolve().name)

    def names(paths: Iterable[Path]) -> Array:
        return np.array(
            [name if p == root else _text(p.relative_to(root).as_posix()) for p in paths]
        )

    labels = np.array([_text(leaf.levels[0]) if labelled else "" for leaf in leaves])
    if not are_sets:
        files = [path for leaf in leaves for path in leaf.images]
        lengths = [len(leaf.images) for leaf in leaves]
        is_train = None if is_train is None else is_train.repeat(lengths)
        images = read_stills(files, options)
        data = Dataset(
            name, "images", images, labels.repeat(lengths), names(files), is_train=is_train
        )
        return with_depth(data, files[0])
    sources = [_source(leaf, options.frames) for leaf in leaves]
    sets = read_sets(sources, options)
    frame_names = [
        np.arange(1, len(frames) + 1).astype(str) if isinstance(source, Path) else names(source)
        for source, frames in zip(sources, sets, strict=True)
    ]
    data = Dataset(
        name,
        "sets",
        as_collection(sets),
        labels,
        names(leaf.path for leaf in leaves),
        groups=np.array([_text(leaf.levels[1]) for leaf in leaves]) if depth == 3 else None,
        is_train=is_train,
        frame_names=as_collection(frame_names),
    )
    return with_depth(data, leaves[0].images[0])
