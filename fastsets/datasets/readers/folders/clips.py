"""Telling the clips in a folder from posters, and from the videos that its frames came from."""

import re
from pathlib import Path
from typing import NamedTuple

from fastsets.datasets.readers.clips.files import is_animation
from fastsets.datasets.readers.options import ReadOptions

_POSTER_WORD = re.compile(
    r"(?:^|[-_. ]+)(?:poster|cover|thumb|thumbnail|preview|folder|fanart)$", re.IGNORECASE
)


class Media(NamedTuple):
    """A folder's samples or frames, and the videos whose place among images is unclear."""

    images: list[Path]
    clips: list[Path]
    misplaced: list[Path]


def _without_posters(images: list[Path], clips: list[Path]) -> list[Path]:
    """Drop ``walk.jpg``, ``walk.mp4.jpg``, ``walk-thumb.jpg`` and ``poster.jpg``."""
    names = {"", *(name.casefold() for clip in clips for name in (clip.stem, clip.name))}
    return [
        image
        for image in images
        if names.isdisjoint({image.stem.casefold(), _POSTER_WORD.sub("", image.stem).casefold()})
    ]


def _starts_with_still(images: list[Path]) -> bool:
    """Tell whether the first image is still and no other's poster, which saves opening the rest."""
    return bool(_without_posters(images[:1], images[1:])) and not is_animation(images[0])


def sort_media(images: list[Path], videos: list[Path], options: ReadOptions) -> Media:
    """Read a folder as clips if every still image in it is a poster, and otherwise as images."""
    if options.kind != "images":
        others = _without_posters(images, videos) if videos else images
        animations = [] if _starts_with_still(others) else list(filter(is_animation, others))
        clips = videos + animations
        if clips and not _without_posters(sorted(set(others) - set(animations)), clips):
            return Media([], clips, [])
    stems = {image.stem for image in images}  # A phone saves a moment of video with a photograph.
    return Media(images, [], [video for video in videos if video.stem not in stems])
