"""The generated tables of the docs."""

import re
from collections.abc import Sequence
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"


def markdown_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Lay out rows of text."""
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *rows])


def write_table(page: str, marker: str, table: str) -> None:
    """Replace what stands between ``<!-- marker -->`` and ``<!-- /marker -->`` on a page."""
    path = DOCS / page
    before, _, after = re.split(rf"(?m)^<!-- /?{marker} -->\n", path.read_text("utf-8"))
    path.write_text(f"{before}<!-- {marker} -->\n{table}<!-- /{marker} -->\n{after}", "utf-8")
