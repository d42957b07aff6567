"""Comparing any classifiers on a user's data, with the splits, timing and report of a study."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count
from os import PathLike
from typing import Any

from sklearn.pipeline import Pipeline

from fastsets.datasets import Dataset, Kind
from fastsets.errors import InputError
from fastsets.studies.declaration import Method, Study, Task
from fastsets.studies.escaping import one_line
from fastsets.studies.inputs import needs_grey, reduction, suits
from fastsets.studies.methods import default_methods, is_import_path, resolve_method
from fastsets.studies.protocols import Protocol, default_protocol
from fastsets.studies.records.environment import Origin
from fastsets.studies.records.folder import RunFolder
from fastsets.studies.results import Results
from fastsets.studies.running.features import split_features, split_steps, with_features
from fastsets.studies.running.preparation import Supply, labelled_data
from fastsets.studies.running.progress import Monitor
from fastsets.studies.running.robustness import robustness_sweeps
from fastsets.studies.running.runner import RunOptions
from fastsets.studies.running.study import conduct
from fastsets.studies.running.trial import tunes_itself

DEFAULT = "default"


def _distinct(names: Iterable[str]) -> list[str]:
    """Number the names that are already taken."""
    found: list[str] = []
    for name in map(one_line, names):
        numbered = (name if copy == 1 else f"{name} {copy}" for copy in count(1))
        found.append(next(each for each in numbered if each not in found))
    return found


def _as_method(item: Any, kind: Kind) -> Method:
    if isinstance(item, str):
        return resolve_method(item, kind)
    if not isinstance(item, Method):
        if isinstance(item, type) or not hasattr(item, "fit"):
            raise InputError(
                f"A method is a name, a classifier instance or a Method, got {item!r}."
            )
        item = Method(type(item[-1] if isinstance(item, Pipeline) else item).__name__, item)
    reduction(item, kind)  # Refuses a method that cannot take this data.
    return item


def _where_suited(item: Any, samples: Mapping[str, Dataset]) -> Method:
    """Return the method, limited to the data that it can take; there must be some."""
    refusals = []
    for kind in dict.fromkeys(data.kind for data in samples.values()):
        try:
            method = _as_method(item, kind)
        except InputError as error:
            refusals.append(error)
            continue
        tasks = [name for name, data in samples.items() if suits(method, data.kind)]
        return replace(method, tasks=tasks) if method.tasks is None else method
    raise refusals[0]


def _defaults(samples: Mapping[str, Dataset]) -> Iterator[Method]:
    found: dict[str, tuple[Method, list[str]]] = {}
    for name, data in samples.items():
        for method in default_methods(data.kind):
            first, tasks = found.get(method.name, (method, []))
            if suits(first, data.kind) and not (len(data.item_shape) == 3 and needs_grey(first)):
                found[method.name] = first, [*tasks, name]
    return (replace(method, tasks=tasks) for method, tasks in found.values())


def _renamed(method: Method, name: str) -> Method:
    family = method.family and name
    return method if name == method.name else replace(method, name=name, family=family, label="")


def _as_methods(given: Any, samples: Mapping[str, Dataset], tune: bool | None) -> list[Method]:
    """Return the methods, either all with their grids or all without."""
    if isinstance(given, Mapping):
        items = list(given.values())
    else:
        items = list(given) if isinstance(given, list | tuple) else [given]
    methods: list[Method] = []
    asks_for_tuning = False
    for index, item in enumerate(items):
        is_ours = isinstance(item, str) and not is_import_path(item)
        if is_ours and item.casefold() == DEFAULT:
            methods += _defaults(samples)
            continue
        method = _where_suited(item, samples)
        asks_for_tuning |= not is_ours and (bool(method.grid) or tunes_itself(method))
        if isinstance(given, Mapping):
            methods.append(_renamed(method, str(list(given)[index])))
        elif not (is_ours and any(method.estimator is each.estimator for each in methods)):
            methods.append(method)
    if not methods:
        raise InputError("No method was given.")
    if not (asks_for_tuning if tune is None else tune):
        methods = [replace(method, grid={}) for method in methods]
    return list(map(_renamed, methods, _distinct(method.name for method in methods), strict=True))


def declare_comparison(
    tasks: Sequence[Task],
    methods: Any,
    monitor: Monitor,
    *,
    tune: bool | None,
    robustness: bool,
    seed: int,
) -> tuple[Study, Supply]:
    """Return the study that compares ``methods`` on tasks whose data is at hand, and that data."""
    supply, declared, samples = Supply({}, {}), [], {}
    for name, task in zip(_distinct(task.name for task in tasks), tasks, strict=True):
        data = supply.originals[name] = labelled_data(task.data)
        shared = supply.data[name] = with_features(task, data)
        declared.append(task := replace(task, name=name, data=name, features=split_steps(task)))
        try:
            splits = task.protocol.splits(data, seed)
        except InputError as error:
            raise InputError(f"{name}: {error}") from error
        # Feature steps may turn images into vectors, which decides the methods that suit.
        train, test = map(shared.subset, splits[0])
        samples[name] = split_features(task, train, test, seed)[0]
    study = Study(
        "bench",
        f"Methods compared on {', '.join(samples)}",
        tasks=declared,
        methods=_as_methods(DEFAULT if methods is None else methods, samples, tune),
        sweeps=robustness_sweeps() if robustness else (),
    )
    for task in declared:
        rule, data = task.protocol, supply.data[task.name]
        n_splits = rule.count(supply.originals[task.name])
        monitor.say(f"{task.name}: {data.describe()}. Splits: {n_splits}, {rule.describe()}.")
    return study, supply


def compare(
    X: Any,
    y: Any = None,
    methods: Sequence[Any] | Mapping[str, Any] | None = None,
    *,
    protocol: Protocol | None = None,
    features: Sequence[Any] = (),
    kind: Kind | None = None,
    tune: bool | None = None,
    robustness: bool = False,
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
    X : array-like, Dataset, path or dict
        A matrix holds vectors, an array ``(n, height, width)`` images, and a list of arrays
        image sets, unless ``kind`` says otherwise. A dict names several data sets, each a path, a
        Dataset or ``(X, y)``.
    y : array-like of shape (n_samples,), optional
        The labels, unless ``X`` brings its own.
    methods : list or dict, optional
        Names as for ``fastsets bench``, scikit-learn classifiers or :class:`Method` objects; a
        dict names them. A classifier of vectors gets flattened images, or each set's mean. The
        default, which ``"default"`` names in a list, is this package's methods for the data.
    protocol : Protocol, optional
        By default the data's own split, or without one five random halvings of each class,
        which keep any groups whole.
    features : sequence of transformers or functions
        Untimed steps that get no labels. One that learns is fitted on each split's training
        samples; those before it are computed once.
    kind : {"vectors", "images", "sets"}, optional
    tune : bool, optional
        Whether every method that has a grid searches it inside the training data, or none does.
        By default they do if one of the caller's own brings a grid or is a search.
    robustness : bool
        Whether to add the standard sweeps over image sets, :func:`robustness_sweeps`.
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
    folder, monitor = None if out is None else RunFolder(out), Monitor(quiet=not verbose)
    if not isinstance(X, Mapping):
        datasets = [labelled_data(X, y, kind)]
    elif X and y is None:
        pairs = {
            name: each if isinstance(each, tuple) else (each, None) for name, each in X.items()
        }
        datasets = [replace(labelled_data(a, b, kind), name=str(n)) for n, (a, b) in pairs.items()]
    else:
        raise InputError("A dict needs at least one data set, each with its own labels.")
    tasks = [Task(d.name, d, protocol or default_protocol(d), features=features) for d in datasets]
    study, supply = declare_comparison(
        tasks, methods, monitor, tune=tune, robustness=robustness, seed=seed
    )
    return conduct(study, supply, settings, folder, monitor, Origin())
