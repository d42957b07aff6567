"""A task's feature steps: computed once where they learn nothing, and otherwise for each split."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import get_tags

from fastsets.datasets import Dataset, Kind, transfer_pair
from fastsets.errors import InputError
from fastsets.studies.blame import complaints_as_input_errors
from fastsets.studies.declaration import Task

_MOST_PROBED = 256


def _flattened(steps: Sequence[Any]) -> Iterator[Any]:
    for step in steps:
        if isinstance(step, Pipeline):
            yield from _flattened([s for _, s in step.steps if s not in (None, "passthrough")])
        elif not isinstance(step, type) and (_is_transformer(step) or callable(step)):
            yield step
        else:
            raise InputError(f"A feature step is a transformer or a function, got {step!r}.")


def _is_transformer(step: Any) -> bool:
    return hasattr(step, "fit_transform") or (hasattr(step, "fit") and hasattr(step, "transform"))


def _learns(step: Any) -> bool:
    """A transformer is taken to learn unless its scikit-learn tags deny it."""
    has_tags = hasattr(step, "__sklearn_tags__")
    return _is_transformer(step) and (not has_tags or get_tags(step).requires_fit)


def _same(first: Any, second: Any) -> bool:
    """Compare samples loosely, since the size of a batch changes rounding errors."""
    return len(first) == len(second) and all(
        np.shape(a) == np.shape(b)
        and np.allclose(a, b, 1e-3, 1e-3 * np.abs(np.nan_to_num(a)).max(initial=0), equal_nan=True)
        for a, b in zip(first, second, strict=True)
    )


def _probes(X: Any) -> list[tuple[slice, Any]]:
    """Copy two samples, which show most mixing, and many, for mixing that changes only some."""
    spread = slice(None, None, max(2, len(X) // _MOST_PROBED))
    return [(rows, deepcopy(X[rows])) for rows in (slice(2), spread)]


def _refuse_mixing(step: Any, function: Any, few: Any, result: Any) -> None:
    """Refuse a function that does not give ``few`` samples the same ``result`` when alone."""
    try:
        alone = _as_samples(function(deepcopy(few)))
        if _same(result, alone):
            return
        if not _same(alone, _as_samples(function(deepcopy(few)))):
            return  # It adds fresh noise, so the difference shows nothing.
    except ValueError, IndexError:
        pass  # It needs the other samples.
    raise InputError(
        f"The feature step {getattr(step, '__name__', step)} makes a sample depend on the "
        "others, so test samples would leak into training. Give a transformer with fit and "
        "transform, such as StandardScaler(), which is fitted on each split's training samples."
    )


def _holding(data: Dataset, X: Any) -> Dataset:
    X = _as_samples(X)
    kind: Kind = "vectors" if np.ndim(X[0]) == 1 else "sets" if data.kind == "sets" else "images"
    return replace(data, X=X, kind=kind)


def _as_samples(result: Any) -> Any:
    """Return DataFrames and sparse matrices as arrays."""
    if hasattr(result, "toarray"):
        return result.toarray()
    return result if isinstance(result, list | tuple) else np.asarray(result)


def _seeded(step: Any, seed: int) -> Any:
    """Return a fresh copy, in which each ``random_state`` that was left open is ``seed``."""
    step = clone(step, safe=False)
    for name, value in step.get_params().items() if hasattr(step, "get_params") else ():
        if name.rpartition("__")[2] == "random_state" and value is None:
            step.set_params(**{name: seed % 2**32})
    return step


@complaints_as_input_errors()
@config_context(transform_output="default")
def _fit_steps(
    steps: Sequence[Any], *parts: Dataset, seed: int = 0, may_mix: bool = False
) -> list[Dataset]:
    """Fit the steps on the first part, without its labels, and apply them to every part."""
    X, *others = (part.X for part in parts)
    for step in _flattened(steps):
        is_function = isinstance(step, FunctionTransformer) or not _is_transformer(step)
        probes = _probes(X) if is_function and not may_mix else []  # The step may work in place.
        if _is_transformer(step):
            step = _seeded(step, seed)
            if others and not hasattr(step, "transform"):
                raise InputError(f"{step} cannot transform samples that it was not fitted on.")
            apply: Any = getattr(step, "transform", None)
            at_once = hasattr(step, "fit_transform")
            result = step.fit_transform(X) if at_once else step.fit(X).transform(X)
        else:
            apply, result = step, step(X)
        for rows, few in probes:
            _refuse_mixing(step, apply, few, _as_samples(result)[rows])
        X, others = result, [apply(each) for each in others]
    return list(map(_holding, parts, [X, *others], strict=True))


def _divided(task: Task) -> tuple[list[Any], list[Any]]:
    """Return the steps that all splits share, and those from the first that learns."""
    steps = list(_flattened(task.features))
    learners = [] if task.protocol.transductive else [i for i, s in enumerate(steps) if _learns(s)]
    n_shared = min(learners, default=len(steps))
    return steps[:n_shared], steps[n_shared:]


def split_steps(task: Task) -> list[Any]:
    """Return the steps that :func:`with_features` leaves to :func:`split_features`."""
    return _divided(task)[1]


def with_features(task: Task, data: Dataset) -> Dataset:
    """Apply the steps that all splits share: those before the first that learns.

    A transfer task may learn from its unlabelled target, so there all steps are shared.
    """
    may_mix = task.protocol.transductive
    if task.domain_features:
        if not may_mix or data.is_train is None:
            raise InputError(f"{task.name}: domain_features need Transfer() and two domains.")
        is_source = np.asarray(data.is_train)
        source, target = (
            _fit_steps(task.domain_features, data.subset(rows), may_mix=True)[0]
            for rows in (is_source, ~is_source)
        )
        stacked = transfer_pair(source, target)
        data = replace(data, X=stacked.X[np.argsort(np.argsort(~is_source, stable=True))])
    return _fit_steps(_divided(task)[0], data, may_mix=may_mix)[0]


def split_features(task: Task, train: Dataset, test: Dataset, seed: int) -> list[Dataset]:
    """Fit the steps that learn on ``train``, and return both sides transformed."""
    return _fit_steps(split_steps(task), train, test, seed=seed)
