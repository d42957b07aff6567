"""The index of a folder that holds several papers."""

from collections import Counter
from pathlib import Path

from fastsets.studies.discovery import study_names
from fastsets.studies.escaping import markdown_text
from fastsets.studies.records.folder import (
    INDEX_FORMAT,
    REPORT,
    STUDY_FORMAT,
    RunFolder,
    format_of,
    write_text,
)
from fastsets.studies.records.saved import load_results
from fastsets.studies.reporting.verdicts import judge_all
from fastsets.studies.results import Results


def paper_folders(path: Path) -> list[Path]:
    """Return the subfolders of ``path`` that hold a paper's runs."""
    return [path / name for name in study_names() if format_of(path / name) == STUDY_FORMAT]


def _index_row(results: Results) -> str:
    study = results.study
    verdicts = Counter(verdict.outcome for verdict in judge_all(results))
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
    papers = [load_results(folder, scores=False) for folder in paper_folders(path)]
    environments = [results.environment for results in papers]
    common = {
        key: value
        for environment in environments[:1]
        for key, value in environment.items()
        if all(other.get(key) == value for other in environments)
    }
    index.save_environment(common | {"studies": [results.study.name for results in papers]})
    index.save_rows(
        row | {"recorded": {}}
        for results in papers
        for row in results.runs[results.runs["sweep"] == ""].to_dict("records")
    )
    page = [
        "# Reproduced papers",
        "",
        "Made by `fastsets reproduce`. Each claim in a paper's text has a verdict from the runs of "
        "its methods as published. Our own findings are in the reports, and are not counted here.",
        "",
        "| Report | Tasks | Claims that hold | Within noise | Do not hold | Not run |",
        "| :-- | :-- | --: | --: | --: | --: |",
        *map(_index_row, papers),
    ]
    write_text(path / REPORT, "\n".join(page) + "\n")
