"""Write short videos of moving digits: labelled ones in ``clips/`` and others in ``new/``."""

from pathlib import Path

import av
import numpy as np

from fastsets.datasets import digit_sets

NAMES = ["zero", "one", "two", "three", "four"]
KNOWN = NAMES[:-1]  # No four is trained on.
N_TRAINING = 8


def write_clip(path, images):
    frames = np.kron(images, np.ones((2, 2), np.uint8))
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(path, "w") as video:
        stream = video.add_stream("mpeg4", rate=10, height=frames.shape[1], width=frames.shape[2])
        for frame in frames:
            video.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "gray")))
        video.mux(stream.encode())


if __name__ == "__main__":
    data = digit_sets(n_classes=len(NAMES))
    for label, name in enumerate(NAMES):
        sets = data.subset(data.y == label).X
        if name in KNOWN:
            for number, images in enumerate(sets[:N_TRAINING]):
                write_clip(Path("clips", name, f"{number}.mp4"), images)
        write_clip(Path("new", f"{name}.mp4"), sets[N_TRAINING])
