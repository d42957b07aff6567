"""Reading with ``embed``: files become vectors a few at a time, and are cached by content."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from math import prod
from pathlib import Path
from typing import TYPE_CHECKING

from fastsets._core.threads import thread_map
from fastsets.datasets.dataset import Dataset
from fastsets.datasets.readers.clips.reader import read_clips, require_room, shown_shape
from fastsets.datasets.readers.images.reader import read_images
from fastsets.datasets.readers.options import ReadOptions, option
from fastsets.datasets.readers.scales import as_bytes
from fastsets.errors import InputError
from fastsets.typing import Array

if TYPE_CHECKING:
    from fastsets.features import Embed

_CLIPS_AT_ONCE, _IMAGES_AT_ONCE = 4, 32


def _transformer(options: ReadOptions, *, verbose: bool = False) -> Embed:
    from fastsets.features import Embed  # Reading pixels needs no scikit-learn.

    embed = Embed(options.embed or "", revision=options.revision, verbose=verbose)
    return embed.set_output(transform="default")


def pinned(options: ReadOptions) -> ReadOptions:
    """Name the model so that the options mean the same later, and from any directory."""
    checkpoint = _transformer(options).checkpoint()
    is_folder = Path(checkpoint.name).expanduser().is_dir()
    name = str(checkpoint.folder) if is_folder else checkpoint.name
    return replace(options, embed=name, revision=checkpoint.revision)


def _file_digest(path: Path) -> bytes:
    if not path.is_file():
        raise InputError(f"{path} is missing, or not a regular file.")
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def embed_files(paths: Sequence[Path], options: ReadOptions, *, are_clips: bool) -> list[Array]:
    """Return each file's vectors, ``(n_frames, n_features)``. A cached file is not decoded."""
    from fastsets.features.embed.store import Store, content_key, default_folder

    transformer = _transformer(options)
    checkpoint = transformer.checkpoint()
    side = checkpoint.side

    def shape(path: Path) -> tuple[int, ...]:
        """Keep the proportions, which are the model's to crop or squeeze."""
        if options.shape:
            return (*options.shape, 3)
        shown = shown_shape(path, options.exif)
        return (*(length * min(side, *shown) // min(shown) for length in shown), 3)

    def compute(batch: list[int]) -> Sequence[Array] | Array:
        files = [paths[index] for index in batch]
        shapes = list(map(shape, files))
        if are_clips:
            require_room(files, max(shapes, key=prod), options)
            stacks = read_clips(files, shapes, options)
        else:
            stacks = [
                read_images([file], options, size) for file, size in zip(files, shapes, strict=True)
            ]
        return transformer.transform(list(map(as_bytes, stacks, files, strict=True)))

    details = ("file", are_clips and int(options.frames_per_clip), options.shape, options.exif)
    digests = thread_map(_file_digest, paths, options.n_jobs)
    keys = [content_key(digest, *details) for digest in digests]
    store = Store.of(checkpoint.revision, default_folder())
    return store.fetch(
        keys, compute, _CLIPS_AT_ONCE if are_clips else _IMAGES_AT_ONCE, verbose=True
    )


def embed_dataset(data: Dataset, options: ReadOptions) -> Dataset:
    """Replace the images of a data set that is in memory by their vectors."""
    if len(data.item_shape) == 1:
        raise InputError(
            f"{option('embed')} needs images, but {data.name} holds {data.describe()}."
        )
    vectors = _transformer(options, verbose=True).transform(data.X)
    return replace(data, X=vectors)
