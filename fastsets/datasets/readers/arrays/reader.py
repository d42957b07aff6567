"""A data set from the variables of a .npz or MATLAB file."""

from contextlib import suppress
from dataclasses import replace
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from fastsets.datasets.dataset import Dataset, concatenate
from fastsets.datasets.readers.arrays.labels import (
    classes_along_axis,
    grid_labels,
    per_item,
    read_labels,
)
from fastsets.datasets.readers.arrays.parts import listed_split, numbered_alike, variables_by_part
from fastsets.datasets.readers.arrays.roles import Roles, field_key, find_roles
from fastsets.datasets.readers.arrays.samples import read_samples
from fastsets.datasets.readers.arrays.values import (
    Unreadable,
    as_vector,
    dense,
    is_cell,
    n_long_axes,
)
from fastsets.datasets.readers.arrays.variables import read_variables
from fastsets.datasets.readers.grouping import group_into_sets
from fastsets.datasets.readers.options import ReadOptions, option
from fastsets.datasets.readers.splits import read_split, trains
from fastsets.errors import InputError
from fastsets.typing import Array


class _Reading:
    """One file's variables, each brought to one entry for every item: a sample, or an image."""

    def __init__(self, variables: dict[str, Any], options: ReadOptions, matlab: bool) -> None:
        self.variables, self.options, self.matlab = variables, options, matlab
        self.roles: Roles = find_roles(variables, options)
        self.samples = variables[self.roles.samples]
        self.keys = self.filled = None
        self.one_hot_width = 0
        if is_cell(self.samples) and self.samples.ndim > 1 and not options.class_axis:
            if self.samples.ndim > 2:
                raise InputError(f"Give the classes' axis with {option('class_axis', 'N')}.")
            # Classes of unequal size leave some cells of a grid empty.
            self.filled = np.vectorize(lambda cell: 0 not in cell.shape)(self.samples)
        if self.roles.sets:
            if options.class_axis and options.like is None:
                raise InputError(f"With the set index {self.roles.sets}, classes need labels.")
            self.keys = self.vector(self.roles.sets)

    def class_names(self) -> Array | None:
        name = self.roles.class_names
        if name is None or isinstance(self.variables[name], Unreadable):
            return None
        return as_vector(self.variables[name], name)

    def vector(self, name: str) -> Array:
        """Return a variable with one entry for each item, where it has one for each set or cell."""
        value = self.variables[name]
        if self.filled is not None and value.shape == self.filled.shape:
            value = dense(value, name).T[self.filled.T]
            if is_cell(value) and not any(cell.shape for cell in value):
                value = np.array(value.tolist())
        if name == self.roles.labels:
            values = read_labels(name, value, self.class_names(), self.options, self.matlab)
            if not is_cell(value) and n_long_axes(value) == 2:
                self.one_hot_width = prod(value.shape) // len(values)
        else:
            values = as_vector(value, name)
        if self.filled is not None and len(self.variables[name].shape) != 2:
            values = grid_labels(name, values, self.filled.shape, self.options).T[self.filled.T]
        if self.keys is None:
            return values
        is_per_set = field_key(name).startswith("set") and len(values) == len(set(self.keys))
        if is_per_set or len(values) != len(self.keys):
            return per_item(name, values, self.keys, self.options)
        return values

    def labelled_items(self, name: str) -> Dataset:
        options, samples = self.options, self.roles.samples
        if options.class_axis and options.like is None:
            kind, X, y = classes_along_axis(samples, self.samples, options, self.matlab)
            class_names = (
                self.vector(self.roles.labels) if self.roles.labels else self.class_names()
            )
            if class_names is not None and len(class_names) != y.max() + 1:
                raise InputError(f"{samples} has {y.max() + 1} classes, not {len(class_names)}.")
            return Dataset(name, kind, X, y + 1 if class_names is None else class_names[y])
        labels = self.vector(self.roles.labels) if self.roles.labels else None
        count = next((len(each) for each in (self.keys, labels) if each is not None), None)
        if self.keys is not None:  # What the index gathers cannot be sets already.
            options = replace(options, kind="images")
        value = self.samples if self.filled is None else self.samples.T[self.filled.T]
        kind, X = read_samples(samples, value, count, options, self.matlab)
        if count not in (None, len(X)):
            counted = self.roles.sets or self.roles.labels
            raise InputError(f"{samples} holds {len(X)} samples, but {counted} has {count}.")
        return Dataset(name, kind, X, np.full(len(X), "") if labels is None else labels)

    def detail(self, name: str, count: int) -> Array:
        if len(values := self.vector(name)) != count:
            raise InputError(
                f"{name} has {len(values)} entries for {count} samples. If it is about other "
                f"data, leave it out with {option('ignore', name)}."
            )
        return values

    def dataset(self, name: str) -> Dataset:
        data, roles = self.labelled_items(name), self.roles
        if roles.groups:
            data = replace(data, groups=self.detail(roles.groups, len(data)))
        if roles.split:
            data = replace(
                data, is_train=read_split(roles.split, self.detail(roles.split, len(data)))
            )
        elif self.keys is None and self.options.like is None:
            data = replace(data, is_train=listed_split(self.variables, len(data)))
        are_set_names = False
        for key in roles.names:
            with suppress(*(() if key == self.options.names else (InputError,))):
                data = replace(data, sample_names=self.detail(key, len(data)).astype(str))
                are_set_names = max(self.variables[key].shape, default=1) != len(data)
        if self.keys is None:
            is_vectors = data.kind == "vectors"
            return replace(data, X=data.X.astype(np.float64, copy=False)) if is_vectors else data
        if not are_set_names:
            return group_into_sets(data, self.keys, "natural")
        names = dict(zip(self.keys.astype(str), data.sample_names, strict=True))
        data = group_into_sets(replace(data, sample_names=np.empty(0, str)), self.keys, "natural")
        return replace(data, sample_names=np.array([names[key] for key in data.sample_names]))


def from_variables(
    name: str, variables: dict[str, Any], options: ReadOptions, *, matlab: bool
) -> Dataset:
    """Build a data set from named values. The labels of queries are not read."""
    return _Reading(variables, options, matlab).dataset(name)


def read_arrays(path: Path, options: ReadOptions) -> Dataset:
    """Read a .npz or MATLAB file."""
    matlab = path.suffix.lower() == ".mat"
    variables = read_variables(path, options.ignore)
    is_chosen = options.samples or options.labels or options.like is not None
    if is_chosen or not (by_part := variables_by_part(variables)):
        return from_variables(path.stem, variables, options, matlab=matlab)
    parts, widths = [], []
    for role, own in by_part.items():
        try:
            reading = _Reading(own, options, matlab)
            part = reading.dataset(role)
        except InputError as error:
            raise type(error)(
                f"In its {role} part, which {option('ignore', 'PATTERN')} can leave out: {error}"
            ) from error
        parts.append(replace(part, sample_names=np.char.add(f"{role}/", part.sample_names)))
        widths.append(reading.one_hot_width)
    parts = numbered_alike(parts, widths)
    roles = np.repeat(list(by_part), list(map(len, parts)))
    return replace(concatenate(path.stem, parts), is_train=trains(roles))
