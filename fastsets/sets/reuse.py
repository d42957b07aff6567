"""Keeping distances between fits on the same sets, as in a grid search."""

import hashlib
from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fastsets.parameters import POSITIVE, check_parameters
from fastsets.typing import Array


@dataclass
class _Store:
    room: float
    entries: dict[Hashable, dict[Any, Any]] = field(default_factory=dict)


_store: ContextVar[_Store | None] = ContextVar("store", default=None)


@contextmanager
def reuse_distances(max_bytes: float = 2e9) -> Iterator[None]:
    """Let every ``DSRID`` in this block, and thread, reuse the distances that another has measured.

    Models that differ only in ``ridge``, ``squared`` or ``fusion`` share all their distances. Sets
    are recognised by their values, so results are as without it. About ``max_bytes`` at most are
    kept, until the block ends.

    Examples
    --------
    >>> from sklearn.model_selection import GridSearchCV
    >>> from fastsets import DSRID
    >>> sets = np.random.default_rng(0).normal(np.eye(20)[[0, 1] * 4, None], 0.1, (8, 9, 20))
    >>> with reuse_distances():
    ...     search = GridSearchCV(DSRID(), {"ridge": [1e-3, 1e-2]}, cv=2).fit(sets, [0, 1] * 4)
    >>> float(search.best_score_)
    1.0
    """
    check_parameters({"max_bytes": POSITIVE}, max_bytes=max_bytes)
    token = _store.set(_Store(max_bytes))
    try:
        yield
    finally:
        _store.reset(token)


def fingerprint(settings: Any, arrays: Iterable[Array]) -> bytes | None:
    """Return a digest of the arrays and of ``repr(settings)``, or None if nothing is reused."""
    if _store.get() is None:
        return None
    digest = hashlib.sha256(repr(settings).encode())
    for array in arrays:
        digest.update(f"{array.dtype.char}{array.shape}".encode())
        digest.update(np.ascontiguousarray(array).data)
    return digest.digest()


def entry(key: bytes | None, n_bytes: float) -> dict[Any, Any]:
    """Return the dict that is kept under ``key``, for about ``n_bytes``; or one that is not kept.

    A search goes round its folds, so forgetting old entries to make room would lose every one.
    """
    if key is None or (store := _store.get()) is None:
        return {}
    if key not in store.entries and n_bytes <= store.room:
        store.entries[key], store.room = {}, store.room - n_bytes
    return store.entries.get(key, {})
