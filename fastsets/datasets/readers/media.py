"""Image files and clips to samples: pixels of one shape, or their embeddings."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from fastsets.datasets.readers.clips.reader import read_clips, require_room, shown_shape
from fastsets.datasets.readers.embedding import embed_files
from fastsets.datasets.readers.images.reader import chosen_shape, read_images
from fastsets.datasets.readers.options import ReadOptions
from fastsets.datasets.readers.scales import require_one_scale
from fastsets.typing import Array

_SIZED_CLIPS = 16  # About how many clips are opened to find the commonest size.


def read_stills(paths: Sequence[Path], options: ReadOptions) -> Array:
    """Return the images as one array, or their embeddings as a matrix."""
    if options.embed:
        return np.concatenate(embed_files(paths, options, are_clips=False))
    images = read_images(paths, options)
    if images.dtype != np.uint8:
        require_one_scale(paths, images)
    return images


def _read_pixels(stills: list[Path], clips: list[Path], options: ReadOptions) -> list[Array]:
    shape = chosen_shape(
        stills + clips[:: max(1, len(clips) // _SIZED_CLIPS)], options, shown_shape
    )
    if clips:
        require_room(clips, shape, options, len(stills))
    images = read_images(stills, options, shape)
    frames = read_clips(clips, [shape] * len(clips), options)
    if any(each.dtype != np.uint8 for each in (images, *frames)):
        require_one_scale(stills + clips, [*images, *frames])
    return [images, *frames]


def read_sets(sources: Sequence[Path | list[Path]], options: ReadOptions) -> list[Array]:
    """Return a set for each source, which is a clip or a list of image files."""
    clips = [source for source in sources if isinstance(source, Path)]
    lists = [source for source in sources if isinstance(source, list)]
    stills = [path for paths in lists for path in paths]
    if options.embed:
        images = read_stills(stills, options) if stills else np.empty(0)
        frames = embed_files(clips, options, are_clips=True)
    else:
        images, *frames = _read_pixels(stills, clips, options)
    of_lists = iter(np.split(images, np.cumsum([len(paths) for paths in lists], dtype=int)))
    of_clips = iter(frames)
    return [next(of_clips if isinstance(source, Path) else of_lists) for source in sources]
