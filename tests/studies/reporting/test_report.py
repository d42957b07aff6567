import csv
import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, strategies as st
from markdown_it import MarkdownIt
from matplotlib.figure import Figure
from PIL import Image
from sklearn.linear_model import RidgeClassifier

from fastsets.cli import main
from fastsets.datasets import digit_vectors
from fastsets.studies import Method, Study, compare
from fastsets.studies.escaping import latex_text, markdown_text, one_line
from fastsets.studies.records import runs
from fastsets.studies.reporting.point_names import name_points
from fastsets.studies.reporting.report import write_report
from fastsets.studies.reporting.tables import figure_text, overview_table, task_table
from fastsets.studies.running.preparation import gather
from fastsets.studies.running.progress import Monitor
from fastsets.studies.running.runner import RunOptions, run_cells

AWKWARD = st.text("ab1 =+-@'\"\\`*_[]()<>|&~$#!%^{}:/.,;\n\té", min_size=1, max_size=20)


@pytest.fixture(scope="module")
def results(toy_study):
    return run_cells(toy_study, gather(toy_study, None), RunOptions(), None, Monitor(quiet=True))


@pytest.fixture(scope="module")
def as_if_real(results):
    return replace(results, runs=results.runs.assign(stand_in=0))


def test_the_report_has_verdicts_plots_and_says_what_is_missing(results, tmp_path):
    write_report(results, tmp_path)
    page = (tmp_path / "README.md").read_text("utf-8")
    verdicts = re.findall(r"^\| \d \| .*?\. \| \*\*(.*?)\*\*", page, re.MULTILINE)
    assert verdicts == [
        *(f"{v} on stand-ins" for v in ("holds", "does not hold", "holds")),
        "not run",
    ]
    assert "**Stand-in data.** Every task" in page
    assert "Published" not in page
    assert "orl: Run `fastsets fetch orl`" in page
    assert "ar: Put your copy" in page
    linked = re.findall(r"!\[.*?\]\((.*?)\)", page)
    assert len(linked) == 6
    assert "![Lengths of the weights](plots/norms.png)" in page
    for path in linked:
        pdf = (tmp_path / path).with_suffix(".pdf").read_bytes()
        assert re.search(rb"/MediaBox \[ 0 0 252 ", pdf), "not 3.5 inches wide"
        assert b"/Type3" not in pdf
    assert "## Across the tasks" in page
    details = (tmp_path / "comparisons.md").read_text("utf-8")
    assert all(part in details for part in ("Won / tied / lost", "recall (%)", "rank-curves.png"))
    assert all(Image.open(tmp_path / path).getextrema()[1] > 20 for path in linked)
    assert (tmp_path / "tables.tex").read_text("utf-8").count(r"\label{tab:toy-") == 9


def test_a_table_gives_the_runs_figures_beside_the_published_ones(as_if_real):
    table = task_table(as_if_real, "Few")
    rows = {row[0]: dict(zip(table.header, row, strict=True)) for row in table.rows}
    accuracy = as_if_real.accuracy("Ridge", "Few")
    assert rows["Ridge"]["Accuracy (%)"] == f"{accuracy.mean():.1f} ± {accuracy.std():.1f}"
    assert rows["Ridge"]["Published"] == "80.5 ± 1.25 [1]"
    assert "{[}1{]} A source.}" in table.latex()
    assert rows["Theirs"]["Published"] == "99.0 [1]"
    assert (rows["Ridge"]["Splits"], rows["Guess"]["Splits"]) == ("4", "3")


def test_a_mean_that_ends_in_a_half_rounds_up_whatever_its_last_bits(results):
    assert {figure_text(results, 95.25 + error) for error in (-1e-9, 0, 1e-9)} == {"95.3"}


def test_names_of_crowded_points_stay_apart_and_inside_their_panel():
    figure = Figure(figsize=(7, 4))
    axes = figure.add_subplot(xlim=(0, 1), ylim=(0, 1))
    points = np.random.default_rng(0).normal([0.8, 0.85], 0.03, (12, 2)).round(1)
    name_points(axes, points, [f"Method {number}" for number in range(12)])
    boxes = [text.get_window_extent() for text in axes.texts if text.get_text()]
    assert [box.count_overlaps(boxes) for box in boxes] == [1] * 12
    assert all(axes.bbox.count_contains(box.corners()) == 4 for box in boxes)


def test_a_study_of_errors_shows_errors_throughout(as_if_real):
    errors = replace(as_if_real, study=replace(as_if_real.study, shows="error"))
    ridge = task_table(errors, "Few").rows[0]
    assert ridge[1].startswith(f"{100 - errors.accuracy('Ridge', 'Few').mean():.1f} ±")
    assert ridge[-1] == "19.5 ± 1.25 [1]"


def test_grids_are_searched_only_on_tasks_that_allow_it(toy_study):
    few, more, _ = toy_study.tasks
    study = Study(
        "tuned",
        "",
        tasks=[few, replace(more, tune=False)],
        methods=[Method("Ridge", RidgeClassifier(), grid={"alpha": [0.5]})],
    )
    tuned = run_cells(study, gather(study, None), RunOptions(), None, Monitor(quiet=True))
    assert tuned.runs["parameters"].tolist() == [{"alpha": 0.5}] * 4 + [{}] * 4
    assert "Tuning (s)" in task_table(tuned, "Few").header
    assert "Tuning (s)" not in task_table(tuned, "More").header


def test_a_method_that_skipped_a_task_has_no_mean(results):
    table = overview_table(results, "", ["Few", "More"])
    means = [row[table.header.index("Mean")] for row in table.rows]
    assert [bool(mean) for mean in means] == [True, True, False]
    assert "On fewer splits than the rest: Guess." in table.caption


@given(AWKWARD)
def test_markdown_shows_any_text_as_it_is(text):
    page = f"| a | b |\n| - | - |\n| {markdown_text(text)} | end |"
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(page)
    cell, last = (token.children for token in tokens[-10:] if token.type == "inline")
    assert {child.type for child in cell} <= {"text"}
    assert "".join(child.content for child in cell) == one_line(text).strip()
    assert last[0].content == "end"


@given(AWKWARD)
def test_latex_is_left_no_active_character(text):
    rest = re.sub(r"\\text[a-z]+\{\}|\\[&%$#_{}]|\{[][*]\}", "", latex_text(text))
    assert not set(rest) & set("\\&%$#_{}~^\n")


@given(AWKWARD | st.sampled_from(["NA", "007", "1e5"]))
def test_csv_holds_no_formula_and_reads_back(text):
    row = runs.to_row(
        dict.fromkeys(["split", "n_train", "n_test", "stand_in"], 1) | {"method": text}
    )
    line = runs.to_line(row)
    assert not any(field.lstrip().startswith(tuple("=+-@")) for field in next(csv.reader([line])))
    assert runs.from_lines([line])[0]["method"] == one_line(text)


def test_awkward_names_survive_a_report_made_again_from_the_runs(tmp_path):
    name = r"=$\oops$ <b>|_"
    data = replace(digit_vectors(4, size=4), name=f"@{name}")
    compare(data, methods={name: RidgeClassifier()}, out=tmp_path)
    made = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    for path in made:
        if path.suffix not in (".csv", ".json", ".gz"):
            path.unlink()
    assert main(["report", str(tmp_path)]) == 0
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == made
    assert "<b>" not in MarkdownIt().enable("table").render(made[tmp_path / "README.md"].decode())


@pytest.mark.parametrize(
    "spoil",
    [
        lambda runs: runs.query("split == 0"),
        lambda runs: runs.query("method == 'Guess'"),
        lambda runs: runs.assign(accuracy=1.0),
        lambda runs: runs.assign(error=np.where(runs["dataset"] == "Few", "Failed", "")),
        lambda runs: runs.assign(error="Failed"),
    ],
    ids=["one split", "one method", "all perfect", "a task failed", "all failed"],
)
def test_scant_runs_give_a_report_without_undefined_figures(results, tmp_path, spoil, monkeypatch):
    monkeypatch.setattr(
        Figure, "savefig", lambda _, file, **__: Image.new("L", (1, 1)).save(file, "png")
    )
    write_report(replace(results, runs=spoil(results.runs)), tmp_path)
    for name in ("README.md", "comparisons.md", "tables.tex"):
        assert not re.findall(r".*\b(?:nan|inf)\b.*", (tmp_path / name).read_text("utf-8"))
