"""Reading clips, against PyAV decoding every frame and keeping none."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import av
import numpy as np
from sklearn.datasets import load_sample_image

from benchmarks.peers.race import Race, Rival
from fastsets.datasets import read_dataset


def _decode(paths: list[Path]) -> None:
    for path in paths:
        with av.open(str(path)) as container:
            container.streams.video[0].codec_context.thread_count = 1
            for _ in container.decode(video=0):
                pass


def _write_pan(path: Path, n_frames: int) -> None:
    """Write a pan across a photograph, as 720p H.264."""
    wall = np.tile(load_sample_image("china.jpg"), (2, 3, 1))
    path.parent.mkdir()
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", rate=30, options={"preset": "veryfast"})
        stream.codec_context.height, stream.codec_context.width = 720, 1280
        for index in range(n_frames):
            view = np.ascontiguousarray(wall[:720, 2 * index :][:, :1280])
            container.mux(stream.encode(av.VideoFrame.from_ndarray(view)))
        container.mux(stream.encode())


def _race(job: str, folder: Path, pattern: str) -> Race:
    bare = Rival(partial(_decode, sorted(folder.glob(pattern))), judged=False)
    return Race(job, partial(read_dataset, folder, n_jobs=1), {"PyAV, decoding only": bare})


def races(data: Path) -> Iterator[Race]:
    """Yield the races, with the reader's default size and number of frames."""
    if (clips := data / "videos/ucf11").exists():  # `fetch` keeps no video files.
        yield _race("90 UCF11 clips, 320x240", clips, "*/*/*.avi")
    with tempfile.TemporaryDirectory() as folder:
        _write_pan(Path(folder, "pan", "1.mp4"), 300)
        yield _race("10 seconds of 720p H.264", Path(folder), "*/*.mp4")
