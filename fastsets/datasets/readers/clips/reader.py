"""Clips to sets of frames of one size and colour mode."""

from collections.abc import Sequence
from itertools import accumulate
from math import prod
from pathlib import Path

import numpy as np

from fastsets._core.progress import progress_bar
from fastsets._core.threads import thread_map
from fastsets.datasets.readers.clips.files import is_video
from fastsets.datasets.readers.clips.spacing import evenly_spaced
from fastsets.datasets.readers.images.files import opened, pages
from fastsets.datasets.readers.images.reader import decode_image, image_shape
from fastsets.datasets.readers.options import ReadOptions, option
from fastsets.errors import TooLargeError
from fastsets.typing import Array
from fastsets.validation import require_memory


def shown_shape(path: Path, exif: bool) -> tuple[int, int]:
    """Return the upright height and width of a video, an animation or an image."""
    if not is_video(path):
        return image_shape(path, exif)
    from fastsets.datasets.readers.clips.video import video_shape  # Images need no FFmpeg.

    return video_shape(path, exif)


def _length(path: Path) -> int:
    from fastsets.datasets.readers.clips.video import video_length

    if is_video(path):
        return video_length(path)
    with opened(path) as image:
        return len(pages(image))


def require_room(
    paths: Sequence[Path], shape: tuple[int, ...], options: ReadOptions, n_stills: int = 0
) -> None:
    """Refuse clips whose frames cannot fit in memory as float64, in which the methods work."""

    def require(n_frames: int) -> None:
        smaller = f"Without a smaller {option('size', 'N')} or {option('frames', 'N')}"
        require_memory(8 * n_frames * prod(shape), f"{smaller}, {n_frames} frames of shape {shape}")

    try:
        require(n_stills + len(paths) * options.frames_per_clip)
    except TooLargeError:  # Only now is it worth finding out whether the clips are shorter.
        for n_frames in accumulate(min(_length(path), options.frames_per_clip) for path in paths):
            require(n_stills + n_frames)


def _read_animation(path: Path, shape: tuple[int, ...], n_frames: int, exif: bool) -> Array:
    with opened(path) as image:
        frames, numbers = [], pages(image)
        for index in evenly_spaced(len(numbers), n_frames):
            image.seek(numbers[index])
            frames.append(decode_image(path, image, shape, exif))
        return np.stack(frames)


def read_clips(
    paths: Sequence[Path], shapes: Sequence[tuple[int, ...]], options: ReadOptions
) -> list[Array]:
    """Return evenly spaced frames of each clip, resized to its shape."""
    with progress_bar("Reading clips", len(paths), shown=not options.embed) as advance:

        def read(index: int) -> Array:
            from fastsets.datasets.readers.clips.video import read_video

            reader = read_video if is_video(paths[index]) else _read_animation
            frames = reader(paths[index], shapes[index], options.frames_per_clip, options.exif)
            advance(1)
            return frames

        # Opening an image changes the warning filters, which all threads share.
        n_jobs = options.n_jobs if all(map(is_video, paths)) else None
        return thread_map(read, range(len(paths)), n_jobs)
