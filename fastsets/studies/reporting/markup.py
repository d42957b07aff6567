"""A table of plain text, and how it is written in Markdown, in LaTeX and on a terminal."""

import re
import textwrap
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count, product

import rich.box
import rich.table
from rich.text import Text

from fastsets.studies.escaping import latex_text, markdown_text, one_line

# What fits a page of LaTeX's article class, at no less than about three fifths of the type size.
_MOST_ROWS, _MOST_CHARACTERS = 30, 125
_LONGEST_TITLE = 13


def slug(text: str) -> str:
    """Return text as part of a file name.

    >>> slug("Error: A→C (2)")
    'error-a-c-2'
    """
    return re.sub(r"[\W_]+", "-", text.lower()).strip("-")


def folded(summary: str, *blocks: str) -> str:
    """Return Markdown that is hidden until its summary is clicked."""
    return "\n\n".join([f"<details><summary>{summary}</summary>", *blocks, "</details>"])


def _title_lines(title: str) -> list[str]:
    return textwrap.wrap(title, _LONGEST_TITLE, break_long_words=False, break_on_hyphens=False) or [
        ""
    ]


def _latex_title(title: str, side: str) -> str:
    """Return a column's title in short lines, so that it does not set the column's width."""
    first, *others = lines = list(map(latex_text, _title_lines(title)))
    stacked = r" \\ ".join(lines)
    return rf"\begin{{tabular}}[b]{{@{{}}{side}@{{}}}}{stacked}\end{{tabular}}" if others else first


class Bold(str):
    """A cell to be set in bold."""


@dataclass(frozen=True)
class TextTable:
    """Rows of unescaped text. ``align`` has an "l" or an "r" for each column.

    ``sources`` end the caption in LaTeX, where a table is pasted without its report. ``name``
    gives it a label there.
    """

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    align: str
    caption: str = ""
    sources: Sequence[str] = ()
    name: str = ""
    #: How many columns identify a row, and so return in each part of a wide LaTeX table.
    n_keys: int = 1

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

    def _column_runs(self) -> list[list[int]]:
        """Return the columns in runs that fit a page's width, each with the key columns."""
        titles = [max(_title_lines(title), key=len) for title in self.header]
        widths = [max(map(len, c)) + 2 for c in zip(titles, *self.rows, strict=True)]
        keys = range(self.n_keys)
        runs = [list(keys)]
        for column in range(len(keys), len(widths)):
            if (
                len(runs[-1]) > len(keys)
                and sum(widths[c] for c in [*runs[-1], column]) > _MOST_CHARACTERS
            ):
                runs.append(list(keys))
            runs[-1].append(column)
        return runs

    def latex(self, label: str = "") -> str:
        """Return ``table`` environments, one for each part that fits a page.

        They need the booktabs and graphicx packages. ``label`` is that of the first.
        """
        _, *rows = self._cells(latex_text, r"\textbf{%s}")
        header = list(map(_latex_title, self.header, self.align, strict=True))
        caption = latex_text(" ".join([self.caption, *self.sources]))
        parts: list[str] = []
        for columns, start in product(self._column_runs(), range(0, len(rows) or 1, _MOST_ROWS)):
            top, *body = (
                " & ".join(row[column] for column in columns) + r" \\"
                for row in [header, *rows[start : start + _MOST_ROWS]]
            )
            part = f":{len(parts) + 1}" if parts else ""
            lines = [
                r"\begin{table}",
                r"\centering",
                rf"\caption{{{caption}{' (Continued.)' if parts else ''}}}",
                *([rf"\label{{{label}{part}}}"] if label else []),
                r"\smallskip",
                r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
                rf"\begin{{tabular}}{{{''.join(self.align[column] for column in columns)}}}",
                *[r"\toprule", top, r"\midrule", *body, r"\bottomrule"],
                r"\end{tabular}}",
                r"\end{table}",
            ]
            parts.append("\n".join(lines))
        return "\n\n".join(parts)

    def __rich__(self) -> rich.table.Table:
        table = rich.table.Table(box=rich.box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
        for title, side in zip(self.header, self.align, strict=True):
            justify = "left" if side == "l" else "right"
            table.add_column(Text(one_line(title)), justify=justify, overflow="fold")  # type: ignore[arg-type]
        for row in self.rows:
            table.add_row(*(Text(one_line(c), "bold" if isinstance(c, Bold) else "") for c in row))
        return table


def unused(name: str, taken: set[str]) -> str:
    """Return ``name``, numbered if it is among ``taken``, and add it to them."""
    numbered = (f"{name}-{number}" if number > 1 else name for number in count(1))
    taken.add(free := next(each for each in numbered if each not in taken))
    return free


def latex_file(tables: Sequence[TextTable], prefix: str) -> str:
    """Return the text of a file of tables, labelled ``tab:prefix-name``."""
    blocks = [r"% Needs \usepackage{booktabs,graphicx}, and lualatex for names in other scripts."]
    taken: set[str] = set()
    for table in tables:
        name = slug(re.sub(r"[^ -~]", " ", f"{prefix} {table.name}"))
        blocks.append(table.latex(f"tab:{unused(name, taken)}"))
    return "\n\n".join(blocks) + "\n"
