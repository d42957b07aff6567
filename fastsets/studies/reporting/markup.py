"""A table of plain text, and how it is written in Markdown, in LaTeX and on a terminal."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import rich.box
import rich.table
from rich.text import Text

from fastsets.studies.escaping import latex_text, markdown_text, one_line


class Bold(str):
    """A cell to be set in bold."""


@dataclass(frozen=True)
class TextTable:
    """Rows of unescaped text. ``align`` has an "l" or an "r" for each column.

    ``sources`` end the caption in LaTeX, where a table is pasted without its report.
    """

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    align: str
    caption: str = ""
    sources: Sequence[str] = ()

    def _cells(self, escape: Callable[[str], str], bold: str) -> Iterator[list[str]]:
        for row in [self.header, *self.rows]:
            yield [bold % escape(cell) if isinstance(cell, Bold) else escape(cell) for cell in row]

    def markdown(self) -> str:
        """Return a GitHub table, below its caption."""
        header, *rows = self._cells(markdown_text, "**%s**")
        rule = [{"l": ":--", "r": "--:"}[side] for side in self.align]
        table = "\n".join(f"| {' | '.join(row)} |" for row in [header, rule, *rows])
        # No line break between a mean and its deviation, even in a narrow column.
        table = table.replace(" ± ", "\N{NO-BREAK SPACE}±\N{NO-BREAK SPACE}")
        return f"{markdown_text(self.caption)}\n\n{table}".lstrip()

    def latex(self) -> str:
        """Return a ``table`` environment that needs the booktabs and graphicx packages."""
        header, *rows = (
            " & ".join(row) + r" \\" for row in self._cells(latex_text, r"\textbf{%s}")
        )
        caption = latex_text(" ".join([self.caption, *self.sources]))
        lines = [
            r"\begin{table}",
            r"\centering",
            rf"\caption{{{caption}}}",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{self.align}}}",
            *[r"\toprule", header, r"\midrule", *rows, r"\bottomrule"],
            r"\end{tabular}}",
            r"\end{table}",
        ]
        return "\n".join(lines)

    def __rich__(self) -> rich.table.Table:
        table = rich.table.Table(box=rich.box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
        for title, side in zip(self.header, self.align, strict=True):
            justify = "left" if side == "l" else "right"
            table.add_column(Text(one_line(title)), justify=justify, overflow="fold")  # type: ignore[arg-type]
        for row in self.rows:
            table.add_row(*(Text(one_line(c), "bold" if isinstance(c, Bold) else "") for c in row))
        return table
