"""A comparison of two commits in words, for a terminal and for a pull request."""

from fastsets.studies.escaping import markdown_text, one_line
from fastsets.studies.reporting.markup import TextTable
from fastsets.tracking.gate import Comparison
from fastsets.tracking.results import format_value
from fastsets.tracking.runner import Case
from fastsets.tracking.verdicts import Outcome, Verdict, direction

_SHOWN = (Outcome.WORSE, Outcome.UNDECIDED, Outcome.BETTER)


def _row(case: Case, verdict: Verdict) -> list[str]:
    before, after, low, high = values = verdict.before, verdict.after, verdict.low, verdict.high
    texts = [format_value(value, case.unit) for value in values]
    if case.timed:
        change = f"{after / before - 1:+.1%} ({low / before - 1:+.1%} to {high / before - 1:+.1%})"
    else:
        change = f"{after / before - 1:+.1%}" if case.unit == "bytes" and before else ""
        change = change or f"{after - before:+.3g}"
        change += " (exact)" if low == high else f" ({texts[2]} to {texts[3]})"
        if direction(case.unit, case.worse) is None:
            change += '; any change fails until the benchmark sets worse = "higher" or "lower"'
    return [case.title, *texts[:2], change]


def _rows(comparison: Comparison, outcome: Outcome) -> list[list[str]]:
    return sorted(_row(case, verdict) for case, verdict in comparison.having(outcome).items())


def _headline(comparison: Comparison) -> str:
    headline = (
        f"{len(comparison.having(Outcome.WORSE))} of {len(comparison.verdicts)} benchmarks are "
        f"worse at {comparison.head[:8]} than {comparison.base[:8]}."
    )
    counts = {
        "Better": len(comparison.having(Outcome.BETTER)),
        "Undecided": len(comparison.having(Outcome.UNDECIDED)),
        "Not compared": len(comparison.uncompared),
        "Failed": len(comparison.failures),
    }
    return " ".join([headline, *(f"{word}: {count}." for word, count in counts.items() if count)])


def plain(comparison: Comparison) -> str:
    """Return a line for each benchmark that is not the same, with the regressions last."""
    lines = [f"not compared: {case.title}: {why}" for case, why in comparison.uncompared.items()]
    for outcome in reversed(_SHOWN):
        label = "" if outcome is Outcome.WORSE else f"{outcome.value}: "
        lines += [label + "{}: {} -> {}, {}".format(*row) for row in _rows(comparison, outcome)]
    return "\n".join([*map(one_line, lines), _headline(comparison)])


def markdown(comparison: Comparison) -> str:
    """Return a page for a pull request."""
    parts = ["## Benchmarks", _headline(comparison)]
    if comparison.failures:
        parts += [
            "### Failed",
            "\n".join(f"- {markdown_text(c.title)}" for c in comparison.failures),
        ]
    for outcome in _SHOWN:
        if rows := _rows(comparison, outcome):
            table = TextTable(["Benchmark", "Before", "After", "Change (interval)"], rows, "lrrl")
            parts += [f"### {outcome.value.capitalize()}", table.markdown()]
    if rows := [[case.title, why] for case, why in comparison.uncompared.items()]:
        parts += ["### Not compared", TextTable(["Benchmark", "Reason"], rows, "ll").markdown()]
    return "\n\n".join(parts) + "\n"
