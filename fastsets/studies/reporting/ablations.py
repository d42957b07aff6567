"""What each ingredient of a method is worth."""

from contextlib import suppress
from dataclasses import dataclass
from statistics import fmean

import pandas as pd

from fastsets.studies.analysis.significance import LEVEL, corrected_mean, holm
from fastsets.studies.declaration import Ablation
from fastsets.studies.reporting.comparison_tables import p_text
from fastsets.studies.reporting.markup import TextTable
from fastsets.studies.reporting.tables import figure_text, scope
from fastsets.studies.results import NotRunError, Results

_WHOSE = {"paper": "the paper's", "fastsets": "ours"}


@dataclass(frozen=True)
class Effect:
    """Mean accuracies with and without an ingredient, and where it clearly helps or harms."""

    ablation: Ablation
    tasks: list[str]
    full: float
    without: float
    #: Across the tasks, or across the splits of a single task.
    p_value: float
    n_helped: int
    n_harmed: int

    @property
    def gain(self) -> float:
        """The points of accuracy that the ingredient adds."""
        return self.full - self.without


def _effect(results: Results, ablation: Ablation) -> Effect | None:
    means, gains = {}, {}
    for task in results.tasks():
        with suppress(NotRunError):
            full = results.accuracy(ablation.of, task)
            without = results.without(ablation.ingredient, ablation.of, task)
            if len(pair := pd.concat([full, without], axis=1).dropna().to_numpy()):
                means[task] = pair.mean(axis=0)
                leads = pair[:, 0] - pair[:, 1]
                gains[task] = corrected_mean(leads, results.overlap(task), results.step(task))
    if not means:
        return None
    full, without = pd.DataFrame(means).mean(axis=1)
    p_values = holm(pd.Series({task: gain.p_value(gain.mean) for task, gain in gains.items()}))
    clear = [gains[task].mean > 0 for task in p_values.index[p_values < LEVEL]]
    across = corrected_mean(
        [gain.mean for gain in gains.values()], step=fmean(map(results.step, gains))
    )
    p_value = across.p_value(across.mean) if len(gains) > 1 else p_values.iloc[0]
    counts = clear.count(True), clear.count(False)
    return Effect(ablation, list(means), full, without, p_value, *counts)


def effects(results: Results) -> list[Effect]:
    """Return the effect of each ablation that was run, on real data if there is any."""
    return list(filter(None, (_effect(results.real, each) for each in results.study.ablations)))


def ablation_table(results: Results) -> TextTable:
    """Return a row for each ingredient that was switched off."""
    rows = [
        [
            results.label(each.ablation.of),
            each.ablation.ingredient,
            _WHOSE[each.ablation.source],
            scope(results, each.tasks),
            figure_text(results, each.full),
            figure_text(results, each.without),
            f"{each.gain:+z.1f}",
            p_text(each.p_value),
            f"{each.n_helped} / {each.n_harmed}",
        ]
        for each in effects(results)
    ]
    header = [
        "Method",
        "Ingredient",
        "Whose",
        "On",
        "With",
        "Without",
        "Gain",
        "p",
        "Helps / harms",
    ]
    caption = (
        f"One ingredient off at a time: mean {results.study.shows} (%) with and without it, on the "
        "same splits, and the points of accuracy that it adds. p tests that gain across the tasks, "
        "or the splits of one. The last column counts the tasks where it is significant alone."
    )
    return TextTable(header, rows, "llllrrrrr", caption, name="ablations", n_keys=2)
