"""Splits that are spread over several variables: ``X_train`` and ``X_test``, or their indices."""

from dataclasses import replace
from typing import Any

import numpy as np

from fastsets.datasets.dataset import Dataset
from fastsets.datasets.readers.arrays.roles import ROLE_KEYS, field_key
from fastsets.datasets.readers.arrays.values import holds_samples
from fastsets.datasets.readers.names import name_key
from fastsets.datasets.readers.options import listing, option
from fastsets.datasets.readers.splits import parse_part, trains
from fastsets.errors import InputError
from fastsets.typing import Bools

_INDEX_WORDS = {"idx", "idxs", "ind", "inds", "index", "indexes", "indices", "mask"}


def variables_by_part(variables: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """Sort ``X_train``, ``y_train``, ``X_test`` and so on into the parts of a split.

    Each part's variables lose its name. The result is empty unless a training part and another
    both hold samples.
    """
    parts: dict[str, dict[str, Any]] = {}
    class_names = {k: v for k, v in variables.items() if field_key(k) in ROLE_KEYS["class_names"]}
    for name, value in variables.items():
        if part := parse_part(name):
            own = parts.setdefault(part.role, dict(class_names))
            short = "_".join(part.other_words)
            for key in (part.other_words[-1] if part.other_words else "", short):
                if any(name_key(key) in keys for keys in ROLE_KEYS.values()) and key not in own:
                    name = key
            own[name] = value
    parts = {role: own for role, own in parts.items() if any(map(holds_samples, own.values()))}
    if "train" in parts and len(parts) > 1:
        return {role: parts[role] for role in ("train", "val", "test") if role in parts}
    unmarked = [k for k, v in variables.items() if not parse_part(k) and holds_samples(v)]
    for role, own in parts.items():
        if unmarked and any(field_key(key) in ROLE_KEYS["labels"] for key in own):
            raise InputError(
                f"It has a labelled {role} part, and also {listing(unmarked)}, which may or may "
                "not include it. Name the parts as in X_train, y_train, X_test and y_test, or "
                f"choose one with {option('samples')} and {option('labels')}."
            )
    return {}


def numbered_alike(parts: list[Dataset], one_hot_widths: list[int]) -> list[Dataset]:
    """Let one-hot labels count from 0 if other parts' labels do; those have the width 0."""
    plain = [part.y for part, width in zip(parts, one_hot_widths, strict=True) if not width]
    if len(plain) in (0, len(parts)) or any(part.y.dtype.kind != "i" for part in parts):
        return parts
    numbers, n_classes = np.concatenate(plain), max(one_hot_widths)
    firsts = [n for n in (0, 1) if n <= numbers.min() and numbers.max() < n + n_classes]
    if len(firsts) != 1:
        raise InputError(
            f"Some parts have one-hot labels of {n_classes} classes, and others the labels "
            f"{listing(np.unique(numbers))}. Save the labels of all parts in one form."
        )
    return [
        replace(part, y=part.y + firsts[0] - 1) if width else part
        for part, width in zip(parts, one_hot_widths, strict=True)
    ]


def listed_split(variables: dict[str, Any], count: int) -> Bools | None:
    """Read indices or masks such as ``train_idx`` and ``test_idx``, if they list each sample once.

    That also shows whether they count from 0 or from 1.
    """
    roles: list[str] = []
    indices = []
    for name, value in variables.items():
        part = parse_part(name)
        is_vector = isinstance(value, np.ndarray) and value.ndim == 1 and value.dtype.kind in "fiub"
        if part and is_vector and _INDEX_WORDS.intersection(part.other_words):
            is_mask = len(value) == count and np.isin(value, (0, 1)).all()
            indices.append(np.flatnonzero(value) if is_mask else value)
            roles += [part.role] * len(indices[-1])
    listed = np.concatenate(indices or [[]])
    if not any(np.array_equal(np.sort(listed), first + np.arange(count)) for first in (0, 1)):
        return None
    return trains(np.array(roles)[np.argsort(listed)])
