"""Shortening a study, and loading its data."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any, get_args

import numpy as np

from fastsets.datasets import CATALOGUE, Dataset, Kind, find_entry, read_dataset
from fastsets.datasets.catalogue.entry import Folder
from fastsets.errors import InputError
from fastsets.studies.declaration import Study, Task
from fastsets.studies.discovery import study_names
from fastsets.validation import check_labels


def with_splits(study: Study, n_splits: int) -> Study:
    """Return the study with at most ``n_splits`` splits of each task."""
    tasks = [
        replace(t, protocol=replace(t.protocol, n_splits=min(n_splits, t.protocol.n_splits)))
        for t in study.tasks
    ]
    return replace(study, tasks=tasks)


def quick_form(study: Study) -> Study:
    """Return the study with few splits and test samples, no grids and short sweeps."""
    study = with_splits(study, study.quick.n_splits)
    tasks = []
    for task in study.tasks:
        # A transductive method learns from the target, so a part of it is another problem.
        caps = [
            task.protocol.max_test,
            None if task.protocol.transductive else study.quick.max_test,
        ]
        cap = min(filter(None, caps), default=None)
        tasks.append(replace(task, protocol=replace(task.protocol, max_test=cap)))
    sweeps = [replace(sweep.thinned(), n_splits=1) for sweep in study.sweeps]
    methods = [replace(method, grid={}) for method in study.methods]
    return replace(study, tasks=tasks, methods=methods, sweeps=sweeps)


@dataclass(frozen=True)
class Supply:
    """The data for each task that will run, and how to get each data set that is missing.

    Where ``data`` already holds features, ``originals`` has the samples that they came from.
    """

    data: dict[str, Dataset]
    missing: dict[str, str]
    originals: dict[str, Dataset] = field(default_factory=dict)


def _numbers(values: Any) -> Any:
    array = np.asarray(values)
    return array.astype(float) if array.dtype == object else array


def _as_dataset(X: Any, y: Any, kind: Kind | None) -> Dataset:
    if isinstance(X, str | PathLike):
        X = read_dataset(X, kind=kind)
    if isinstance(X, Dataset):
        return X if y is None else replace(X, y=y)
    is_collection = isinstance(X, list | tuple) or getattr(X, "dtype", None) == np.dtype(object)
    try:
        samples: Any = [_numbers(sample) for sample in X] if is_collection else _numbers(X)
    except (ValueError, TypeError) as error:
        raise InputError(f"X must hold arrays of numbers: {error}") from error
    if np.ndim(samples[0] if (is_collection or samples.ndim) and len(samples) else 0) == 0:
        raise InputError("X must hold vectors, images or image sets, one for each label.")
    if kind is None and samples[0].ndim == 1:
        kind = "vectors"
    elif kind is None:
        is_image = samples[0].ndim == 2 or samples[0].shape[2:] == (3,)
        kind = "images" if is_image and not is_collection else "sets"
    if kind not in get_args(Kind.__value__):
        raise InputError(f"kind must be one of {get_args(Kind.__value__)}, got {kind!r}.")
    shapes = {sample.shape for sample in samples}
    if kind != "sets" and len(shapes) > 1:
        raise InputError(f"The {kind} in X differ in shape: {sorted(shapes)[:3]}.")
    return Dataset("data", kind, samples, check_labels(y, len(samples)))


def labelled_data(X: Any, y: Any = None, kind: Kind | None = None) -> Dataset:
    """Return a path, a data set or arrays as a data set on which methods can be compared."""
    data = _as_dataset(X, y, kind)
    if not data.is_labelled or len(np.unique(data.y)) < 2:
        raise InputError(f"{data.name} needs a label for each sample, and two classes or more.")
    return data


def _own_data(task: Task, folders: Sequence[Folder | None]) -> Dataset:
    """Load data that is not in the catalogue. A relative path is tried in each of ``folders``."""
    given = task.data
    if isinstance(given, Dataset):
        return labelled_data(given)
    if isinstance(given, str | PathLike):
        places = [Path(folder, Path(given).expanduser()) for folder in folders if folder]
        found = next(filter(Path.exists, places), None)
        if found is None and isinstance(given, str) and Path(given).stem == given:
            find_entry(given)  # Suggests the names that come close.
        return labelled_data(found or places[0])
    if not isinstance(given, tuple) or len(given) not in (2, 3):
        raise InputError("The data must be a name, a path, a Dataset, (X, y) or (X, y, groups).")
    groups = np.asarray(given[2]) if len(given) == 3 else None
    return replace(labelled_data(*given[:2]), name=task.name, groups=groups)


def _is_catalogued(task: Task, folders: Sequence[Folder | None]) -> bool:
    """Tell whether a task names public data, and no file or folder in one of ``folders``."""
    if not (isinstance(task.data, str) and task.data in CATALOGUE):
        return False
    return not any(Path(folder, task.data).exists() for folder in folders if folder)


def gather(
    study: Study, data_dir: Folder | None, *, quick: bool = False, home: Path | None = None
) -> Supply:
    """Load each task's data, or its stand-in, before any time is spent on fitting."""
    loaded: dict[str, Dataset] = {}
    supply = Supply({}, {})
    folders = [home or ".", data_dir]
    # A paper's tasks mean the public data, whatever lies in the working folder.
    is_paper = home is None and study.name in study_names()
    for task in study.tasks:
        left_out = quick and study.quick.tasks is not None and task.name not in study.quick.tasks
        if not _is_catalogued(task, [] if is_paper else folders):
            try:
                if not left_out:
                    supply.data[task.name] = _own_data(task, folders)
            except InputError as error:
                raise InputError(f"{task.name}: {error}") from error
            continue
        entry = find_entry(str(task.data))
        if not (available := entry.is_available(data_dir)):
            supply.missing[entry.name] = entry.how_to_get
        if not left_out and (available or not task.optional):
            if entry.name not in loaded:
                loaded[entry.name] = entry.load(data_dir) if available else entry.stand_in()
            supply.data[task.name] = loaded[entry.name]
    return supply
