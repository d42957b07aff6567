"""A hash of a user's file together with the code that it imports, at any depth."""

import ast
import hashlib
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, lru_cache
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

#: Every run records the versions of these, so their code need not be read.
RECORDED = frozenset({"fastsets", "sklearn", "numpy", "scipy", "builtins"})
_INSTALLED = {"site-packages", "dist-packages"}
_distributions = cache(metadata.packages_distributions)


@lru_cache(maxsize=1024)
def _imports(source: bytes) -> list[tuple[int, str]]:
    """Return what may be a module, also in a function's imports, after its number of dots."""
    found: list[tuple[int, str]] = []
    with suppress(SyntaxError, ValueError):  # Such a file cannot run, so it imports nothing.
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                found += [(0, alias.name) for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                parent = f"{node.module}." if node.module else ""
                found += [(node.level, parent + alias.name) for alias in node.names]
    return found


@cache
def _versions(package: str) -> str:
    return repr(sorted(map(metadata.version, _distributions().get(package, ()))))


def _places(package: str) -> list[Path]:
    """Return the file or the folders of a top-level module, without importing it."""
    with suppress(ImportError, ValueError):
        if spec := find_spec(package):
            origin = [spec.origin] if spec.origin else []
            return list(map(Path, spec.submodule_search_locations or origin))
    return []


def _files(place: Path, names: list[str]) -> Iterator[Path]:
    """Yield the files that run when ``names`` are imported, one inside the other, from a module."""
    yield from filter(Path.is_file, [place, place / "__init__.py"])
    if names:
        yield from filter(Path.is_file, [place / f"{names[0]}.py"])
        if (place / names[0]).is_dir():
            yield from _files(place / names[0], names[1:])


def own_code_digest(file: Path, module: str = "") -> str:
    """Hash the file of ``module``, those that it imports, and the installed libraries' versions.

    The files are found from their text, so the hash does not depend on what has been imported yet.
    """
    hashes: dict[Path, str] = {}
    libraries: dict[str, str] = {}
    waiting = [file]
    while waiting:
        if (path := waiting.pop().resolve()) in hashes:
            continue
        source = path.read_bytes()
        hashes[path] = f"{path.name * bool(hashes)} {hashlib.sha256(source).hexdigest()}"
        for level, name in _imports(source) if path.suffix == ".py" else ():
            package, *inner = name.split(".")
            if level:
                for folder in path.parents[level - 1 : level]:
                    waiting += _files(folder, [package, *inner])
            elif package not in RECORDED:
                for place in _places(package):
                    if package in sys.stdlib_module_names and place.parent != path.parent:
                        continue
                    if _INSTALLED.isdisjoint(place.parts) or package == module.partition(".")[0]:
                        waiting += _files(place, inner)
                    else:
                        libraries[package] = _versions(package)
    found = sorted(hashes.values()), sorted(libraries.items())
    return hashlib.sha256(repr(found).encode()).hexdigest()[:12]
