"""The folders in ``released`` were written by commit f071144, in format 1."""

import csv
import json
import shutil
from pathlib import Path

import pytest

from fastsets.cli import main
from fastsets.errors import InputError
from fastsets.studies import NotRunError, load_results, load_study
from fastsets.studies.records.folder import RunFolder
from fastsets.studies.records.migration import released_method
from fastsets.studies.reporting.figures import Gallery

RELEASED = Path(__file__).with_name("released")


@pytest.fixture
def copies(tmp_path, monkeypatch):
    monkeypatch.setattr(Gallery, "save", lambda *_: [])
    return shutil.copytree(RELEASED, tmp_path / "copies")


def lines(folder):
    return list(csv.DictReader((folder / "runs.csv").read_text("utf-8").splitlines()))


@pytest.mark.parametrize("folder", ["bench", "papers/volterra-src"])
def test_every_released_field_is_read(folder):
    runs = load_results(RELEASED / folder).runs.to_dict("records")
    for run, line in zip(runs, lines(RELEASED / folder), strict=True):
        for column, text in line.items():
            kind = type(run[column])
            assert run[column] == (json.loads(text or "{}") if kind is dict else kind(text))


def test_a_released_comparison_gains_its_variants():
    results = load_results(RELEASED / "bench")
    variants = dict(results.runs[["method", "variant"]].to_numpy())
    assert {name: (variant, results.label(name)) for name, variant in variants.items()} == {
        "DSRID": ("fastsets", "DSRID (fastsets)"),
        "DSRID-paper": ("fastsets", "DSRID (paper + unit trace)"),
        "CHISD": ("fastsets", "CHISD (fastsets)"),
        "CHISD-raw": ("paper", "CHISD (paper)"),
        "Mean pooling": ("control", "Mean pooling (control)"),
        "CDL": ("user", "CDL"),  # A ridge classifier, which its user called so.
    }
    assert results.against_best().index[0] == "Mean pooling"
    with pytest.raises(NotRunError, match="not saved"):
        results.confusion("DSRID")


@pytest.mark.parametrize(
    ("study", "name", "variant"),
    [
        ("dsrid", "DSRID-E", "fastsets"),
        ("dsrid", "DSRID-paper", "fastsets"),  # It always had our covariances of unit trace.
        ("dsrid", "MMD-closest", "paper"),
        ("ka-tsc", "KA-TSC", "fastsets"),
        ("ka-tsc", "KA-TSC, paper's values", "paper"),
        ("rmkl-rfe", "RMKL-RFE", "fastsets"),
        ("tadl", "TADL", "fastsets"),
        ("tadl", "TADL, no ascent", "control"),
    ],
)
def test_released_names_keep_their_meaning(study, name, variant):
    assert released_method(study, name).variant == variant
    assert load_study(study).method(name).variant == variant


def test_released_reports_are_written_again_and_their_runs_left_alone(copies):
    paper = copies / "papers/volterra-src"
    assert main(["report", str(copies / "bench")]) == main(["report", str(copies / "papers")]) == 0
    assert "| CHISD (paper) |" in (copies / "bench/README.md").read_text("utf-8")
    assert "| Volterra-SRC (fastsets) |" in (paper / "README.md").read_text("utf-8")
    for name in ("bench", "papers/volterra-src"):
        for file in ("runs.csv", "environment.json"):
            assert (copies / name / file).read_bytes() == (RELEASED / name / file).read_bytes()
    for new, old in zip(lines(copies / "papers"), lines(RELEASED / "papers"), strict=True):
        assert new.items() >= old.items()
        assert new["variant"] == load_study("volterra-src").method(old["method"]).variant


def test_a_method_or_task_that_is_no_longer_declared_keeps_its_rows(copies):
    paper = copies / "papers/volterra-src"
    for file in paper.iterdir():
        text = file.read_text("utf-8").replace("Nearest subspace", "Retired")
        file.write_text(text.replace("ORL 7", "ORL 9"), "utf-8")
    assert main(["report", str(paper)]) == 0
    page = (paper / "README.md").read_text("utf-8")
    assert "| Retired" in page
    assert "ORL 9" in page


def test_a_later_format_is_refused(copies):
    path = copies / "bench/environment.json"
    path.write_text(json.dumps(json.loads(path.read_text("utf-8")) | {"format_version": 3}))
    with pytest.raises(InputError, match="format version 3"):
        RunFolder(path.parent)
