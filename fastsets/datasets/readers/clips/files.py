"""Recognising clips, and opening a video so that nothing but that file is read."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from fastsets.datasets.readers.images.files import MAX_PIXELS, is_stack, opened
from fastsets.errors import InputError

if TYPE_CHECKING:
    from av import VideoStream
    from av.container import InputContainer

_VIDEOS = {
    *(".3gp", ".avi", ".flv", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts"),
    *(".ogv", ".webm", ".wmv", ".3g2", ".asf", ".divx", ".f4v", ".qt", ".ts", ".vob"),
}
_ANIMATIONS = {".gif", ".tif", ".tiff", ".webp", ".png", ".apng", ".avif"}
# FFmpeg goes by content, and its playlist formats open whatever they name. These hold their own
# frames, and with no protocol allowed, none could open anything else if it tried.
_SELF_CONTAINED = {
    "format_whitelist": "asf,avi,flv,gif,h264,hevc,m4v,matroska,mov,mpeg,mpegts,mpegvideo,ogg",
    "protocol_whitelist": "none",
}
_DECODING = {"max_pixels": str(MAX_PIXELS)}


def is_video(path: Path) -> bool:
    """Whether a file is named as a video, so that damage to it is reported."""
    return path.suffix.lower() in _VIDEOS


def is_animation(path: Path) -> bool:
    """Whether a file is an image of several frames or pages."""
    if path.suffix.lower() not in _ANIMATIONS:
        return False
    with opened(path) as image:
        return image.format in ("GIF", "TIFF", "WEBP", "PNG", "AVIF") and is_stack(image)


@contextmanager
def opened_video(path: Path) -> Iterator[tuple[InputContainer, VideoStream]]:
    """Open a video and its picture track. Whatever goes wrong, also later, names the file."""
    import av

    try:
        if not path.is_file():
            raise InputError("it is missing, or not a regular file")
        with path.open("rb") as file:
            try:
                container = av.open(
                    file,
                    "r",
                    options=_DECODING,
                    container_options=_SELF_CONTAINED,
                )
            except (av.FFmpegError, OSError) as error:
                raise InputError("it is damaged, a playlist, or in an unknown format") from error
            with container:
                cover = av.stream.Disposition.attached_pic
                tracks = [each for each in container.streams.video if not each.disposition & cover]
                if not tracks:
                    raise InputError("it has no video track")
                if tracks[0].codec_context is None:
                    raise InputError("its codec is unknown")
                tracks[0].codec_context.options = dict(_DECODING)
                tracks[0].codec_context.thread_count = 1  # Each clip has a thread of its own.
                yield container, tracks[0]
    except MemoryError:
        raise
    except (av.FFmpegError, OSError, InputError) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"The clip {path} cannot be read: {reason}.") from error
