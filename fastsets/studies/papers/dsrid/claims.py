"""The paper's claims, judged on the published forms; our own findings; and opening sentences."""

from collections.abc import Iterator, Mapping

import pandas as pd

from fastsets.studies import (
    Claim,
    Contrast,
    NotRunError,
    Results,
    all_of,
    faster,
    more_accurate,
    rises_then_falls,
    slower,
)
from fastsets.studies.claims import Check
from fastsets.studies.papers.dsrid.methods import DEPARTURES, FIFTEEN, PAPER, SCHEDULED
from fastsets.studies.papers.dsrid.tasks import TASKS, TIMED


def _rows(names: list[str], rows: Mapping[str, str] = PAPER) -> list[str]:
    return [rows[name] for name in names]


_EUCLIDEAN = _rows(["AHISD", "CHISD", "SANP", "RNP"])
_SUBSPACE, _SPD = _rows(["DCC", "MMD", "MDA"]), _rows(["RSR", "CDL"])
_E, _S, _G, _FUSION = _rows(["DSRID-E", "DSRID-S", "DSRID-G", "DSRID"])
_COMBINED = ["HERML", "DARG", "DSRID"]
_SINGLE = [name for name in FIFTEEN if name not in _COMBINED]
_CLOCKED = PAPER | SCHEDULED
_POOLED = [task.name for task in TASKS if task.pooled]
_OBJECTS_AND_ACTIONS = [TIMED, "RGB-D", "UCF11", "UCF11 subset HOG"]


def _family_leads(family: list[str], others: list[str], on: list[str]) -> Check:
    """Claim that one family's mean accuracy exceeds that of the others."""

    def check(results: Results) -> Iterator[Contrast]:
        for task in results.tasks(on):
            ours, theirs = (
                pd.concat([results.accuracy(m, task) for m in methods], axis=1)
                .dropna()
                .mean(axis=1)
                for methods in (family, others)
            )
            label = f"mean of {', '.join(map(results.label, family))} against the rest"
            yield Contrast(label, (ours - theirs).dropna(), task)

    return check


CLAIMS = [
    Claim(
        "The fusion is the most accurate method on every data set.",
        more_accurate(_FUSION, _rows(FIFTEEN[:-1]), on=_POOLED),
        topic="the fusion's lead everywhere",
    ),
    Claim(
        "The plain average is more accurate than each space alone. (Tried across the tasks.)",
        more_accurate(_FUSION, [_E, _S, _G], on=_POOLED, pooled=True),
        topic="a gain from averaging the spaces",
    ),
    Claim(
        "In each space, DSRID is more accurate than the other methods of that space. (The paper "
        "says so of UCF11; here it is tried across the tasks, with four substructures. The paper "
        "searches for that number, which can change the outcome: see the rows marked tuned.)",
        all_of(
            more_accurate(_E, _EUCLIDEAN, on=_POOLED, pooled=True),
            more_accurate(_G, _SUBSPACE, on=_POOLED, pooled=True),
            more_accurate(_S, _SPD, on=_POOLED, pooled=True),
        ),
        topic="the lead within each space",
    ),
    Claim(
        "On objects and actions, SPD methods are more accurate than Euclidean and subspace ones.",
        _family_leads([*_SPD, _S], [*_EUCLIDEAN, _E, *_SUBSPACE, _G], _OBJECTS_AND_ACTIONS),
        topic="the lead of SPD methods",
    ),
    Claim(
        "On Honda and MoBo, DSRID-S is as accurate as any baseline, to within a point.",
        more_accurate(_S, _rows(FIFTEEN[:-4]), on=["Honda", "MoBo"], by=-1),
        topic="DSRID-S on Honda and MoBo",
    ),
    Claim(
        "On YouTube Celebrities, the combined methods are more accurate than the others.",
        _family_leads(_rows(_COMBINED), _rows(_SINGLE), ["YTC"]),
        topic="the combined methods' lead on YTC",
    ),
    Claim(
        "Accuracy rises and then falls with the number of substructures. (The paper shows MoBo.)",
        rises_then_falls("substructures"),
        topic="a peak at several substructures",
    ),
    Claim(
        "DSRID-E takes the longest to train of the Euclidean methods.",
        slower(SCHEDULED["DSRID-E"], _EUCLIDEAN, phase="train", on=TIMED),
        topic="DSRID-E's long training",
    ),
    Claim(
        "DSRID-E has the shortest test time of the Euclidean methods.",
        faster(SCHEDULED["DSRID-E"], _EUCLIDEAN, phase="test", on=TIMED),
        topic="DSRID-E's short test time",
    ),
    Claim(
        "DSRID-G is slower than DCC, and faster than MMD and MDA.",
        all_of(
            slower(SCHEDULED["DSRID-G"], _SUBSPACE[0], on=TIMED),
            faster(SCHEDULED["DSRID-G"], _SUBSPACE[1:], on=TIMED),
        ),
        topic="DSRID-G's place in time",
    ),
    Claim(
        "DSRID-S is slower than CDL and RSR.",
        slower(SCHEDULED["DSRID-S"], _SPD, on=TIMED),
        topic="DSRID-S being slower than CDL and RSR",
    ),
    Claim(
        "The combined methods, HERML, DARG and the fusion, are the slowest.",
        all_of(*(slower(_CLOCKED[m], _rows(_SINGLE, _CLOCKED), on=TIMED) for m in _COMBINED)),
        topic="the combined methods being slowest",
    ),
    Claim(
        "With our defaults, DSRID is more accurate than as published, across the tasks.",
        more_accurate("DSRID", _FUSION, on=_POOLED, pooled=True),
        source="fastsets",
    ),
    Claim(
        "SetFusion is more accurate than DSRID and every baseline, in either variant, across the "
        "tasks.",
        more_accurate(
            "SetFusion", [*_rows(FIFTEEN), *DEPARTURES, "DSRID"], on=_POOLED, pooled=True
        ),
        source="fastsets",
    ),
]


def best_baselines(results: Results) -> str:
    """Name the best baseline as published and in our variant, which not every task has."""
    means = 100 * results.summary()["accuracy"].unstack()
    groups = [*_rows(FIFTEEN[:-4]), "CDL-PLS"], list(DEPARTURES)
    table = means.reindex(columns=[*groups[0], *groups[1], _FUSION]).dropna()
    if table.empty:
        raise NotRunError("No task has all the baselines.")
    mean = table.mean()
    usual, ours, fusion = (
        f"{mean[name]:.1f}% for {results.label(name)}"
        for name in [*(str(mean[group].idxmax()) for group in groups), _FUSION]
    )
    where = f"the {len(table)} tasks that have" if len(table) > 1 else "the one task that has"
    return (
        f"On {where} every row, the best baseline as published and the best in our variant "
        f"reach {usual} and {ours}, against {fusion}."
    )
