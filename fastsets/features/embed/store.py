"""The disk cache of embeddings: one SQLite file for each revision of a model."""

import hashlib
import os
import sqlite3
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import platformdirs

from fastsets._core.progress import progress_bar
from fastsets._core.threads import chunks
from fastsets.typing import Array

# Raise this when the same input and model would give other vectors.
_FORMAT = 2
_TABLE = "CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, n_rows INTEGER, data BLOB)"


def default_folder() -> Path:
    """Return ``$FASTSETS_EMBEDDINGS``, or else a folder in the user's cache."""
    usual = platformdirs.user_cache_path("fastsets") / "embeddings"
    return Path(os.environ.get("FASTSETS_EMBEDDINGS") or usual)


def content_key(content: bytes, *details: object) -> bytes:
    """Return the key of some content, and of whatever else its vectors depend on."""
    return hashlib.sha256(repr((_FORMAT, *details)).encode() + content).digest()


@dataclass
class Store:
    """Matrices of float32 by key. Without a ``path``, nothing is kept."""

    path: Path | None

    @classmethod
    def of(cls, revision: str, folder: Path) -> Store:
        """Return the store in ``folder`` for one revision of a model."""
        return cls(folder / f"{revision}.sqlite")

    @contextmanager
    def _transaction(self, path: Path) -> Iterator[sqlite3.Connection]:
        with closing(sqlite3.connect(path, timeout=60)) as connection, connection:
            connection.execute(_TABLE)
            yield connection

    def _give_up(self, error: Exception) -> None:
        warnings.warn(f"Embedding without the cache {self.path}: {error}.", stacklevel=2)
        self.path = None

    def _load(self, keys: Sequence[bytes]) -> dict[bytes, Array]:
        if self.path is None:
            return {}
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with self._transaction(self.path) as connection:
                query = "SELECT n_rows, data FROM vectors WHERE key = ?"
                return {
                    key: np.frombuffer(data, "<f4").reshape(n_rows, -1)
                    for key in keys
                    for n_rows, data in connection.execute(query, (key,))
                }
        except (OSError, sqlite3.Error) as error:
            self._give_up(error)
            return {}

    def _save(self, matrices: dict[bytes, Array]) -> None:
        if self.path is None:
            return
        rows = [(key, len(each), each.astype("<f4").tobytes()) for key, each in matrices.items()]
        try:
            with self._transaction(self.path) as connection:
                connection.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?, ?)", rows)
        except sqlite3.Error as error:
            self._give_up(error)

    def fetch(
        self,
        keys: Sequence[bytes],
        compute: Callable[[list[int]], Sequence[Array] | Array],
        batch_size: int,
        *,
        verbose: bool,
    ) -> list[Array]:
        """Return each key's matrix. ``compute`` gets the positions of missing keys, in batches.

        Each batch is saved as it ends, so an interrupted job resumes.
        """
        found = self._load(keys)
        missing = list({key: index for index, key in enumerate(keys) if key not in found}.values())
        with progress_bar("Embedding", len(missing), shown=verbose) as advance:
            for part in chunks(len(missing), batch_size):
                batch = missing[part]
                new = dict(zip([keys[index] for index in batch], compute(batch), strict=True))
                self._save(new)
                found |= new
                advance(len(batch))
        return [found[key].copy() for key in keys]
