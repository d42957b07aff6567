"""The disk cache of compiled functions.

Numba's own cache checks only a function's own file, so it would keep running the old code of a
callee. It also shares one index among processes, and fails on a damaged or full disk. Here each
specialisation is one checksummed file, named by everything that decides its code and renamed into
place. A file that cannot be read or written means compiling again.
"""

import ast
import hashlib
import os
import pickle
import sys
import tempfile
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib.util import resolve_name
from pathlib import Path
from typing import Any

import numba
import numpy as np
import platformdirs
from numba.core import serialize
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult

_CHECKSUM_BYTES = hashlib.sha256().digest_size
_NOTICE = (
    "fastsets: compiling for this machine. It takes seconds for each new method, and is saved for "
    "next time (FASTSETS_QUIET=1 hides this line)."
)
_miss_callbacks: list[Callable[[], None]] = []


def _source_file(module: str) -> Path | None:
    name = getattr(sys.modules.get(module), "__file__", None)
    return Path(name) if name and name.endswith(".py") and Path(name).is_file() else None


def _version(module: str) -> int:
    """Return a number that changes when the module is reloaded, to renew what is remembered."""
    return id(sys.modules[module].__spec__)


@cache
def _read_module(module: str, file: Path, version: int) -> tuple[bytes, set[str]]:
    """Return a module's hash and the names of the modules from which it imports at top level."""
    source = file.read_bytes()
    imported: set[str] = set()
    for node in ast.parse(source).body:
        if isinstance(node, ast.Import):
            imported.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            parent = "." * node.level + (node.module or "")
            parent = resolve_name(parent, sys.modules[module].__package__)
            children = (f"{parent}.{alias.name}" for alias in node.names)
            imported.update(child if child in sys.modules else parent for child in children)
    return hashlib.sha256(source).digest(), imported


@cache
def _source_digest(module: str, file: Path, version: int) -> str:
    """Hash a module and what it imports, at any depth, from its package, folder or fastsets."""
    packages = {"fastsets", module.partition(".")[0]}
    hashes = {}
    waiting = [module, "fastsets._core.compiler"]
    while waiting:
        name = waiting.pop()
        if name in hashes or (path := _source_file(name)) is None:
            continue
        if name.partition(".")[0] in packages or path.parent == file.parent:
            hashes[name], imported = _read_module(name, path, _version(name))
            waiting.extend(imported)
    return hashlib.sha256(repr(sorted(hashes.items())).encode()).hexdigest()[:16]


def cache_roots() -> list[Path]:
    """Return the folders that are searched; the first that can be written takes new code."""
    if numba.config.CACHE_DIR:
        return [Path(numba.config.CACHE_DIR, "fastsets")]
    package = Path(__file__).parents[1]
    return [package / "__pycache__" / "compiled", platformdirs.user_cache_path("fastsets")]


def writable_root() -> Path | None:
    """Return the folder that takes new code, if any does."""
    for root in cache_roots():
        with suppress(OSError):
            root.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryFile(dir=root):
                return root
    return None


@contextmanager
def on_cache_miss(callback: Callable[[], None]) -> Iterator[None]:
    """Call ``callback``, in place of the notice, before any thread compiles a function of ours."""
    _miss_callbacks.append(callback)
    try:
        yield
    finally:
        _miss_callbacks.remove(callback)


@cache  # Once a process.
def _give_notice() -> None:
    if os.environ.get("FASTSETS_QUIET", "") in ("", "0") and sys.stderr:
        with suppress(OSError, ValueError):  # A closed stream must not stop the fit.
            print(_NOTICE, file=sys.stderr, flush=True)


class DiskCache(NullCache):
    """Stands in for the cache of one Numba dispatcher."""

    def __init__(self, function: Any, file: Path) -> None:
        module = function.__module__
        self.function = function
        self.folder = f"{file.stem}-{_source_digest(module, file, _version(module))}"

    def _paths(self, signature: Any, codegen: Any) -> list[Path]:
        code = self.function.__code__
        key = (
            (self.function.__module__, code.co_qualname, code.co_firstlineno, str(signature)),
            (sys.version, np.__version__, numba.__version__, codegen.magic_tuple()),
            (numba.config.BOUNDSCHECK, int(numba.config.OPT)),
        )
        name = f"{code.co_name}-{hashlib.sha256(repr(key).encode()).hexdigest()[:24]}.nbc"
        return [root / self.folder / name for root in cache_roots()]

    def announce_miss(self, signature: Any, codegen: Any) -> None:
        """Tell the user, or whoever listens, if a function of ours has yet to be compiled."""
        is_ours = self.function.__module__.startswith("fastsets.")
        if is_ours and not any(map(os.path.exists, self._paths(signature, codegen))):
            for callback in tuple(_miss_callbacks) or (_give_notice,):
                callback()

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        for path in self._paths(signature, context.codegen()):
            with suppress(OSError):
                stored = path.read_bytes()
                checksum, payload = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
                if hashlib.sha256(payload).digest() == checksum:
                    return CompileResult._rebuild(context, *pickle.loads(payload))
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if compiled.lifted or compiled.library.has_dynamic_globals:
            return  # Such code holds addresses of this process.
        payload = serialize.dumps(compiled._reduce())
        for path in self._paths(signature, compiled.codegen):
            draft = path.with_suffix(f".{uuid.uuid4().hex}")
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                draft.write_bytes(hashlib.sha256(payload).digest() + payload)
                draft.replace(path)
                return
            except OSError:
                with suppress(OSError):
                    draft.unlink()


def cache_for(function: Any) -> NullCache:
    """Return a function's cache. One with no source file, or with a closure, is not cached."""
    file = _source_file(function.__module__)
    if file is None or function.__closure__ or Path(function.__code__.co_filename) != file:
        return NullCache()
    return DiskCache(function, file)
