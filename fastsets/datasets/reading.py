"""One entry point for users' own data."""

from os import PathLike
from pathlib import Path
from typing import Any

from fastsets.datasets.arrays import read_arrays
from fastsets.datasets.dataset import Dataset
from fastsets.datasets.folders import read_folder
from fastsets.datasets.options import ReadOptions


def read_dataset(path: str | PathLike[str], **options: Any) -> Dataset:
    """Read a folder of images, a .npz file, a MATLAB file or a CSV table."""
    path = Path(path)
    return (read_folder if path.is_dir() else read_arrays)(path, ReadOptions(**options))
