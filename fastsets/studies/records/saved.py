"""Reading a folder of runs back. Nothing in it is run or imported."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from fastsets.errors import InputError
from fastsets.studies.declaration import Method, Study, Task
from fastsets.studies.discovery import load_study, study_names
from fastsets.studies.records import runs
from fastsets.studies.records.folder import OUTLINE, STUDY_FORMAT, RunFolder, format_of
from fastsets.studies.records.outline import from_outline, like_protocol, with_added
from fastsets.studies.results import Results


def _study(path: Path, environment: Mapping[str, Any]) -> Study:
    if (path / OUTLINE).exists():
        try:
            return from_outline(json.loads((path / OUTLINE).read_text("utf-8")))
        except (ValueError, TypeError, KeyError) as error:
            raise InputError(f"{path / OUTLINE} is damaged ({error}); move it away.") from error
    tasks = {
        name: Task(name, name, like_protocol(facts["resamples"]))
        for name, facts in environment["datasets"].items()
    }
    methods = {name: Method(name, None, **facts) for name, facts in environment["variants"].items()}
    if environment["study"] not in study_names():
        name, title = environment["study"], environment["title"]
        return Study(name, title, tasks=list(tasks.values()), methods=list(methods.values()))
    study = with_added(load_study(environment["study"]), environment)

    def with_retired(declared: Sequence[Any], saved: Mapping[str, Any]) -> list[Any]:
        """Keep the rows and columns that the paper's study no longer declares."""
        names = {each.name for each in declared}
        return [*declared, *(each for name, each in saved.items() if name not in names)]

    return replace(
        study, tasks=with_retired(study.tasks, tasks), methods=with_retired(study.methods, methods)
    )


def load_results(path: str | PathLike[str], *, scores: bool = True) -> Results:
    """Return the results in the folder of a study, of a comparison or of one paper.

    ``scores=False`` leaves out the scores of the predictions, which may be large.
    """
    if format_of(Path(path)) != STUDY_FORMAT:
        raise InputError(f"{path} does not hold the runs of a comparison or of one paper.")
    folder = RunFolder(path)
    environment, frame = folder.environment(), runs.to_frame(folder.rows())
    answers = folder.predictions(scores=scores)
    answers = {key: answers[key] for key in frame["key"] if key in answers}
    return Results(_study(folder.path, environment), frame, environment, answers)
