"""The paper's claims, judged at its own values; our own findings; and an opening sentence."""

from collections.abc import Iterator, Sequence

import numpy as np

from fastsets.studies import (
    Claim,
    Contrast,
    Results,
    Task,
    all_of,
    best_where,
    helps,
    more_accurate,
)
from fastsets.studies.claims import Check
from fastsets.studies.papers.ka_tsc.tasks import (
    ALONE,
    DIGITS,
    MAIN,
    OBJECTS,
    OURS,
    PAPER,
    PICTURED,
    SURF,
    SWEPT,
)


def _mixes_more(method: str, *rivals: str) -> Check:
    def check(results: Results) -> Iterator[Contrast]:
        for rival in rivals:
            ours, theirs = (results.recorded(m, PICTURED, "crossing") for m in (method, rival))
            label = f"similar codes across domains, {results.label(method)} against {rival}"
            yield Contrast(label, np.subtract(ours, theirs), PICTURED, "percent")

    return check


def _settles(method: str) -> Check:
    def check(results: Results) -> Iterator[Contrast]:
        for task in results.tasks(SWEPT):
            history = np.array(results.recorded(method, task, "objective"))
            # With ridge labels the first iteration lacks terms, so its value does not compare.
            fall, last = history[:, 1] - history[:, -1], np.abs(history[:, -1] - history[:, -2])
            label = "the objective's fall from iteration 2 less ten times its last change"
            yield Contrast(label, fall - 10 * last, task, "units")

    return check


def _on_all_tasks(check: Check) -> Check:
    """Leave a claim about the mean of the 16 tasks undecided if only some of them were run."""
    return lambda results: check(results) if len(results.tasks(MAIN)) == 16 else ()


def _leads(method: str, rival: str, about: float | None = None) -> Check:
    return _on_all_tasks(more_accurate(method, rival, on=MAIN, about=about, pooled=True))


def _helps(ingredient: str, method: str) -> Check:
    return _on_all_tasks(helps(ingredient, method, on=MAIN, pooled=True))


def where_the_lead_lies(results: Results) -> str:
    """Set the lead on the digits beside that on the other tasks."""

    def lead(tasks: Sequence[Task], method: str) -> str:
        leads = (results.accuracy(method, t.name) - results.accuracy("TSC", t.name) for t in tasks)
        return f"{np.mean([each.mean() for each in leads]):+z.1f}"

    others = [*OBJECTS, *SURF]
    return (
        f"Against TSC, {results.label(OURS)} scores {lead(DIGITS, OURS)} points on the two "
        f"digit tasks and {lead(others, OURS)} on the other 14; our {ALONE}, with no sparse "
        f"coding, scores {lead(DIGITS, ALONE)} and {lead(others, ALONE)}."
    )


def _favours(text: str, sweep: str, low: float, high: float) -> Claim:
    return Claim(
        f"{text} does best from {low:g} to {high:g}.",
        best_where(sweep, lambda value: low <= value <= high),
        topic=f"the best range of {text.replace('The', 'the')}",
    )


CLAIMS = [
    *(
        Claim(
            f"KA-TSC leads {rival} by {lead} points on the mean of the 16 tasks.",
            _leads(PAPER, rival, lead),
            topic=f"a lead of {lead} points over {rival}",
        )
        for rival, lead in [("SC", 9.6), ("GSC", 7.94), ("TSC", 4.55)]
    ),
    *(
        Claim(f"{name.capitalize()} {verb} the mean.", _helps(name, PAPER), topic=topic)
        for name, verb, topic in [
            ("the k-means start", "raises", "a gain from the k-means start"),
            ("both class terms", "together raise", "a gain from the class terms"),
            ("the between-class term", "raises", "a gain from the between-class term"),
        ]
    ),
    Claim(
        "Codes of the two domains mix more under TSC than under SC and GSC, and most under KA-TSC.",
        all_of(_mixes_more("TSC", "SC", "GSC"), _mixes_more(PAPER, "TSC")),
        topic="the mixing of the domains' codes",
    ),
    _favours("β", "beta", 0.05, 0.45),
    _favours("The number of atoms", "n_atoms", 128, 160),
    _favours("μ", "mmd_weight", 1e4, 1e5),
    _favours("λ", "alpha", 0.01, 0.1),
    _favours("The graph's weight", "graph_weight", 0.1, 1),
    Claim("The objective falls and settles.", _settles(PAPER), topic="convergence"),
    *(
        Claim(text, check, source="fastsets")
        for text, check in [
            ("With our defaults, KA-TSC leads TSC across the 16 tasks.", _leads(OURS, "TSC")),
            (
                "KA-TSC (fastsets) leads GSC with our propagation.",
                _leads(OURS, "GSC + propagation"),
            ),
            ("Propagation raises its mean.", _helps("propagation", OURS)),
            ("Discrepancy terms raise its mean.", _helps("all discrepancy terms", OURS)),
            ("It is more accurate than TSC on COIL.", more_accurate(OURS, "TSC", on="COIL")),
        ]
    ),
]
