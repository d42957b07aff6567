"""Reading a folder of runs back, and the index of a folder that holds several papers."""

from collections import Counter
from os import PathLike
from pathlib import Path

from fastsets.errors import InputError
from fastsets.studies import runs
from fastsets.studies.declaration import Method, Study, Task
from fastsets.studies.discovery import load_study, study_names
from fastsets.studies.escaping import markdown_text
from fastsets.studies.folder import (
    INDEX_FORMAT,
    REPORT,
    STUDY_FORMAT,
    RunFolder,
    format_of,
    write_text,
)
from fastsets.studies.protocols import Fixed, Fraction
from fastsets.studies.results import Results
from fastsets.studies.verdicts import judge


def load_results(path: str | PathLike[str]) -> Results:
    """Return the results in a folder made by :func:`compare`, ``bench`` or for one paper."""
    if format_of(Path(path)) != STUDY_FORMAT:
        raise InputError(f"{path} does not hold the runs of a comparison or of one paper.")
    folder = RunFolder(path)
    environment, frame = folder.environment(), runs.to_frame(folder.lines())
    if environment["study"] in study_names():
        return Results(load_study(environment["study"]), frame, environment)
    # A report needs only the names, so the user's estimators are not imported again.
    tasks = [
        Task(name, name, Fraction(0.5) if facts["resamples"] else Fixed())
        for name, facts in environment["datasets"].items()
    ]
    methods = [Method(name, None) for name in environment["parameters"]]
    study = Study(environment["study"], environment["title"], tasks=tasks, methods=methods)
    return Results(study, frame, environment)


def paper_folders(path: Path) -> list[Path]:
    """Return the subfolders of ``path`` that hold a paper's runs."""
    return [path / name for name in study_names() if format_of(path / name) == STUDY_FORMAT]


def _index_row(results: Results) -> str:
    study = results.study
    verdicts = Counter(judge(claim, results).outcome for claim in study.claims)
    stand_ins = sum(map(results.is_stand_in, results.tasks()))
    remarks = [
        "quick run" if results.environment["quick"] else "",
        f"{stand_ins} on stand-ins" if stand_ins else "",
        f"{len(results.failures())} runs failed" if len(results.failures()) else "",
    ]
    cells = [
        f"[{markdown_text(study.title)}]({study.name}/{REPORT})",
        ", ".join(filter(None, [str(len(results.tasks())), *remarks])),
        *(str(verdicts[key]) for key in ("holds", "within noise", "does not hold", "not run")),
    ]
    return f"| {' | '.join(cells)} |"


def write_index(path: Path) -> None:
    """Write the papers' main runs as one ``runs.csv``, with a page that links their reports."""
    index = RunFolder(path, INDEX_FORMAT)
    papers = [load_results(folder) for folder in paper_folders(path)]
    environments = [results.environment for results in papers]
    common = {
        key: value
        for environment in environments[:1]
        for key, value in environment.items()
        if all(other.get(key) == value for other in environments)
    }
    index.save_environment(common | {"studies": [results.study.name for results in papers]})
    index.save_lines(
        runs.to_line(row | {"recorded": {}})
        for results in papers
        for row in results.runs[results.runs["sweep"] == ""].to_dict("records")
    )
    page = [
        "# Reproduced papers",
        "",
        "Made by `fastsets reproduce`. Each claim in a paper's text has a verdict from the runs.",
        "",
        "| Report | Tasks | Claims that hold | Within noise | Do not hold | Not run |",
        "| :-- | :-- | --: | --: | --: | --: |",
        *map(_index_row, papers),
    ]
    write_text(path / REPORT, "\n".join(page) + "\n")
