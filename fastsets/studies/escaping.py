"""Keeping users' text as text in Markdown, LaTeX, spreadsheets, plots and terminals."""

import re
import unicodedata

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")
_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    # After a line break, a bracket or a star would be read as the break's argument.
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "\N{PLUS-MINUS SIGN}": r"$\pm$",
    "\N{RIGHTWARDS ARROW}": r"$\rightarrow$",
    "\N{LESS-THAN OR EQUAL TO}": r"$\leq$",
    "\N{GREATER-THAN OR EQUAL TO}": r"$\geq$",
    "\N{EN DASH}": "--",
    "\N{DAGGER}": r"\dag{}",
    **{
        unicodedata.lookup(f"GREEK SMALL LETTER {name.replace('lambda', 'lamda')}"): f"$\\{name}$"
        for name in ["alpha", "beta", "gamma", "lambda", "mu", "nu", "rho", "sigma", "tau"]
    },
}


def one_line(text: object) -> str:
    """Replace line breaks and other control characters by spaces."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]+", " ", str(text))


def markdown_text(text: object) -> str:
    r"""Escape markup, and addresses that would turn into links.

    >>> print(markdown_text("<b>a|b</b>"))
    \<b\>a\|b\</b\>
    """
    special = r"[\\`*_\[\]<>|&~$#@]|:(?=//|\w+:)|(?<=www)\.|^[-+](?!\d)"
    return re.sub(special, r"\\\g<0>", one_line(text).strip())


def latex_text(text: object) -> str:
    r"""Escape the characters that LaTeX would act on.

    >>> print(latex_text("50% a_b"))
    50\% a\_b
    """
    return one_line(text).translate(str.maketrans(_LATEX))


def plot_text(text: object) -> str:
    """Stop Matplotlib from reading dollar signs as mathematics."""
    return one_line(text).replace("$", r"\$")


def spreadsheet_text(text: str) -> str:
    """Put an apostrophe before a CSV field that a spreadsheet would take for a formula.

    A field that starts with an apostrophe gets one too, so ``removeprefix("'")`` undoes this.
    """
    return f"'{text}" if text.lstrip(" ").startswith(_FORMULA_STARTS) else text
