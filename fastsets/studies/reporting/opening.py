"""The sentences that open a report. Every figure and every direction in them is from the runs."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

import pandas as pd

from fastsets.studies.analysis.significance import LEVEL
from fastsets.studies.reporting.ablations import Effect, effects
from fastsets.studies.reporting.comparison_tables import p_text
from fastsets.studies.reporting.tables import by_task, figure_text, row_names, scope, seconds_text
from fastsets.studies.reporting.verdicts import Verdict
from fastsets.studies.results import NotRunError, Results

_MOST_TOPICS = 4
# How many points behind the best a faster method may be, and still be offered.
_NEARLY_AS_GOOD = 1.0


def _listed(parts: Sequence[str], separator: str = ", ") -> str:
    return " and ".join(filter(None, [separator.join(parts[:-1]), parts[-1]]))


def _topic(number: int, verdict: Verdict) -> str:
    topic, first = verdict.claim.topic or f"claim {number}", verdict.evidence[0]
    if first.contrast.about is None or verdict.outcome == "holds":
        return topic
    figure = f"{first.mean:.1f}%" if first.contrast.unit == "%" else f"{first.mean:+z.1f}"
    return f"{topic} ({figure} here)"


def _claims(results: Results, verdicts: Sequence[Verdict]) -> Iterator[str]:
    def count(outcome: str, one: str, many: str) -> str:
        n = sum(verdict.outcome == outcome for verdict in verdicts)
        return f"{n or 'none'} {one if n < 2 else many}"

    def topics(outcome: str) -> str:
        found = [_topic(n, v) for n, v in enumerate(verdicts, start=1) if v.outcome == outcome]
        if len(found) > _MOST_TOPICS + 1:
            found[_MOST_TOPICS:] = [f"{len(found) - _MOST_TOPICS} more"]
        return f": {_listed(found)}" if found else ""

    whose = "the paper's" if results.study.paper else "the"
    if len(verdicts) == 1:
        outcome = verdicts[0].outcome
        finding = outcome if "hold" in outcome else f"is {outcome}"
        topic = topics(outcome) if verdicts[0].evidence and verdicts[0].claim.topic else ""
        yield f"{whose.capitalize()} one claim {finding} here{topic}."
        return
    if all(verdict.outcome == "not run" for verdict in verdicts):
        yield f"These runs test none of {whose} {len(verdicts)} claims."
        return
    held = f"{count('holds', 'holds', 'hold')} here{topics('holds')}"
    yield f"Of {whose} {len(verdicts)} claims, {held}."
    others = [
        count("within noise", "is within noise", "are within noise"),
        count("not run", "was not run", "were not run"),
    ]
    rest = [text for text in others if not text.startswith("none")]
    failed = sum(verdict.outcome == "does not hold" for verdict in verdicts) or "none"
    ending = f"; {_listed(rest)}" if rest else ""
    yield f"The runs contradict {failed}{topics('does not hold')}{ending}."


def _complete_means(results: Results, tasks: Sequence[str], column: str) -> pd.Series:
    return by_task(results, tasks, column).mean(skipna=False).dropna()


def _standing(results: Results) -> Iterator[str]:
    """Yield the accuracy of each variant of the study's own method, and of its best rival."""
    if not results.study.proposed:
        return
    proposed, methods = results.study.method(results.study.proposed), results.study.methods
    table = by_task(results, results.tasks(), "accuracy").dropna(axis=1, how="all")
    family = [m for m in methods if (m.family or m.name) == (proposed.family or proposed.name)]
    family.sort(key=lambda method: method.variant != "paper")
    own = [m.name for m in family if m.name in table and m.variant != "control"]
    if not own or not (tasks := list(table[own].dropna().index)):
        return
    means, names = (
        100 * _complete_means(results, tasks, "accuracy"),
        row_names(results, tasks, tuning=False),
    )
    parts = [f"{figure_text(results, means[name])}% for {names[name]}" for name in own]
    rivals = means[[m.name for m in methods if m.name in means and m.name not in own]]
    rivals = rivals[[not results.study.method(name).control for name in rivals.index]]
    if len(rivals):
        best = f"{figure_text(results, rivals.max())}% for the best other method"
        parts.append(f"{best}, {names[rivals.idxmax()]}")
    yield f"On {scope(results, tasks)}, the mean {results.study.shows} is {_listed(parts)}."


def _worth(results: Results, effect: Effect) -> str:
    ablation, size = effect.ablation, f"{abs(effect.gain):.1f}"
    verb = "loses" if effect.gain > 0 else "gains"
    change = "scores the same" if size == "0.0" else f"{verb} {size} points"
    n_clear = effect.n_helped if effect.gain > 0 else effect.n_harmed
    doubt = f", clearly on {n_clear} of {len(effect.tasks)} tasks" if n_clear else ", within noise"
    doubt = "" if effect.p_value < LEVEL or size == "0.0" else doubt
    return f"{ablation.ingredient} (without it, {results.label(ablation.of)} {change}{doubt})"


def _ingredients(results: Results) -> Iterator[str]:
    """Yield the best of the paper's ingredients and of ours, and any that clearly harms."""
    ordered = sorted(effects(results), key=lambda effect: -effect.gain)
    parts, named = [], []
    for source in dict.fromkeys(effect.ablation.source for effect in ordered):
        named.append(best := next(each for each in ordered if each.ablation.source == source))
        whose = {"paper": "the paper's ingredients", "fastsets": "our additions"}[source]
        finding = "the most useful is" if best.gain >= 0.05 else "none helps, not even"
        parts.append(f"of {whose}, {finding} {_worth(results, best)}")
    if ordered and (worst := ordered[-1]).gain < 0 and worst.n_harmed and worst not in named:
        parts.append(f"the most harmful is {_worth(results, worst)}")
    if sentence := "; ".join(parts):
        yield f"{sentence[0].upper()}{sentence[1:]}."


def _certainty(results: Results, tasks: Sequence[str]) -> str:
    """Say whether the runs tell the methods apart."""
    if len(tasks) > 1:
        p_value = results.friedman().at["Friedman", "p_value"]
        finding = "differ" if p_value < LEVEL else "cannot be told apart"
        return f"Across the tasks, the methods' ranks {finding} (Friedman, p = {p_text(p_value)})."
    others = results.against_best(*tasks)["p_holm"].iloc[1:]
    if others.empty:
        raise NotRunError("Only one method was run.")
    behind = (others < LEVEL).sum()
    return f"The best is significantly ahead of {behind or 'none'} of {len(others)} others."


def _advice(results: Results) -> Iterator[str]:
    tasks = list(by_task(results, results.tasks(), "accuracy").dropna(how="all").index)
    if not tasks or (means := 100 * _complete_means(results, tasks, "accuracy")).empty:
        return
    phases = ("train_seconds", "test_seconds", "tune_seconds")
    seconds = pd.DataFrame([by_task(results, tasks, p).mean() for p in phases]).sum()[means.index]
    names, best = row_names(results, tasks, tuning=False), means.round(6).idxmax()

    def cost(method: str) -> str:
        figure = f"{figure_text(results, means[method])}% {results.study.shows}"
        return f"{names[method]} ({figure}, {seconds_text(seconds[method])} s a run)"

    tied = [m for m in means.index if round(means[best] - means[m], 6) == 0]
    best = seconds[tied].idxmin()
    fastest = seconds[means >= means[best] - _NEARLY_AS_GOOD].idxmin()
    is_faster = seconds[fastest] < seconds[best] / 2
    other = f"; for speed, {cost(fastest)} is within a point of it" if is_faster else ""
    equal = f", level with {len(tied) - 1} more" if len(tied) > 1 else ""
    yield f"On {scope(results, tasks)}, the most accurate choice is {cost(best)}{equal}{other}."
    if not results.study.paper:
        with suppress(NotRunError):
            yield _certainty(results, tasks)


def _caveat(results: Results) -> Iterator[str]:
    if not results.runs.empty and results.runs["stand_in"].all():
        yield "These figures are from embedded stand-ins, and say nothing of the real data."
    elif results.environment.get("quick"):
        yield "These figures are from a quick run, on a part of the tasks and splits."


def opening(results: Results, verdicts: Sequence[Verdict]) -> list[str]:
    """Return plain sentences: what reproduced, what did not, what helps, and what to use.

    ``verdicts`` are those of the paper's claims.
    """
    results = results.real
    if results.rows().empty:
        return ["No run succeeded."]
    sentences = [
        *_caveat(results),
        *(_claims(results, verdicts) if verdicts else ()),
        *_standing(results.pooled),
        *_ingredients(results),
        *_advice(results.pooled),
    ]
    for write in results.study.summary:
        with suppress(NotRunError):
            sentences.append(write(results))
    return sentences
