"""Comparing any classifiers on a user's data, with the splits, timing and report of a study."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from os import PathLike
from typing import Any, get_args

import numpy as np
from sklearn.pipeline import Pipeline

from fastsets.datasets import Dataset, Kind, read_dataset
from fastsets.errors import InputError
from fastsets.studies.declaration import Method, Study, Task
from fastsets.studies.escaping import one_line
from fastsets.studies.inputs import needs_grey, reduction
from fastsets.studies.methods import default_methods, resolve_method
from fastsets.studies.protocols import Protocol, default_protocol
from fastsets.studies.records.folder import RunFolder
from fastsets.studies.results import Results
from fastsets.studies.running.features import split_features, split_steps, with_features
from fastsets.studies.running.preparation import Supply
from fastsets.studies.running.progress import Monitor
from fastsets.studies.running.runner import RunOptions, run_study
from fastsets.validation import check_labels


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
    if kind not in get_args(Kind):
        raise InputError(f"kind must be one of {get_args(Kind)}, got {kind!r}.")
    shapes = {sample.shape for sample in samples}
    if kind != "sets" and len(shapes) > 1:
        raise InputError(f"The {kind} in X differ in shape: {sorted(shapes)[:3]}.")
    return Dataset("data", kind, samples, check_labels(y, len(samples)))


def _with_grid_if(method: Method, tune: bool) -> Method:
    return method if tune else replace(method, grid={})


def _as_method(item: Any, kind: Kind, tune: bool) -> Method:
    if isinstance(item, str):
        return _with_grid_if(resolve_method(item, kind), tune)
    if isinstance(item, Method):
        return item
    if isinstance(item, type) or not hasattr(item, "fit"):
        raise InputError(f"A method is a name, a classifier instance or a Method, got {item!r}.")
    return Method(type(item[-1] if isinstance(item, Pipeline) else item).__name__, item)


def _renamed(method: Method, name: str) -> Method:
    family = method.family and name
    return method if name == method.name else replace(method, name=name, family=family, label="")


def _as_methods(methods: Any, data: Dataset, tune: bool) -> list[Method]:
    kind = data.kind
    if methods is None:
        in_colour = len(data.item_shape) == 3
        suited = [m for m in default_methods(kind) if not (in_colour and needs_grey(m))]
        return [_with_grid_if(method, tune) for method in suited]
    if isinstance(methods, Mapping):
        named = [_renamed(_as_method(m, kind, tune), str(key)) for key, m in methods.items()]
    else:
        items = methods if isinstance(methods, list | tuple) else [methods]
        named = [_as_method(item, kind, tune) for item in items]
    if not named:
        raise InputError("No method was given.")
    unique: dict[str, Method] = {}
    for method in named:
        reduction(method, kind)  # Refuses a method that cannot take this data.
        name, copy = one_line(method.name), 1
        while name in unique:
            name = f"{one_line(method.name)} {(copy := copy + 1)}"
        unique[name] = _renamed(method, name)
    return list(unique.values())


def compare(
    X: Any,
    y: Any = None,
    methods: Sequence[Any] | Mapping[str, Any] | None = None,
    *,
    protocol: Protocol | None = None,
    features: Sequence[Any] = (),
    kind: Kind | None = None,
    tune: bool = False,
    out: str | PathLike[str] | None = None,
    restart: bool = False,
    seed: int = 0,
    threads: int = 1,
    n_jobs: int | None = None,
    verbose: bool = True,
) -> Results:
    """Run classifiers on the same splits of some data, and time them.

    Parameters
    ----------
    X : array-like, Dataset or path
        A matrix holds vectors, an array ``(n, height, width)`` images, and a list of arrays
        image sets, unless ``kind`` says otherwise.
    y : array-like of shape (n_samples,), optional
        The labels, unless ``X`` brings its own.
    methods : list or dict, optional
        Names as for ``fastsets bench``, scikit-learn classifiers or :class:`Method` objects; a
        dict names them. A classifier of vectors gets flattened images, or each set's mean. By
        default, this package's methods for the kind of data.
    protocol : Protocol, optional
        By default the data's own split, or without one five random halvings of each class,
        which keep any groups whole.
    features : sequence of transformers or functions
        Untimed steps that get no labels. One that learns is fitted on each split's training
        samples; those before it are computed once.
    kind : {"vectors", "images", "sets"}, optional
    tune : bool
        Whether methods given by name search their papers' grids inside the training data.
    out : path, optional
        A folder for the runs and the report. A second call resumes from it, unless ``restart``.
    seed : int
        Seeds the splits and every ``random_state``.
    threads : int
        The ``n_jobs`` of each method that has one.
    n_jobs : int, optional
        How many runs are made at once, through joblib.
    verbose : bool
        Whether to show progress on standard error.

    Returns
    -------
    Results
        ``summary()`` is the table and ``runs`` has every run. A method that raises an error
        does not stop the others: see ``failures()``.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.svm import SVC
    >>> results = compare(*load_iris(return_X_y=True), [SVC()], verbose=False)
    >>> bool(results.accuracy("SVC", "data").mean() > 90)
    True
    """
    settings = RunOptions(seed=seed, threads=threads, n_jobs=n_jobs, restart=restart)
    if protocol is not None and not isinstance(protocol, Protocol):
        raise InputError(f"protocol must be one such as PerClass(3), got {protocol!r}.")
    folder = None if out is None else RunFolder(out)
    data = _as_dataset(X, y, kind)
    if not data.is_labelled or len(np.unique(data.y)) < 2:
        raise InputError(f"{data.name} needs a label for each sample, and two classes or more.")
    name = one_line(data.name)
    task = Task(name, name, protocol or default_protocol(data), features=features)
    shared = with_features(task, data)
    task = replace(task, features=split_steps(task))
    splits = task.protocol.splits(data, seed)
    # Feature steps may turn images into vectors, which decides the methods that suit.
    train, test = map(shared.subset, splits[0])
    methods = _as_methods(methods, split_features(task, train, test, seed)[0], tune)
    study = Study("bench", f"Methods compared on {name}", tasks=[task], methods=methods)
    monitor = Monitor(quiet=not verbose)
    with folder.locked() if folder else nullcontext():
        rule = task.protocol.describe()
        monitor.say(f"{name}: {shared.describe()}. Splits: {len(splits)}, {rule}.")
        supply = Supply({name: shared}, {}, originals={name: data})
        results = run_study(study, supply, settings, folder, monitor)
        monitor.failures(results)
        if folder:
            from fastsets.studies.reporting.report import write_report  # Slow to import.

            write_report(results, folder.path)
    return results
