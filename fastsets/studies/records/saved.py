"""Reading a folder of runs back."""

from os import PathLike
from pathlib import Path

from fastsets.errors import InputError
from fastsets.studies.declaration import Method, Study, Task
from fastsets.studies.discovery import load_study, study_names
from fastsets.studies.protocols import Fixed, Fraction
from fastsets.studies.records import runs
from fastsets.studies.records.folder import (
    STUDY_FORMAT,
    RunFolder,
    format_of,
)
from fastsets.studies.results import Results


def load_results(path: str | PathLike[str]) -> Results:
    """Return the results in a folder made by :func:`compare`, ``bench`` or for one paper."""
    if format_of(Path(path)) != STUDY_FORMAT:
        raise InputError(f"{path} does not hold the runs of a comparison or of one paper.")
    folder = RunFolder(path)
    environment, frame = folder.environment(), runs.to_frame(folder.rows())
    answers = folder.predictions()
    answers = {key: answers[key] for key in frame["key"] if key in answers}
    if environment["study"] in study_names():
        return Results(load_study(environment["study"]), frame, environment, answers)
    # A report needs only the names, so the user's estimators are not imported again.
    tasks = [
        Task(name, name, Fraction(0.5) if facts["resamples"] else Fixed())
        for name, facts in environment["datasets"].items()
    ]
    methods = [Method(name, None, **facts) for name, facts in environment["variants"].items()]
    study = Study(environment["study"], environment["title"], tasks=tasks, methods=methods)
    return Results(study, frame, environment, answers)
