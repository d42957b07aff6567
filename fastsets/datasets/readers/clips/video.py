"""Some frames of a video, shrunk as they are decoded.

A first pass reads the packets without decoding them. That gives every frame's time, whatever the
header says about their number and rate, and shows whether the file was cut short.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from fastsets.datasets.readers.clips.endings import ends_inside_packet
from fastsets.datasets.readers.clips.files import opened_video
from fastsets.datasets.readers.clips.spacing import evenly_timed
from fastsets.errors import InputError
from fastsets.typing import Array, Ints

# A seek resets the decoder, which pays only if it skips some frames.
_SHORTEST_SEEK = 16
# Matroska states no length for a last frame of variable rate, so this many seconds may be lacking.
_SLACK = 1.0
# A file up to this size is read once, and its packets are kept for decoding.
_MOST_KEPT_BYTES = 2**23
_NO_KEYS = np.empty(0, int)


class _Timeline(NamedTuple):
    """The frames' sorted times and, if frames can be found by time, which are key frames.

    ``is_in_order`` says that no frame depends on a later one.
    """

    times: Array
    keys: Ints
    is_in_order: bool = False


class _Turn(NamedTuple):
    """What makes stored frames upright: swap the axes or not, then step along each by 1 or -1."""

    is_sideways: bool = False
    down: int = 1
    across: int = 1


def _turn(frame: av.VideoFrame, exif: bool) -> _Turn:
    if not exif or (matrix := frame.side_data.get("DISPLAYMATRIX")) is None:
        return _Turn()
    # The pixel stored at (x, y) is shown at (a x + c y, b x + d y).
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
    if abs(b) > abs(a):
        return _Turn(True, -1 if b < 0 else 1, -1 if c < 0 else 1)
    return _Turn(False, -1 if d < 0 else 1, -1 if a < 0 else 1)


def _sorted_times(stamps: list[int | None]) -> Array:
    """Return the times, or a steady rate if some are missing or the same."""
    is_timed = None not in stamps and len(set(stamps)) == len(stamps)
    return np.sort(np.array(stamps)) if is_timed else np.arange(len(stamps))


def _scan(
    container: InputContainer, stream: av.VideoStream, kept: list[av.Packet] | None = None
) -> _Timeline:
    """Read every packet's time; the video's packets are added to ``kept``, if it is given."""
    formats = container.format.name.split(",")
    index, is_avi = stream.index, "avi" in formats  # AVI stores no times of display.
    stamps: list[int | None] = []
    keys: list[int] = []
    ends: dict[int, int] = {}
    # Matroska's duration is that of its longest track.
    for packet in container.demux() if "matroska" in formats else container.demux(stream):
        if not packet.size:
            continue
        track, stamp = packet.stream_index, packet.dts if is_avi else packet.pts
        if kept is not None and track == index:
            kept.append(packet)
        if stamp is not None and not is_avi:
            ends[track] = max(ends.get(track, stamp), stamp + (packet.duration or 0))
        if track != index or packet.is_discard:
            continue
        if packet.is_corrupt:
            raise InputError(f"it is damaged or cut short at frame {len(stamps) + 1}")
        stamps.append(stamp)
        if packet.is_keyframe and stamp is not None:
            keys.append(stamp)
    if not stamps:
        raise InputError("it has no frames")
    end = max((at * (container.streams[i].time_base or 0) for i, at in ends.items()), default=0)
    stated = 0.0
    if "matroska" in formats:
        stated = (container.duration or 0) / av.time_base
    elif "mov" in formats:
        stated = float((stream.duration or 0) * (stream.time_base or 0))
    if end < stated - min(_SLACK, stated / 4):
        raise InputError(f"it is cut short, at {float(end):.1f} of {stated:.1f} seconds")
    times = _sorted_times(stamps)
    is_in_order = stamps == times.tolist() and not stream.codec_context.has_b_frames
    can_seek = {"mov", "matroska"} & set(formats) and set(stamps) == set(times.tolist())
    if can_seek or (is_in_order and is_avi):
        return _Timeline(times, np.searchsorted(times, sorted(keys)), is_in_order)
    return _Timeline(times, _NO_KEYS)


def _by_time(
    container: InputContainer,
    stream: av.VideoStream,
    timeline: _Timeline,
    wanted: Ints,
    kept: list[av.Packet] | None = None,
) -> Iterator[av.VideoFrame]:
    """Yield the wanted frames, skipping what they do not depend on; stop on missing one."""
    times, keys = timeline.times, np.append(0, timeline.keys)
    starts = keys[np.searchsorted(keys, wanted, "right") - 1]
    unneeded = np.full(len(times), timeline.is_in_order)
    for start, index in dict(zip(starts, wanted, strict=True)).items():
        unneeded[start : index + 1] = False
    skipped = set(times[unneeded].tolist())

    def decode() -> Iterator[av.VideoFrame]:
        for packet in kept or container.demux(stream):
            if packet.pts not in skipped:
                yield from stream.decode(packet)
        if kept:
            yield from stream.decode(None)

    frames, position = decode(), 0
    with suppress(av.FFmpegError):  # A full decoding will tell if the file is at fault.
        for start, index, time in zip(starts, wanted, times[wanted].tolist(), strict=True):
            if start - position >= _SHORTEST_SEEK and not timeline.is_in_order:
                container.seek(int(times[start]), stream=stream)
                frames = decode()
            frame = next((f for f in frames if f.is_corrupt or (f.pts or 0) >= time), None)
            if frame is None or frame.is_corrupt or frame.pts != time:
                return
            position = index
            yield frame


def _by_count(
    frames: Iterable[av.VideoFrame], wanted: Ints, stamps: list[int | None]
) -> Iterator[av.VideoFrame]:
    """Yield the wanted frames, and note the time of every frame in ``stamps``."""
    positions = set(wanted.tolist())
    for index, frame in enumerate(frames):
        if frame.is_corrupt:
            raise InputError(f"its frame {index + 1} is damaged")
        stamps.append(frame.pts)
        if index in positions:
            yield frame


def _shrunk(frames: Iterable[av.VideoFrame], shape: tuple[int, ...], exif: bool) -> list[Array]:
    scaler, turn, images = VideoReformatter(), None, []
    for frame in frames:
        turn = turn or _turn(frame, exif)
        width, height = shape[:2] if turn.is_sideways else shape[1::-1]
        mode = "gray" if len(shape) == 2 else "rgb24"
        # From afar, averaging looks as bicubic resizing does, in half the time.
        method = "AREA" if frame.height >= 4 * height and frame.width >= 4 * width else "BICUBIC"
        small = scaler.reformat(frame, width, height, mode, interpolation=method, threads=1)
        pixels = small.to_ndarray()
        upright = pixels.swapaxes(0, 1) if turn.is_sideways else pixels
        images.append(upright[:: turn.down, :: turn.across].copy())
    return images


def video_shape(path: Path, exif: bool) -> tuple[int, int]:
    """Return the height and width at which a video is shown."""
    with opened_video(path) as (container, stream):
        if (frame := next(container.decode(stream), None)) is None:
            raise InputError("it has no frames")
        width = max(1, round(frame.width * (stream.sample_aspect_ratio or 1)))
        return (width, frame.height) if _turn(frame, exif).is_sideways else (frame.height, width)


def video_length(path: Path) -> int:
    """Return the number of frames, without decoding them."""
    with opened_video(path) as opened:
        return len(_scan(*opened).times)


def read_video(path: Path, shape: tuple[int, ...], n_frames: int, exif: bool) -> Array:
    """Return at most ``n_frames`` frames, evenly spaced in time, as bytes ``(n, *shape)``."""
    with opened_video(path) as (container, stream):
        if ends_inside_packet(path, container.format.name.split(",")):
            raise InputError("it is cut short, in the middle of a packet")
        kept: list[av.Packet] | None = [] if path.stat().st_size <= _MOST_KEPT_BYTES else None
        timeline = _scan(container, stream, kept)
        if kept and timeline.is_in_order:
            wanted = evenly_timed(timeline.times, n_frames)
            images = _shrunk(_by_time(container, stream, timeline, wanted, kept), shape, exif)
            if len(images) == len(wanted):
                return np.stack(images)
    # Packets and frames nearly always pair up. Where not, one decoding gives the true times.
    for _ in range(3):
        times = timeline.times
        wanted = evenly_timed(times, n_frames)
        stamps: list[int | None] = []
        with opened_video(path) as (container, stream):
            if len(timeline.keys):
                frames = _by_time(container, stream, timeline, wanted)
            else:
                frames = _by_count(container.decode(stream), wanted, stamps)
            images = _shrunk(frames, shape, exif)
        if images and len(images) == len(wanted) and len(stamps) in (0, len(times)):
            return np.stack(images)
        timeline = _Timeline(_sorted_times(stamps) if stamps else times, _NO_KEYS)
    raise InputError(f"The clip {path} cannot be read: its frames do not decode.")
