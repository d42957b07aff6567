"""The tables of a paper's claims and of the comparisons behind them."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from fastsets.studies.markup import Bold, Table
from fastsets.studies.results import Results
from fastsets.studies.tables import task_name
from fastsets.studies.verdicts import Evidence, Verdict


def _factor(ratio: float) -> str:
    return f"{ratio:.0f}" if 100 <= ratio < 1e6 else f"{ratio:.3g}"


def _estimate(evidence: Evidence) -> str:
    contrast, mean, width = evidence.contrast, evidence.mean, evidence.half_width
    if contrast.unit == "log ratio":
        low, middle, high = np.exp([mean - width, mean, min(mean + width, 50)])
        interval = f" ({_factor(low)} to {_factor(high)})" if np.isfinite(width) else ""
        return f"{_factor(middle)} times{interval}"
    digits = ".1f" if contrast.unit == "points" else ".3g"
    spread = f" ± {width:{digits}}" if np.isfinite(width) else ""
    margin = f", where the claim needs over {contrast.margin:+g}" if contrast.margin else ""
    return f"{mean:+{digits}}{spread} {contrast.unit}{margin}"


def _subject(results: Results, evidence: Evidence) -> str:
    task = evidence.contrast.task
    return evidence.contrast.label + (f" on {task_name(results, task)}" if task else "")


def verdict_table(results: Results, verdicts: Sequence[Verdict]) -> Table:
    """Return each claim with its verdict and its least favourable comparison."""
    words = {"holds": "for", "within noise": "within noise", "does not hold": "against"}
    rows = []
    for number, verdict in enumerate(verdicts, start=1):
        evidence = ""
        if verdict.evidence:
            worst = verdict.evidence[0]
            evidence = f"{_subject(results, worst)}: {_estimate(worst)}."
        if len(verdict.evidence) > 1:
            counts = Counter(map(str, verdict.outcomes))
            tally = ", ".join(f"{counts[key]} {word}" for key, word in words.items() if counts[key])
            evidence = f"{tally}. Least favourable: {evidence}"
        rows.append([str(number), verdict.claim.text, Bold(verdict), evidence])
    return Table(["", "Claim", "Verdict", "Comparisons"], rows, "rlll")


def evidence_table(results: Results, verdicts: Sequence[Verdict]) -> Table:
    """Return every comparison behind the verdicts."""
    rows = [
        [str(number), _subject(results, each), _estimate(each), f"{each.p_value:.2g}", outcome]
        for number, verdict in enumerate(verdicts, start=1)
        for each, outcome in zip(verdict.evidence, verdict.outcomes, strict=True)
    ]
    return Table(["Claim", "Comparison", "Estimate (95% interval)", "p", "Outcome"], rows, "rlrrl")
