"""Finding the studies: each module of ``fastsets.studies.papers`` defines one ``STUDY``."""

import importlib
import pkgutil

from fastsets.errors import InputError
from fastsets.studies.declaration import Study

_PAPERS = "fastsets.studies.papers"


def study_names() -> list[str]:
    """Return the names of the papers, without importing their methods."""
    folders = importlib.import_module(_PAPERS).__path__
    return sorted(module.name.replace("_", "-") for module in pkgutil.iter_modules(folders))


def load_study(name: str) -> Study:
    """Return the study of that name."""
    if name not in study_names():
        raise InputError(f"There is no paper {name!r}; choose from {', '.join(study_names())}.")
    return importlib.import_module(f"{_PAPERS}.{name.replace('-', '_')}").STUDY
