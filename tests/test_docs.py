"""The examples in the README and the docs run, and their links lead somewhere."""

import re
from importlib import import_module
from pathlib import Path

import pytest

import fastsets

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
PAGES.remove(ROOT / "docs/site/navigation.md")
EXAMPLE = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)
LOCAL_LINK = re.compile(r"\]\((?!\w+://)([^)#\s]+)")


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if EXAMPLE.search(page.read_text("utf-8"))],
    ids=lambda p: p.name,
)
def test_examples_run_in_order(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("FASTSETS_DATA", raising=False)
    names = {"__name__": "__main__"}
    for example in EXAMPLE.findall(page.read_text("utf-8")):
        exec(compile(example, page.name, "exec"), names)
    assert names.keys() > {"__name__", "__builtins__"}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    links = LOCAL_LINK.findall(page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_readme_lists_every_page():
    links = LOCAL_LINK.findall(PAGES[0].read_text("utf-8"))
    assert set(PAGES[1:]) <= {ROOT / link for link in links}


def test_the_api_reference_covers_every_public_name():
    text = "".join(page.read_text("utf-8") for page in (ROOT / "docs/api").glob("*.rst"))
    covered = set(re.findall(r"autofunction:: (\w+)", text))
    for name in re.findall(r"automodule:: (\S+)", text):
        module = import_module(name)
        covered.update(getattr(module, "__all__", vars(module)))
    assert set(fastsets.__all__) <= covered
