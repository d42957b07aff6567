"""Finding the studies: a module of ``fastsets.studies.papers``, or a file, defines ``STUDY``."""

import importlib
import pkgutil
import runpy
import sys
import traceback
from pathlib import Path

from fastsets.errors import InputError
from fastsets.studies.declaration import Study
from fastsets.studies.own_code import own_code_digest

_PAPERS = "fastsets.studies.papers"
#: A study file runs as a module of this name, followed by a hash of its code and its imports.
FILE_MODULE = "study_file_"


def study_names() -> list[str]:
    """Return the names of the papers, without importing their methods."""
    folders = importlib.import_module(_PAPERS).__path__
    return sorted(module.name.replace("_", "-") for module in pkgutil.iter_modules(folders))


def load_study(name: str) -> Study:
    """Return the study of that name."""
    if name not in study_names():
        raise InputError(f"There is no paper {name!r}; choose from {', '.join(study_names())}.")
    return importlib.import_module(f"{_PAPERS}.{name.replace('-', '_')}").STUDY


def load_study_file(path: Path) -> tuple[Study, bytes]:
    """Run a user's file, and return its ``STUDY`` and its text.

    It may import the modules beside it. It is no importable module itself, so its classes travel
    whole to the workers of a cluster.
    """
    if not path.is_file():
        paper = f"; for the paper, use `fastsets reproduce {path}`" * (str(path) in study_names())
        raise InputError(f"There is no study file {path}{paper}.")
    source = path.read_bytes()
    if (home := str(path.resolve().parent)) not in sys.path:
        sys.path.insert(0, home)
    try:
        module = FILE_MODULE + own_code_digest(path)
        study = runpy.run_path(str(path), run_name=module).get("STUDY")
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f", line {frame.lineno}" for frame in frames if frame.filename == str(path)]
        kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
        raise InputError(f"{path}{''.join(lines[-1:])}: {kind}{error}") from error
    if not isinstance(study, Study):
        raise InputError(f"{path} must define STUDY = Study(...).")
    return study, source
