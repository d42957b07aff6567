"""Making a model from data, and adding to it."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import clone

from fastsets.datasets import Dataset
from fastsets.datasets.dataset import as_collection, concatenate
from fastsets.datasets.readers.scales import on_scale_of
from fastsets.errors import InputError
from fastsets.models.choice import choose_method
from fastsets.models.model import Model, trial_of
from fastsets.studies.blame import complaints_as_input_errors
from fastsets.studies.copies import first_copies
from fastsets.studies.declaration import Method
from fastsets.studies.methods import resolve_method


def _require_labels(data: Dataset) -> None:
    if not data.is_labelled:
        raise InputError(f"{data.name} has samples without labels, so it cannot train.")


def train_model(
    data: Dataset, method: Any = None, *, tune: bool = False, options: dict[str, Any] | None = None
) -> Model:
    """Fit a method to all of ``data``, as ``fastsets train`` does.

    Parameters
    ----------
    data : Dataset
    method : str, classifier, pipeline or Method, optional
        By default SetFusion for sets, and otherwise the best of a few by cross-validation.
        A ``random_state`` of None becomes 0.
    tune : bool
        Search the method's grid first.
    options : dict, optional
        Those options of ``read_dataset`` that queries will need too, such as ``encoding``.

    Examples
    --------
    >>> data = Dataset("toy", "vectors", [[0], [1], [2], [7], [8], [9]], list("aaabbb"))
    >>> model = train_model(data)
    >>> model.predict([[7.5]]).tolist(), model.rejects([[7.5], [40]], 0.2).tolist()
    (['b'], [False, True])
    """
    _require_labels(data)
    if method is None:
        method = choose_method(data).method
    elif isinstance(method, str):
        method = resolve_method(method, data.kind)
    elif not isinstance(method, Method):
        method = Method(type(method).__name__, method)
    trial = trial_of(method, data)
    if tune:
        trial.tune()
    with complaints_as_input_errors():
        estimator = clone(method.estimator).set_params(**clone(trial.parameters, safe=False))
    for name, value in estimator.get_params().items():
        if name.rpartition("__")[2] == "random_state" and value is None:
            estimator.set_params(**{name: 0})
    return Model.fit(replace(method, estimator=estimator), data, (options or {}) | data.reading)


def _with_columns(new: Dataset, names: tuple[str, ...] | None) -> Dataset:
    if not (names and new.feature_names) or names == new.feature_names:
        return new
    if odd := set(names) ^ set(new.feature_names):
        raise InputError(f"{new.name} and the model differ in the column {min(odd)!r}.")
    order = list(map(new.feature_names.index, names))
    if new.kind == "sets":
        return replace(new, X=as_collection([images[:, order] for images in new.X]))
    return replace(new, X=new.X[:, order])


def _with_groups(data: Dataset, start: int) -> Dataset:
    """Give each sample that has no group one of its own."""
    own = np.char.add("sample ", np.arange(start, start + len(data)).astype(str))
    return replace(data, groups=own if data.groups is None else data.groups.astype(str))


def enrol(model: Model, new: Dataset) -> Model:
    """Return the model that the same method gives on the old samples followed by ``new``.

    Their classes may be known or new. A sample that the model holds under that label is skipped.
    An image or set that it holds under another label is refused; rows of a table may well repeat.
    """
    _require_labels(new)
    old, new = model.data, _with_columns(on_scale_of(model.data, new), model.data.feature_names)
    if old.groups is not None or new.groups is not None:
        old, new = _with_groups(old, 0), _with_groups(new, len(old))
    both = concatenate(old.name, [replace(old, name="The model"), new])
    both = replace(both, feature_names=old.feature_names, reading=old.reading, credit=old.credit)
    both = replace(both, is_16_bit=old.is_16_bit or new.is_16_bit)
    pairs = list(zip(first_copies(both).tolist(), both.y.tolist(), strict=True))
    known = set(pairs[: len(old)])
    kept = [row < len(old) or pair not in known for row, pair in enumerate(pairs)]
    if old.kind != "vectors" or "embed" in old.reading:
        for row, (first, label) in enumerate(pairs):
            if first < len(old) <= row and kept[row]:
                raise InputError(
                    f"{new.sample_names[row - len(old)]} is labelled {label!r}, but the model "
                    f"holds it as {pairs[first][1]!r}. To change a label, train a new model."
                )
    return Model.fit(model.method, both.subset(np.array(kept)), model.options)
