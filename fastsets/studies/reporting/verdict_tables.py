"""The tables of a paper's claims and of the comparisons behind them."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from fastsets.studies.analysis.significance import tally
from fastsets.studies.reporting.comparison_tables import p_text
from fastsets.studies.reporting.markup import Bold, TextTable
from fastsets.studies.reporting.tables import task_name
from fastsets.studies.reporting.verdicts import Evidence, Verdict
from fastsets.studies.results import Results

_FINDINGS = {"holds": "for", "within noise": "within noise", "does not hold": "against"}
_ALONE = "against before the correction"


def _factor(ratio: float) -> str:
    return f"{ratio:.0f}" if 100 <= ratio < 1e6 else f"{ratio:.3g}"


def _estimate(evidence: Evidence) -> str:
    contrast, mean, width = evidence.contrast, evidence.mean, evidence.half_width
    if contrast.unit == "log ratio":
        low, middle, high = np.exp([mean - width, mean, min(mean + width, 50)])
        interval = f" ({_factor(low)} to {_factor(high)})" if np.isfinite(width) else ""
        return f"{_factor(middle)} times{interval}"
    is_lead = contrast.unit != "%"
    digits = ".1f" if contrast.unit in ("points", "%") else ".3g"
    sign, unit = ("+", f" {contrast.unit}") if is_lead else ("", "%")
    spread = f" ± {width:{digits}}" if np.isfinite(width) else ""
    text = f"{mean:{sign}z{digits}}{spread}{unit}"
    if contrast.across_tasks:
        text += " across {} tasks (won {}, tied {}, lost {})".format(
            len(contrast.differences), *tally(contrast.differences)
        )
    if contrast.about is not None:
        finding = "a mismatch with" if evidence.outcome() == "does not hold" else "against"
        return f"{text}, {finding} the claimed {contrast.about:{sign}g}"
    return text + (
        f", where the claim needs over {contrast.margin:{sign}g}" * bool(contrast.margin)
    )


def _subject(results: Results, evidence: Evidence) -> str:
    label, task = evidence.contrast.label, evidence.contrast.task
    return f"{label} on {task_name(results, task)}" if isinstance(task, str) else label


def _findings(verdict: Verdict) -> list[str]:
    """Word each comparison, and show those that only Bonferroni's correction leaves undecided."""
    return [
        _ALONE if each.outcome() != outcome else _FINDINGS[outcome]
        for each, outcome in zip(verdict.evidence, verdict.outcomes, strict=True)
    ]


def verdict_table(results: Results, verdicts: Sequence[Verdict]) -> TextTable:
    """Return each claim with its verdict and its least favourable comparison."""
    rows = []
    for number, verdict in enumerate(verdicts, start=1):
        evidence = "Its data or its runs are missing."
        if verdict.evidence:
            worst = verdict.evidence[0]
            evidence = f"{_subject(results, worst)}: {_estimate(worst)}."
        if len(verdict.evidence) > 1:
            counts = Counter(reversed(_findings(verdict)))
            found = ", ".join(f"{count} {finding}" for finding, count in counts.items())
            evidence = f"{found}. Least favourable: {evidence}"
        rows.append([str(number), verdict.claim.text, Bold(verdict), evidence])
    return TextTable(["", "Claim", "Verdict", "Comparisons"], rows, "rlll")


def evidence_table(results: Results, verdicts: Sequence[Verdict]) -> TextTable:
    """Return every comparison behind the verdicts."""
    rows = [
        [str(number), _subject(results, each), _estimate(each), p_text(each.p_value), finding]
        for number, verdict in enumerate(verdicts, start=1)
        for each, finding in zip(verdict.evidence, _findings(verdict), strict=True)
    ]
    return TextTable(
        ["Claim", "Comparison", "Estimate (95% interval)", "p", "Finding"], rows, "rlrrl"
    )
