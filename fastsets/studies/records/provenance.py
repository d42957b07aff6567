"""What a result came from: code, parameters, data and machine, without paths or host names."""

import dataclasses
import hashlib
import inspect
import json
import os
import platform
import re
import subprocess
import sys
import uuid
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache, partial
from importlib import metadata
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import psutil
from threadpoolctl import threadpool_info

import fastsets
from fastsets.datasets import Dataset
from fastsets.studies.discovery import FILE_MODULE
from fastsets.studies.own_code import RECORDED, own_code_digest

_PACKAGE = Path(fastsets.__file__).parent
_LIBRARIES = ("numba", "numpy", "scipy", "scikit-learn", "joblib", "pandas", "pillow")


def digest(*parts: Any) -> str:
    """Return a short hash of JSON values."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:12]


@cache
def code_digest() -> str:
    """Return a hash of all of this package's source."""
    files = sorted(path.relative_to(_PACKAGE).as_posix() for path in _PACKAGE.rglob("*.py"))
    return digest({name: (_PACKAGE / name).read_text("utf-8") for name in files})


def data_digest(data: Dataset) -> str:
    """Return a hash of the samples and labels."""
    hashed = hashlib.sha256(repr(data.y.tolist()).encode())
    for array in data.X if data.kind == "sets" else [data.X]:
        values = np.ascontiguousarray(array, float if np.asarray(array).dtype == object else None)
        hashed.update(f"{values.shape}{values.dtype}".encode())
        hashed.update(values.data)
    return hashed.hexdigest()[:12]


def without_paths(text: str) -> str:
    """Cut absolute paths down to their last part.

    >>> without_paths("No such file: '/home/me/faces/a.png' in 3/4 runs")
    "No such file: 'a.png' in 3/4 runs"
    """
    return re.sub(r"""(?<![\w.:/)\]])(?:[A-Za-z]:\\|/)(?:[^\s'"/\\]+[/\\])+""", "", text)


def _code_name(code: Any) -> str:
    """Name a class or function, with a hash of its code unless a recorded version covers it."""
    module = getattr(code, "__module__", None) or "builtins"
    name = f"{module}.{getattr(code, '__qualname__', type(code).__name__)}"
    if module.partition(".")[0] in RECORDED:
        return name
    if module.startswith(FILE_MODULE):
        return f"study{name.removeprefix(module)}@{module.removeprefix(FILE_MODULE)}"
    try:
        version = own_code_digest(Path(inspect.getfile(sys.modules[module])), module)
    except KeyError, OSError, TypeError:
        # Code typed at a prompt has no file to compare, so its runs are never reused.
        version = uuid.uuid4().hex
    return f"{name}@{version[:12]}"


def _function_name(function: Any, callers: tuple[Any, ...]) -> str:
    """Name a function. A user's also gets a hash of its place and of the variables that it reads.

    Lambdas share one name, and one made in a loop differs from the last only in those variables.
    """
    name = _code_name(function)
    is_foreign = callers and function.__module__ != callers[0].__module__
    if "@" not in name or is_foreign or function in callers:
        return name
    found = inspect.getclosurevars(function)
    read = [*found.globals.values(), *found.nonlocals.values(), function.__kwdefaults__]
    read = [each for each in read if not inspect.ismodule(each)] + [function.__defaults__]
    values = describe(read, partial(re.sub, r" at 0x\w+", ""), (*callers, function))
    name, _, version = name.rpartition("@")
    return f"{name}@{digest(version, list(function.__code__.co_positions()), values)}"


def describe(value: Any, text: Callable[[str], str] = str, callers: tuple[Any, ...] = ()) -> Any:
    """Return estimators, functions and their parameters as JSON; ``text`` filters the strings."""
    inner = partial(describe, text=text, callers=callers)
    match value:
        case str():
            return text(value)
        case None | bool() | int():
            return value
        case float():
            return float(value) if np.isfinite(value) else str(value)
        case np.generic():
            return inner(value.item())
        case np.ndarray():
            return inner(value.tolist()) if value.size <= 32 else f"array {joblib.hash(value)}"
        case Mapping():
            return {str(key): inner(item) for key, item in value.items()}
        case list() | tuple() | range():
            return [inner(item) for item in value]
        case partial():
            return inner([value.func, value.args, value.keywords])
        case type():
            return _code_name(value)
    if hasattr(value, "get_params"):
        return {_code_name(type(value)): inner(value.get_params(deep=False))}
    if dataclasses.is_dataclass(value):
        return {_code_name(type(value)): inner(vars(value))}
    if inspect.isfunction(value):
        cells = (cell.cell_contents for cell in value.__closure__ or ())
        bound = [*(value.__defaults__ or ()), *(c for c in cells if not inspect.isfunction(c))]
        name = _function_name(value, callers)
        return {name: inner(bound)} if bound and value not in callers else name
    return text(repr(value))


def commit() -> str | None:
    """Return the commit that this package was taken from, where that is known."""
    if (_PACKAGE.parent / ".git").exists():
        git = partial(subprocess.check_output, cwd=_PACKAGE, text=True, stderr=subprocess.DEVNULL)
        with suppress(OSError, subprocess.CalledProcessError):
            changed = git(["git", "--no-optional-locks", "status", "--porcelain", "."])
            return git(["git", "rev-parse", "HEAD"]).strip() + ("-modified" if changed else "")
    with suppress(metadata.PackageNotFoundError):
        origin = json.loads(metadata.distribution("fastsets").read_text("direct_url.json") or "{}")
        return origin.get("vcs_info", {}).get("commit_id")
    return None


def _cpu_model() -> str:
    with suppress(OSError):
        if found := re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text()):
            return found[1]
    return platform.processor() or platform.machine()


@cache
def machine() -> dict[str, Any]:
    """Return what decides a timing in this process, apart from the code."""
    keys = ("internal_api", "version", "architecture")
    pools = {
        tuple(str(p.get(k)) for k in keys) for p in threadpool_info() if p["user_api"] == "blas"
    }
    return {
        "cpu": _cpu_model(),
        "cores": os.cpu_count(),
        "memory_gb": round(psutil.virtual_memory().total / 2**30),
        "system": f"{platform.system()} {platform.machine()}",
        "blas": [" ".join(pool) for pool in sorted(pools)],
        "python": platform.python_version(),
        "packages": {"fastsets": fastsets.__version__}
        | {name: metadata.version(name) for name in _LIBRARIES},
    }


def blas_threads() -> int | None:
    """Return the most threads that BLAS may use now, or ``None`` if that is not known.

    Apple's Accelerate can be neither limited nor asked.
    """
    build: Any = np.show_config(mode="dicts")
    if "accelerate" in build.get("Build Dependencies", {}).get("blas", {}).get("name", ""):
        return None
    counts = [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]
    return None if None in counts else max(counts, default=None)


def process_name() -> str:
    """Return "machine-process", in which the machine is a hash of the host's name."""
    return f"{digest(platform.node())[:6]}-{os.getpid()}"
