"""Sphinx settings. The sources are the repository itself, so that links work in both.

sphinx-build -W -c docs/site . build/site
"""

import re
import shutil
from pathlib import Path
from typing import Any

from docutils import nodes
from latex2mathml.converter import convert
from sphinx.application import Sphinx
from sphinx.writers.html5 import HTML5Translator

import fastsets

project = "fastsets"
release = fastsets.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "sphinx.ext.viewcode"]

root_doc = "README"
include_patterns = ["README.md", "CHANGELOG.md", "docs/**", "reports/**"]
exclude_patterns = [".*", "build", "data", "docs/site", "**/superseded"]

myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 4
smartquotes = False  # It would turn an option's two hyphens into a dash.
highlight_language = "none"

add_module_names = False
autodoc_default_options = {
    "members": True,
    "inherited-members": "BaseEstimator, BaseException, object, tuple",
}
autodoc_typehints = "none"  # The docstrings give shapes, which say more.
napoleon_google_docstring = False
napoleon_use_ivar = True
napoleon_use_rtype = False
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = f"fastsets {release}"
html_static_path = ["style.css"]
html_css_files = ["style.css"]
html_math_renderer = "mathml"  # Browsers draw it themselves; MathJax would come from another host.
html_copy_source = False
html_show_copyright = False


def _add_navigation(app: Sphinx, page: str, source: list[str]) -> None:
    if page == root_doc:
        source[0] += "\n" + Path(app.confdir, "navigation.md").read_text("utf-8")
    elif page == "docs/api":
        source[0] += "\n```{toctree}\n:hidden:\n:glob:\napi/*\n```\n"
    elif page.startswith("reports/") and not page.endswith("/README"):
        source[0] = "---\norphan: true\n---\n" + source[0]  # Its report links to it.


def _skip_routing(app: Sphinx, kind: str, name: str, *_: Any) -> bool | None:
    return True if re.fullmatch(r"get_metadata_routing|set_\w+_request", name) else None


def _unlink_inherited(
    app: Sphinx, kind: str, name: str, member: Any, options: Any, lines: list[str]
) -> None:
    """Make plain text of links to scikit-learn's manual, in the docstrings that come from there."""
    lines[:] = [re.sub(r":ref:`([^`<]+?)(?: <[^>]+>)?`", r"\1", line) for line in lines]


def _write_math(writer: HTML5Translator, node: nodes.Element) -> None:
    display = "block" if isinstance(node, nodes.math_block) else "inline"
    writer.body.append(convert(node.astext(), display=display))
    raise nodes.SkipNode


def _copy_front_page(app: Sphinx, error: Exception | None) -> None:
    if error is None and app.builder.name == "html":
        shutil.copy(app.outdir / f"{root_doc}.html", app.outdir / "index.html")


def setup(app: Sphinx) -> None:
    app.add_html_math_renderer("mathml", (_write_math, None), (_write_math, None))
    app.connect("source-read", _add_navigation)
    app.connect("autodoc-skip-member", _skip_routing)
    app.connect("autodoc-process-docstring", _unlink_inherited)
    app.connect("build-finished", _copy_front_page)
