"""Every kind of generated LaTeX file goes through TeX."""

import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from fastsets.studies import load_results
from fastsets.studies.reporting.figures import Gallery
from fastsets.studies.reporting.markup import Bold, TextTable, latex_file
from fastsets.studies.reporting.report import write_report

ROOT = Path(__file__).parents[3]
pytestmark = pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs TeX")


def assert_compiles_and_fits(tables, folder):
    preamble = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
    (folder / "page.tex").write_text(f"{preamble}\n{tables}\n\\end{{document}}\n", "utf-8")
    for _ in range(2):  # Labels are checked when they are read back.
        command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "page.tex"]
        run = subprocess.run(command, cwd=folder, capture_output=True, timeout=120, check=False)
        log = run.stdout.decode(errors="replace")
        assert run.returncode == 0, log[-1500:]
    assert not re.findall(r"Float too large.*|.*multiply defined|Overfull \\vbox.*", log)
    assert tables.count(r"\label{") == tables.count(r"\begin{table}") > 0


@pytest.mark.parametrize(
    "runs", sorted(ROOT.glob("reports/*/runs.csv")), ids=lambda p: p.parent.name
)
def test_each_papers_tables_compile(runs, tmp_path, monkeypatch):
    monkeypatch.setattr(Gallery, "save", lambda *_: [])
    write_report(load_results(runs.parent), tmp_path)
    assert_compiles_and_fits((tmp_path / "tables.tex").read_text("utf-8"), tmp_path)


def test_the_history_compiles(tmp_path, monkeypatch):
    pytest.importorskip("asv")
    from fastsets.cli import main

    monkeypatch.chdir(ROOT)
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", lambda *_: None)
    assert main(["history", "--out", str(tmp_path / "history")]) == 0
    tables = (tmp_path / "history/tables.tex").read_text("utf-8")
    assert "Volterra-SRC (fastsets) &" in tables
    assert_compiles_and_fits(tables, tmp_path)


def test_a_huge_table_of_awkward_names_is_cut_to_pages_and_loses_no_cell(tmp_path):
    name = r"[*] 50% $\a_{b}^~ <é|λ→> #&"
    rows = [[name, *(Bold(f"r{row}c{column}x") for column in range(30))] for row in range(70)]
    table = TextTable([name] * 31, rows, "l" * 31, name, name=name)
    text = latex_file([table, replace(table, rows=rows[:1])], "→")
    assert set(re.findall(r"r\d+c\d+x", text)) == {cell for row in rows for cell in row[1:]}
    assert_compiles_and_fits(text, tmp_path)
