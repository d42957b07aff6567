"""Run the tutorials' commands in a scratch folder, and renew their output and pictures.

python docs/tutorials/refresh.py [videos] [own-method] [gate]
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from fastsets import read_dataset

HERE = Path(__file__).resolve().parent
PICTURES = HERE / "pictures"
# Commands, and the block that shows their output if one follows.
STEP = re.compile(r"^```sh\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?", re.DOTALL | re.MULTILINE)
GIT_USER = {
    f"GIT_{role}_{field}": value
    for role in ("AUTHOR", "COMMITTER")
    for field, value in (("NAME", "Reader"), ("EMAIL", "reader@example.org"))
}


def follow(page: Path, folder: Path) -> list[str]:
    """Run a page's commands in one shell, put their output on the page, and return it."""
    text = page.read_text("utf-8")
    steps = list(STEP.finditer(text))
    script = "printf '\\0'\n".join(step[1] for step in steps)
    outputs = subprocess.check_output(
        ["bash", "-ec", script], cwd=folder, env=GIT_USER | os.environ, encoding="utf-8"
    ).split("\0")
    for step, output in reversed(list(zip(steps, outputs, strict=True))):
        if step[2] is not None:
            text = text[: step.start(2)] + output + text[step.end(2) :]
    page.write_text(text, "utf-8")
    return outputs


def keep(picture: Path | Figure, name: str, n_colours: int = 64) -> None:
    """Save a small copy, with a palette."""
    path = PICTURES / f"{name}.png"
    if isinstance(picture, Figure):
        picture.savefig(path, dpi=110)
        picture = path
    image = Image.open(picture).convert("RGB")
    image.thumbnail((760, 760))
    image.quantize(n_colours, Image.Quantize.MAXCOVERAGE).save(path, optimize=True)


def draw_videos(folder: Path, outputs: list[str]) -> None:
    clips = read_dataset(folder / "clips", frames=10)
    labels, firsts = np.unique(clips.y, return_index=True)
    figure = Figure((5.5, 2.3), layout="constrained")
    for axes, label, first in zip(figure.subplots(len(labels)), labels, firsts, strict=True):
        axes.imshow(np.hstack(clips.X[first]), cmap="gray", interpolation="nearest")
        axes.set(xticks=[], yticks=[], ylabel=label)
    keep(figure, "clips", 16)
    keep(folder / "report/plots/accuracy.png", "bench")
    keep(folder / "matches.png", "matches", 8)


def draw_own_method(folder: Path, outputs: list[str]) -> None:
    keep(folder / "own_study-report/plots/accuracy.png", "accuracy")
    keep(folder / "own_study-report/plots/sweep-query-length.png", "query-length")


def draw_gate(folder: Path, outputs: list[str]) -> None:
    before, after = map(float, re.findall(r"([\d.]+) ms", outputs[-1]))
    figure = Figure((5, 1.6), layout="constrained")
    axes = figure.subplots()
    axes.barh(["strip-words", "main"], [after, before], color=["tab:red", "tab:blue"])
    axes.axvline(1.03 * before, color="black", linestyle="--", label="3% slower than main")
    axes.set_xlabel("time_distinct (ms)")
    axes.legend(frameon=False, loc="upper right")
    keep(figure, "gate")


TUTORIALS = {"videos": draw_videos, "own-method": draw_own_method, "gate": draw_gate}

if __name__ == "__main__":
    for name in sys.argv[1:] or TUTORIALS:
        with TemporaryDirectory() as scratch:
            clone = Path(scratch, "fastsets")
            shutil.copytree(HERE.parents[1] / "examples", clone / "examples")
            TUTORIALS[name](clone, follow(HERE / f"{name}.md", clone))
