"""Which variable holds the samples, the labels and the rest."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np

from fastsets.datasets.readers.arrays.values import (
    Unreadable,
    describe,
    holds_samples,
    is_cell,
    n_long_axes,
)
from fastsets.datasets.readers.names import GROUP_KEYS, SET_KEYS, SPLIT_KEYS, name_key
from fastsets.datasets.readers.options import NO_SPLIT, ReadOptions, listing, option
from fastsets.datasets.readers.splits import are_parts
from fastsets.errors import InputError, TooLargeError

ROLE_KEYS: dict[str, Collection[str]] = {
    "labels": {"setlabels", "labels", "label", "y", "gnd", "labelmat", "class", "target"},
    "sets": SET_KEYS,
    "names": {"names", "filenames", "sourcefiles"},
    "groups": GROUP_KEYS,
    "split": SPLIT_KEYS,
    "class_names": {"classnames"},
}


@dataclass(frozen=True)
class Roles:
    """The name of the variable in each role."""

    samples: str
    labels: str | None
    sets: str | None
    groups: str | None
    split: str | None
    class_names: str | None
    #: Candidates: names that were not asked for are used only if they fit.
    names: list[str]


def field_key(name: str) -> str:
    """Return the key of a variable, or of the last field of ``struct.field``."""
    return name_key(name.rpartition(".")[2])


def _choose(
    variables: dict[str, Any], role: str, given: str | None, candidates: Sequence[str], needed: bool
) -> str | None:
    """Return the variable for ``role``: the one given, or else the only candidate."""
    if given in variables:
        return given
    if given is None and len(candidates) == 1:
        return candidates[0]
    if given is None and not candidates and not needed:
        return None
    problem = f"There is no variable {given}" if given else f"Cannot tell which holds the {role}"
    found = listing(describe(*item) for item in variables.items())
    raise InputError(f"{problem}. The variables are {found}; choose with {option(role)}.")


def _may_hold(value: Any, counts: set[int]) -> bool:
    """Tell whether a matrix could have as many samples as there are labels."""
    if isinstance(value, Unreadable) and not isinstance(value.error, TooLargeError):
        return False
    return is_cell(value) or bool(counts.intersection(value.shape))


def _names_parts(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.dtype.kind == "U" and are_parts(value.ravel())


def _no_labels(variables: dict[str, Any], samples: str) -> InputError:
    value = variables[samples]
    found = listing(describe(*item) for item in variables.items())
    advice = f"Add a vector called labels, or name a one-hot matrix with {option('labels')}."
    if is_cell(value) or len(value.shape) > 2:
        advice = (
            f"If the classes run along an axis of {samples}, give its number, from 1, with "
            f"{option('class_axis', 'N')}, and say how each class holds its samples with "
            f"{option('samples_in', 'rows|columns')}."
        )
    return InputError(f"It has no labels; the variables are {found}. {advice}")


def _find_labels(
    variables: dict[str, Any], samples: str, named: list[str], others: list[str], given: str | None
) -> str | None:
    vectors = [key for key in others if n_long_axes(variables[key]) == 1]
    lengths = {*variables[samples].shape, prod(variables[samples].shape)}
    fitting = [key for key in vectors if max(variables[key].shape) in lengths]
    readable = [key for key in vectors if not isinstance(variables[key], Unreadable)]
    candidates = named or fitting or readable
    if not (candidates or given):
        if isinstance(variables[samples], Unreadable):
            raise variables[samples].error
        raise _no_labels(variables, samples)
    return _choose(variables, "labels", given, candidates, needed=True)


def find_roles(variables: dict[str, Any], options: ReadOptions) -> Roles:
    """Give the variables their roles. Of queries, only the samples, sets and names are read."""
    asked = {getattr(options, role) for role in ("samples", "labels", "sets", "names", "groups")}
    free = [key for key in variables if key not in asked and key != options.split]
    called = {
        role: [key for key in free if field_key(key) in keys] for role, keys in ROLE_KEYS.items()
    }
    for key in [key for key in called["sets"] if field_key(key) == "set"]:
        # The bare word may also stand for the samples, or for the part that each belongs to.
        if is_split := _names_parts(variables[key]):
            called["split"].append(key)
        if is_split or holds_samples(variables[key]):
            called["sets"].remove(key)
    others = [key for key in free if not any(key in keys for keys in called.values())]
    counted = [options.labels, options.sets, *called["labels"], *called["sets"]]
    counts = {n for key in counted if key in variables for n in variables[key].shape}
    matrices = [key for key in others if holds_samples(variables[key])]
    if options.like is None and options.class_axis is None:
        matrices = [key for key in matrices if _may_hold(variables[key], counts)] or matrices
    samples = str(_choose(variables, "samples", options.samples, matrices or others, needed=True))
    sets = _choose(variables, "sets", options.sets, called["sets"], needed=False)
    names = [options.names] if options.names in variables else called["names"]
    if options.like is not None:
        return Roles(samples, None, sets, None, None, None, names)
    _choose(variables, "names", options.names, (), needed=False)
    for role in "split", "groups":  # One value, as in split=0.8, is a note about the whole file.
        called[role] = [
            key
            for key in called[role]
            if isinstance(variables[key], Unreadable) or n_long_axes(variables[key])
        ]
    split = None
    if options.class_axis:
        labels = _choose(variables, "labels", options.labels, called["labels"], needed=False)
    else:
        others = [key for key in others if key != samples]
        labels = _find_labels(variables, samples, called["labels"], others, options.labels)
    if options.split != NO_SPLIT:
        split = _choose(variables, "split", options.split, called["split"][:1], needed=False)
    groups = _choose(variables, "groups", options.groups, called["groups"], needed=False)
    return Roles(
        samples, labels, sets, groups, split, next(iter(called["class_names"]), None), names
    )
